"""Searching for bones along strips, on any boundary evidence (Langs 2003, section 3.1.4)."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from osteoline.core.geometry import Array, crossings, normals
from osteoline.core.outline.pins import drawn_to
from osteoline.core.outline.snake import (
    Snake,
    column_probabilities,
    open_names,
    peak_offsets,
    run_snakes,
    support,
)
from osteoline.core.outline.strip import Strip, StripLayout
from osteoline.core.shape.model import Fit, Limit, ShapeModel
from osteoline.core.shape.search import Targets, search, search_one
from osteoline.core.view import View

_LANDMARK_SD_MM = 1.5


class Evidence(Protocol):
    """Scores each pixel of each bone's strip: higher where the boundary is likelier."""

    @property
    def layout(self) -> StripLayout: ...

    def __call__(self, strips: dict[str, Strip]) -> dict[str, Array]: ...


def boundary_chances(evidence: Evidence, strips: dict[str, Strip]) -> dict[str, Array]:
    """The evidence as a probability down each column; off the image, it says only "stay"."""
    stay = -0.5 * evidence.layout.offsets[:, None].astype(np.float32) ** 2 / 4
    return {
        name: column_probabilities(np.where(strips[name].on_image, scores, stay))
        for name, scores in evidence(strips).items()
    }


@dataclass(frozen=True)
class Search:
    shapes: dict[str, ShapeModel]
    evidence: Evidence
    noise_mm: tuple[float, ...]
    """For each round, how far the points found may lie from the shape; more is stiffer."""
    limit: Limit
    snake: Snake | None = None
    """Links neighbouring columns, and weighs each by its evidence. The paper has none."""

    def __call__(
        self, view: View, ends: dict[str, Array], pins: dict[str, Array] | None = None
    ) -> dict[str, Fit]:
        """Fit each bone, starting from its anchors."""
        starts = {name: placed(self.shapes[name], anchors) for name, anchors in ends.items()}
        return search(
            self.shapes, starts, self.noise_mm, partial(self._look, view, ends, pins or {})
        )

    def _look(
        self,
        view: View,
        ends: dict[str, Array],
        pins: dict[str, Array],
        fits: dict[str, Fit],
        noise: float,
    ) -> dict[str, Targets]:
        layout = self.evidence.layout
        strips = {name: Strip.along(view, layout, fit) for name, fit in fits.items()}
        chances = boundary_chances(self.evidence, strips)
        for name, points in pins.items():
            chances[name] = drawn_to(chances[name], strips[name], points)
        paths = run_snakes(chances, layout, [self.snake], open_names(strips)) if self.snake else {}
        targets = {}
        for name, strip in strips.items():
            if paths:
                offsets = paths[name][0]
                trust = support(chances[name], offsets, layout, 2 * layout.row_step) ** 2
            else:
                offsets = peak_offsets(chances[name].T, layout)
                trust = np.ones(len(offsets))
            found = strip.at_knots(np.column_stack([strip.points(offsets), trust * strip.on_image]))
            points = np.concatenate([found[:, :2], ends[name]])
            targets[name] = _targets(
                fits[name], points, found[:, 2], noise, self.limit, bool(paths)
            )
        return targets


def placed(model: ShapeModel, anchors: Array) -> Fit:
    """The likeliest shape given only its anchors. Two of them say nothing but its pose."""
    fit = model.place(anchors)
    if model.anchors == 2:
        return fit
    points, trust = np.concatenate([fit.outline, anchors]), np.zeros(len(fit.outline))
    return _targets(fit, points, trust, 1, "ellipsoid", slide=False).pull(model, fit)


def fit_to_outline(model: ShapeModel, outline: Array, closed: bool, ends: Array) -> Fit:
    """The instance of the model that best matches an outline that runs the same way."""

    def look(fit: Fit, noise: float) -> Targets:
        outwards = normals(fit.outline, fit.closed, 1)
        offsets = crossings(fit.outline, outwards, outline, closed)
        found = np.abs(offsets) < 3 + 3 * noise
        points = np.concatenate(
            [fit.outline + np.where(found, offsets, 0)[:, None] * outwards, ends]
        )
        return _targets(fit, points, found.astype(float), noise, "ellipsoid", slide=True)

    return search_one(model, placed(model, ends), (2.0, 1.5, 1.0, 0.7, 0.5, 0.35, 0.25, 0.2), look)


def _targets(
    fit: Fit, points: Array, trust: Array, noise: float, limit: Limit, slide: bool
) -> Targets:
    """For the outline's points and then the anchors, of which some may be NaN.

    With `slide`, points may move along the outline, and stray ones lose their weight.
    """
    outline, marks = np.s_[: len(trust)], np.s_[len(trust) :]
    directions, precision, strictness = np.zeros((3, *points.shape))
    directions[outline], directions[marks, 0] = normals(fit.outline, fit.closed, 0.7), 1
    precision[outline], precision[marks] = trust[:, None] / noise**2, _LANDMARK_SD_MM**-2
    if slide:
        precision[outline, 1] *= 0.01
        strictness[outline, 0], strictness[marks] = (noise + 0.1) ** -2, (3 * _LANDMARK_SD_MM) ** -2
    missing = np.isnan(points)
    precision[missing] = 0
    return Targets(
        np.where(missing, fit.points, points), directions, precision, strictness, 3, limit
    )
