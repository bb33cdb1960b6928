"""The default locator's shape prior and the calibration of its confidence."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array, align, lengths
from osteoline.core.locate.heatmap_locator import HeatmapLocator
from osteoline.core.locate.prior import LandmarkPrior
from osteoline.core.view import Pyramid, View
from osteoline.training import augment, scenes
from osteoline.training.scenes import Hand


def learn_prior(hands: list[Hand], anatomy: Anatomy) -> LandmarkPrior:
    """From the hands' landmarks, as they are and with their fingers bent."""
    rng = np.random.default_rng(0)
    whole = [hand.points for hand in hands if not np.isnan(hand.points).any()]
    bent = [scenes.bent_fingers(points, anatomy, rng) for points in whole * 8]
    shapes = np.array(
        [
            align(points, anatomy.template) @ augment.random_affine(rng, 0.1, 0.08, 0.02)
            + rng.normal(0, 8, 2)
            for points in whole * 8 + bent
        ]
    )
    covariance = np.cov(shapes.reshape(len(shapes), -1), rowvar=False)
    return LandmarkPrior(shapes.mean(axis=0), covariance + 0.8**2 * np.eye(len(covariance)))


def calibrate(locator: HeatmapLocator, unseen: list[Hand], copies: int = 16) -> Array:
    """Confidence weights, from hands that no network saw, as they are and degraded."""
    rng = np.random.default_rng(0)
    doubts, near = [], []
    for hand in unseen:
        degraded = [_degraded(hand, locator.anatomy, rng) for _ in range(copies)]
        for view, truth in [(hand.view, hand.points)] * (copies // 4) + degraded:
            points, signs = locator.measure(view)
            doubts.append(signs)
            near.append(lengths(points - truth) < 2)
    fitted = LogisticRegression().fit(np.concatenate(doubts), np.concatenate(near))
    return np.append(fitted.coef_[0], fitted.intercept_)


def _degraded(hand: Hand, anatomy: Anatomy, rng: np.random.Generator) -> tuple[View, Array]:
    shape, step = (1024, 896), 0.25
    matrix = step * augment.random_affine(rng, 0.1, 0.05, 0.05)
    image, points = scenes.render(hand, anatomy, matrix, rng.normal(0, 4, 2), shape, rng)
    image = scenes.cluttered(image, step, rng)
    return View(Pyramid(image), np.eye(2) / step, (np.array(shape) - 1) / 2), points * step
