"""The hip's template, shape models and landmark prior. Needs no torch."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import MIRROR, Array, fit_similarity, lengths, normals
from osteoline.core.locate.heatmap_locator import HeatmapLocator
from osteoline.core.locate.prior import LandmarkPrior
from osteoline.core.shape.model import ShapeModel
from osteoline.core.shape.modes import by_variance
from osteoline.core.shape.procrustes import align_shapes
from osteoline.training import augment
from osteoline.training.dataset import Case
from osteoline.training.hip.data import Pelvis
from osteoline.training.hip.femur_shafts import completed
from osteoline.training.hip.femurs import Reference, reference
from osteoline.training.hip.scenes import render, varied
from osteoline.training.locator_statistics import Trial, as_trial, confidence_weights, prior_of

ADULT_HEAD_MM = 46.0
"""The diameter that is assumed for an adult's femoral head."""


def measured(anatomy: Anatomy, cases: list[Case]) -> Anatomy:
    """The anatomy with the labels' mean shape as its template, scaled to an adult's head."""
    parts = [case.labels.parts[0] for case in cases]
    shapes = np.array([part.landmark_array(anatomy.names) for part in parts])
    mean = align_shapes(shapes).mean(axis=0)
    twins = anatomy.indices([anatomy.twin(name) for name in anatomy.names])
    matrix, offset = fit_similarity(
        mean[anatomy.indices(["HEAD_R", "HEAD_L"])], np.array([[0, -1], [0, 1]])
    )
    mean = mean @ matrix.T + offset
    mean = (mean + mean[twins] @ MIRROR) / 2
    heads = [
        2
        * reference(np.array(part.bones[name].outline)).radius
        / lengths(fit_similarity(mean, shape)[0][0])
        for part, shape in zip(parts, shapes, strict=True)
        for name in ("FEMUR_R", "FEMUR_L")
    ]
    mean = np.round(mean * ADULT_HEAD_MM / np.mean(heads), 1)
    spans = np.round(lengths(np.diff(mean[anatomy.bone_ends], axis=1))[:, 0], 1)
    bones = {
        name: spec.model_copy(update={"span_mm": float(span)})
        for (name, spec), span in zip(anatomy.bones.items(), spans, strict=True)
    }
    landmarks = dict(zip(anatomy.names, map(tuple, (mean + 0.0).tolist()), strict=True))
    return anatomy.model_copy(update={"landmarks": landmarks, "bones": bones})


def learn_shapes(
    pelvises: list[Pelvis], bare_femurs: list[Reference], anatomy: Anatomy
) -> dict[str, ShapeModel]:
    """Each left contour's model, and its mirror image for the right."""
    rng, models = np.random.default_rng(0), {}
    for name in pelvises[0].contours:
        shapes = np.array([pelvis.contours[name].shape for pelvis in pelvises])
        if name == "FEMUR_L":
            shapes = np.concatenate([shapes, completed(bare_femurs, shapes)])
        else:
            shapes = _bent(shapes, rng)
        model = ShapeModel.learn(shapes, by_variance(0.9993 if name == "FEMUR_L" else 0.998))
        anchors = len(anatomy.bones[name].anchors)
        models[name] = replace(model, closed=name == "FORAMEN_L", anchors=anchors)
        models[anatomy.twin(name)] = models[name].mirrored()
    return models


def _bent(shapes: Array, rng: np.random.Generator, copies: int = 10) -> Array:
    """The shapes with smooth bends, since a few dozen do not span what unseen ones do."""
    size = float(lengths(np.ptp(shapes[0], axis=0)))
    covariance = np.exp(-0.5 * (lengths(shapes[0][:, None] - shapes[0]) / (0.2 * size)) ** 2)
    bends = rng.multivariate_normal(
        np.zeros(len(covariance)), covariance, (copies * len(shapes), 2), check_valid="ignore"
    )
    return np.tile(shapes, (copies, 1, 1)) + (0.1 + 0.006 * size) * bends.transpose(0, 2, 1)


def learn_places(
    pelvises: list[Pelvis], shapes: dict[str, ShapeModel], anatomy: Anatomy
) -> dict[str, Array]:
    """For each point of each shape: its contour, where it lies and which way it faces."""
    names, places = list(pelvises[0].contours), {}
    for name, kind in zip(names, np.eye(len(names)), strict=True):
        model = shapes[name]
        mean = np.mean([one.contours[name].shape for one in pelvises], axis=0)[: -model.anchors]
        where = (mean - mean.mean(axis=0)) / lengths(mean.std(axis=0))
        places[name] = np.hstack(
            [np.tile(kind, (len(mean), 1)), where, normals(mean, model.closed, 0.7)]
        )
        places[anatomy.twin(name)] = places[name][::-1]
    return places


def learn_prior(pelvises: list[Pelvis], anatomy: Anatomy) -> LandmarkPrior:
    rng = np.random.default_rng(0)
    builds = (varied(one, pelvises, anatomy, rng)[1][: len(one.points)] for one in pelvises * 20)
    return prior_of(builds, anatomy, 0.04, 1.2, rng)


def calibrate(locator: HeatmapLocator, unseen: list[Pelvis], copies: int = 5) -> Array:
    """Confidence weights, from films that no network saw, as they are and degraded."""
    rng, shape, step = np.random.default_rng(0), (560, 560), 0.4

    def trials(pelvis: Pelvis) -> Iterator[Trial]:
        hidden = np.where(pelvis.sure, 0, np.nan)[:, None]
        yield pelvis.view, pelvis.points + hidden
        for _ in range(copies):
            matrix = step * augment.random_affine(rng, 0.06, 0.05, 0.04)
            image, points = render([pelvis], locator.anatomy, matrix, np.zeros(2), shape, rng)
            yield as_trial(augment.cluttered(image, 1.5 * step, rng), points + hidden, step)

    return confidence_weights(locator, (trial for one in unseen for trial in trials(one)))
