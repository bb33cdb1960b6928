"""The one sampler: an image seen through an affine map, without aliasing."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from osteoline.core.geometry import Array

_BAND = 128


class Pyramid:
    """An image and its successive halvings, made when first needed."""

    def __init__(self, pixels: Array) -> None:
        self._pixels, self.shape = pixels, np.array(pixels.shape)
        self._levels: dict[int, Array] = {}

    def level(self, index: int) -> Array:
        if index not in self._levels:
            self._levels[index] = self._made(index)
        return self._levels[index]

    def _made(self, index: int) -> Array:
        if index == 0:
            return np.ascontiguousarray(self._pixels, np.float32)
        if index > 1:
            return cv2.pyrDown(self.level(index - 1))
        # A very fine film is never sampled at full size, so it is converted only band by band.
        halved = np.empty((self.shape + 1) // 2, np.float32)
        for row in range(0, len(halved), _BAND):
            start = max(row - 1, 0)
            band = np.ascontiguousarray(self._pixels[2 * start : 2 * (row + _BAND) + 2], np.float32)
            halved[row : row + _BAND] = cv2.pyrDown(band)[row - start :][:_BAND]
        return halved


@dataclass(frozen=True)
class View:
    """Working coordinates laid over an image: `pixel = matrix @ point + offset`.

    Stages work in a view where the hand is a left one of adult size and bone is
    bright, and convert to pixels only to store their results.
    """

    pyramid: Pyramid
    matrix: Array = field(default_factory=lambda: np.eye(2))
    offset: Array = field(default_factory=lambda: np.zeros(2))
    inverted: bool = False

    @cached_property
    def pixels_per_unit(self) -> float:
        (a, b), (c, d) = self.matrix.tolist()
        return float(abs(a * d - b * c) ** 0.5)

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)

    def to_pixels(self, points: Array) -> Array:
        return points @ self.matrix.T + self.offset

    def from_pixels(self, pixels: Array) -> Array:
        return (pixels - self.offset) @ self._inverse.T

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self.matrix)

    def through(self, matrix: Array, offset: Array | None = None) -> Self:
        """The view whose point `p` is this view's `matrix @ p + offset`."""
        origin = self.offset if offset is None else self.to_pixels(offset)
        return replace(self, matrix=self.matrix @ matrix, offset=origin)

    def covers(self, points: Array) -> Array:
        """Whether each point lies on the image."""
        pixels = self.to_pixels(points) + 0.5
        rows, columns = pixels[..., 0], pixels[..., 1]
        height, width = self.pyramid.shape
        return (rows >= 0) & (rows <= height) & (columns >= 0) & (columns <= width)

    def sample(self, points: Array, step: float) -> Array:
        """Grey values at a (height, width, 2) array of points about `step` apart."""
        image, matrix = self._source(step)
        positions = cv2.transform(points.astype(np.float32), matrix)
        values = cv2.remap(image, positions, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        return -values if self.inverted else values

    def crop(self, shape: tuple[int, int], step: float) -> Array:
        """An upright picture centred on the origin; `grid` gives its pixels' points."""
        image, matrix = self._source(step)
        corner = -step * (np.array(shape) - 1) / 2
        matrix = matrix @ np.array([[0, step, corner[0]], [step, 0, corner[1]], [0, 0, 1]])
        values = cv2.warpAffine(
            image,
            matrix,
            shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return -values if self.inverted else values

    def _source(self, step: float) -> tuple[Array, Array]:
        """The pyramid level for `step`, and the map from points to its (x, y)."""
        level = max(int(np.log2(step * self.pixels_per_unit) + 0.2), 0)
        matrix = np.column_stack([self.matrix, self.offset])[::-1] / 2**level
        return self.pyramid.level(level), matrix


def grid(shape: tuple[int, int], step: float) -> Array:
    """The (height, width, 2) points of a picture centred on the origin."""
    return (np.indices(shape).transpose(1, 2, 0) - (np.array(shape) - 1) / 2) * step
