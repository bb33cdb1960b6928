"""What goes into the locating networks, and how their heatmaps are read."""

import cv2
import numpy as np

from osteoline.core.geometry import Array


def contrast_channels(image: Array) -> Array:
    """The picture standardized as a whole, and against its local contrast."""
    sparse = np.sort(image[::3, ::3], axis=None)
    low, middle, high = sparse[(np.array([0.03, 0.5, 0.97]) * len(sparse)).astype(int)]
    # The floor keeps a small hand in a flat field from being stretched without bound.
    span = max(high - low, 0.05 * (sparse[-1] - sparse[0]), 1e-20)
    grey = np.clip((image - middle) / span, -2, 2)
    detail = grey - cv2.blur(grey, (9, 9))
    energy = np.maximum(cv2.blur(detail**2, (17, 17)), 0)
    return np.array([2 * grey, detail / np.sqrt(energy + 1e-4)], np.float32)


def probabilities(scores: Array) -> Array:
    """A softmax over each (rows, columns) map."""
    weights = np.exp(scores - scores.max(axis=(-2, -1), keepdims=True))
    return weights / weights.sum(axis=(-2, -1), keepdims=True)


def peaks(maps: Array, radius: int, guide: Array | float = 1.0) -> tuple[Array, Array, Array]:
    """Read each probability map within `radius` cells of its highest point.

    `guide` weighs the cells when that point is chosen. Returns the sub-cell
    position from the map's centre, the probability found there, and its RMS spread.
    """
    count, *shape = maps.shape
    top = np.stack(np.unravel_index((maps * guide).reshape(count, -1).argmax(axis=1), shape), 1)
    window = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T
    cells = top[:, None] + window
    inside = ((cells >= 0) & (cells < shape)).all(axis=2)
    weights = maps[np.arange(count)[:, None], cells[..., 0] * inside, cells[..., 1] * inside]
    weights = weights * inside + 1e-30
    mass = weights.sum(axis=1)
    mean = weights @ window / mass[:, None]
    spread = np.sqrt(np.maximum(weights @ (window**2).sum(1) / mass - (mean**2).sum(1), 0))
    return top + mean - (np.array(shape) - 1) / 2, mass, spread
