"""Synthetic films for the locating networks, composed from real hands."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.interpolate import RBFInterpolator

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import MIRROR, Array, rotation, unit
from osteoline.core.locate import finder, layouts
from osteoline.core.locate.frames import upright
from osteoline.core.locate.heatmaps import contrast_channels
from osteoline.core.record import Part
from osteoline.core.view import Pyramid, View, grid
from osteoline.training import augment
from osteoline.training.dataset import Case
from osteoline.training.locator_examples import SHAPE, FinderTruth, coarse_example, other_film


@dataclass(frozen=True)
class Hand:
    """A labelled hand, upright, as a left one of adult size."""

    case: str
    view: View
    points: Array
    """The landmarks in the view; NaN where unknown."""


def upright_part(film: View, part: Part, anatomy: Anatomy) -> tuple[View, Array]:
    """The view that shows a labelled part upright and as a left one, and its landmarks in it."""
    side = film.through(MIRROR if part.side == "right" else np.eye(2))
    return upright(side, side.from_pixels(part.landmark_array(anatomy.names)), anatomy)


def hands(cases: Iterable[Case], anatomy: Anatomy, finest_mm: float) -> Iterator[Hand]:
    """The cases' hands, keeping no detail finer than `finest_mm` in memory."""
    for case in cases:
        film = case.read().view
        for part in case.labels.parts:
            view, points = upright_part(film, part, anatomy)
            doubtful = [name for name, mark in part.landmarks.items() if not mark.reliable]
            points[anatomy.indices(doubtful)] = np.nan
            level = max(int(np.log2(finest_mm * view.pixels_per_unit) + 0.2), 0)
            pyramid = Pyramid(view.pyramid.level(level) * (-1 if part.inverted else 1))
            yield Hand(
                case.name, View(pyramid, view.matrix / 2**level, view.offset / 2**level), points
            )


def bent_fingers(points: Array, anatomy: Anatomy, rng: np.random.Generator) -> Array:
    """The landmarks with fingers drifted, shortened and shifted at their joints, as in RA."""
    core = set(anatomy.indices(anatomy.core).tolist())
    drift, severity = rng.normal(0.15, 0.25), rng.uniform(0.3, 1.3)
    moved, turns = points.copy(), np.zeros(len(points))
    for start, end in anatomy.bone_ends.tolist():
        if end in core or np.isnan(points[[start, end]]).any():
            continue
        turns[end] = turns[start] + severity * rng.normal(0, 0.07 if start in core else 0.13)
        turns[end] += drift * (start in core)
        shortened = 1 - severity * rng.exponential(0.07 if start in core else 0.12)
        bone = rotation(turns[end]) @ (points[end] - points[start])
        moved[end] = moved[start] + max(shortened, 0.45) * bone
    return moved + rng.normal(0, 0.3, points.shape)


