"""Turned, mirrored and composed films, for checking that results do not depend on layout."""

from collections.abc import Callable

import cv2
import numpy as np

from osteoline.core.geometry import MIRROR, Array, rotation


def moved(
    pixels: Array, degrees: float, mirrored: bool = False, margin: int = 0
) -> tuple[Array, Callable[[Array], Array]]:
    """The whole film turned within a field of its background, and the map for its points."""
    matrix = rotation(np.radians(degrees)) @ (MIRROR if mirrored else np.eye(2))
    shape = np.round(np.abs(matrix) @ pixels.shape).astype(int) + 2 * margin
    offset = (shape - 1) / 2 - matrix @ (np.array(pixels.shape) - 1) / 2
    forward = np.column_stack([matrix[::-1, ::-1], offset[::-1]])
    background = float(np.percentile(pixels[::8, ::8], 10))
    film = cv2.warpAffine(
        pixels, forward, shape[::-1].tolist(), flags=cv2.INTER_CUBIC, borderValue=background
    )
    return film, lambda points: points @ matrix.T + offset


def side_by_side(*films: Array) -> Array:
    """One film that holds the others from left to right, each stretched to the same greys."""
    height = max(len(film) for film in films)
    stretched = [(film - film.min()) / np.ptp(film) for film in films]
    return np.hstack([np.pad(film, ((0, height - len(film)), (0, 0))) for film in stretched])
