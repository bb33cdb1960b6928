"""One end of one bone, laid over itself at another visit to a fraction of a pixel."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from osteoline.core.compare.patch import Patch, fine_detail
from osteoline.core.compare.tones import toned
from osteoline.core.geometry import Array, as_complex
from osteoline.core.measure.site import NotMeasurableError

HEAD, BASE = 0, 1
_FEWEST_POINTS = 30


@dataclass(frozen=True)
class Motion:
    """A turn with a change of scale, then a shift, of points written as complex numbers."""

    factor: complex = 1
    shift: complex = 0

    def __call__(self, points: Array) -> Array:
        return self.factor * points + self.shift

    @property
    def inverse(self) -> Self:
        return type(self)(1 / self.factor, -self.shift / self.factor)

    def after(self, first: Self) -> Self:
        return type(self)(self.factor * first.factor, self.factor * first.shift + self.shift)


@dataclass(frozen=True)
class Match:
    motion: Motion
    """From the first visit's site to the second's."""
    likeness: float
    """The correlation of the aligned pictures: 1 for the same picture."""
    texture: float
    """The same, well inside the bone, where only the trabeculae show."""
    misfit: float
    """The typical distance between the aligned outlines."""


def register(first: Patch, second: Patch, bone: int) -> Match:
    """Align the outlines, then the coarse picture, then the fine one."""
    motion, misfit = _by_outlines(first, second, bone)
    points, weights = _shared(first, second, bone, motion, stride=5)
    motion = _refined(
        points, weights, first.at(first.coarse, points), second, second.coarse, motion
    )
    points, weights = _shared(first, second, bone, motion, stride=2)
    # Another tone curve would seem to move every edge.
    samples = second.at(second.grey, motion(points)), first.at(first.grey, points)
    fixed, moving = first.at(first.fine, points), fine_detail(toned(second.grey, *samples))
    motion = _refined(points, weights, fixed, second, moving, motion)
    pair = np.array([fixed[:, 0], second.at(moving, motion(points))[:, 0]])
    inside = weights * (first.at(first.depths[bone], points) > 1.5)
    return Match(motion, _correlation(pair, weights), _correlation(pair, inside), misfit)


def _shared(
    first: Patch, second: Patch, bone: int, motion: Motion, stride: int
) -> tuple[Array, Array]:
    """Points that show the bone alone at both visits, with their weights."""
    points = first.points(stride)
    weights = first.at(first.weights[bone], points) * second.at(
        second.weights[bone], motion(points)
    )
    # A bone that has turned out of the film's plane should fit best where it counts: at the joint.
    weights *= np.exp(-0.5 * (points.real / (0.7 * first.reaches[bone])) ** 2)
    _require(int((weights > 0.02).sum()), first, bone)
    return points[weights > 0.02], weights[weights > 0.02]


def _refined(
    points: Array, weights: Array, fixed: Array, patch: Patch, moving: Array, motion: Motion
) -> Motion:
    for _ in range(10):
        step = _step(points, weights, fixed, patch.at(moving, motion(points)), motion)
        motion = motion.after(step)
        if abs(step.factor - 1) * 10 + abs(step.shift) < 0.002:
            break
    return motion


def _require(count: int, patch: Patch, bone: int) -> None:
    if count < _FEWEST_POINTS:
        raise NotMeasurableError(f"too little of {patch.site.bones[bone]} shows at both visits")


def _by_outlines(first: Patch, second: Patch, bone: int) -> tuple[Motion, float]:
    """Iterated closest points, each free to slide along the other outline."""
    own, other = (as_complex(patch.site.outlines[bone]) for patch in (first, second))
    own = own[first.at(first.seen, own) > 0][::3]
    normals = 1j * np.gradient(other)
    normals /= np.maximum(np.abs(normals), 1e-9)
    inside = second.at(second.seen, other) > 0
    other, normals = other[inside], normals[inside]
    _require(3 * min(len(own), len(other)), first, bone)
    motion = Motion()
    for tolerance in np.geomspace(2, 0.3, 8):
        moved = motion(own)
        nearest = np.abs(moved[:, None] - other).argmin(axis=1)
        gaps = other[nearest] - moved
        weights = second.at(second.seen, moved) / (1 + np.abs(gaps / tolerance) ** 2)
        across = (gaps * normals[nearest].conj()).real
        motion = _solved(moved, normals[nearest], across, weights, 0.003).after(motion)
    return motion, float(np.sqrt(weights @ across**2 / (weights.sum() + 1e-9)))


def _step(points: Array, weights: Array, fixed: Array, moving: Array, motion: Motion) -> Motion:
    """One Gauss-Newton step on the mean of both pictures' slopes, which favours neither."""
    errors = fixed[:, 0] - moving[:, 0]
    slopes = (as_complex(fixed[:, 1:]) + as_complex(moving[:, 1:]) * np.conj(motion.factor)) / 2
    # What differs between the visits, such as an erosion or a sesamoid, must not pull.
    spread = 4 * (weights @ errors**2) / weights.sum() + 1e-9
    return _solved(points, slopes, errors, weights / (1 + errors**2 / spread), 1e-6)


def _solved(points: Array, slopes: Array, errors: Array, weights: Array, damping: float) -> Motion:
    """The small motion whose parts along `slopes` best explain `errors`."""
    turning = slopes * points.conj() / 10
    design = np.array([turning.real, turning.imag, slopes.real, slopes.imag])
    normal = (design * weights) @ design.T
    normal += np.eye(4) * (damping * np.trace(normal) + 1e-12)
    grow, turn, down, across = np.linalg.solve(normal, design @ (weights * errors))
    return Motion(complex(np.exp(complex(grow, turn) / 10)), complex(down, across))


def _correlation(pair: Array, weights: Array) -> float:
    weights = weights / (weights.sum() + 1e-12)
    pair = pair - (pair @ weights)[:, None]
    (first, both), (_, second) = (pair * weights) @ pair.T
    return float(both / np.sqrt(first * second + 1e-20))