def render(
    hand: Hand,
    anatomy: Anatomy,
    matrix: Array,
    offset: Array,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """The hand in a picture whose point `p` shows `matrix @ p + offset`.

    Returns the picture, scaled to about 0 to 1 over the hand, and the landmarks
    in pixels from its centre.
    """
    points = hand.points
    known = ~np.isnan(points[:, 0])
    where = grid(shape, 1) @ matrix.T + offset
    if rng.random() < 0.4:
        points = bent_fingers(points, anatomy, rng)
        pinned = np.array([[110, -60], [110, 60], [250, -200], [250, 200]])
        shifts = np.concatenate([(hand.points - points)[known], np.zeros((4, 2))])
        warp = RBFInterpolator(np.concatenate([points[known], pinned]), shifts)
        where += augment.shifts_of(warp, matrix, offset, shape, 70)
    step = float(np.sqrt(abs(np.linalg.det(matrix))))
    low, high = np.percentile(hand.view.crop((24, 16), 8), [5, 98])
    image = (hand.view.sample(where, step) - np.float32(low)) / np.float32(max(high - low, 1e-6))
    if rng.random() < 0.6:
        image[~hand.view.covers(where)] = rng.choice([-0.3, 0, 0, 0, 0.5, 1.2])
    if rng.random() < 0.2:  # Overexposure takes the thin fingertips first.
        burn = np.clip((rng.uniform(-70, 0) - where[..., 0]) / 50, 0, 1) * rng.uniform(0.1, 0.5)
        image = np.maximum(image - burn.astype(np.float32), 0)
    points = (points - offset) @ np.linalg.inv(matrix).T
    if rng.random() < 0.15:
        ends = points[anatomy.bone_ends[rng.integers(len(anatomy.bones))]]
        if not np.isnan(ends).any():
            augment.add_ring(image, rng, ends.mean(axis=0) + np.array(shape) / 2, 22 / step)
    return np.clip(image, -0.4, 1.8), points


def draw_film(
    hands: list[Hand], others: list[View], anatomy: Anatomy, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """A film with up to two hands, the finder's wanted output, and where that is defined."""
    truth = FinderTruth()
    close_up = rng.random() < 0.25
    step = augment.log_uniform(rng, *((1.4, 2.4) if close_up else (0.9, 5.0)))
    turn = rng.normal(0, 0.25) if close_up else rng.uniform(0, 2 * np.pi)
    negative = rng.random() < 0.08

    def place(centre: Array, angle: float) -> Array:
        kind = rng.choice(["hand", "side view", "other"], p=[0.84, 0.07, 0.09])
        if kind == "other":
            return other_film(others, partial(_forearm, hands, rng), (0.15, 0.4), 0.4, rng)
        mirrored = rng.random() < 0.5
        matrix = step * (MIRROR if mirrored else np.eye(2)) @ rotation(-angle)
        squeeze = rng.uniform(2.1, 4) if kind == "side view" else 1
        warped = np.diag([1, squeeze]) @ augment.random_affine(rng, 0, 0, 0.05) @ matrix
        offset = finder.anchor(anatomy) - warped @ centre
        image, _ = render(hands[rng.integers(len(hands))], anatomy, warped, offset, SHAPE, rng)
        if kind == "hand" and not negative:
            truth.add(centre, warped, step)
        return image

    down, across = rotation(turn).T
    centre = down * 40 / step + rng.uniform(-1, 1, 2) * max(75 - 85 / step, 12)
    image = place(centre, turn)
    if rng.random() < 0.4:
        apart = across * rng.choice([-1, 1]) * rng.uniform(125, 230) / step
        other_turn = turn + rng.normal(0, 0.25) + np.pi * (rng.random() < 0.1)
        second = place(centre + apart + down * rng.normal(0, 15 / step), other_turn)
        image = augment.beside(image, second, centre + apart / 2, unit(apart), rng.choice([1, 6]))
    image = augment.cluttered(image, step, rng)
    return contrast_channels(-image if negative else image), truth.target, truth.weight


def _forearm(hands: list[Hand], rng: np.random.Generator, turn: Array) -> Array:
    step = rng.uniform(0.4, 1.5)
    view = hands[rng.integers(len(hands))].view
    return view.through(turn, np.array([85 + 60 * step, -20])).crop(SHAPE, step)


def draw_hand(hands: list[Hand], anatomy: Anatomy, rng: np.random.Generator) -> tuple[Array, Array]:
    """A roughly upright hand, and its landmarks in heatmap cells from the centre."""
    shape, step = layouts.COARSE_SHAPE, layouts.COARSE_STEP_MM
    matrix = step * augment.random_affine(rng, 0.13, 0.08, 0.04)
    offset = rng.normal(0, 7, 2)
    image, points = render(hands[rng.integers(len(hands))], anatomy, matrix, offset, shape, rng)
    if rng.random() < 0.2:
        apart = np.array([0, rng.choice([-1, 1]) * rng.uniform(130, 190)])
        neighbour = hands[rng.integers(len(hands))]
        second, _ = render(neighbour, anatomy, MIRROR @ matrix, apart, shape, rng)
        image = augment.beside(image, second, apart / 2 / step, unit(apart), rng.choice([1, 10]))
    return coarse_example(augment.cluttered(image, step, rng), points)


def draw_patch(
    view: View, step_mm: float, jitter: tuple[float, float, float], rng: np.random.Generator
) -> tuple[Array, Array]:
    """A patch near the view's origin, and that origin in heatmap cells from its centre."""
    matrix = augment.random_affine(rng, *jitter)
    miss = np.clip(rng.normal(0, rng.choice([0.8, 1.6, 3.2]), 2), -8, 8)
    image = view.through(matrix, -matrix @ miss).crop(layouts.PATCH_SHAPE, step_mm)
    image = augment.re_expose(image, rng, strength=0.8)
    if rng.random() < 0.06:
        augment.add_edge(image, rng, nearest=0.25)
    if rng.random() < 0.02:
        augment.add_ring(image, rng, rng.uniform(0, 64, 2), 60)
    return contrast_channels(image), (miss / (layouts.PATCH_CELL * step_mm)).astype(np.float32)
