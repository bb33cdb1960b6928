"""The heatmap locator's shape prior and the calibration of its confidence, for any anatomy."""

from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import LogisticRegression

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array, align, lengths
from osteoline.core.locate.heatmap_locator import HeatmapLocator
from osteoline.core.locate.prior import LandmarkPrior
from osteoline.core.view import Pyramid, View
from osteoline.training import augment

Trial = tuple[View, Array]
"""A roughly upright part, and its true landmarks; NaN for those that could not be seen."""


def prior_of(
    parts: Iterable[Array], anatomy: Anatomy, shear: float, noise: float, rng: np.random.Generator
) -> LandmarkPrior:
    """From parts' landmarks, each posed as roughly as the finder would."""
    shapes = np.array(
        [
            align(points, anatomy.template) @ augment.random_affine(rng, 0.1, 0.08, shear)
            + rng.normal(0, 8, 2)
            for points in parts
        ]
    )
    covariance = np.cov(shapes.reshape(len(shapes), -1), rowvar=False)
    return LandmarkPrior(shapes.mean(axis=0), covariance + noise**2 * np.eye(len(covariance)))


def as_trial(image: Array, points: Array, step: float) -> Trial:
    """A rendered picture, with its landmarks in pixels from its centre."""
    pyramid = Pyramid(image)
    return View(pyramid, np.eye(2) / step, (pyramid.shape - 1) / 2), points * step


def confidence_weights(locator: HeatmapLocator, trials: Iterable[Trial]) -> Array:
    """The logistic weights of the signs of doubt, from parts that no network saw."""
    doubts, near = [], []
    for view, truth in trials:
        (points, signs), known = locator.measure(view), ~np.isnan(truth[:, 0])
        doubts.append(signs[known])
        near.append(lengths(points - truth)[known] < 2)
    fitted = LogisticRegression().fit(np.concatenate(doubts), np.concatenate(near))
    return np.append(fitted.coef_[0], fitted.intercept_)
