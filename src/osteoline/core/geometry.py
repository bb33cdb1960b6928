"""Plane geometry on (n, 2) arrays of (row, column) points."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MIRROR = np.diag([1.0, -1.0])


def rotation(angle: float) -> Array:
    """The matrix that turns points by `angle` radians, from rows towards columns."""
    return similarity(np.cos(angle), np.sin(angle))


def similarity(down: float, across: float) -> Array:
    """The matrix that turns and scales the point (1, 0) into this one."""
    return np.array([[down, -across], [across, down]])


def homogeneous(matrix: Array, offset: Array) -> Array:
    """An affine map as one 3 x 3 matrix."""
    return np.vstack([np.column_stack([matrix, offset]), [0, 0, 1]])


def as_complex(points: Array) -> Array:
    """(..., 2) points as row + i * column, which a product turns and scales. May be a view."""
    return np.ascontiguousarray(points, float).view(complex)[..., 0]


def as_rows(points: Array) -> Array:
    """The inverse of `as_complex`."""
    return np.ascontiguousarray(points, complex)[..., None].view(float)


def lengths(vectors: Array) -> Array:
    """Euclidean length along the last axis."""
    return np.sqrt(vectors[..., 0] ** 2.0 + vectors[..., 1] ** 2.0)


def unit(vectors: Array) -> Array:
    """Vectors scaled to length 1; zero vectors stay zero."""
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def cross(first: Array, second: Array) -> Array:
    """The scalar cross product along the last axis."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def fit_similarity(
    source: Array, target: Array, weights: Array | None = None
) -> tuple[Array, Array]:
    """The (matrix, offset) of the least-squares similarity from `source` to `target`."""
    weights = np.ones(len(source)) if weights is None else weights
    weights = weights / weights.sum()
    source_centre, target_centre = weights @ source, weights @ target
    source, target = source - source_centre, target - target_centre
    spread = max(weights @ (source**2).sum(axis=1), 1e-12)
    cos = weights @ (source * target).sum(axis=1) / spread
    sin = weights @ cross(source, target) / spread
    matrix = similarity(cos, sin)
    return matrix, target_centre - matrix @ source_centre


def align(source: Array, target: Array) -> Array:
    """`source` moved onto `target` by the best similarity."""
    matrix, offset = fit_similarity(source, target)
    return source @ matrix.T + offset


def signed_area(curve: Array) -> float:
    """The enclosed area; positive for the point order that `normals` expects."""
    return float(cross(curve, np.roll(curve, -1, axis=0)).sum() / 2)


def oriented(curve: Array) -> Array:
    """The curve in the point order whose normals point outwards."""
    return curve if signed_area(curve) >= 0 else curve[::-1]


def close(curve: Array) -> Array:
    """The curve with its first point repeated at the end."""
    return np.concatenate([curve, curve[:1]])


def arc_positions(curve: Array) -> Array:
    """The distance along the curve to each of its points."""
    return np.concatenate([[0.0], np.cumsum(lengths(curve[1:] - curve[:-1]))])


def interpolate(curve: Array, positions: Array, wanted: Array) -> Array:
    """The points of a polyline at `wanted`, given its points' own `positions`."""
    return np.array([np.interp(wanted, positions, axis) for axis in curve.T]).T


def resample(curve: Array, step: float, closed: bool) -> Array:
    """Evenly spaced points along a polyline, about `step` apart."""
    path = close(curve) if closed else curve
    arc = arc_positions(path)
    count = max(round(arc[-1] / step), 3)
    return interpolate(
        path, arc, np.linspace(0, arc[-1], count + (not closed), endpoint=not closed)
    )


def spline(points: Array, step: float) -> tuple[Array, Array]:
    """A closed cubic spline through `points`, evenly sampled about `step` apart.

    Returns the samples and, for each of `points`, its fractional index among them.
    """
    basis = _periodic_spline_basis(len(points))
    path = close(basis @ points)
    arc = arc_positions(path)
    count = max(round(arc[-1] / step), 16)
    curve = interpolate(path, arc, np.linspace(0, arc[-1], count, endpoint=False))
    return curve, arc[: -1 : len(basis) // len(points)] * count / max(arc[-1], 1e-12)


@cache
def _periodic_spline_basis(count: int, density: int = 4) -> Array:
    def cubic_b_spline(positions: Array) -> Array:
        distance = np.abs((positions[:, None] - np.arange(count) + count / 2) % count - count / 2)
        return (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6

    at_points = cubic_b_spline(np.arange(count))
    return cubic_b_spline(np.arange(count * density) / density) @ np.linalg.inv(at_points)


def smooth(values: Array, sigma: float, closed: bool) -> Array:
    """Gaussian smoothing along the first axis, with `sigma` in samples."""
    kernel = _gaussian(sigma)
    index = np.arange(-(len(kernel) // 2), len(values) + len(kernel) // 2)
    padded = values.take(index, axis=0, mode="wrap" if closed else "clip")
    if values.ndim == 1:
        return np.correlate(padded, kernel)
    lines = [np.correlate(line, kernel) for line in padded.reshape(len(index), -1).T]
    return np.array(lines).T.reshape(values.shape)


@lru_cache(maxsize=64)
def _gaussian(sigma: float) -> Array:
    reach = int(3 * sigma + 1)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return kernel / kernel.sum()


def normals(curve: Array, closed: bool, sigma: float = 1.5) -> Array:
    """Outward unit normals of an `oriented` curve, smoothed over `sigma` samples."""
    padded = np.take(curve, np.arange(-1, len(curve) + 1), 0, mode="wrap" if closed else "clip")
    tangents = unit(smooth(padded[2:] - padded[:-2], sigma, closed))
    return tangents[:, ::-1] * (1, -1)


def crossings(origins: Array, directions: Array, curve: Array, closed: bool) -> Array:
    """How far along each line the nearest exit from an `oriented` curve lies; inf if none."""
    path = close(curve) if closed else curve
    sides = np.outer(directions[:, 0], path[:, 1]) - np.outer(directions[:, 1], path[:, 0])
    sides -= cross(directions, origins)[:, None]
    line, edge = np.nonzero((sides[:, :-1] <= 0) & (sides[:, 1:] > 0))
    share = sides[line, edge] / (sides[line, edge] - sides[line, edge + 1])
    hits = path[edge] + share[:, None] * (path[edge + 1] - path[edge])
    distance = ((hits - origins[line]) * directions[line]).sum(axis=1)
    farthest_first = np.argsort(-np.abs(distance))
    nearest = np.full(len(origins), np.inf)
    nearest[line[farthest_first]] = distance[farthest_first]
    return nearest


def runs(mask: Array) -> list[slice]:
    """The stretches of consecutive true values."""
    edges = np.flatnonzero(np.diff(mask.astype(np.int8), prepend=0, append=0))
    return [slice(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]
