"""A joint seen upright: the head of one bone below, the base of the next above."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, close, lengths, oriented, resample, similarity, unit
from osteoline.core.record import Part, as_array
from osteoline.core.view import View

_OUTLINE_STEP_MM = 0.2
_BASE_DEPTH_MM = 4.5
_NARROWEST_BASE_MM = 2.0
# Of the base's breadth, to either side of its middle.
_HALF_SPAN = 0.24
_STEEPEST_TILT = 0.45


class NotMeasurableError(OsteolineError):
    """A joint gives no number; the message is its reason."""


@dataclass(frozen=True)
class Site:
    """A view whose origin is the top of the head and whose rows run across the space, distally."""

    view: View
    bones: tuple[str, str]
    """The proximal bone, then the distal one."""
    outlines: tuple[Array, Array]
    closed: tuple[bool, bool]
    breadth: float
    """Of the distal bone's base."""

    @property
    def half_span(self) -> float:
        return _HALF_SPAN * self.breadth

    def head(self, columns: Array) -> Array:
        """The row of the proximal bone's outline in each column."""
        rows = _top(self.outlines[0], columns)
        if np.isnan(rows).mean() > 0.35:
            raise NotMeasurableError(f"{self.bones[1]} does not face {self.bones[0]}")
        found = ~np.isnan(rows)
        return np.interp(columns, columns[found], rows[found])

    def base(self, columns: Array) -> Array:
        """The row of the distal bone's silhouette in each column; NaN beside it."""
        return -_top(self.outlines[1] * (-1, 1), columns)

    def moved(self, axis: Array, origin: Array) -> Self:
        """The site with its rows along `axis`, from another origin."""
        matrix = similarity(*axis)
        head, base = ((outline - origin) @ matrix for outline in self.outlines)
        view = self.view.through(matrix, origin)
        return type(self)(view, self.bones, (head, base), self.closed, self.breadth)


def joint_bones(anatomy: Anatomy, joint: str) -> tuple[str, str] | None:
    """The bone that ends at the joint and the one that begins there, if there are both."""
    names = anatomy.joints[joint].margins_mm
    proximal = [name for name in names if anatomy.bones[name].distal == joint]
    distal = [name for name in names if anatomy.bones[name].proximal == joint]
    return (proximal[0], distal[0]) if proximal and distal else None


def site_of(view: View | None, part: Part, anatomy: Anatomy, joint: str) -> Site:
    """Set a joint upright in a part's working view."""
    names = joint_bones(anatomy, joint)
    if names is None:
        raise NotMeasurableError("no bone ends here with another beginning")
    outlines = [_outline(view, part, name) for name in names]
    assert view is not None
    ends = view.from_pixels(part.landmark_array(anatomy.bones[names[1]].ends))
    if not lengths(ends[1] - ends[0]) > 0:
        raise NotMeasurableError(f"{names[1]} needs both end landmarks")
    closed = part.bones[names[0]].closed, part.bones[names[1]].closed
    site = Site(view, names, (outlines[0], outlines[1]), closed, 0)
    site = _centred(site.moved(unit(ends[1] - ends[0]), ends[0]))
    # The space is measured square to the base, however the finger points.
    columns = np.linspace(-0.33, 0.33, 15) * site.breadth
    slope = np.polyfit(columns, np.nan_to_num(site.base(columns)), 1)[0]
    tilt = np.clip(slope, -_STEEPEST_TILT, _STEEPEST_TILT)
    return _centred(site.moved(unit(np.array([1, -tilt])), np.zeros(2)))


def _outline(view: View | None, part: Part, name: str) -> Array:
    bone = part.bones.get(name)
    if bone is None:
        raise NotMeasurableError(f"{name} has no outline")
    if not bone.reliable:
        raise NotMeasurableError(f"{name} is flagged: {bone.reason or 'unreliable'}")
    if view is None or len(bone.outline) < 4:
        raise NotMeasurableError(
            f"{name} needs both end landmarks and an outline of four points or more"
        )
    outline = oriented(view.from_pixels(as_array(bone.outline)))
    return resample(close(outline) if bone.closed else outline, _OUTLINE_STEP_MM, False)


def _centred(site: Site) -> Site:
    """The site with its origin on the head, below the middle of the base."""
    rows, columns = site.outlines[1].T
    low = columns[rows < rows.min() + _BASE_DEPTH_MM]
    breadth, middle = float(np.ptp(low)), (low.min() + low.max()) / 2
    if breadth < _NARROWEST_BASE_MM or abs(rows.min()) > breadth:
        raise NotMeasurableError(f"the base of {site.bones[1]} is not in view at this joint")
    top = site.head(np.array([middle]))[0]
    site = Site(site.view, site.bones, site.outlines, site.closed, breadth)
    return site.moved(np.array([1.0, 0.0]), np.array([top, middle]))


def _top(outline: Array, columns: Array) -> Array:
    """The highest row at which the outline crosses each column; NaN where it does not."""
    beside = outline[:, 1] - columns[:, None]
    column, edge = np.nonzero((beside[:, :-1] <= 0) != (beside[:, 1:] <= 0))
    share = beside[column, edge] / (beside[column, edge] - beside[column, edge + 1])
    rows = np.full(len(columns), np.nan)
    np.fmax.at(rows, column, outline[edge, 0] + share * (outline[edge + 1, 0] - outline[edge, 0]))
    return rows
