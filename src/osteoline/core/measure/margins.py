"""The two margins of a joint space: the edge of the head, and of the subchondral line.

The base of a phalanx is a cup. Its floor shows as a bright line, and its rims as a
fainter shadow that may reach over the head. The space ends where that line begins.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from osteoline.core.geometry import Array, smooth
from osteoline.core.measure.site import NotMeasurableError, Site

ROW_MM = 0.05
COLUMNS = 25
_OFFSETS = np.arange(-30, 104) * ROW_MM
_ACROSS = np.linspace(-1, 1, COLUMNS)
# The courses that the line may take against the head's: tilted, and bowed.
_COURSES = np.array(
    [
        np.round((tilt * _ACROSS + bow * (_ACROSS**2 - 1 / 3)) / ROW_MM).astype(int)
        for tilt, bow in product(np.linspace(-0.75, 0.75, 11), np.linspace(-0.6, 1.0, 9))
    ]
)
_BENDS_MM = np.abs(_COURSES).mean(axis=1) * ROW_MM
_HEAD_ROWS = np.flatnonzero((_OFFSETS > -1.15) & (_OFFSETS < 0.35))[::2]
_LINE_ROWS = np.flatnonzero((_OFFSETS > -0.85) & (_OFFSETS < 3.3))[::2]
# As (rows, courses, columns) indices into the flattened picture.
_HEAD_COURSES, _LINE_COURSES = (
    (rows[:, None, None] + _COURSES).clip(0) * COLUMNS + np.arange(COLUMNS)
    for rows in (_HEAD_ROWS, _LINE_ROWS)
)
# A space wider than this share of the base's breadth needs more evidence.
_USUAL_WIDEST = 0.15
# Two edges closer than this cannot be told apart on a radiograph.
_TOUCHING_MM = 0.3
# An edge's steepness, in units of the bone texture's.
_FAINT_EDGE, _CLEAR_EDGE = 1.3, 2.0


class NoLineError(NotMeasurableError):
    """The head shows, but no subchondral line above it."""


@dataclass(frozen=True)
class Margins:
    """Both margins over the central span, as rows at `columns` of the site."""

    columns: Array
    head: Array
    line: Array
    closed: bool = False

    @property
    def points(self) -> tuple[Array, Array]:
        return (
            np.column_stack([self.head, self.columns]),
            np.column_stack([self.line, self.columns]),
        )


def find_margins(site: Site) -> Margins:
    """The margins near the outlines. In a closed joint they are one and the same line."""
    columns = _ACROSS * site.half_span
    outline = smooth(site.head(columns), 0.8, False)
    points = np.stack(np.broadcast_arrays(outline + _OFFSETS[:, None], columns), axis=-1)
    if not site.view.covers(points[[20, 60]]).all():
        raise NotMeasurableError("the joint is off the image")
    grey = cv2.GaussianBlur(site.view.sample(points, 2 * ROW_MM), (0, 0), 1.0, sigmaY=2.0)
    rise = np.gradient(grey, ROW_MM, axis=0)
    head, line = _courses(grey, rise, site.breadth)
    for _ in range(2):
        head, line = _followed(-rise, head, 0.18), _followed(rise, line, 0.25)
    texture = 1.48 * np.median(np.abs(rise - rise.mean(axis=1, keepdims=True))) + 1e-12
    fall, climb = -_along(rise, head) / texture, _along(rise, line) / texture
    narrow = np.mean(line - head) < 2 * _TOUCHING_MM
    if climb < np.clip(0.4 * fall, _FAINT_EDGE, _CLEAR_EDGE):
        if narrow and _is_seam(rise / texture):
            return Margins(columns, outline, outline, closed=True)
        raise NoLineError(
            f"{site.bones[1]} shows no subchondral line: the joint is bent, turned or destroyed"
        )
    # Without an edge of its own, the head reaches into the line, or as far as its outline.
    if fall < max(_FAINT_EDGE, 0.3 * climb):
        if line.mean() < 2.5 * _TOUCHING_MM:
            head = line
        elif head.mean() < -_TOUCHING_MM:
            head = np.zeros(COLUMNS)
    if np.mean(line - head) < _TOUCHING_MM:
        return Margins(columns, outline + line, outline + line, closed=True)
    return Margins(columns, outline + head, outline + np.maximum(line, head))


def unlined_margins(site: Site) -> Margins:
    """For a joint that shows no line: the head's outline stands for both margins."""
    columns = _ACROSS * site.half_span
    outline = site.head(columns)
    return Margins(columns, outline, outline, closed=True)


def _courses(grey: Array, rise: Array, breadth: float) -> tuple[Array, Array]:
    """The steepest fall near the outline, with the steepest climb into a bright line above it."""
    steepest = np.abs(rise.mean(axis=1)).max()
    ahead = cv2.dilate(grey, np.ones((13, 1), np.uint8), anchor=(0, 0))
    heads, head_scores = _best_courses(-rise, _HEAD_COURSES, steepest * _BENDS_MM)
    lines, line_scores = _best_courses(rise + 4 * ahead, _LINE_COURSES, 0 * _BENDS_MM)
    head_scores -= 0.6 * steepest * np.abs(_OFFSETS[_HEAD_ROWS])
    across = np.arange(COLUMNS)
    weaker = np.minimum.outer(-rise[heads, across].mean(axis=1), rise[lines, across].mean(axis=1))
    widths = _OFFSETS[_LINE_ROWS] - _OFFSETS[_HEAD_ROWS, None]
    totals = head_scores[:, None] + line_scores + 1.5 * weaker
    totals -= steepest * np.maximum(widths - _USUAL_WIDEST * breadth, 0)
    # Margins do not cross.
    gaps = (lines - heads[:, None]) * ROW_MM
    totals -= 10 * steepest * np.maximum(0.2 - gaps, 0).mean(axis=-1)
    head, line = np.unravel_index(totals.argmax(), totals.shape)
    return _OFFSETS[heads[head]], _OFFSETS[lines[line]]


def _best_courses(score: Array, courses: Array, costs: Array) -> tuple[Array, Array]:
    """Through each row, the rows of the course that scores best, and that score."""
    totals = score.take(courses) @ np.full(COLUMNS, 1 / COLUMNS, score.dtype) - costs
    return courses[np.arange(len(courses)), totals.argmax(axis=1)] // COLUMNS, totals.max(axis=1)


def _followed(strength: Array, start: Array, reach: float) -> Array:
    """In each column, the middle of the ridge of `strength` that lies near `start`; smoothed."""
    near = np.exp(-0.5 * ((_OFFSETS[:, None] - start) / reach) ** 2)
    weights = near * np.maximum(strength, 0) ** 2
    total = weights.sum(axis=0)
    # Columns that show no edge follow their neighbours.
    trust = np.sqrt(total) + 1e-12
    moves = (_OFFSETS @ weights - start * total) / np.maximum(total, 1e-30)
    sums = smooth(np.column_stack([moves * trust, trust]), 1.5, False)
    return start + sums[:, 0] / sums[:, 1]


def _along(values: Array, offsets: Array) -> float:
    rows = np.round((offsets - _OFFSETS[0]) / ROW_MM).astype(int)
    return float(values[rows.clip(0, len(values) - 1), np.arange(COLUMNS)].mean())


def _is_seam(rise: Array) -> bool:
    """Whether a bright seam runs where the head ends, all the way across, as bone on bone does."""
    thirds = np.array_split(rise[(_OFFSETS > -1.0) & (_OFFSETS < 0.3)], 3, axis=1)
    return all(third.mean(axis=1).max() > _FAINT_EDGE for third in thirds)
