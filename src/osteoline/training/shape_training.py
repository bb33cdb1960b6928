"""Shape and profile models from outlined bones. Needs no torch."""

import numpy as np

from osteoline.core import geometry
from osteoline.core.geometry import Array
from osteoline.core.outline.profiles import PROFILE_LAYOUT, ProfileModel
from osteoline.core.outline.search import fit_to_outline
from osteoline.core.outline.strip import Strip
from osteoline.core.shape.model import ShapeModel
from osteoline.core.shape.modes import ModeRule, by_variance
from osteoline.core.shape.procrustes import align_shapes
from osteoline.training.specimens import Specimen

POINTS = 96


def in_millimetres(bone: Specimen) -> tuple[Array, Array]:
    """The bone's `oriented` outline and its ends, in its view."""
    view = bone.view()
    return geometry.oriented(view.from_pixels(bone.outline)), view.from_pixels(bone.ends)


def spread_points(outline: Array, ends: Array) -> Array:
    """A shape with its points from the distal tip on, and closer where the outline bends."""
    curve = geometry.smooth(geometry.resample(outline, 0.2, True), 2, True)
    curve = np.roll(curve, -int(geometry.lengths(curve - ends[1]).argmin()), axis=0)
    outwards = geometry.normals(curve, True, 4)
    turning = geometry.lengths(np.roll(outwards, -1, axis=0) - outwards)
    density = geometry.smooth(turning / turning.mean(), 12, True) + 1.3
    positions = np.concatenate([[0], np.cumsum(density)])
    wanted = np.linspace(0, positions[-1], POINTS, endpoint=False)
    return np.concatenate([geometry.interpolate(geometry.close(curve), positions, wanted), ends])


def elastic_model(shape: Array) -> ShapeModel:
    """A model for one shape in millimetres, whose modes are smooth bends and stretches."""
    rng = np.random.default_rng(0)
    apart = geometry.lengths(shape[:, None] - shape)
    across = geometry.unit(shape[-1] - shape[-2])[::-1] * (1, -1)
    covariance = 0.8**2 * np.exp(-0.5 * (apart / 10) ** 2) + 0.4**2 * np.exp(
        -0.5 * (apart / 3.5) ** 2
    )
    covariance[[-2, -1], [-2, -1]] += 0.8**2
    bends = rng.multivariate_normal(
        np.zeros(len(shape)), covariance, (600, 2), check_valid="ignore"
    )
    widening = np.outer((shape - shape.mean(axis=0)) @ across, across)
    shapes = shape + bends.transpose(0, 2, 1) + rng.normal(0, 0.13, (600, 1, 1)) * widening
    return ShapeModel.learn(shapes, by_variance(0.998))


def corresponding(bones: list[Specimen]) -> Array:
    """The (bones, points, 2) shapes of closed outlines, with each point on the same anatomy.

    A reference shape is bent onto every outline, and is then replaced by their mean.
    """
    outlines = [in_millimetres(bone) for bone in bones]
    reference = spread_points(*outlines[0])
    for _ in range(3):
        model = elastic_model(reference)
        shapes = np.array([_laid_on(model, outline, ends) for outline, ends in outlines])
        size = np.linalg.norm(shapes - shapes.mean(axis=1, keepdims=True), axis=(1, 2)).mean()
        mean = align_shapes(shapes).mean(axis=0) * size
        reference = spread_points(mean[:-2], mean[-2:])
    return shapes


def _laid_on(model: ShapeModel, outline: Array, ends: Array) -> Array:
    points = fit_to_outline(model, outline, True, ends).points[:-2]
    outwards = geometry.normals(points, True, 1)
    offsets = geometry.crossings(points, outwards, outline, True)
    # Whatever lies deeper than a millimetre from a bent fit is a notch or a slip.
    offsets = np.clip(np.nan_to_num(offsets, posinf=0), -1, 1)
    return np.concatenate([points + offsets[:, None] * outwards, ends])


def learn_bone(
    bones: list[Specimen], shapes: Array, rule: ModeRule, tangent: bool = True
) -> tuple[ShapeModel, ProfileModel]:
    """One bone's two models, from its specimens and their corresponding shapes."""
    strips = [
        Strip.around(bone.view(), PROFILE_LAYOUT, shape)
        for bone, shape in zip(bones, shapes, strict=True)
    ]
    return ShapeModel.learn(shapes, rule, tangent), ProfileModel.learn(strips)
