"""Generalized Procrustes analysis (Langs 2003, section 3.1.1.3)."""

import numpy as np

from osteoline.core.geometry import Array, align


def align_shapes(shapes: Array, tangent: bool = True) -> Array:
    """Remove place, size and rotation from (shapes, points, 2) corresponding points.

    The shapes end up around a mean of norm 1 that keeps the first one's
    direction. With `tangent`, each is scaled into that mean's tangent space.
    """
    first = mean = _normalized(shapes[0])
    for _ in range(50):
        aligned = np.array([align(shape, mean) for shape in shapes])
        previous, mean = mean, _normalized(align(aligned.mean(axis=0), first))
        if np.linalg.norm(mean - previous) < 1e-10:
            break
    if tangent:
        aligned /= (aligned * mean).sum(axis=(1, 2), keepdims=True)
    return aligned


def _normalized(shape: Array) -> Array:
    centred = shape - shape.mean(axis=0)
    return centred / np.linalg.norm(centred)
