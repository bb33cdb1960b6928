"""Training the contour-point classifier on erosions planted in intact joints. Needs no torch."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.neural_network import MLPClassifier

from osteoline.core.anatomy import Anatomy
from osteoline.core.erosion.classifier import FeatureClassifier, compressed
from osteoline.core.erosion.features import contour_features
from osteoline.core.erosion.lesions import margin_columns
from osteoline.core.geometry import Array, crossings, oriented
from osteoline.core.outline.given import from_outline
from osteoline.core.outline.outliner import Outliner
from osteoline.training import augment
from osteoline.training.planting import random_lesion
from osteoline.training.specimens import Specimen, lesion_sites


def train_classifier(
    intact: list[Specimen], anatomy: Anatomy, outliner: Outliner, count: int
) -> FeatureClassifier:
    """Outline `count` bones, some with a planted lesion, and learn which points lie in it."""
    rng = np.random.default_rng(0)
    examples = [
        example
        for index in rng.integers(len(intact), size=count)
        for example in _examples(intact[index], anatomy, outliner, rng)
    ]
    features, eroded = (np.concatenate(column) for column in zip(*examples, strict=True))
    centre, scale = np.median(features, axis=0), features.std(axis=0) / 2
    network = MLPClassifier((48, 24), alpha=1e-3, batch_size=512, max_iter=25, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # It is stopped early on purpose.
        network.fit(compressed(features, centre, scale), eroded)
    return FeatureClassifier(centre, scale, network.coefs_, network.intercepts_)


def _examples(
    bone: Specimen, anatomy: Anatomy, outliner: Outliner, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    sites, lesion = lesion_sites(bone, anatomy), None
    intact = bone.outline
    if len(sites) and rng.random() < 0.45:
        largest = 2.4 if anatomy.bones[bone.name].span_mm > 30 else 1.6
        radius = augment.log_uniform(rng, 0.7, largest) / bone.pixel_mm
        lesion = random_lesion(rng, intact, int(rng.choice(sites)), radius)
        bone = bone.eroded(lesion)
    view, spec = bone.view(), anatomy.bones[bone.name]
    ends = view.from_pixels(bone.ends)
    trace = outliner(view, {bone.name: ends})[bone.name]
    strip, snakes = trace.strip, trace.snakes
    if rng.random() < 0.25:  # As when a reader has redrawn the outline.
        strip, snakes = from_outline(
            view, outliner.search.shapes[bone.name], trace.outline, True, ends
        )
    surface = crossings(strip.curve, strip.normals, oriented(view.from_pixels(intact)), bone.closed)
    depth = np.full(len(surface), -np.inf)
    if lesion:
        depth = lesion.depth(view.to_pixels(strip.points(np.clip(surface, -5, 5)))) * bone.pixel_mm
    usable = strip.on_image & (np.abs(surface) < 3) & ((depth > 0) | (depth < -0.5))
    features = contour_features(strip, snakes)
    for joint in spec.ends:
        if joint in anatomy.joints:
            reach = anatomy.joints[joint].margins_mm[bone.name]
            columns = margin_columns(strip, joint == spec.distal, reach)
            columns = columns[usable[columns]]
            yield features[columns], depth[columns] > 0
