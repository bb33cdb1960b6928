"""Local linear mapping nets (Langs 2003, section 2.4), one net per landmark side by side."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from osteoline.core.geometry import Array


@dataclass(frozen=True)
class LlmNets:
    centre: Array
    whitening: Array
    """With `centre`, brings each net's input to about unit variance."""
    inputs: Array
    """(nets, units, features)"""
    outputs: Array
    """(nets, units, 2)"""
    slopes: Array
    """(nets, units, 2, features)"""

    def __call__(self, features: Array) -> Array:
        """Each net's answer to its row of (nets, features), from the nearest unit (eq. 2.33)."""
        away = ((features - self.centre)[:, None] @ self.whitening) - self.inputs
        winner = np.arange(len(away)), (away**2).sum(axis=2).argmin(axis=1)
        return self.outputs[winner] + (self.slopes[winner] @ away[winner][..., None])[..., 0]

    @classmethod
    def learn(
        cls,
        features: Array,
        targets: Array,
        units: int,
        rng: np.random.Generator,
        steps: int = 10_000,
        damping: float = 0.05,
    ) -> Self:
        """Train on (examples, nets, features) by the update rules 2.29 to 2.32.

        Directions with less than `damping` of the mean variance are not
        whitened fully, which keeps the nets from learning noise.
        """
        centre = features.mean(axis=0)
        centred = (features - centre).transpose(1, 0, 2)
        variances, vectors = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred / len(features))
        floor = damping * variances.mean(axis=1, keepdims=True) + 1e-12
        whitening = vectors / np.sqrt(np.maximum(variances, 0) + floor)[:, None]
        examples = (centred @ whitening).transpose(1, 0, 2)
        nets = np.arange(features.shape[1])
        first = rng.choice(len(examples), units, replace=False)
        inputs = 0.3 * examples[first].transpose(1, 0, 2)
        outputs = np.repeat(targets.mean(axis=0)[:, None], units, axis=1)
        slopes = np.zeros((*outputs.shape, inputs.shape[2]))
        for step, index in enumerate(rng.integers(len(examples), size=steps)):
            rate = 0.02 ** (step / steps)
            away = examples[index][:, None] - inputs
            distances = (away**2).sum(axis=2)
            winner = nets, distances.argmin(axis=1)
            away, slope = away[winner], slopes[winner]
            linear = (slope @ away[..., None])[..., 0]
            error = targets[index] - outputs[winner] - linear
            inputs[winner] += 0.03 * rate * away
            outputs[winner] += 0.1 * rate * error + 0.03 * rate * linear
            gain = 0.8 * rate / (distances[winner] + 1)
            slopes[winner] = slope + (gain[:, None] * error)[..., None] * away[:, None]
        return cls(centre, whitening, inputs, outputs, slopes)
