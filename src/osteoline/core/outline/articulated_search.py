"""Searching for a whole skeleton, on any evidence for its points (Boukala, section 2.6)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from osteoline.core.geometry import Array
from osteoline.core.outline.snake import column_probabilities, peak_offsets
from osteoline.core.outline.strip import Strip, StripLayout
from osteoline.core.shape.model import Fit
from osteoline.core.shape.search import Targets, search_one
from osteoline.core.shape.skeleton import MISSING, SIDES, Skeleton
from osteoline.core.view import View

Scorer = Callable[[Array, Array], Array]
"""From a left side's points and normals to the (points, rows) scores of their candidates."""

_CURVE = StripLayout(rows=1, row_step=1, column_step=0.25, inward=0)


@dataclass(frozen=True)
class Schedule:
    noises: Array
    """For each round, how many rows the candidates may lie from the shape; more is stiffer."""
    grip: float
    """How much a point's place along the contour counts, against its place across it."""


_REFINING = Schedule(np.linspace(2, 1.5, 10), grip=1)


class PointEvidence(Protocol):
    @property
    def layout(self) -> StripLayout:
        """Where each point's candidates lie along its normal."""

    def __call__(self, view: View) -> Scorer: ...


def either_side(reach: int, step: float) -> StripLayout:
    return StripLayout(2 * reach + 1, step, step, reach * step)


def contour_strips(skeleton: Skeleton, view: View, half: Array) -> dict[str, Strip]:
    """Each contour of one side as a smooth curve through its points."""
    return {
        name: Strip.around(view, _CURVE, np.r_[one, one[[0, -1]]], skeleton.contours[name].closed)
        for name, one in skeleton.split(half).items()
    }


def search_skeleton(
    skeleton: Skeleton, view: View, fit: Fit, evidence: PointEvidence, schedule: Schedule
) -> tuple[View, Fit, Array]:
    """An upright view, the fit in it, and the (points, rows) scores of the last candidates."""
    view, fit = skeleton.upright(view, fit)
    layout, scores = evidence.layout, np.empty(0)
    scorers = [evidence(view.through(matrix)) for matrix in SIDES.values()]

    def look(fit: Fit, noise: float) -> Targets:
        nonlocal scores
        halves, outwards = skeleton.halves(fit.outline), skeleton.outwards(fit.outline)
        scores = np.concatenate(
            [one(*at) for one, *at in zip(scorers, halves, outwards, strict=True)]
        )
        offsets = peak_offsets(column_probabilities(scores.T).T, layout)
        normals = np.concatenate([skeleton.whole(outwards), np.tile([1, 0], (fit.anchors, 1))])
        points = fit.points + np.pad(offsets, (0, fit.anchors))[:, None] * normals
        sharpness = np.full(len(points), (noise * layout.row_step) ** -2)
        trust = np.pad(view.covers(fit.outline), (0, fit.anchors)) * sharpness
        precision, strictness = np.outer(trust, (1, schedule.grip)), np.outer(sharpness, (1, 0))
        return Targets(points, normals, precision, strictness, 2, "box")

    fit = search_one(skeleton.model, fit, schedule.noises, look)
    return view, fit, scores


@dataclass(frozen=True)
class Refinement:
    """The last search, at full resolution, as a `JointSearch` calls it."""

    skeleton: Skeleton
    evidence: PointEvidence
    names: list[str]
    """The landmarks that it is given, in order."""

    def __call__(self, view: View, landmarks: Array) -> dict[str, Array]:
        given = dict(zip(self.names, landmarks, strict=True))
        start = np.array([given.get(name, MISSING) for name in self.skeleton.landmarks])
        halves = np.split(self.outline(view, start), len(SIDES))
        return {
            name + side: strip.curve
            for side, half in zip(SIDES, halves, strict=True)
            for name, strip in contour_strips(self.skeleton, view, half).items()
        }

    def outline(self, view: View, landmarks: Array) -> Array:
        """The model's points in the view, from the skeleton's own landmarks."""
        start = self.skeleton.placed(landmarks)
        frame, fit, _ = search_skeleton(self.skeleton, view, start, self.evidence, _REFINING)
        return view.from_pixels(frame.to_pixels(fit.outline))
