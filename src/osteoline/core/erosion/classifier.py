"""The paper's contour-point classifier: a small feed-forward net, fitted by scikit-learn."""

from dataclasses import dataclass

import numpy as np

from osteoline.core.erosion.features import contour_features
from osteoline.core.geometry import Array
from osteoline.core.network import logistic
from osteoline.core.outline.strip import Strip


def compressed(features: Array, centre: Array, scale: Array) -> Array:
    """Standardized features with their long tails drawn in."""
    return np.arcsinh((features - centre) / scale)


@dataclass(frozen=True)
class FeatureClassifier:
    """Holds the fitted weights alone, so that a model folder needs no pickle."""

    centre: Array
    scale: Array
    weights: list[Array]
    biases: list[Array]

    def __call__(self, strip: Strip, snakes: Array) -> Array:
        """Each column's probability of being eroded."""
        layer = compressed(contour_features(strip, snakes), self.centre, self.scale)
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            layer = np.maximum(layer @ weights + biases, 0)
        return logistic((layer @ self.weights[-1] + self.biases[-1])[:, 0])
