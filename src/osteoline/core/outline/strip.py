"""The image resampled along the normals of a curve into a straight strip."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from osteoline.core.geometry import Array, interpolate, normals, spline, unit
from osteoline.core.shape.model import Fit
from osteoline.core.view import View

_BLANK = 0.01
_RUN_ON = 8


@dataclass(frozen=True)
class StripLayout:
    """Where a strip's samples lie, in millimetres. Rows run from the bone outwards."""

    rows: int
    row_step: float
    column_step: float
    inward: float

    @cached_property
    def offsets(self) -> Array:
        """Each row's distance from the curve, positive outwards."""
        return np.arange(self.rows) * self.row_step - self.inward

    def across(self, curve: Array, normals: Array) -> Array:
        """The (rows, columns, 2) points of the rows, along each of a curve's normals."""
        away = self.offsets.astype(np.float32)[:, None] * normals.astype(np.float32).ravel()
        return (away + curve.astype(np.float32).ravel()).reshape(self.rows, -1, 2)


@dataclass(frozen=True)
class Strip:
    """A column of grey values across each point of a curve."""

    view: View
    layout: StripLayout
    curve: Array
    axis: Array
    """The unit vector from the bone's proximal to its distal end."""
    closed: bool = True
    knots: Array = field(default_factory=lambda: np.empty(0))
    """The fractional column of each point of the shape model."""

    @classmethod
    def around(
        cls, view: View, layout: StripLayout, shape: Array, closed: bool = True, anchors: int = 2
    ) -> Self:
        """The strip along a spline through a bone's shape: its outline, then its anchors."""
        curve, knots = (spline if closed else _open_spline)(shape[:-anchors], layout.column_step)
        return cls(view, layout, curve, unit(shape[-1] - shape[-2]), closed, knots)

    @classmethod
    def along(cls, view: View, layout: StripLayout, fit: Fit) -> Self:
        return cls.around(view, layout, fit.points, fit.closed, fit.anchors)

    @cached_property
    def normals(self) -> Array:
        return normals(self.curve, self.closed)

    @cached_property
    def values(self) -> Array:
        """The (rows, columns) grey values."""
        return self.view.sample(self.layout.across(self.curve, self.normals), self.layout.row_step)

    @cached_property
    def on_image(self) -> Array:
        """Whether each column's curve point lies on the image and, if open, on no blanked area."""
        covered = self.view.covers(self.curve)
        if self.closed:
            return covered
        return covered & (np.ptp(self.values, axis=0) > _BLANK * np.ptp(self.values))

    def extended(self, before: int, after: int) -> Array:
        """Column indices that run on round a closed curve, and stay at an open one's ends."""
        index, count = np.arange(-before, len(self.curve) + after), len(self.curve)
        return index % count if self.closed else np.clip(index, 0, count - 1)

    def points(self, offsets: Array) -> Array:
        """The curve with each point moved outwards by its offset."""
        return self.curve + offsets[:, None] * self.normals

    def at_knots(self, values: Array) -> Array:
        """Values given per column, interpolated at the shape model's points."""
        before = self.knots.astype(int)
        share = self.knots - before
        first, second = (np.take(values.T, before + i, axis=-1, mode="wrap") for i in (0, 1))
        return (first + share * (second - first)).T


def _open_spline(points: Array, step: float) -> tuple[Array, Array]:
    """As `spline`, from the first point to the last."""
    # The points run on past both ends, so that closing them bends nothing in between.
    padded = np.pad(points, ((_RUN_ON, _RUN_ON), (0, 0)), "reflect", reflect_type="odd")
    ring, knots = spline(padded, step)
    knots = knots[_RUN_ON:-_RUN_ON]
    wanted = np.linspace(knots[0], knots[-1], max(round(knots[-1] - knots[0]), 3) + 1)
    curve = interpolate(ring, np.arange(len(ring)), wanted)
    return curve, np.interp(knots, wanted, np.arange(len(wanted)))
