"""Fitting the default erosion classifier to a user's own labels. Needs no torch.

The network stays as it is; a new last stage learns from its hidden layer.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from osteoline.api import classify_erosions, fit_outlines, locate_joints
from osteoline.core.erosion.marking import region
from osteoline.core.erosion.paper import Perceptron, Scaling
from osteoline.core.erosion.texture import deep_strip, looks
from osteoline.core.errors import AnatomyNotFoundError, OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.network import logistic
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.core.stages.classify import stretches_of
from osteoline.io.files import write_atomically
from osteoline.io.model.arrays import save_arrays
from osteoline.io.model.folder import Model
from osteoline.io.model.methods import TEXTURE_NETWORKS, texture_classifier
from osteoline.training.dataset import Case
from osteoline.training.erosion.fitting import fit_perceptron
from osteoline.training.erosion.labels import labelled_joints
from osteoline.training.erosion.scenes import lesion_spans, probes
from osteoline.training.erosion.scoring import ErosionTally
from osteoline.training.scoring import Figures, start_of

HEAD = "texture_head.npz"

_FEWEST_IMAGES = 5
_HELD_OUT = 5
_MOST_INTACT_POINTS = 300_000
_POINTS_AN_IMAGE = 2500


def adapt_erosions(
    cases: list[Case], folder: Path, progress: Callable[[int], object] = lambda done: None
) -> dict[str, Figures]:
    """Add a classifier of the cases' erosions to a model folder.

    Every fifth image is held out. Returns their figures before and after.
    """
    marked = [case for case in cases if any(part.erosions for part in case.labels.parts)]
    if len(marked) < _FEWEST_IMAGES:
        raise OsteolineError(
            f"learning erosions takes {_FEWEST_IMAGES} images or more with a labelled erosion,"
            f" but there are {len(marked)}"
        )
    others = [case for case in cases if not any(part.erosions for part in case.labels.parts)]
    before, rng = Model(folder), np.random.default_rng(0)
    share = min(_MOST_INTACT_POINTS / (_POINTS_AN_IMAGE * len(cases)), 1)
    examples, held_out = [], []
    for index, case in enumerate(marked + others):
        if index % _HELD_OUT == _HELD_OUT - 1:
            held_out.append(case)
        elif points := _examples(case, before):
            features, eroded = points
            kept = eroded | (rng.random(len(eroded)) < share)
            examples.append((features[kept], eroded[kept]))
        progress(index + 1 - len(held_out))
    if sum(eroded.any() for _, eroded in examples) < 2:
        raise OsteolineError(
            f"the erosions of {marked[0].image} and the other images lie at no finger joint"
            " that could be measured"
        )
    head = _best_head(examples)
    # Intact points were thinned out, which the prior must not keep.
    save_arrays(
        folder / HEAD, replace(head, biases=[*head.biases[:-1], head.biases[-1] + np.log(share)])
    )
    # The new stage reads these networks' insides, so a later release must not replace them.
    for name in TEXTURE_NETWORKS:
        write_atomically(folder / f"{name}.onnx", before.network(name).onnx)
    models = {"before": before, "after": Model(folder)}
    tallies = {name: ErosionTally() for name in models}
    for index, case in enumerate(held_out):
        film = case.read()
        outlined = _outlined(case, film, before)
        for name, model in models.items():
            found = classify_erosions(film, outlined, anatomy=model) if outlined else Analysis()
            tallies[name].add(found, case.labels)
        progress(len(cases) - len(held_out) + index + 1)
    return {f"erosions {name}": tally.figures() for name, tally in tallies.items()}


def _outlined(case: Case, film: Radiograph, model: Model) -> Analysis | None:
    if not case.labels.image.may_be(film.pixels.shape):
        raise OsteolineError(f"{case.image}: its labels are of an image of another size")
    try:
        start = start_of(case.labels) or locate_joints(film, anatomy=model)
    except AnatomyNotFoundError:
        return None
    return fit_outlines(film, start, anatomy=model)


def _examples(case: Case, model: Model) -> tuple[Array, Array] | None:
    """The features of each contour point of the labelled joints, and whether it is eroded."""
    film = case.read()
    if not (outlined := _outlined(case, film, model)):
        return None
    found = classify_erosions(film, outlined, anatomy=model)
    spacing, features, eroded = np.array(found.image.spacing_mm), [], []
    networks = texture_classifier(model).networks
    sources = {
        id(p): stretches_of(film, found, p, model.anatomy, model.shapes) for p in found.parts
    }
    for joint in labelled_joints(found, case.labels):
        source = sources[id(joint.part)]
        stretches = source.at(joint.name) if joint.name in model.anatomy.joints else ""
        if isinstance(stretches, str) or (joint.eroded and not joint.lesions):
            continue
        lost = shapely.union_all([region(lesion, spacing) for lesion in joint.lesions])
        for stretch, look in zip(stretches, looks(networks, stretches), strict=True):
            strip, surface = deep_strip(stretch.strip, stretch.columns), look.offsets[0]
            points = strip.view.to_pixels(probes(strip, surface)) * spacing
            inside = shapely.contains_xy(lost, points[..., 0], points[..., 1])
            features.append(look.features)
            eroded.append(~np.isnan(lesion_spans(strip, surface, inside)[1]))
    return (np.concatenate(features), np.concatenate(eroded)) if features else None


def _best_head(examples: list[tuple[Array, Array]]) -> Perceptron:
    """Few labels only recalibrate the network; many can teach it. Unseen images decide."""
    fitters = [partial(_linear_head, strength=c) for c in (1e-4, 3e-3, 0.1)]
    fitters.append(partial(fit_perceptron, alpha=0.03))

    def joined(chosen: list[tuple[Array, Array]]) -> list[Array]:
        return [np.concatenate(column) for column in zip(*chosen, strict=True)]

    examples = sorted(examples, key=lambda example: not example[1].any())
    learned, (features, eroded) = joined(examples[::2]), joined(examples[1::2])
    best = min(fitters, key=lambda fit: log_loss(eroded, logistic(fit(*learned)(features))))
    return best(*joined(examples))


def _linear_head(features: Array, eroded: Array, strength: float) -> Perceptron:
    scale = 4 * features.std(axis=0) + 1e-3
    scaling = Scaling(features.mean(axis=0), scale)
    # The network's own verdict, the first feature, is hardly held back.
    boost = np.concatenate([[400.0], np.full(len(scale) - 1, 4.0)])
    fitted = LogisticRegression(C=strength, max_iter=500).fit(
        scaling.scaled(features) * boost, eroded
    )
    return Perceptron(scaling.centre, scale, [(fitted.coef_ * boost).T], [fitted.intercept_])
