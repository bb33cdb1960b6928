"""Single outlined bones, cut from their images for training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import MIRROR, Array, oriented, resample, unit
from osteoline.core.view import Pyramid, View
from osteoline.training.dataset import Case
from osteoline.training.planting import Lesion, notched, plant

OUTLINE_STEP_MM = 0.2
_BORDER_MM = 12


@dataclass(frozen=True)
class Specimen:
    """One bone in square pixels, with its `oriented` outline sampled every 0.2 mm."""

    name: str
    case: str
    pixels: Array
    pixel_mm: float
    """In the millimetres of an adult-sized part."""
    outline: Array
    closed: bool
    ends: Array
    """The proximal and the distal landmark."""
    mirrored: bool

    @property
    def axis(self) -> Array:
        return unit(self.ends[1] - self.ends[0])

    def view(self) -> View:
        """The bone as a left one, in millimetres."""
        return View(Pyramid(self.pixels), (MIRROR if self.mirrored else np.eye(2)) / self.pixel_mm)

    def eroded(self, lesion: Lesion) -> Self:
        """A copy with the lesion planted and the outline following it."""
        pixels = self.pixels.copy()
        plant(pixels, self.outline, lesion, self.pixel_mm)
        return replace(self, pixels=pixels, outline=notched(self.outline, self.closed, lesion))


def specimens(cases: Iterable[Case], anatomy: Anatomy) -> Iterator[Specimen]:
    """Every reliable outline of the cases whose two landmarks are given."""
    for case in cases:
        if not any(part.bones for part in case.labels.parts):
            continue
        pixels = case.read().pixels
        for part in case.labels.parts:
            size = anatomy.relative_size(part.landmark_array(anatomy.names))
            for name, bone in part.bones.items():
                ends = part.landmark_array(anatomy.bones[name].ends)
                if not bone.reliable or size is None or np.isnan(ends).any():
                    continue
                outline = oriented(np.array(bone.outline))
                outline = resample(outline, OUTLINE_STEP_MM * size, bone.closed)
                start = np.maximum(outline.min(axis=0) - _BORDER_MM * size, 0).astype(int)
                stop = (outline.max(axis=0) + _BORDER_MM * size).astype(int)
                cut = pixels[tuple(map(slice, start, stop))] * (-1 if part.inverted else 1)
                yield Specimen(
                    name,
                    case.name,
                    cut,
                    1 / size,
                    outline - start,
                    bone.closed,
                    ends - start,
                    part.side == "right",
                )
