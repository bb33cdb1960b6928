"""Intact bones made into training examples: look-alikes, lesions, then the real outliner."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.erosion.stretch import Stretch, stretch_of
from osteoline.core.geometry import Array, crossings, lengths, oriented
from osteoline.core.outline.given import from_outline
from osteoline.core.outline.outliner import Outliner
from osteoline.core.outline.strip import Strip
from osteoline.training import augment
from osteoline.training.erosion.lesion_kinds import BoneEnd, any_lesion, joints_in_view
from osteoline.training.erosion.lookalikes import LOOKALIKES
from osteoline.training.erosion.planting import Lesion, plant, texture
from osteoline.training.specimens import Specimen

_DEPTHS_MM = np.arange(0.04, 6, 0.08)
_TERRITORY_MM = 0.5


@dataclass(frozen=True)
class Scene:
    """An outlined bone and, for every column of its strip, the truth as offsets or NaN."""

    stretches: list[Stretch]
    surface: Array
    roof: Array
    floor: Array

    @property
    def eroded(self) -> Array:
        return ~np.isnan(self.floor)

    @property
    def known(self) -> Array:
        return ~np.isnan(self.surface)


def draw_scene(
    intact: Specimen,
    anatomy: Anatomy,
    outliner: Outliner,
    rng: np.random.Generator,
    lesion_share: float = 0.62,
) -> Scene | None:
    """Lesions go into `lesion_share` of the bones' ends. None if no end of the bone can be read."""
    bone = replace(intact, pixels=intact.pixels.copy(), outline=intact.outline.copy())
    joints = joints_in_view(bone, anatomy)
    lesions = []
    for joint in joints:
        end = BoneEnd.at(bone, joint, anatomy)
        for add, chance in LOOKALIKES.items():
            if rng.random() < chance:
                add(rng, end)
        for _ in range(rng.choice([1, 2, 3], p=(0.6, 0.3, 0.1)) * (rng.random() < lesion_share)):
            lesions.append(any_lesion(rng, end))
            plant(bone.pixels, bone.outline, lesions[-1], bone.pixel_mm, _or_plain(rng))
    if not joints:
        return None
    view = replace(bone, pixels=_another_detector(bone, rng)).view()
    view = view.through(augment.random_affine(rng, 0, 0.09, 0.035))
    ends = view.from_pixels(bone.ends) + rng.normal(0, 0.3, (2, 2))
    trace = outliner(view, {bone.name: ends})[bone.name]
    strip, snakes = trace.strip, trace.snakes
    if rng.random() < 0.06:  # As when a reader has redrawn the outline, perhaps across a notch.
        drawn = strip.points(snakes[rng.choice([0, 2])])
        strip, snakes = from_outline(view, outliner.search.shapes[bone.name], drawn, True, ends)
    outline = oriented(view.from_pixels(bone.outline))
    surface = crossings(strip.curve, strip.normals, outline, bone.closed)
    surface[~strip.on_image | (np.abs(surface) > 3)] = np.nan
    stretches = [stretch_of(bone.name, joint, strip, snakes, anatomy) for joint in joints]
    return Scene(stretches, surface, *_planted_spans(strip, surface, lesions))


def _or_plain(rng: np.random.Generator) -> np.random.Generator | None:
    return rng if rng.random() < 0.8 else None


def _planted_spans(strip: Strip, surface: Array, lesions: list[Lesion]) -> tuple[Array, Array]:
    points = probes(strip, surface)
    pixels, inside = strip.view.to_pixels(points), np.zeros(points.shape[:2], bool)
    for lesion in lesions:
        near = lengths(pixels - lesion.centre) < lesion.reach
        inside[near] |= lesion.depth(pixels[near]) > 0
    return lesion_spans(strip, surface, inside)


def probes(strip: Strip, surface: Array) -> Array:
    """The (columns, depths, 2) points from the bone's surface inwards."""
    return strip.points(surface)[:, None] - _DEPTHS_MM[:, None] * strip.normals[:, None]


def lesion_spans(strip: Strip, surface: Array, inside: Array) -> tuple[Array, Array]:
    """Each column's roof and floor, given which of its `probes` lie in a lesion; else NaN.

    A lesion belongs to the part of the contour that is nearest to it, not to every
    column that runs through it from afar.
    """
    roof, floor = np.full((2, len(surface)), np.nan)
    columns = np.flatnonzero(inside.any(axis=1))
    if not len(columns):
        return roof, floor
    first = inside[columns].argmax(axis=1)
    before = np.arange(len(_DEPTHS_MM)) < first[:, None]
    last = np.cumprod(inside[columns] | before, axis=1).sum(axis=1) - 1
    entries = strip.points(surface)[columns] - _DEPTHS_MM[first, None] * strip.normals[columns]
    nearest = np.nanmin(lengths(entries[:, None] - strip.points(surface)), axis=1)
    own = (_DEPTHS_MM[first] < np.minimum(nearest + _TERRITORY_MM, 4.5)) & (last > first)
    roof[columns[own]] = (surface[columns] - _DEPTHS_MM[first] + 0.04)[own]
    floor[columns[own]] = (surface[columns] - _DEPTHS_MM[last] - 0.04)[own]
    return roof, floor


def _another_detector(bone: Specimen, rng: np.random.Generator) -> Array:
    """The pixels with another machine's resolution, noise, edge enhancement and compression."""
    pixels, size = augment.rescaled(bone.pixels), bone.pixels.shape[::-1]
    pixel_mm = max(bone.pixel_mm, rng.uniform(0.12, 0.27) * (rng.random() < 0.35))
    coarse = np.round(np.array(size) * bone.pixel_mm / pixel_mm).astype(int).tolist()
    pixels = cv2.resize(pixels, coarse, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.35:
        noise = texture(rng, pixels.shape, rng.uniform(0.03, 0.12) / pixel_mm)
        pixels = pixels + augment.log_uniform(rng, 0.004, 0.03) * noise
    if rng.random() < 0.4:
        blurred = cv2.GaussianBlur(pixels, (0, 0), augment.log_uniform(rng, 0.25, 1.5) / pixel_mm)
        pixels = pixels + augment.log_uniform(rng, 0.3, 2) * (pixels - blurred)
    if rng.random() < 0.3:
        grey = (augment.rescaled(pixels) * rng.uniform(100, 255)).astype(np.uint8)
        quality = int(100 - augment.log_uniform(rng, 3, 45))
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        pixels = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE).astype(np.float32)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
