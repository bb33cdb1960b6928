"""Laying one outline roughly over another, when nothing says which points belong together."""

from dataclasses import dataclass

import numpy as np

from osteoline.core import geometry
from osteoline.core.geometry import Array

RADIUS = 20.0
"""A new bone is worked on at the size of a metacarpal."""

_POINTS = 64
_TRIMS = (0.0, 0.06, 0.12, 0.18, 0.24)
_TURN_COST = 0.4


@dataclass(frozen=True)
class Curve:
    points: Array
    """In `oriented` order."""
    closed: bool

    def evenly(self, closed: bool, trim: float = 0.0) -> Array:
        """Evenly spaced points as complex numbers; `trim` is the share left off each end."""
        path = geometry.close(self.points) if closed else self.points
        arc = geometry.arc_positions(path)
        wanted = np.linspace(trim, 1 - trim, _POINTS, endpoint=not closed) * arc[-1]
        return geometry.as_complex(geometry.interpolate(path, arc, wanted))

    @property
    def radius(self) -> float:
        return float(np.std(self.evenly(self.closed)))

    def moved(self, matrix: Array, offset: Array | float = 0.0) -> "Curve":
        return Curve(geometry.oriented(self.points @ matrix.T + offset), self.closed)


def overlay(curve: Curve, reference: Curve, turn: float = 0.0) -> tuple[float, Array, Array]:
    """The misfit, matrix and offset of the best similarity from a curve to the reference.

    Where a bone fits about as well end for end, the angle nearer to `turn` wins.
    """
    if curve.closed or reference.closed:
        shifts = (np.arange(_POINTS)[:, None] + np.arange(_POINTS)) % _POINTS
        sources, targets = np.broadcast_arrays(curve.evenly(True)[shifts], reference.evenly(True))
    else:
        # Either may run farther down the shaft.
        trims = [(trim, 0.0) for trim in _TRIMS] + [(0.0, trim) for trim in _TRIMS[1:]]
        sources = np.array([curve.evenly(False, own) for own, _ in trims])
        targets = np.array([reference.evenly(False, other) for _, other in trims])
    own, other = (z - z.mean(axis=1, keepdims=True) for z in (sources, targets))
    factors = (own.conj() * other).sum(axis=1) / (np.abs(own) ** 2).sum(axis=1)
    misfits = np.std(own * factors[:, None] - other, axis=1) / np.std(other, axis=1)
    misfits = (misfits + 0.01) * (1 + _TURN_COST * (1 - np.cos(np.angle(factors) - turn)))
    best = misfits.argmin()
    source, target = (geometry.as_rows(z[best]) for z in (sources, targets))
    return float(misfits[best]), *geometry.fit_similarity(source, target)


def own_ends(curve: Curve) -> Array:
    """A proximal and a distal end for a bone without landmarks."""
    points = curve.points
    if not curve.closed:
        cut = points[[0, -1]].mean(axis=0)
        tip = points[geometry.lengths(points - cut).argmax()]
        is_bent = geometry.lengths(tip - cut) > 0.7 * geometry.lengths(points[0] - points[-1])
        return np.array([cut, tip]) if is_bent else points[[0, -1]]
    even = geometry.resample(points, curve.radius / 20, True)
    centre = even.mean(axis=0)
    axis = np.linalg.svd(even - centre, full_matrices=False)[2][0]
    along = (even - centre) @ axis
    ends = centre + np.outer([along.min(), along.max()], axis)
    return ends[np.argsort(-ends[:, 0])]
