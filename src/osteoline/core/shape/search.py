"""The one search loop: look for the points in the evidence, refit the shape, and look again.

This is the active shape model's search (Langs 2003, section 3.1.4). Outlining a bone, fitting a
drawn outline, Boukala's skeleton and a taught locator differ only in how they look.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from osteoline.core.geometry import Array, as_complex, as_rows
from osteoline.core.shape.model import Fit, Limit

Round = TypeVar("Round")


class Refittable(Protocol):
    def fit(
        self, start: Fit, targets: Array, normals: Array, precision: Array, limit: Limit
    ) -> Fit: ...


@dataclass(frozen=True)
class Targets:
    """Where one look would have a shape's points. Each array is (points, 2)."""

    points: Array
    normals: Array
    precision: Array
    """The inverse variance along each normal, then across it."""
    strictness: Array
    """The same for the miss at which a point loses half its weight; 0 if it never does."""
    steps: int
    limit: Limit = "ellipsoid"

    @classmethod
    def plain(cls, points: Array, precision: Array, steps: int, limit: Limit) -> Self:
        """Targets that count alike in every direction, however far off they are."""
        down = np.tile([1.0, 0.0], (len(points), 1))
        return cls(points, down, precision, np.zeros(points.shape), steps, limit)

    def pull(self, model: Refittable, fit: Fit) -> Fit:
        """Refit the shape. Points that it cannot reach, as in an erosion, lose their weight."""
        weights = self.precision
        for step in range(self.steps):
            if step:
                misses = as_complex(self.points - fit.points) * as_complex(self.normals).conj()
                excess = np.vecdot(as_rows(misses) ** 2, self.strictness)
                weights = self.precision / (1 + excess)[:, None]
            fit = model.fit(fit, self.points, self.normals, weights, self.limit)
        return fit


def search(
    models: Mapping[str, Refittable],
    fits: dict[str, Fit],
    rounds: Iterable[Round],
    look: Callable[[dict[str, Fit], Round], dict[str, Targets]],
) -> dict[str, Fit]:
    """Search for several shapes side by side, so that one look can serve them all."""
    for round_ in rounds:
        fits = {
            name: one.pull(models[name], fits[name]) for name, one in look(fits, round_).items()
        }
    return fits


def search_one(
    model: Refittable, fit: Fit, rounds: Iterable[Round], look: Callable[[Fit, Round], Targets]
) -> Fit:
    return search({"": model}, {"": fit}, rounds, lambda fits, at: {"": look(fits[""], at)})[""]
