"""The forms that erosive disease takes, as random lesions for planting."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array, lengths, normals
from osteoline.training.augment import log_uniform
from osteoline.training.erosion.planting import (
    Lesion,
    outwards_at,
    push,
    random_lesion,
    random_ripples,
)
from osteoline.training.specimens import OUTLINE_STEP_MM, Specimen


@dataclass(frozen=True)
class BoneEnd:
    """One end of a bone, with the indices of its outline's points where disease strikes."""

    bone: Specimen
    bare: Array
    """The bone's two flanks beside the joint, which no cartilage shields."""
    articular: Array

    @classmethod
    def at(cls, bone: Specimen, joint: str, anatomy: Anatomy) -> Self:
        towards = bone.axis * (1 if anatomy.bones[bone.name].distal == joint else -1)
        along = bone.outline @ towards * bone.pixel_mm
        near = along > along.max() - 0.85 * anatomy.joints[joint].margins_mm[bone.name]
        if not bone.closed:
            near[:10] = near[-10:] = False
        facing = normals(bone.outline, bone.closed, 4) @ towards
        return cls(
            bone, np.flatnonzero(near & (facing < 0.85)), np.flatnonzero(near & (facing > 0.6))
        )

    @property
    def usable(self) -> bool:
        return bool(len(self.bare) and len(self.articular))

    @property
    def largest_radius_mm(self) -> float:
        """Of a lesion that leaves something of this end."""
        across = self.bone.outline[self.bare] @ (self.bone.axis[::-1] * (1, -1))
        return float(np.clip(0.26 * np.ptp(across) * self.bone.pixel_mm, 1, 4))

    def below(self, index: int, depth_mm: float) -> Array:
        outline = self.bone.outline
        return outline[index] - outwards_at(outline, index) * depth_mm / self.bone.pixel_mm


def joints_in_view(bone: Specimen, anatomy: Anatomy) -> list[str]:
    """The joints at whose end of the bone a lesion can be planted."""
    on_image = np.all((bone.ends >= 0) & (bone.ends < bone.pixels.shape), axis=1)
    return [
        joint
        for joint, seen in zip(anatomy.bones[bone.name].ends, on_image, strict=True)
        if joint in anatomy.joints and seen and BoneEnd.at(bone, joint, anatomy).usable
    ]


def bite(rng: np.random.Generator, end: BoneEnd, radius_mm: float) -> Lesion:
    """A marginal erosion seen in profile: round or scalloped, open or with overhanging edges."""
    sites = end.bare if rng.random() < 0.87 else end.articular
    index, radius = int(rng.choice(sites)), radius_mm / end.bone.pixel_mm
    lesion = random_lesion(rng, end.bone.outline, index, radius)
    if rng.random() < 0.45:
        return lesion
    centre = end.below(index, radius_mm * rng.uniform(-0.35, 0.8))
    count = rng.integers(4)
    lobes = np.column_stack(
        [centre + rng.normal(0, 0.45 * radius, (count, 2)), radius * rng.uniform(0.35, 0.7, count)]
    )
    return replace(lesion, centre=centre, lobes=lobes, **_look(rng, 0.4, 0.8))


def lost_cortex(rng: np.random.Generator, end: BoneEnd, radius_mm: float) -> Lesion:
    """The earliest sign: the cortical line fades over a stretch, with little depth."""
    index = int(rng.choice(end.bare if rng.random() < 0.75 else end.articular))
    stretch = np.arange(-radius_mm, radius_mm, 0.45) * 1.3 / OUTLINE_STEP_MM
    return _along(rng, end, index + stretch.astype(int), rng.uniform(0.6, 1.0), rim=0.0)


def subchondral(rng: np.random.Generator, end: BoneEnd, radius_mm: float) -> Lesion:
    """A lucency just under the joint's surface or its margin."""
    radius_mm = min(max(radius_mm, 0.7), 0.7 * end.largest_radius_mm)
    index = int(rng.choice(end.articular if rng.random() < 0.5 else end.bare))
    centre = end.below(index, radius_mm * rng.uniform(0.9, 1.2) + rng.uniform(0, 0.6))
    look = _look(rng, 0.6, 0.6, loss=(0.4, 0.85))
    return Lesion(centre, radius_mm / end.bone.pixel_mm, random_ripples(rng), **look)


