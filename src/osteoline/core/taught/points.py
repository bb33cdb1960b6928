"""From a rough frame to a part's points: each says where it should move, and the shape decides."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from osteoline.core.geometry import Array, fit_similarity
from osteoline.core.shape.model import Fit, ShapeModel
from osteoline.core.shape.search import Targets, search_one
from osteoline.core.taught.gradients import patch_descriptors
from osteoline.core.view import View

_ROUNDS = 2


@dataclass(frozen=True)
class Level:
    """Linear maps from the patch around each point to its move, for patches of one width."""

    width: Array
    typical: Array
    """(points, features): the mean descriptor around each point."""
    slopes: Array
    """(points, features, 2)"""
    normals: Array
    precision: Array
    """The inverse variance of each point's move along its normal, and across it."""
    at_point: Array
    """The mean descriptor right at each point."""

    def moves(self, descriptors: Array) -> Array:
        return ((descriptors - self.typical)[..., None, :] @ self.slopes)[..., 0, :]


def likeness(first: Array, second: Array) -> Array:
    """The correlation of descriptors, along the last axis."""
    first, second = (one - one.mean(axis=-1, keepdims=True) for one in (first, second))
    norms = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return (first * second).sum(axis=-1) / (norms + 1e-6)


@dataclass(frozen=True)
class Placing:
    frame: View
    points: Array
    likeness: float
    """How like the training cases the image is around the points; theirs is about 1."""
    visible: float
    """The share on the image of the points that training showed."""


@dataclass(frozen=True)
class PointFitter:
    layout: Array
    """The points' mean places in the part's frame."""
    shape: ShapeModel
    levels: list[Level]
    """From coarse to fine."""
    usual_likeness: Array

    def __call__(self, frame: View) -> Placing:
        pose = fit_similarity(self.shape.mean, self.layout)
        fit = self.shape.posed(*pose, np.zeros(len(self.shape.modes)))
        rounds = [level for level in self.levels for _ in range(_ROUNDS)]
        fit = search_one(self.shape, fit, rounds, partial(self._look, frame))
        view, points = self.upright(frame, fit.points)
        expected = self.levels[0].precision[:, 0] > 0
        seen = expected & view.covers(points)
        alike = [
            likeness(patch_descriptors(view, points, float(level.width)), level.at_point)[seen]
            for level in self.levels[1:]
        ]
        relative = float(np.mean(alike) / self.usual_likeness) if seen.any() else 0.0
        return Placing(view, points, relative, float(seen.sum() / expected.sum()))

    def upright(self, frame: View, points: Array) -> tuple[View, Array]:
        """The view in which the points lie over the layout, and the points in it."""
        view = frame.through(*fit_similarity(self.layout, points))
        return view, view.from_pixels(frame.to_pixels(points))

    def _look(self, frame: View, fit: Fit, level: Level) -> Targets:
        view, points = self.upright(frame, fit.points)
        moves = level.moves(patch_descriptors(view, points, float(level.width)))
        back = np.linalg.solve(frame.matrix, view.matrix)
        size = np.sqrt(np.linalg.det(back))
        targets, normals = fit.points + moves @ back.T, level.normals @ back.T / size
        precision = level.precision / size**2 * view.covers(points)[:, None]
        return Targets(targets, normals, precision, precision * (1, 0), 2)
