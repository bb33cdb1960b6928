"""The point distribution model (Langs 2003, sections 3.1.2 and 3.1.4)."""

from dataclasses import dataclass, replace
from functools import cache
from statistics import NormalDist
from typing import Literal, Self

import numpy as np

from osteoline.core.geometry import MIRROR, Array, as_complex, as_rows, fit_similarity, similarity
from osteoline.core.shape.modes import ModeRule, principal_modes
from osteoline.core.shape.procrustes import align_shapes

Limit = Literal["box", "ellipsoid"]


@dataclass(frozen=True)
class Fit:
    """A posed instance of a shape model."""

    points: Array
    matrix: Array
    offset: Array
    weights: Array
    """How far the shape lies along each mode, in standard deviations."""
    closed: bool = True
    anchors: int = 2

    @property
    def outline(self) -> Array:
        return self.points[: -self.anchors]


@dataclass(frozen=True)
class ShapeModel:
    """A mean shape and its modes of variation.

    For a bone, the points are its outline followed by its anchors, of which the last two are its
    proximal and distal landmark. Along the outline, `normals` must point out of the bone.
    """

    mean: Array
    modes: Array
    """(modes, points, 2), each as long as one standard deviation."""
    closed: bool = True
    anchors: int = 2
    """How many of the points are landmarks."""

    @classmethod
    def learn(cls, shapes: Array, rule: ModeRule, tangent: bool = True) -> Self:
        aligned = align_shapes(shapes, tangent)
        modes, variances = principal_modes(aligned)
        return cls(
            aligned.mean(axis=0), (modes * np.sqrt(variances)[:, None, None])[: rule(aligned)]
        )

    def shape(self, weights: Array) -> Array:
        return self.mean + (weights @ self.modes.reshape(-1, self.mean.size)).reshape(-1, 2)

    def place(self, anchors: Array) -> Fit:
        """The mean shape with its last points on `anchors`, of which some may be NaN."""
        known = ~np.isnan(anchors[:, 0])
        matrix, offset = fit_similarity(self.mean[-len(anchors) :][known], anchors[known])
        return self.posed(matrix, offset, np.zeros(len(self.modes)))

    def posed(self, matrix: Array, offset: Array, weights: Array) -> Fit:
        points = self.shape(weights) @ matrix.T + offset
        return Fit(points, matrix, offset, weights, self.closed, self.anchors)

    def mirrored(self) -> Self:
        """The model of the other side's bone. Its outline runs backwards, to face outwards."""
        order = np.arange(len(self.mean))
        order[: -self.anchors] = order[: -self.anchors][::-1].copy()
        return replace(self, mean=self.mean[order] @ MIRROR, modes=self.modes[:, order] @ MIRROR)

    def fit(
        self, start: Fit, targets: Array, normals: Array, precision: Array, limit: Limit
    ) -> Fit:
        """One Gauss-Newton step towards the likeliest pose and shape, given noisy targets.

        `precision` holds each target's inverse variance along its normal, then
        across it. With large, equal precisions this is the paper's projection.
        """
        # How each point moves with the size, the turn, the two shifts and each mode.
        moves = np.empty((4 + len(self.modes), len(self.mean)), complex)
        moves[0], moves[2], moves[3] = as_complex(self.shape(start.weights)), 1, 1j
        moves[1] = 1j * moves[0]
        np.matmul(self.modes.reshape(-1, 2), start.matrix.T, out=as_rows(moves[4:].ravel()))
        back, roots = as_complex(normals).conj(), np.sqrt(precision).ravel()
        design = as_rows(moves * back).reshape(len(moves), -1) * roots
        misses = as_rows(as_complex(targets - start.points) * back).ravel() * roots
        curvature, pull = design @ design.T, design @ misses
        curvature += _prior(len(self.modes))
        pull[4:] -= start.weights
        step = np.linalg.solve(curvature, pull)
        matrix = start.matrix + similarity(*step[:2])
        offset, weights = start.offset + step[2:4], limited(start.weights + step[4:], limit)
        return self.posed(matrix, offset, weights)


def limited(weights: Array, limit: Limit) -> Array:
    """The weights pulled into a box of 3 SD, or the ellipsoid that holds 99.9% of shapes."""
    if limit == "box" or not len(weights):
        return np.clip(weights, -3, 3)
    squared = max(float(weights @ weights), 1e-12)
    return weights * min(_chi_squared_bound(len(weights)) / squared, 1) ** 0.5


@cache
def _chi_squared_bound(modes: int) -> float:
    """Wilson and Hilferty's 99.9% quantile; scipy's would take longer to import than a film."""
    spread = 2 / (9 * modes)
    return float(modes * (1 - spread + NormalDist().inv_cdf(0.999) * spread**0.5) ** 3)


@cache
def _prior(modes: int) -> Array:
    """The pose is all but free, and each mode has unit variance."""
    return np.diag([1e-6] * 4 + [1.0] * modes)
