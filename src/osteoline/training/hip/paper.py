"""The models of Boukala's method, from labelled pelvises (section 2.5). Needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array, as_complex, interpolate, rotation
from osteoline.core.locate.shape_context import LEVEL_STEPS, ShapeContexts
from osteoline.core.measure.hip_femur import Femur
from osteoline.core.outline import appearance
from osteoline.core.outline.articulated_search import contour_strips
from osteoline.core.outline.densities import ContourClasses
from osteoline.core.outline.profiles import ProfileModel
from osteoline.core.outline.strip import Strip
from osteoline.core.shape.articulated import ArticulatedModel, turned
from osteoline.core.shape.model import ShapeModel
from osteoline.core.shape.modes import by_variance
from osteoline.core.shape.skeleton import CLASS_POINTS, SIDES, Contour, Skeleton
from osteoline.core.view import View
from osteoline.io.model.arrays import save_arrays
from osteoline.training.hip.class_densities import (
    Unmixing,
    coarse,
    fast_ica,
    learn_densities,
    sparse_coding,
)
from osteoline.training.hip.data import Pelvis

_CLASSES = {"FEMUR": 8, "ROOF": 1, "TEARDROP": 1, "ILIUM": 4, "BRIM": 3, "FORAMEN": 2, "ISCHIUM": 2}
CONTOURS = {name: Contour(n * CLASS_POINTS, name == "FORAMEN") for name, n in _CLASSES.items()}
SIDE_POINTS = sum(contour.points for contour in CONTOURS.values())
_VARIANCE = 0.98
_LOOKS = 4
_BACKGROUND_SAMPLES = 8000


@dataclass(frozen=True)
class Example:
    """A pelvis as one shape, in the order of a `Skeleton`."""

    case: str
    view: View
    points: Array
    seen: Array
    """Which points of the left side are labelled with confidence."""


def examples(pelvises: list[Pelvis], anatomy: Anatomy) -> list[Example]:
    """From each film as it is and in mirror image, in turn."""
    found = []
    for index, pelvis in enumerate(pelvises):
        twin = pelvises[index ^ 1]
        right = pelvis.view.from_pixels(twin.view.to_pixels(_left_side(twin, anatomy)))
        points = np.concatenate([_left_side(pelvis, anatomy), right, pelvis.points])
        seen = [[pelvis.contours[f"{name}_L"].reliable] * c.points for name, c in CONTOURS.items()]
        found.append(Example(pelvis.case, pelvis.view, points, np.concatenate(seen)))
    return found


def _left_side(pelvis: Pelvis, anatomy: Anatomy) -> Array:
    curves = []
    for name, contour in CONTOURS.items():
        shape = pelvis.contours[f"{name}_L"].shape[: -len(anatomy.bones[f"{name}_L"].anchors)]
        last = (len(shape) - 1) if not contour.closed else len(shape) * (1 - 1 / contour.points)
        curves.append(
            interpolate(shape, np.arange(len(shape)), np.linspace(0, last, contour.points))
        )
    return np.concatenate(curves)


def learn_skeleton(shapes: Array, anatomy: Anatomy, articulated: bool = True) -> Skeleton:
    """The shape model, after each femur is turned to the mean angle against its socket."""
    marks = {name: 2 * SIDE_POINTS + index for index, name in enumerate(anatomy.names)}
    sides = list(SIDES) if articulated else []
    limbs, angles = (
        np.zeros((len(sides), shapes.shape[1]), bool),
        np.zeros((len(shapes), len(sides))),
    )
    for index, side in enumerate(sides):
        femur = index * SIDE_POINTS + np.arange(CONTOURS["FEMUR"].points)
        limbs[index, [*femur, *(marks[name] for name in anatomy.bones["FEMUR" + side].anchors)]] = (
            True
        )
        ends = [marks[name + side] for name in ("HEAD", "ROOF_OUTER", "TEARDROP_TIP")]
        angles[:, index] = [neck_angle(shape[femur], *shape[ends]) for shape in shapes]
    pivots = np.array([marks["HEAD" + side] for side in sides], int)
    factors = np.exp(1j * (angles.mean(axis=0) - angles))
    corrected = np.array(
        [turned(s, limbs, pivots, f) for s, f in zip(shapes, factors, strict=True)]
    )
    model = replace(ShapeModel.learn(corrected, by_variance(_VARIANCE)), anchors=len(marks))
    landmarks = dict(zip(anatomy.names, anatomy.template, strict=True))
    return Skeleton(ArticulatedModel(model, limbs, pivots), CONTOURS, landmarks)


def neck_angle(outline: Array, head: Array, roof: Array, teardrop: Array) -> float:
    """From the line across the socket to the line through the head and the middle of the neck."""
    femur = Femur.of(outline, False, head, outline[[0, -1]].mean(axis=0))
    neck = head + femur.down if femur.neck is None else femur.neck.mean(axis=0)
    return float(np.angle(as_complex(neck - head) / as_complex(teardrop - roof)))


Features = Callable[[View, Array, Array], Array]
"""From a view, points in it and their normals to (points, features)."""


def learn_classes(
    found: list[Example], skeleton: Skeleton, features: Features, unmixing: Unmixing, away: float
) -> ContourClasses:
    """From random points on each class, and from points up to `away` off the contours."""
    rng, on, off, seen = np.random.default_rng(0), [], [], []
    for example in found * _LOOKS:
        # The search's own view is never quite upright, nor of quite the right size.
        matrix = rotation(rng.normal(0, 0.04)) * np.exp(rng.normal(0, 0.04))
        view = example.view.through(matrix, rng.normal(0, 2, 2))
        half = view.from_pixels(example.view.to_pixels(example.points[:SIDE_POINTS]))
        strips, normals = contour_strips(skeleton, view, half).values(), skeleton.normals(half)
        points = np.concatenate([_slid(strip, rng) for strip in strips])
        beside = points + normals * rng.uniform(-away, away, (len(points), 1))
        both = features(view, np.concatenate([points, beside]), np.tile(normals, (2, 1)))
        on.append(both[:SIDE_POINTS])
        off.append(both[SIDE_POINTS:][view.covers(beside)])
        seen.append(example.seen & view.covers(points))
    groups = np.arange(SIDE_POINTS) // CLASS_POINTS
    samples, sure = np.array(on), np.array(seen)
    classes = [samples[sure & (groups == group)] for group in np.unique(groups)]
    background = rng.permutation(np.concatenate(off))[:_BACKGROUND_SAMPLES]
    return ContourClasses(
        learn_densities(classes, unmixing), learn_densities([background], unmixing)
    )


def _slid(strip: Strip, rng: np.random.Generator) -> Array:
    """Random points of a contour, one near each of the model's."""
    own = np.arange(len(strip.knots))
    columns = np.interp(own + rng.uniform(-0.5, 0.5, len(own)), own, strip.knots)
    return strip.curve[columns.astype(int)]


