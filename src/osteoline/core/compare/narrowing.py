"""The change in one joint's space, once each of its bones has been registered.

There are two estimates. The motion of one bone against the other is exact when both
are seen from the same angle at both visits. The distance between the joint surfaces
is noisier, but holds when a bone has tilted, which shifts its trabeculae against its
edge. How alike the aligned bones look decides between the two.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from osteoline.core.compare.patch import Patch
from osteoline.core.compare.registration import Match
from osteoline.core.geometry import Array, as_complex
from osteoline.core.measure.margins import (
    ROW_MM,
    Margins,
    NoLineError,
    find_margins,
    unlined_margins,
)

_OFFSETS = np.arange(-26, 35)[:, None] * ROW_MM
# Between these two unlikenesses, the surfaces take over from the motion.
_SAME_VIEW, _OTHER_VIEW = 0.05, 0.07
_TOO_UNLIKE_FOR_MOTION = 0.25
# Independent errors: a least one, and those for each unit of unlikeness, of turn in radians,
# of disagreement between the two subchondral lines, of unevenness in the change and of doubt
# about the head's edge. They were set on repeat visits of real joints.
_SURFACE_ERRORS = np.array([0.02, 0.2, 0.25, 0.39, 0.5, 0.5])
_MOTION_ERRORS = np.array([0.04, 0.6, 0.25])


@dataclass(frozen=True)
class Narrowing:
    """In the units of the first visit's site."""

    change: float
    uncertainty: float


def space_change(
    first: Patch, second: Patch, head: Match, base: Match, scale: float, learned: bool
) -> Narrowing:
    """The second width minus the first. A unit of the first site is `scale` of the second.

    `learned` says that the network drew both outlines of the head.
    """
    unlike = 1 - (head.likeness + base.likeness) / 2
    early, late = (_margins(patch, unlike) for patch in (first, second))
    # Everything is laid over the distal bone, which carries the central span with it.
    back, moved = base.motion.inverse, base.motion.inverse.after(head.motion)
    lines = as_complex(early.points[1]), back(as_complex(late.points[1]))
    heads = _wide_head(first, early), back(_wide_head(second, late))
    columns = (lines[0].imag + lines[1].imag) / 2

    def level(curve: Array) -> Array:
        return np.interp(columns, curve.imag, curve.real)

    # Each visit's head is carried to the other, so that neither's shape is favoured.
    motion = (
        np.mean(level(heads[0]) - level(moved(heads[0])))
        + np.mean(level(moved.inverse(heads[1])) - level(heads[1]))
    ) / 2
    errors = [1, unlike, abs(np.angle(moved.factor))]
    if early.closed or late.closed:
        return Narrowing(float(motion), float(np.hypot.reduce(_MOTION_ERRORS * errors)))
    line = (level(lines[0]) + level(lines[1])) / 2
    gaps = line - level(heads[0]), line - level(heads[1])
    traced = float(np.mean(level(lines[1]) - level(lines[0])))
    shift, agreement = _line_shift(
        first, second, base, line + 1j * columns, traced, np.minimum(*gaps)
    )
    widths = gaps[0].mean() - shift / 2, gaps[1].mean() + shift / 2
    surfaces = widths[1] * abs(base.motion.factor) / scale - widths[0]
    # Where a rim overlaps the head, the network is the likelier to find the same edge twice.
    departure = np.mean(late.head - second.site.head(late.columns))
    departure -= np.mean(early.head - first.site.head(early.columns))
    surfaces += 0.8 * learned * departure
    share = float(np.clip((unlike - _SAME_VIEW) / (_OTHER_VIEW - _SAME_VIEW), 0, 1))
    errors += [np.sqrt(max(1 - agreement, 0)), np.std(gaps[1] - gaps[0]), share * departure]
    change = motion + share * (surfaces - motion)
    return Narrowing(float(change), float(np.hypot.reduce(_SURFACE_ERRORS * errors)))


def _margins(patch: Patch, unlike: float) -> Margins:
    """Without a line there is no width, but bones that look alike still show their motion."""
    try:
        return find_margins(patch.site)
    except NoLineError:
        if unlike > _TOO_UNLIKE_FOR_MOTION:
            raise
    return unlined_margins(patch.site)


def _wide_head(patch: Patch, margins: Margins) -> Array:
    """The head's margin, carried on along its outline, since the base slides over it."""
    columns = np.linspace(-1.5, 1.5, 61) * patch.site.half_span
    outline = patch.site.head(columns)
    offsets = margins.head - np.interp(margins.columns, columns, outline)
    return outline + np.interp(columns, margins.columns, offsets) + 1j * columns


def _line_shift(
    first: Patch, second: Patch, base: Match, line: Array, shift: float, gaps: Array
) -> tuple[float, float]:
    """How far the whole subchondral line lies further on at the second visit, and how alike."""
    # The window takes in the line, and stops short of the head's edge.
    room = np.maximum(gaps - 0.55, gaps / 2)
    window = np.exp(-0.5 * (_OFFSETS / np.where(_OFFSETS < 0, 0.35, 0.8)) ** 2)
    window = window * np.clip((room + _OFFSETS) / 0.2, 0, 1)

    def slopes(patch: Patch, points: Array) -> Array:
        grey = patch.at(patch.grey, points.ravel()).reshape(points.shape)
        rise = np.gradient(cv2.GaussianBlur(grey, (0, 0), 3, sigmaY=0.18 / ROW_MM), axis=0)
        return rise / np.sqrt((window * rise**2).sum() + 1e-20)

    for _ in range(8):
        early = slopes(first, line + _OFFSETS - shift / 2)
        late = slopes(second, base.motion(line + _OFFSETS + shift / 2))
        mean = (early + late) / 2
        lever = np.gradient(mean, ROW_MM, axis=0)
        # What a change of contrast would explain is no shift.
        lever -= mean * (window * lever * mean).sum() / ((window * mean**2).sum() + 1e-20)
        step = (window * lever * (early - late)).sum() / ((window * lever**2).sum() + 1e-20)
        shift += float(np.clip(step, -0.2, 0.2))
        if abs(step) < 0.002:
            break
    return shift, float((window * early * late).sum())
