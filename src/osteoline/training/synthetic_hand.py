"""Render the bundled sample: `python -m osteoline.training.synthetic_hand DATA OUTPUT.dcm`.

The hand is the median of several adult hands warped to their mean shape, with
synthetic bone texture, noise and erosions. It shows no one's hand.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from pydicom import Dataset, uid
from scipy.interpolate import RBFInterpolator

from osteoline import api
from osteoline.core import geometry
from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array
from osteoline.core.outline.polygon import simplified
from osteoline.core.record import (
    Analysis,
    Bone,
    Erosion,
    ImageInfo,
    Joint,
    Landmark,
    Part,
    as_points,
)
from osteoline.core.view import View, grid
from osteoline.io import analysis_file
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import Case
from osteoline.training.erosion.planting import Lesion, notched, plant
from osteoline.training.hand.scenes import upright_part
from osteoline.training.shape_training import corresponding
from osteoline.training.specimens import specimens

# FracAtlas hands with their fingers apart, so that neighbours do not blur into each other.
SOURCES = [
    "IMG0000030",
    "IMG0000032",
    "IMG0000122",
    "IMG0000204",
    "IMG0000235",
    "IMG0000252",
    "IMG0002311",
]
SHAPE, PIXEL_MM = (1680, 1280), 0.14
# Bone, joint, side (1 is towards the thumb), distance from the joint and radius in millimetres.
EROSIONS = [
    ("MC2", "MCP2", 1, 8.5, 2.0),
    ("PP3", "PIP3", -1, 4.5, 1.4),
    ("PP5", "MCP5", -1, 3.0, 1.6),
]
CREDIT = "Synthetic. Derived from FracAtlas (Abedeen et al., Scientific Data 2023), CC BY 4.0."


def render(data: Path) -> tuple[Array, Part]:
    """The picture, and its true landmarks, outlines and erosions."""
    anatomy, rng = load_model().anatomy, np.random.default_rng(0)
    views, points = _source_hands(data, anatomy)
    mean = points.mean(axis=0)
    pixels = np.median([_warped(*hand, mean) for hand in zip(views, points, strict=True)], axis=0)
    places = mean / PIXEL_MM + (np.array(SHAPE) - 1) / 2
    marks = dict(zip(anatomy.names, places, strict=False))
    shapes = np.split(places[len(marks) :], len(anatomy.bones))
    outlines = {
        name: geometry.spline(s, 1.0)[0] for name, s in zip(anatomy.bones, shapes, strict=True)
    }
    pixels = _textured(pixels**0.8, list(outlines.values()), places[: len(marks)], rng)
    part = Part(side="left", joints={name: Joint(erosion_probability=0) for name in anatomy.joints})
    for name, joint, side, distance, radius in EROSIONS:
        other = next(end for end in anatomy.bones[name].ends if end != joint)
        target = marks[joint] + geometry.unit(marks[other] - marks[joint]) * distance / PIXEL_MM
        centre = outlines[name][geometry.lengths(outlines[name] - target - (0, side * 60)).argmin()]
        lesion = Lesion(centre, radius / PIXEL_MM, np.array([0.1, 0.05j, 0.03]), loss=0.9, rim=0.15)
        plant(pixels, outlines[name], lesion, PIXEL_MM)
        outlines[name] = notched(outlines[name], True, lesion)
        part.joints[joint] = Joint(erosion_probability=1)
        part.erosions.append(Erosion(bone=name, joint=joint, point=as_points(centre[None])[0]))
    part.landmarks = {
        name: Landmark(point=as_points(point[None])[0]) for name, point in marks.items()
    }
    part.bones = {n: Bone(outline=as_points(simplified(o, True, 0.2))) for n, o in outlines.items()}
    pixels += rng.normal(0, 0.012, SHAPE) * np.clip(4 * pixels, 0.15, 1)
    return np.clip(12 + 200 * pixels, 0, 255).astype(np.uint8), part


def _source_hands(data: Path, anatomy: Anatomy) -> tuple[list[View], Array]:
    """Each source's upright view, and in it the landmarks and all bones' corresponding points."""
    cases, views, points = [], [], []
    for name in SOURCES:
        case = Case(data / "hands" / "adult" / f"{name}.jpg", Analysis())
        radiograph = case.read()
        cases.append(Case(case.image, api.fit_outlines(radiograph, api.locate_joints(radiograph))))
        part = cases[-1].labels.parts[0]
        for bone in part.bones.values():
            bone.reliable = True  # The median outvotes a poor outline.
        view, marks = upright_part(radiograph.view, part, anatomy)
        views.append(view)
        points.append([marks])
    bones = list(specimens(cases, anatomy))
    for name, spec in anatomy.bones.items():
        shapes = corresponding([bone for bone in bones if bone.name == name])
        for own, shape in zip(points, shapes, strict=True):
            matrix, offset = geometry.fit_similarity(shape[-2:], own[0][anatomy.indices(spec.ends)])
            own.append(shape[:-2] @ matrix.T + offset)
    return views, np.array([np.concatenate(own) for own in points])


def _warped(view: View, points: Array, mean: Array) -> Array:
    """The hand laid on the mean shape, with its background at 0 and dense bone near 1."""
    sparse = grid((SHAPE[0] // 8, SHAPE[1] // 8), 8 * PIXEL_MM)
    shift = RBFInterpolator(mean, points - mean, smoothing=1.0)(sparse.reshape(-1, 2))
    where = grid(SHAPE, PIXEL_MM) + cv2.resize(shift.reshape(sparse.shape), SHAPE[::-1])
    pixels = view.sample(where, PIXEL_MM)
    low, high = np.percentile(pixels, [35, 98.5])
    return np.maximum((pixels - low) / (high - low), 0).astype(np.float32)


def _textured(
    pixels: Array, outlines: list[Array], marks: Array, rng: np.random.Generator
) -> Array:
    """Trabeculae in the bones, where averaging took them out, and no markers beside the hand."""
    bone, hand = np.zeros(SHAPE, np.float32), np.zeros(SHAPE, np.float32)
    for outline in outlines:
        cv2.fillPoly(bone, [outline[:, ::-1].astype(np.int32)], 1)
    hull = cv2.convexHull(
        np.vstack([marks, marks[:6] + np.array([400, 0])])[:, ::-1].astype(np.int32)
    )
    cv2.fillPoly(hand, [hull], 1)
    cv2.polylines(hand, [hull], True, 1, 240)
    noise = rng.standard_normal(SHAPE, np.float32)
    trabeculae = cv2.GaussianBlur(noise, (0, 0), sigmaX=1.0, sigmaY=2.4)
    trabeculae -= cv2.GaussianBlur(noise, (0, 0), 3.5)
    texture = 0.05 * trabeculae / trabeculae.std() * cv2.GaussianBlur(bone, (0, 0), 2)
    return pixels * (1 + texture) * cv2.blur(hand, (41, 41))


def write(pixels: Array, truth: Part, path: Path) -> None:
    """The picture as DICOM, and its truth as an analysis file beside it."""
    dataset = Dataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    for tag in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        setattr(dataset, tag, uid.generate_uid(entropy_srcs=["Osteoline synthetic hand", tag]))
    dataset.Modality, dataset.ConversionType, dataset.ImageComments = "OT", "SYN", CREDIT
    dataset.PixelSpacing = [PIXEL_MM, PIXEL_MM]
    dataset.set_pixel_data(pixels, "MONOCHROME2", 8, generate_instance_uid=False)
    dataset.compress(uid.JPEG2000Lossless, generate_instance_uid=False)
    dataset.save_as(path, enforce_file_format=True)
    image = ImageInfo(
        file=str(path), shape=SHAPE, spacing_mm=(PIXEL_MM, PIXEL_MM), spacing_source="PixelSpacing"
    )
    analysis = Analysis(origin=CREDIT, image=image, parts=[truth])
    analysis_file.save(analysis, path.with_suffix(analysis_file.SUFFIX))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    write(*render(options.data), options.output)