def learn_contexts(found: list[Example], skeleton: Skeleton) -> list[ContourClasses]:
    """One model for each level of the pyramid."""

    def level(step: float) -> ContourClasses:
        def contexts(view: View, points: Array, _: Array) -> Array:
            return ShapeContexts.of(view, step).at(points)

        return learn_classes(found, skeleton, contexts, sparse_coding, 12 * step)

    return [level(step) for step in LEVEL_STEPS]


def learn_patches(found: list[Example], skeleton: Skeleton) -> ContourClasses:
    def patches(view: View, points: Array, normals: Array) -> Array:
        return appearance.patches(view, points, normals, 0)[:, 0]

    return learn_classes(found, skeleton, patches, fast_ica, 12 * appearance.STEP)


def learn_profiles(found: list[Example], skeleton: Skeleton, kind: str) -> ProfileModel:
    halves = [(one.view, one.points[:SIDE_POINTS]) for one in found]
    profiles = np.array(
        [
            appearance.profiles(view, half, skeleton.normals(half), 0, kind)[:, 0]
            for view, half in halves
        ]
    )
    model = ProfileModel.of(profiles)
    return replace(model, whitening=coarse(model.whitening))


def learn_all(found: list[Example], anatomy: Anatomy) -> dict[str, object]:
    """Everything that the method needs, by the name of its file in a model folder."""
    skeleton = learn_skeleton(np.array([example.points for example in found]), anatomy)
    return {
        "skeleton": skeleton,
        "contexts": learn_contexts(found, skeleton),
        "patches": learn_patches(found, skeleton),
        "point_profiles": {k: learn_profiles(found, skeleton, k) for k in appearance.PROFILE_KINDS},
    }


def write_models(pelvises: list[Pelvis], anatomy: Anatomy, folder: Path) -> None:
    for name, model in learn_all(examples(pelvises, anatomy), anatomy).items():
        save_arrays(folder / f"{name}.npz", model)
