"""Synthetic films and patches for the hip's locating networks, composed from real pelvises."""

from functools import partial

import numpy as np
from scipy.interpolate import RBFInterpolator

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array, rotation
from osteoline.core.locate import finder, layouts
from osteoline.core.locate.heatmaps import contrast_channels
from osteoline.core.view import View, grid
from osteoline.training import augment
from osteoline.training.hip.data import Pelvis
from osteoline.training.hip.prosthesis import prosthesis_mask
from osteoline.training.locator_examples import SHAPE, FinderTruth, coarse_example, other_film

_FEMUR = ("HEAD", "TROCHANTER", "LESSER_TROCHANTER")


def varied(
    pelvis: Pelvis, others: list[Pelvis], anatomy: Anatomy, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Its landmarks and a point down each shaft; and those in another build and stance."""
    other = others[rng.integers(len(others))]
    moved = pelvis.points + rng.uniform(-0.4, 0.9) * (other.points - pelvis.points)
    before, after = [pelvis.points], [moved]
    for side in ("_R", "_L"):
        head, tip, lesser = anatomy.indices([name + side for name in _FEMUR])
        shaft = (pelvis.points[tip] + pelvis.points[lesser]) / 2 + (80, 0)
        turn = rotation(rng.normal(0, 0.13)).T
        moved[[tip, lesser]] = moved[head] + (moved[[tip, lesser]] - moved[head]) @ turn
        before.append(shaft[None])
        after.append(moved[head] + (shaft[None] - pelvis.points[head]) @ turn)
    return np.concatenate(before), np.concatenate(after)


def render(
    pelvises: list[Pelvis],
    anatomy: Anatomy,
    matrix: Array,
    offset: Array,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Some pelvis in a picture whose point `p` shows `matrix @ p + offset`.

    Returns the picture, and the landmarks in pixels from its centre.
    """
    pelvis = pelvises[rng.integers(len(pelvises))]
    points, where = pelvis.points, grid(shape, 1) @ matrix.T + offset
    if rng.random() < 0.65:
        before, after = varied(pelvis, pelvises, anatomy, rng)
        # Smoothed, so that neighbouring landmarks cannot fold the picture between them.
        forward = RBFInterpolator(before, after - before, smoothing=300)
        after = before + forward(before)
        where += augment.shifts_of(
            RBFInterpolator(after, before - after), matrix, offset, shape, 60
        )
        points = after[: len(points)]
    step = float(np.sqrt(abs(np.linalg.det(matrix))))
    low, high = np.percentile(pelvis.view.crop((20, 20), 8), [3, 98])
    image = (pelvis.view.sample(where, step) - np.float32(low)) / np.float32(high - low)
    if rng.random() < 0.75:
        image[~pelvis.view.covers(where)] = rng.choice([-0.2, 0, 0, 0, 0.5, 1.2])
    if rng.random() < 0.5:  # Gas and soft tissue.
        image += rng.uniform(0, 0.1) * augment.smooth_noise(
            rng, shape, (int(rng.integers(4, 24)),) * 2
        )
    points = (points - offset) @ np.linalg.inv(matrix).T
    for side in ("_R", "_L"):
        if rng.random() < 0.12:
            marks = points[anatomy.indices([name + side for name in _FEMUR])] + np.array(shape) / 2
            metal = prosthesis_mask(shape, marks, rng.uniform(0.6, 1.25))
            image += metal * (np.float32(rng.uniform(1.05, 1.9)) - image)
    if rng.random() < 0.35:  # A tighter field, which may cut off a wing or a femur.
        axis, sign, reach = rng.integers(2), rng.choice([-1, 1]), rng.uniform(28, 85)
        beyond = sign * where[..., axis] > reach
        if rng.random() < 0.5:
            image[beyond] = rng.choice([-0.2, 0, 1.3])
        else:
            where[beyond, axis] = sign * reach
            image[beyond] = ((pelvis.view.sample(where, step) - low) / (high - low))[beyond]
    return np.clip(image, -0.4, 1.9), points


def draw_film(
    pelvises: list[Pelvis], others: list[View], anatomy: Anatomy, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """A film with a pelvis or something else, the finder's wanted output, and where it counts."""
    truth = FinderTruth()
    close_up, negative = rng.random() < 0.35, rng.random() < 0.1
    step = augment.log_uniform(rng, *((1.4, 2.4) if close_up else (0.9, 3.6)))
    turn = rng.normal(0, 0.15) if close_up or rng.random() < 0.3 else rng.uniform(0, 2 * np.pi)
    if rng.random() < 0.2:
        image = other_film(
            others, partial(_thighs_or_spine, pelvises, rng), (0.12, 0.35), 0.25, rng
        )
    else:
        matrix = step * augment.random_affine(rng, 0, 0, 0.05) @ rotation(turn)
        centre = rng.uniform(-1, 1, 2) * max(70 - 70 / step, 15)
        offset = finder.anchor(anatomy) - matrix @ centre
        image, _ = render(pelvises, anatomy, matrix, offset, SHAPE, rng)
        if not negative:
            truth.add(centre, matrix, step)
    image = augment.cluttered(image, 1.5 * step, rng)
    return contrast_channels(-image if negative else image), truth.target, truth.weight


def _thighs_or_spine(pelvises: list[Pelvis], rng: np.random.Generator, turn: Array) -> Array:
    step = rng.uniform(0.3, 0.9)
    centre = np.array([rng.choice([-1, 1]) * (30 + 75 * step), rng.normal(0, 25)])
    return pelvises[rng.integers(len(pelvises))].view.through(turn, centre).crop(SHAPE, step)


def draw_pelvis(
    pelvises: list[Pelvis], anatomy: Anatomy, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A roughly upright pelvis, and its landmarks in heatmap cells from the centre."""
    shape, step = layouts.COARSE_SHAPE, layouts.COARSE_STEP_MM
    matrix = step * augment.random_affine(rng, 0.09, 0.08, 0.04)
    image, points = render(pelvises, anatomy, matrix, rng.normal(0, 6, 2), shape, rng)
    return coarse_example(augment.cluttered(image, 1.5 * step, rng), points)


def draw_patch(
    pelvis: Pelvis, point: Array, mirror: Array, step: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A bent patch near a point, and that point in heatmap cells from its centre."""
    shape, matrix = layouts.PATCH_SHAPE, mirror @ augment.random_affine(rng, 0.13, 0.12, 0.06)
    miss = np.clip(rng.normal(0, rng.choice([0.8, 1.6, 3.2]), 2), -8, 8)
    bend = rng.uniform(0, 0.9) * augment.smooth_noise(rng, (*shape, 2), (4, 4))
    bend -= bend[tuple(np.round(miss / step + 31.5).astype(int))]
    image = pelvis.view.through(matrix, point).sample(grid(shape, step) - miss + bend, step)
    image = augment.re_expose(overlaid(image, pelvis, step, rng), rng, strength=0.8)
    if rng.random() < 0.08:
        augment.add_edge(image, rng, nearest=0.25)
    return contrast_channels(image), (miss / (layouts.PATCH_CELL * step)).astype(np.float32)


def overlaid(image: Array, pelvis: Pelvis, step: float, rng: np.random.Generator) -> Array:
    """At times, the picture with a faint one of the abdomen added, as overlying tissue would be."""
    if rng.random() < 0.6:
        return image
    centre = np.array([rng.uniform(-60, 0), rng.normal(0, 20)])
    layer = pelvis.view.through(rotation(rng.uniform(0, 7)), centre).crop(image.shape, step)
    return image + np.float32(rng.uniform(0.1, 0.7) * image.std() / (layer.std() + 1e-6)) * layer
