"""Whole films with a synthetic lesion and its label, for judging a detector."""

from dataclasses import replace

import cv2
import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array
from osteoline.core.outline.polygon import distances
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Erosion, Part, as_points
from osteoline.training.erosion.lesion_kinds import BoneEnd, Kind
from osteoline.training.erosion.planting import Patch, plant
from osteoline.training.specimens import specimen


def with_lesion(
    film: Radiograph,
    part: Part,
    joint: str,
    anatomy: Anatomy,
    kind: Kind,
    radius_mm: float,
    rng: np.random.Generator,
) -> tuple[Radiograph, Erosion]:
    """A copy of the film with a lesion in either bone of the joint. It needs a spacing."""
    assert film.spacing_mm is not None
    pixel_mm, pixels = film.spacing_mm[1], film.pixels.astype(np.float32)
    name = str(rng.choice(list(anatomy.joints[joint].margins_mm)))
    bone = replace(specimen(pixels, part, name, anatomy, cut=False), pixel_mm=pixel_mm)
    while True:
        lesion = kind(rng, BoneEnd.at(bone, joint, anatomy), radius_mm)
        patch = Patch.around(pixels, bone.outline, lesion.centre, lesion.reach + 2, pixel_mm)
        if patch and (lost := (lesion.depth(patch.points) > 0) & (patch.inside_mm > 0)).sum() > 3:
            break
    plant(pixels, bone.outline, lesion, pixel_mm, rng)
    points: Array = patch.points[lost]
    below = distances(points, bone.outline, bone.closed) * pixel_mm
    label = Erosion(
        bone=name,
        joint=joint,
        point=points.mean(axis=0),
        outline=as_points(cv2.convexHull(points.astype(np.float32))[:, 0]),
        depth_mm=float(np.ptp(below)) + pixel_mm / 2,
        area_mm2=len(points) * pixel_mm**2,
    )
    return replace(film, pixels=pixels), label
