"""What is drawn for a part, whatever it is drawn with."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from osteoline.core.geometry import Array, runs
from osteoline.core.record import Part, as_array

# Colours that stay apart with the common forms of colour blindness.
RELIABLE, FLAGGED, EDITED, ERODED = "#2ec4f0", "#ffc20a", "#ffffff", "#ff2d55"
SPACE = MEASURE = "#7b4dff"

MEANINGS = {
    RELIABLE: "reliable",
    FLAGGED: "flagged",
    EDITED: "edited",
    ERODED: "eroded",
    MEASURE: "measured from",
}


@dataclass(frozen=True)
class Stroke:
    """A line in the image's pixels; a single point is a dot, or a ring if it is closed."""

    points: Array
    colour: str
    closed: bool = False
    bold: bool = False

    @property
    def dashed(self) -> bool:
        return self.colour == FLAGGED and len(self.points) > 1


def colour_of(reliable: bool, edited: bool) -> str:
    return FLAGGED if not reliable else EDITED if edited else RELIABLE


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def strokes(part: Part) -> list[Stroke]:
    """From the bottom to the top."""
    return [stroke for stroke in _strokes(part) if len(stroke.points)]


def _strokes(part: Part) -> Iterator[Stroke]:
    for bone in part.bones.values():
        colour = colour_of(bone.reliable and not bone.stale, bone.by_reader)
        yield Stroke(as_array(bone.outline), colour, bone.closed and len(bone.outline) > 1)
    for mark in part.landmarks.values():
        yield Stroke(as_array([mark.point]), colour_of(mark.reliable, mark.edited))
    for joint in part.joints.values():
        for line in joint.space.margins.values() if joint.space else []:
            yield Stroke(as_array(line), SPACE, bold=True)
    for measure in part.measures.values():
        for line in measure.lines:
            yield Stroke(as_array(line), MEASURE)
    erosions = [erosion for erosion in part.erosions if erosion.counts]
    bare = {(erosion.bone, erosion.joint) for erosion in erosions if not erosion.outline}
    for margin in part.margins:
        if (margin.bone, margin.joint) in bare:
            for lesion in runs(np.array(margin.eroded)):
                yield Stroke(as_array(margin.points[lesion]), ERODED, bold=True)
    for erosion in erosions:
        yield Stroke(as_array(erosion.outline), ERODED, closed=True, bold=True)
        yield Stroke(as_array([erosion.point]), ERODED, closed=True)
