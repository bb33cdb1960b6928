"""Single outlined bones, cut from their images for training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import MIRROR, Array, oriented, resample, spline, unit
from osteoline.core.outline.search import Search
from osteoline.core.record import Part, as_array
from osteoline.core.view import Pyramid, View
from osteoline.training.dataset import Case
from osteoline.training.erosion.planting import Lesion, notched, plant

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
    fits: tuple[Array, ...] = ()
    """Closed curves of a shape-model search on this bone, from its start to its end."""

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


Source = tuple[list[Specimen], float]
"""Bones, and their share of the examples."""


def pick(sources: list[Source], rng: np.random.Generator) -> Specimen:
    shares = np.array([share for _, share in sources])
    bones = sources[rng.choice(len(sources), p=shares / shares.sum())][0]
    return bones[rng.integers(len(bones))]


def with_fits(bone: Specimen, search: Search) -> Specimen:
    """The specimen with the curves that a search really passes through."""
    view, fits = bone.view(), []
    for rounds in (0, 1, len(search.noise_mm)):
        shorter = replace(search, noise_mm=search.noise_mm[:rounds])
        shape = shorter(view, {bone.name: view.from_pixels(bone.ends)})[bone.name].points
        fits.append(oriented(view.to_pixels(spline(shape[:-2], OUTLINE_STEP_MM)[0])))
    return replace(bone, fits=tuple(fits))


def specimens(cases: Iterable[Case], anatomy: Anatomy) -> Iterator[Specimen]:
    """Every reliable outline of the cases whose two landmarks are given."""
    for case in cases:
        if not any(part.bones for part in case.labels.parts):
            continue
        pixels = case.read().pixels
        for part in case.labels.parts:
            for name, bone in part.bones.items():
                ends = part.landmark_array(anatomy.bones[name].ends)
                if bone.reliable and not np.isnan(ends).any():
                    yield replace(specimen(pixels, part, name, anatomy), case=case.name)


def specimen(pixels: Array, part: Part, name: str, anatomy: Anatomy, cut: bool = True) -> Specimen:
    """One bone of a part, which needs both its landmarks."""
    size = anatomy.relative_size(part.landmark_array(anatomy.names)) or 1.0
    bone, ends = part.bones[name], part.landmark_array(anatomy.bones[name].ends)
    outline = resample(oriented(as_array(bone.outline)), OUTLINE_STEP_MM * size, bone.closed)
    start = np.zeros(2, int)
    if cut:
        start = np.maximum(outline.min(axis=0) - _BORDER_MM * size, 0).astype(int)
        stop = (outline.max(axis=0) + _BORDER_MM * size).astype(int)
        pixels = pixels[tuple(map(slice, start, stop))] * (-1 if part.inverted else 1)
    mirrored = part.side == "right"
    return Specimen(
        name, "", pixels, 1 / size, outline - start, bone.closed, ends - start, mirrored
    )