def face_on(rng: np.random.Generator, end: BoneEnd, radius_mm: float) -> Lesion:
    """An erosion of the palmar or dorsal side: a lucency well inside the silhouette."""
    radius_mm = min(max(radius_mm, 0.9), 0.7 * end.largest_radius_mm)
    deepest = min(1.4 * end.largest_radius_mm, 5.2 - radius_mm)
    centre = end.below(int(rng.choice(end.bare)), max(rng.uniform(1, deepest), radius_mm + 0.3))
    look = _look(rng, 0.7, 0.6, loss=(0.35, 0.7))
    return Lesion(centre, radius_mm / end.bone.pixel_mm, random_ripples(rng), **look)


def destruction(rng: np.random.Generator, end: BoneEnd, radius_mm: float) -> Lesion:
    """Much or all of the joint's surface eaten away."""
    half = len(end.articular) * rng.uniform(0.3, 0.8)
    middle = int(rng.choice(end.articular))
    indices = middle + np.arange(-half, half, 0.8 * radius_mm / OUTLINE_STEP_MM).astype(int)
    rim = rng.uniform(0.1, 0.7) * (rng.random() < 0.6)
    return _along(rng, end, indices, min(max(radius_mm, 0.9), 0.7 * end.largest_radius_mm), rim)


def remodelled(rng: np.random.Generator, end: BoneEnd, radius_mm: float) -> Lesion:
    """An old erosion, lined by a new cortex. The bone is warped in place to make the notch."""
    bone, index = end.bone, int(rng.choice(end.bare))
    depth = max(radius_mm, 1.0) * rng.uniform(1, 1.3) / bone.pixel_mm
    width = min(depth * rng.uniform(0.5, 0.95), 2.2 / bone.pixel_mm)
    sunk = push(bone.pixels, bone.outline, index, -depth, width)
    gaps = lengths(sunk - bone.outline)
    lobes = np.column_stack([(sunk + bone.outline) / 2, gaps / 2])[gaps > 0.3 * gaps.max()][::2]
    rim = rng.uniform(0.1, 0.6) * (rng.random() < 0.6)
    centre = (sunk[index] + bone.outline[index]) / 2
    return Lesion(centre, gaps[index] / 2, np.zeros(3), 0.0, rim, lobes)


def _along(
    rng: np.random.Generator, end: BoneEnd, indices: Array, radius_mm: float, rim: float
) -> Lesion:
    """A chain of circles on the outline."""
    radius = radius_mm / end.bone.pixel_mm
    centres = np.take(end.bone.outline, indices, 0, mode="wrap" if end.bone.closed else "clip")
    lobes = np.column_stack([centres, radius * rng.uniform(0.6, 1.2, len(centres))])
    look = _look(rng, 0, 0, loss=(0.55, 1)) | {"rim": rim}
    return Lesion(centres[len(centres) // 2], radius, random_ripples(rng), lobes=lobes, **look)


def _look(
    rng: np.random.Generator,
    rim_share: float,
    thickest_rim: float,
    loss: tuple[float, float] = (0.45, 1),
) -> dict[str, Any]:
    return {
        "loss": rng.uniform(*loss),
        "rim": (0.1 + thickest_rim * rng.random()) * (rng.random() < rim_share),
        "edge_mm": log_uniform(rng, 0.25, 1.2),
        "taper": rng.uniform(0, 0.7),
    }


Kind = Callable[[np.random.Generator, BoneEnd, float], Lesion]

# Each with its share of the planted lesions.
KINDS: dict[Kind, float] = {
    bite: 0.54,
    remodelled: 0.15,
    lost_cortex: 0.06,
    subchondral: 0.1,
    face_on: 0.09,
    destruction: 0.06,
}


def any_lesion(rng: np.random.Generator, end: BoneEnd) -> Lesion:
    """A lesion of any kind, 0.5 to 4 mm in radius as far as the bone has room."""
    kind = list(KINDS)[rng.choice(len(KINDS), p=list(KINDS.values()))]
    smallest = 0.5 if rng.random() < 0.3 else 0.8
    return kind(rng, end, log_uniform(rng, smallest, end.largest_radius_mm))
