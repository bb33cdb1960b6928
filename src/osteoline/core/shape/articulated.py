"""A shape model whose limbs turn about pivots (Boukala, section 2.1)."""

from dataclasses import dataclass, replace

import numpy as np

from osteoline.core.geometry import Array, align, as_complex, as_rows, fit_similarity
from osteoline.core.shape.model import Fit, Limit, ShapeModel, limited

# Of a limb's size, and of its angle in radians.
_LIMB_SD = np.array([0.04, 0.2])


@dataclass(frozen=True)
class ArticulatedModel:
    """A fit's weights are those of the shape's modes, then each limb's growth and turn."""

    shape: ShapeModel
    """Learned from shapes whose limbs all stand at one angle."""
    limbs: Array
    """(limbs, points): which points belong to each limb."""
    pivots: Array
    """The index of the point about which each limb turns."""

    def posed(self, matrix: Array, offset: Array, weights: Array | None = None) -> Fit:
        """An instance of the model; without weights, its mean."""
        if weights is None:
            weights = np.zeros(len(self.shape.modes) + 2 * len(self.limbs))
        points = self._turned(self.shape.shape(weights[: len(self.shape.modes)]), weights)
        return Fit(points @ matrix.T + offset, matrix, offset, weights, False, self.shape.anchors)

    def fit(
        self, start: Fit, targets: Array, normals: Array, precision: Array, limit: Limit = "box"
    ) -> Fit:
        """As `ShapeModel.fit`, with the limbs as further modes of the linearized model."""
        count = len(self.shape.modes)
        shape = self.shape.shape(start.weights[:count])
        arms = (shape - shape[self.pivots, None]) * self.limbs[..., None]
        moves = np.stack([_LIMB_SD[0] * arms, _LIMB_SD[1] * arms[..., ::-1] * (-1, 1)], axis=1)
        moves = moves.reshape(-1, *shape.shape)
        mean = self._turned(self.shape.mean, start.weights)
        linear = replace(
            self.shape,
            mean=mean - np.tensordot(start.weights[count:], moves, 1),
            modes=np.concatenate([self._turned(self.shape.modes, start.weights), moves]),
        )
        step = linear.fit(start, targets, normals, precision, limit)
        return self.posed(step.matrix, step.offset, step.weights)

    def projected(self, targets: Array) -> Fit:
        """The paper's own update, in which every target counts alike and exactly.

        The trunk and each limb are aligned to the mean apart, the result is projected onto the
        modes and posed by the trunk, and each limb is turned and scaled onto its targets.
        """
        mean, modes, trunk = self.shape.mean, self.shape.modes, ~self.limbs.any(axis=0)
        aligned = np.empty_like(mean)
        for part in (trunk, *self.limbs):
            aligned[part] = align(targets[part], mean[part])
        weights = np.tensordot(modes, aligned - mean, 2) / (modes**2).sum(axis=(1, 2))
        weights = limited(weights, "box")
        shape = self.shape.shape(weights)
        matrix, offset = fit_similarity(shape[trunk], targets[trunk])
        own, wanted = as_complex(shape), as_complex((targets - offset) @ np.linalg.inv(matrix).T)
        for limb, pivot in zip(self.limbs, self.pivots, strict=True):
            arm = own[limb] - own[pivot]
            factor = np.vdot(arm, wanted[limb] - own[pivot]) / np.vdot(arm, arm)
            weights = np.append(weights, (factor.real - 1, factor.imag) / _LIMB_SD)
        return self.posed(matrix, offset, weights)

    def _turned(self, points: Array, weights: Array) -> Array:
        changes = weights[len(self.shape.modes) :].reshape(-1, 2) * _LIMB_SD
        return turned(points, self.limbs, self.pivots, 1 + as_complex(changes))


class ProjectingModel(ArticulatedModel):
    """The model with the paper's own update in place of `fit`."""

    def fit(
        self, start: Fit, targets: Array, normals: Array, precision: Array, limit: Limit = "box"
    ) -> Fit:
        return self.projected(targets)


def turned(points: Array, limbs: Array, pivots: Array, factors: Array) -> Array:
    """(..., points, 2) shapes with each limb multiplied about its pivot by a complex factor."""
    plane = as_complex(points)
    arms = (plane[..., None, :] - plane[..., pivots, None]) * limbs
    return as_rows(plane + (factors - 1) @ arms)
