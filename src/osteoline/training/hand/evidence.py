"""Training the two networks that give boundary evidence. Needs torch."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from osteoline.core import geometry
from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array
from osteoline.core.outline.learned import EDGE_LAYOUT, SEARCH_LAYOUT, strip_channels
from osteoline.core.outline.strip import Strip, StripLayout
from osteoline.core.view import Pyramid, View
from osteoline.training import augment
from osteoline.training.erosion.lesion_kinds import BoneEnd, joints_in_view
from osteoline.training.erosion.planting import random_lesion
from osteoline.training.networks.losses import column_loss
from osteoline.training.networks.unet import UNet, train
from osteoline.training.specimens import OUTLINE_STEP_MM, Source, Specimen, pick


@dataclass(frozen=True)
class EvidenceTask:
    layout: StripLayout
    widths: tuple[int, ...]
    columns: int
    miss_mm: tuple[float, float]
    """The range of RMS distances between a training curve and the boundary."""
    follows_notches: bool
    fits: slice
    """Which of a specimen's fits the network will meet."""


# The search wants the bone as it should be; the snakes want it as it is.
SEARCH = EvidenceTask(SEARCH_LAYOUT, (16, 32, 64, 96), 64, (0.25, 3.0), False, slice(None))
EDGE = EvidenceTask(EDGE_LAYOUT, (32, 48, 64, 96), 80, (0.08, 1.0), True, slice(-1, None))


def train_evidence(
    task: EvidenceTask,
    sources: list[Source],
    anatomy: Anatomy,
    steps: int,
    checkpoint: Path,
    rate: float = 3e-3,
) -> bytes:
    def sample(rng: np.random.Generator) -> tuple[Array, Array]:
        return draw_example(task, pick(sources, rng), anatomy, rng)

    network = UNet(3, 2, task.widths, stem_stride=(2, 1))
    return train(network, sample, column_loss, steps, 24, checkpoint, rate)


def draw_example(
    task: EvidenceTask, bone: Specimen, anatomy: Anatomy, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A strip near the bone's outline, and the boundary's row in each column (or NaN)."""
    layout, intact = task.layout, bone
    centre = int(rng.integers(len(bone.outline)))
    if bone.closed and rng.random() < 0.55:  # Shafts are easy; spend more on the ends.
        centre = int(np.argmax(bone.outline @ bone.axis * rng.choice([-1, 1])) + rng.normal(0, 35))
    if rng.random() < 0.22 and (joints := joints_in_view(bone, anatomy)):
        sites = np.concatenate([BoneEnd.at(bone, joint, anatomy).bare for joint in joints])
        index = int(rng.choice(sites))
        centre = int(index + rng.normal(0, 25))
        radius = augment.log_uniform(rng, 0.6, 2.2) / bone.pixel_mm
        bone = bone.eroded(random_lesion(rng, bone.outline, index, radius, least_loss=0.65))
    matrix = augment.random_affine(rng, 0, 0.14, 0.04) / bone.pixel_mm
    view = View(Pyramid(_degraded(bone, centre, rng)), matrix)
    miss = augment.log_uniform(rng, *task.miss_mm)
    guide, closed = intact.outline, bone.closed
    # A curve made from the reference gives its shape away; a real fit does not.
    if (fits := bone.fits[task.fits]) and rng.random() < 0.75:
        guide, closed, miss = fits[rng.integers(len(fits))], True, miss / 2
        centre = int(
            geometry.lengths(guide - intact.outline[centre % len(intact.outline)]).argmin()
        )
    if rng.random() < 0.04:  # A lost curve teaches the network to doubt.
        miss = 7.0
    curve = _stray_curve(task, view.from_pixels(guide), closed, centre, miss, rng)
    axis = geometry.rotation(rng.normal(0, 0.1)) @ bone.axis
    strip = Strip(view, layout, curve, axis, closed=False)
    boundary = view.from_pixels((bone if task.follows_notches else intact).outline)
    offsets = geometry.crossings(curve, strip.normals, boundary, bone.closed)
    rows = (offsets + layout.inward) / layout.row_step
    rows[(rows < 0) | (rows > layout.rows - 1)] = np.nan
    channels = strip_channels(augment.re_expose(strip.values, rng), strip.normals @ axis)
    order = slice(None, None, rng.choice([-1, 1]))
    return channels[..., order], rows[order].astype(np.float32)


def _degraded(bone: Specimen, centre: int, rng: np.random.Generator) -> Array:
    """The bone's pixels, at times with a sesamoid, a ring or a coarser detector."""
    pixels = bone.pixels
    near = bone.outline[int(centre + rng.normal(0, 25)) % len(bone.outline)]
    if rng.random() < 0.1:
        blob = np.zeros_like(pixels)
        row, column = (near + rng.normal(0, 1.5, 2) / bone.pixel_mm).astype(int).tolist()
        axes = (rng.uniform(1.5, 3.5, 2) / bone.pixel_mm).astype(int).tolist()
        cv2.ellipse(blob, (column, row), axes, rng.uniform(0, 180), 0, 360, 1.0, -1)
        pixels = pixels + cv2.blur(blob, (3, 3)) * pixels.std() * rng.uniform(0.3, 1.2)
    elif rng.random() < 0.03:
        pixels = pixels.copy()
        augment.add_ring(pixels, rng, near, 20 / bone.pixel_mm)
    if rng.random() < 0.2 and (shrink := bone.pixel_mm / rng.uniform(0.12, 0.32)) < 0.9:
        size = np.round(np.array(pixels.shape[::-1]) * shrink).astype(int).tolist()
        coarse = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        pixels = cv2.resize(coarse, pixels.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return pixels


def _stray_curve(
    task: EvidenceTask,
    outline: Array,
    closed: bool,
    centre: int,
    miss: float,
    rng: np.random.Generator,
) -> Array:
    """A smooth stretch of curve that misses the outline as a shape model would."""
    length = task.columns * task.layout.column_step
    reach = int(0.9 * length / OUTLINE_STEP_MM)
    if not closed:
        centre = int(np.clip(centre, 25, max(len(outline) - 25, 25)))
    index = np.arange(centre - reach, centre + reach)
    path = np.take(outline, index, axis=0, mode="wrap" if closed else "clip")
    if not closed:  # Carry on straight where the outline leaves the image.
        path += np.maximum(-index, 0)[:, None] * (outline[0] - outline[15]) / 15
        path += np.maximum(index - len(outline), 0)[:, None] * (outline[-1] - outline[-16]) / 15
    path = geometry.smooth(path[::2], augment.log_uniform(rng, 0.6, 3), False)
    waves = rng.normal(0, 1, (2, 6)) * (0.06, 0.12, 0.2, 0.35, 0.5, 0.7)
    heights = np.minimum(0.4 * miss + 0.04, (0.5, 0.5, 0.5, 0.25, 0.15, 0.1))[:, None]
    path = path + np.sin(path @ waves + rng.uniform(0, 7, 6)) @ rng.normal(0, heights, (6, 2))
    path += rng.normal(0, 0.7 * miss, 2)
    path += geometry.normals(path, False, 3) * rng.normal(0, 0.3 * min(miss, 2))
    arc = geometry.arc_positions(path)
    wanted = arc[len(arc) // 2] + np.linspace(-length / 2, length / 2, task.columns)
    return geometry.interpolate(path, arc, wanted)
