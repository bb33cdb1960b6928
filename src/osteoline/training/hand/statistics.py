"""The hands from which the locator's shape prior and its confidence are learned."""

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array
from osteoline.core.locate.heatmap_locator import HeatmapLocator
from osteoline.core.locate.prior import LandmarkPrior
from osteoline.training import augment
from osteoline.training.hand import scenes
from osteoline.training.hand.scenes import Hand
from osteoline.training.locator_statistics import Trial, as_trial, confidence_weights, prior_of


def learn_prior(hands: list[Hand], anatomy: Anatomy) -> LandmarkPrior:
    """From the hands' landmarks, as they are and with their fingers bent."""
    rng = np.random.default_rng(0)
    whole = [hand.points for hand in hands if not np.isnan(hand.points).any()]
    bent = [scenes.bent_fingers(points, anatomy, rng) for points in whole * 8]
    return prior_of(whole * 8 + bent, anatomy, 0.02, 0.8, rng)


def calibrate(locator: HeatmapLocator, unseen: list[Hand], copies: int = 16) -> Array:
    """Confidence weights, from hands that no network saw, as they are and degraded."""
    rng = np.random.default_rng(0)
    trials = (
        trial
        for hand in unseen
        for trial in [(hand.view, hand.points)] * (copies // 4)
        + [_degraded(hand, locator.anatomy, rng) for _ in range(copies)]
    )
    return confidence_weights(locator, trials)


def _degraded(hand: Hand, anatomy: Anatomy, rng: np.random.Generator) -> Trial:
    shape, step = (1024, 896), 0.25
    matrix = step * augment.random_affine(rng, 0.1, 0.05, 0.05)
    image, points = scenes.render(hand, anatomy, matrix, rng.normal(0, 4, 2), shape, rng)
    return as_trial(augment.cluttered(image, step, rng), points, step)
