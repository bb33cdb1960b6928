"""Finding each part on a film: its place, size, direction, side and polarity."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import MIRROR, Array, lengths
from osteoline.core.locate.frames import pointing
from osteoline.core.locate.heatmaps import contrast_channels
from osteoline.core.network import Network, logistic
from osteoline.core.view import View, grid

FILM_SIZE = 160
CELL = 8
CLOSE_UP_STEP_MM = 1.8

# The network's channels, each read at the cells around a part's anchor.
PRESENCE, TO_ANCHOR, DIRECTION, LOG_MM_PER_PIXEL, MIRRORED = 0, slice(1, 3), slice(3, 5), 5, 6

_WORTH_A_LOOK = 0.12
_MOST_CANDIDATES = 8
_SAME_PART_MM = 45


@dataclass(frozen=True)
class Sighting:
    view: View
    """The part upright, as a left one of adult size."""
    score: float


def anchor(anatomy: Anatomy) -> Array:
    """The point of the template that the finder aims at."""
    return anatomy.template[anatomy.indices(anatomy.core)].mean(axis=0)


@dataclass(frozen=True)
class Finder:
    network: Network
    anatomy: Anatomy

    def __call__(self, film: View) -> list[Sighting]:
        """The parts on a film, likeliest first."""
        return self._search(film, FILM_SIZE) or self._search(film, 2 * FILM_SIZE)

    def _search(self, film: View, size: int) -> list[Sighting]:
        extent = film.pyramid.shape / np.diag(film.matrix)
        step = max(np.sqrt(extent.prod()), extent.max() / 3) / size
        rows, columns = (np.ceil(extent / step / 32).astype(int) * 32).tolist()
        centred = film.through(step * np.eye(2), film.from_pixels((film.pyramid.shape - 1) / 2))
        both = [centred, replace(centred, inverted=not film.inverted)]
        candidates = [one for seen in self._look(both, (rows, columns)) for one in seen]
        found = [self._confirm(one) for one in self._distinct(candidates)[:_MOST_CANDIDATES]]
        return self._distinct([one for one in found if one.score > self.anatomy.least_presence])

    def _confirm(self, sighting: Sighting) -> Sighting:
        """Look again from close by, in both mirror images and both polarities."""
        close = sighting.view.through(CLOSE_UP_STEP_MM * np.eye(2))
        views = [
            replace(close.through(matrix), inverted=inverted)
            for inverted in (False, True)
            for matrix in (np.eye(2), MIRROR)
        ]
        nothing = Sighting(sighting.view, 0.0)
        best = [
            next((one for one in seen if self._same_part(sighting, one)), nothing)
            for seen in self._look(views, (128, 128))
        ]
        pair = max(best[:2], best[2:], key=lambda pair: pair[0].score + pair[1].score)
        view = max(pair, key=lambda one: one.score).view
        if self.anatomy.symmetric and view.mirrored:
            view = view.through(MIRROR)
        return Sighting(view, (pair[0].score + pair[1].score) / 2)

    def _look(self, views: list[View], shape: tuple[int, int]) -> list[list[Sighting]]:
        outputs = self.network.each(contrast_channels(v.crop(shape, 1))[None] for v in views)
        return [self._read(view, output) for [output], view in zip(outputs, views, strict=True)]

    def _read(self, view: View, output: Array) -> list[Sighting]:
        presence = logistic(output[PRESENCE])
        votes = output.copy()
        votes[TO_ANCHOR] = CELL * (output[TO_ANCHOR] + grid(presence.shape, 1).transpose(2, 0, 1))
        tops = (presence == cv2.dilate(presence, np.ones((3, 3)))) & (presence > _WORTH_A_LOOK)
        sightings = []
        for row, column in np.argwhere(tops):
            near = np.s_[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
            vote = np.average(votes[:, *near], axis=(1, 2), weights=presence[near] ** 2)
            matrix = pointing(vote[DIRECTION]) / np.exp(vote[LOG_MM_PER_PIXEL])
            matrix = matrix @ MIRROR if vote[MIRRORED] > 0 else matrix
            frame = view.through(matrix, vote[TO_ANCHOR] - matrix @ anchor(self.anatomy))
            sightings.append(Sighting(frame, float(presence[row, column])))
        return sorted(sightings, key=lambda one: -one.score)

    def _same_part(self, first: Sighting, second: Sighting) -> bool:
        centre = anchor(self.anatomy)
        apart = first.view.from_pixels(second.view.to_pixels(centre)) - centre
        return bool(lengths(apart) < _SAME_PART_MM)

    def _distinct(self, sightings: list[Sighting]) -> list[Sighting]:
        kept: list[Sighting] = []
        for one in sorted(sightings, key=lambda one: -one.score):
            if not any(self._same_part(other, one) for other in kept):
                kept.append(one)
        return kept
