"""Training the paper's locator. Needs no torch."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from osteoline.core.anatomy import Anatomy
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.locate import gabor, llm_locator
from osteoline.core.locate.llm import LlmNets
from osteoline.core.locate.llm_locator import Iteration, LlmLocator, VisualStep
from osteoline.core.view import View
from osteoline.training import augment
from osteoline.training.hand.scenes import Hand


@dataclass(frozen=True)
class LlmSettings:
    units: int = 4
    chosen_angles: bool = True
    """Choose each window's Gabor orientations; otherwise 0, 60 and 120 degrees."""
    delaunay: bool = False
    """Use the Delaunay triangulation even if the anatomy gives a graph."""
    iterations: tuple[tuple[float, float], ...] = ((34, 6), (22, 3.5), (14, 2), (9, 1.3))
    """Each iteration's window width and the SD of the misses it learns from, in millimetres."""
    examples: int = 900


def train_llm(
    hands: list[Hand], anatomy: Anatomy, settings: LlmSettings | None = None
) -> LlmLocator:
    settings, rng = settings or LlmSettings(), np.random.default_rng(0)
    hands = [hand for hand in hands if not np.isnan(hand.points).any()]
    if not hands:
        raise OsteolineError("no training image has all of the anatomy's landmarks")
    frames: list[View] = []
    truths = []
    for index in range(settings.examples):
        hand = hands[index % len(hands)]
        matrix, offset = augment.random_affine(rng, 0.07, 0.05, 0.025), rng.normal(0, 5, 2)
        frames.append(hand.view.through(matrix, offset))
        truths.append((hand.points - offset) @ np.linalg.inv(matrix).T)
    truth = np.array(truths)

    centres = np.array([llm_locator.centre_of_gravity(frame) for frame in frames])
    centres += rng.normal(0, 5, centres.shape)
    windows = np.array(list(map(llm_locator.global_windows, frames, centres)))
    first = _visual_step(windows, truth - centres[:, None], settings, rng)

    neighbours = neighbour_table(anatomy, settings.delaunay)
    iterations = []
    for size, miss in settings.iterations:
        # Real misses have heavy tails; those are what the neighbours can repair.
        errors = 0.5 * miss * rng.standard_t(4, truth.shape)
        offsets = llm_locator.neighbour_offsets(truth + errors, neighbours)
        anatomical = LlmNets.learn(offsets, -errors, 1, rng, damping=1e-3)
        errors = rng.normal(0, miss, truth.shape) * rng.uniform(0.2, 1.2, (len(truth), 1, 1))
        starts = zip(frames, truth + errors, strict=True)
        windows = np.array([llm_locator.local_windows(*start, size) for start in starts])
        visual = _visual_step(windows, -errors, settings, rng)
        iterations.append(Iteration(np.array(size), anatomical, visual))
    return LlmLocator(neighbours, first, iterations)


def neighbour_table(anatomy: Anatomy, delaunay: bool) -> Array:
    """Each landmark's neighbours, padded to one length with the landmark itself."""
    linked = np.zeros((len(anatomy.landmarks),) * 2, bool)
    if delaunay or not anatomy.graph:
        groups = list(Delaunay(anatomy.template).simplices)
    else:
        groups = [anatomy.indices(list(edge)) for edge in anatomy.graph]
    for group in groups:
        linked[np.ix_(group, group)] = True
    np.fill_diagonal(linked, False)
    width = linked.sum(axis=1).max()
    return np.array(
        [[*np.flatnonzero(row), *[own] * (width - row.sum())] for own, row in enumerate(linked)]
    )


def _visual_step(
    windows: Array, targets: Array, settings: LlmSettings, rng: np.random.Generator
) -> VisualStep:
    angles = np.broadcast_to(gabor.FIXED_ANGLES, (*windows.shape[1:-1], gabor.PAIRS))
    if settings.chosen_angles:
        angles = gabor.strongest_angles(windows[:100])
    filters = gabor.kernels(angles)
    features = np.array([gabor.jets(one, filters) for one in windows])
    features = np.broadcast_to(features, (*targets.shape[:2], features.shape[2]))
    nets = LlmNets.learn(features, targets, settings.units, rng)
    return VisualStep(angles, nets)
