"""Finding a skeleton on a whole film by shape contexts (Boukala, section 2.6)."""

from dataclasses import dataclass, replace

import numpy as np

from osteoline.core.geometry import MIRROR, Array, as_complex, fit_similarity
from osteoline.core.locate.shape_context import LEVEL_STEPS, ShapeContexts
from osteoline.core.outline.articulated_search import (
    Schedule,
    Scorer,
    either_side,
    search_skeleton,
)
from osteoline.core.outline.densities import ContourClasses
from osteoline.core.outline.strip import StripLayout
from osteoline.core.shape.model import Fit
from osteoline.core.shape.skeleton import CLASS_POINTS, MISSING, SIDES, Skeleton
from osteoline.core.view import View, grid

# The film's width in working units: from a tight crop to a small child on a large plate.
_FILM_WIDTHS = np.geomspace(165, 400, 6)
_TALLEST_FILM = 2.0
_MAP_STRIDE = 2
_BATCH = 48
_AGREE_WITHIN = 13.0
_MOST_POSE_CHANGE = 0.35
_TRIES = 3
_REACH = 3
_SCHEDULE = Schedule(np.linspace(3, 2, 10), grip=0.002)
# In trials, unseen pelvises reached 0.45 or more, and other images 0.2 or less.
_LEAST_POLARITY = 0.32
_LEAST_ON_FILM = 0.6


@dataclass(frozen=True)
class ContextEvidence:
    classes: ContourClasses
    step: float

    @property
    def layout(self) -> StripLayout:
        return either_side(_REACH, self.step)

    def __call__(self, view: View) -> Scorer:
        contexts = ShapeContexts.of(view, self.step)

        def scores(points: Array, normals: Array) -> Array:
            return self.classes.of_points(
                contexts.at(self.layout.across(points, normals).swapaxes(0, 1))
            )

        return scores


@dataclass(frozen=True)
class Placement:
    view: View
    fit: Fit
    score: float


@dataclass(frozen=True)
class ContextLocator:
    skeleton: Skeleton
    levels: list[ContourClasses]
    """Coarsest first."""

    def __call__(self, film: View, names: list[str]) -> list[tuple[View, Array, Array | None]]:
        """As a `FilmLocator` finds parts: the named landmarks, or nothing if the fit is poor."""
        found = self.best(film)
        if not self.is_credible(found):
            return []
        # Edges are the same in a negative, so the fit can tell whether the film is one.
        view = replace(found.view, inverted=found.view.inverted != (self.polarity(found) < 0))
        landmarks = self.skeleton.named(found.fit)
        return [(view, np.array([landmarks.get(name, MISSING) for name in names]), None)]

    def best(self, film: View) -> Placement:
        """The best of the searches from the likeliest starts."""
        searches = [self.searched(one.view, one.fit) for one in self.starts(film)[:_TRIES]]
        return max(searches, key=lambda one: one.score)

    def is_credible(self, found: Placement) -> bool:
        on_film = found.view.covers(found.fit.outline).mean()
        return bool(on_film > _LEAST_ON_FILM and abs(self.polarity(found)) > _LEAST_POLARITY)

    def polarity(self, found: Placement) -> float:
        """From 1, if the image is brighter inside every point than outside, to -1 if darker."""
        points = found.fit.outline
        outwards = 1.5 * self.skeleton.whole(self.skeleton.outwards(points))
        inside, outside = found.view.sample(np.array([points - outwards, points + outwards]), 1)
        on_film = found.view.covers(points)
        return float(np.sign(inside - outside) @ on_film / max(on_film.sum(), 1))

    def starts(self, film: View) -> list[Placement]:
        """The mean shape laid on the film at several sizes, by the share of classes that agree."""
        corners = film.from_pixels(np.array([(0, 0), film.pyramid.shape - 1]))
        height, width = np.abs(corners[1] - corners[0]) + 1
        starts = []
        for units in _FILM_WIDTHS:
            view = film.through(np.eye(2) * width / units, corners.mean(axis=0))
            size = (units * min(height / width, _TALLEST_FILM), units)
            starts.append(self._agreed(view, self._best_places(view, size)))
        return sorted(starts, key=lambda start: -start.score)

    def searched(self, view: View, fit: Fit) -> Placement:
        """A search on each level of the pyramid, scored by its points' mean likelihood ratio."""
        for classes, step in zip(self.levels, LEVEL_STEPS, strict=True):
            evidence = ContextEvidence(classes, step)
            view, fit, scores = search_skeleton(self.skeleton, view, fit, evidence, _SCHEDULE)
        return Placement(view, fit, float(np.mean(scores.max(axis=1) * view.covers(fit.outline))))

    def _best_places(self, view: View, size: tuple[float, float]) -> Array:
        """For each class, the maximum of its likelihood map where it dominates; NaN if nowhere."""
        sides = [ShapeContexts.of(view.through(m), LEVEL_STEPS[0], size) for m in SIDES.values()]
        places = grid(sides[0].counts.shape[1:], LEVEL_STEPS[0])[::_MAP_STRIDE, ::_MAP_STRIDE]
        places = places.reshape(-1, 2)
        features = sides[0].at(places), sides[1].at(places @ MIRROR)
        # Small batches stay in the processor's cache.
        batches = [np.array_split(one, len(places) // _BATCH + 1) for one in features]
        maps = np.block([[self.levels[0](batch) for batch in side] for side in batches])
        maps[maps < maps.max(axis=0)] = -np.inf
        return np.where(np.isfinite(maps.max(axis=1))[:, None], places[maps.argmax(axis=1)], np.nan)

    def _agreed(self, view: View, places: Array) -> Placement:
        """Procrustes analysis of the classes that agree best with a pose that two of them give."""
        skeleton = self.skeleton
        mean = skeleton.model.shape.place(skeleton.template)
        centres = mean.outline.reshape(-1, CLASS_POINTS, 2).mean(axis=1)
        own, found = as_complex(centres), as_complex(np.nan_to_num(places, nan=1e6))
        first, second = np.triu_indices(len(own), 1)
        factors = (found[second] - found[first]) / (own[second] - own[first])
        misses = np.abs(found[first, None] + factors[:, None] * (own - own[first, None]) - found)
        votes = np.exp(-0.5 * np.minimum(misses / _AGREE_WITHIN, 9) ** 2)
        votes *= (np.abs(factors - 1) < _MOST_POSE_CHANGE)[:, None]
        weights = votes[votes.sum(axis=1).argmax()]
        matrix, offset = fit_similarity(centres, np.nan_to_num(places), weights + 1e-12)
        fit = skeleton.model.posed(matrix @ mean.matrix, matrix @ mean.offset + offset)
        return Placement(view, fit, float(weights.mean()))
