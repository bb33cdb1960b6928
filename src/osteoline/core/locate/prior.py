"""A Gaussian shape prior: where each landmark should be, given all the others."""

from dataclasses import dataclass

import numpy as np

from osteoline.core.geometry import Array


@dataclass(frozen=True)
class LandmarkPrior:
    """The distribution of an upright part's landmarks, in adult millimetres."""

    mean: Array
    covariance: Array

    def expect(self, points: Array, ignored: Array) -> tuple[Array, Array]:
        """Each landmark's mean and (2, 2) precision given the others that are not `ignored`."""
        count = len(points)
        precision = np.linalg.inv(self.covariance + np.diag(np.repeat(1e6 * ignored, 2)))
        own = precision.reshape(count, 2, count, 2)[np.arange(count), :, np.arange(count)]
        spread = np.linalg.inv(own)
        pull = (precision @ (points - self.mean).ravel()).reshape(count, 2, 1)
        honest = spread - 1e6 * ignored[:, None, None] * np.eye(2)
        return points - (spread @ pull)[..., 0], np.linalg.inv(honest)

    def strays(self, points: Array, limit: float = 5.0) -> Array:
        """Which landmarks the others contradict by over `limit` SD, found worst first."""
        ignored = np.zeros(len(points), bool)
        for _ in range(len(points) // 3):
            surprise = deviation(points, *self.expect(points, ignored)) * ~ignored
            if surprise.max() < limit:
                break
            ignored[surprise.argmax()] = True
        return ignored


def deviation(points: Array, mean: Array, precision: Array) -> Array:
    """The Mahalanobis distance of points from a Gaussian."""
    away = (points - mean)[..., None]
    return np.sqrt((away * (precision @ away)).sum(axis=(-2, -1)))
