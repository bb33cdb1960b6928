"""The paper's locator: Gabor jets read by local linear mapping nets (Langs 2003, section 2.5)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from osteoline.core.geometry import Array
from osteoline.core.locate import gabor
from osteoline.core.locate.llm import LlmNets
from osteoline.core.view import View, grid

GLOBAL_WINDOW_MM = 90.0
GLOBAL_CENTRES = grid((4, 3), 42.0).reshape(-1, 2) - (20, 0)
"""Twelve overlapping windows over the hand, from its centre of gravity."""
LOCAL_CENTRES = np.array([[0, 0], [-1, -1], [-1, 1], [1, -1], [1, 1]]) / 3
"""Five windows around an estimate, in window widths."""


def centre_of_gravity(frame: View) -> Array:
    """Of the grey values above the background, which markers cannot outweigh."""
    shape, step = (60, 48), 4.0
    picture = frame.crop(shape, step)
    low, high = np.percentile(picture, [40, 90])
    weights = np.clip(picture, low, high) - low + 1e-9
    return np.tensordot(weights, grid(shape, step), 2) / weights.sum()


def global_windows(frame: View, centre: Array) -> Array:
    return gabor.windows(frame, centre + GLOBAL_CENTRES[None], GLOBAL_WINDOW_MM)


def local_windows(frame: View, points: Array, size: float) -> Array:
    return gabor.windows(frame, points[:, None] + size * LOCAL_CENTRES, size)


def neighbour_offsets(points: Array, neighbours: Array) -> Array:
    """For each landmark, where its neighbours lie from it. Unused places name itself."""
    offsets = points[..., neighbours, :] - points[..., None, :]
    return offsets.reshape(*offsets.shape[:-2], -1)


@dataclass(frozen=True)
class VisualStep:
    """gLLM nets: from the jets of some windows to each landmark's offset."""

    angles: Array
    nets: LlmNets

    @cached_property
    def _filters(self) -> Array:
        return gabor.kernels(self.angles)

    def __call__(self, windows: Array) -> Array:
        features = gabor.jets(windows, self._filters)
        return self.nets(np.broadcast_to(features, self.nets.centre.shape))


@dataclass(frozen=True)
class Iteration:
    window_mm: Array
    anatomical: LlmNets
    """iLLM nets: from its neighbours' positions to each landmark's offset."""
    visual: VisualStep


@dataclass(frozen=True)
class LlmLocator:
    neighbours: Array
    first: VisualStep
    iterations: list[Iteration]

    def __call__(self, frame: View) -> tuple[Array, Array | None]:
        """The landmarks in a roughly upright frame. The method gives no confidence."""
        return list(self.estimates(frame))[-1], None

    def estimates(self, frame: View, use_neighbours: bool = True) -> Iterator[Array]:
        """The landmarks after the global step, and after each iteration."""
        centre = centre_of_gravity(frame)
        points = centre + self.first(global_windows(frame, centre))
        yield points
        for iteration in self.iterations:
            if use_neighbours:
                points = points + iteration.anatomical(neighbour_offsets(points, self.neighbours))
            points = points + iteration.visual(
                local_windows(frame, points, float(iteration.window_mm))
            )
            yield points
