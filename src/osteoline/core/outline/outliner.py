"""From two landmarks per bone to a shape-model fit and three snakes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from osteoline.core.geometry import Array
from osteoline.core.outline.gvf import gvf_snakes
from osteoline.core.outline.learned import EDGE_LAYOUT
from osteoline.core.outline.profiles import ProfileEvidence, ProfileModel
from osteoline.core.outline.search import Evidence, Search, boundary_chances
from osteoline.core.outline.snake import SNAKES, Snake, run_snakes, support
from osteoline.core.outline.strip import Strip
from osteoline.core.shape.model import Fit, Limit, ShapeModel
from osteoline.core.view import View

Refiner = Callable[[dict[str, Strip], dict[str, Array]], dict[str, Array]]
"""From strips and their boundary probabilities to the (3, columns) offsets of s2 to s4."""


@dataclass(frozen=True)
class Trace:
    """How one bone was outlined, in the working view."""

    fit: Fit
    strip: Strip
    """Its curve is s1."""
    snakes: Array
    support: Array
    """In each column, the probability that the boundary lies within 0.4 mm of the last snake."""

    @property
    def steps(self) -> dict[str, Array]:
        snakes = zip(SNAKES, map(self.strip.points, self.snakes), strict=True)
        return {"s1": self.strip.curve, **dict(snakes)}

    @property
    def outline(self) -> Array:
        return self.strip.points(self.snakes[-1])


@dataclass(frozen=True)
class Outliner:
    search: Search
    refine: Refiner
    judge: Evidence
    """The evidence by which every outliner's result is judged."""

    def __call__(self, view: View, ends: dict[str, Array]) -> dict[str, Trace]:
        if not ends:
            return {}
        fits, layout = self.search(view, ends), self.judge.layout
        strips = {name: Strip.around(view, layout, fit.points) for name, fit in fits.items()}
        chances = boundary_chances(self.judge, strips)
        return {
            name: Trace(
                fits[name], strips[name], paths, support(chances[name], paths[-1], layout, 0.4)
            )
            for name, paths in self.refine(strips, chances).items()
        }


def learned_search(shapes: dict[str, ShapeModel], evidence: Evidence) -> Search:
    return Search(shapes, evidence, (0.9, 0.5, 0.3), "ellipsoid", Snake(4, 0.5))


def paper_search(
    shapes: dict[str, ShapeModel], profiles: dict[str, ProfileModel], limit: Limit = "ellipsoid"
) -> Search:
    return Search(shapes, ProfileEvidence(profiles), (2.0,) * 4 + (1.0,) * 4 + (0.5,) * 4, limit)


def learned_snakes(strips: dict[str, Strip], chances: dict[str, Array]) -> dict[str, Array]:
    return run_snakes(chances, EDGE_LAYOUT, list(SNAKES.values()))


def paper_snakes(profiles: dict[str, ProfileModel]) -> Refiner:
    return lambda strips, _: {name: gvf_snakes(s, profiles[name]) for name, s in strips.items()}


def no_snakes(strips: dict[str, Strip], chances: dict[str, Array]) -> dict[str, Array]:
    return {name: np.zeros((len(SNAKES), len(strip.curve))) for name, strip in strips.items()}
