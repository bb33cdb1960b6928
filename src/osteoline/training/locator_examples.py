"""What the locating networks are taught to say of a synthetic film, whatever the anatomy."""

from collections.abc import Callable

import numpy as np

from osteoline.core.geometry import Array, lengths, rotation, unit
from osteoline.core.locate import finder, layouts
from osteoline.core.locate.heatmaps import contrast_channels
from osteoline.core.view import View, grid
from osteoline.training import augment

SHAPE = (finder.FILM_SIZE, finder.FILM_SIZE)


class FinderTruth:
    """The wanted output for each cell of a film, and how much the pose counts there."""

    def __init__(self) -> None:
        self._cells = grid((SHAPE[0] // finder.CELL, SHAPE[1] // finder.CELL), finder.CELL)
        self.weight = np.zeros(self._cells.shape[:2], np.float32)
        self.target = np.zeros((7, *self.weight.shape), np.float32)

    def add(self, centre: Array, matrix: Array, step: float) -> None:
        """A part whose anchor lies at `centre`. `matrix` leads from the film to its template."""
        closeness = np.exp(-0.5 * (lengths(self._cells - centre) / max(15 / step, 6)) ** 2)
        near, target = closeness > np.maximum(self.weight, 0.1), self.target
        self.weight[near] = closeness[near]
        target[finder.PRESENCE, near] = np.minimum(1.3 * closeness[near], 1)
        target[finder.TO_ANCHOR, near] = (centre - self._cells[near]).T / finder.CELL
        target[finder.DIRECTION, near] = unit(np.linalg.solve(matrix, [-1, 0]))[:, None]
        target[finder.LOG_MM_PER_PIXEL, near] = np.log(abs(np.linalg.det(matrix))) / 2
        target[finder.MIRRORED, near] = np.linalg.det(matrix) < 0


def other_film(
    films: list[View],
    beside_part: Callable[[Array], Array],
    shares: tuple[float, float],
    closest: float,
    rng: np.random.Generator,
) -> Array:
    """Anything but the part: noise, the body beside it at some turn, or a piece of another film.

    `shares` are the cumulative chances of the first two. A piece is at least `closest` of its film.
    """
    turn = rotation(rng.uniform(0, 2 * np.pi))
    if (choice := rng.random()) < shares[0]:
        cells = (int(rng.integers(2, 100)), int(rng.integers(2, 100)))
        return augment.rescaled(augment.smooth_noise(rng, SHAPE, cells))
    if choice < shares[1]:
        return augment.rescaled(beside_part(turn))
    film = films[rng.integers(len(films))]
    step = film.pyramid.shape.max() / SHAPE[0] * augment.log_uniform(rng, closest, 2)
    centre = film.pyramid.shape * rng.uniform(0.3, 0.7, 2)
    return augment.rescaled(film.through(turn, centre).crop(SHAPE, step))


def coarse_example(image: Array, points: Array) -> tuple[Array, Array]:
    """The coarse network's input, and the landmarks in its cells; NaN at the edge and beyond."""
    outside = (np.abs(points) > np.array(layouts.COARSE_SHAPE) / 2 - 2).any(axis=1, keepdims=True)
    cells = np.where(outside, np.nan, points) * layouts.COARSE_STEP_MM / layouts.COARSE_CELL_MM
    return contrast_channels(image), cells.astype(np.float32)
