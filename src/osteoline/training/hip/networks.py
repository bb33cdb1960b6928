"""Training the hip's five networks. Needs torch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from osteoline.core import geometry
from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import MIRROR, Array
from osteoline.core.locate.heatmap_locator import patch_heads
from osteoline.core.outline import learned
from osteoline.core.outline.strip import Strip, StripLayout
from osteoline.core.shape.model import Fit, ShapeModel
from osteoline.core.shape.search import Targets
from osteoline.core.view import View
from osteoline.training import augment
from osteoline.training.hip import scenes as hip_scenes
from osteoline.training.hip.data import Pelvis
from osteoline.training.networks.losses import column_loss, finder_loss, heatmap_loss, patch_loss
from osteoline.training.networks.unet import UNet, train

_FEMUR_SHARE = 0.4
_COLUMNS = 128


@dataclass(frozen=True)
class Run:
    steps: int
    checkpoint: Path
    rate: float


def train_finder(pelvises: list[Pelvis], others: list[View], anatomy: Anatomy, run: Run) -> bytes:
    def sample(rng: np.random.Generator) -> tuple[Array, ...]:
        return hip_scenes.draw_film(pelvises, others, anatomy, rng)

    network = UNet(2, 7, (16, 32, 48, 72, 96), output_level=2)
    return train(network, sample, finder_loss, run.steps, 16, run.checkpoint, run.rate)


def train_coarse(pelvises: list[Pelvis], anatomy: Anatomy, run: Run) -> bytes:
    def sample(rng: np.random.Generator) -> tuple[Array, ...]:
        return hip_scenes.draw_pelvis(pelvises, anatomy, rng)

    network = UNet(2, len(anatomy.landmarks), (16, 48, 64, 80, 96), output_level=1)
    return train(network, sample, heatmap_loss, run.steps, 8, run.checkpoint, run.rate)


def train_patch(pelvises: list[Pelvis], anatomy: Anatomy, run: Run) -> bytes:
    heads, mirrored = patch_heads(anatomy)
    # A femur's landmarks are wanted even where the lesser trochanter is hidden.
    femoral = np.isin(anatomy.names, anatomy.bones["FEMUR_L"].anchors)
    usable = np.argwhere([(pelvis.sure | femoral) & mirrored for pelvis in pelvises])

    def sample(rng: np.random.Generator) -> tuple[Array, ...]:
        index, mark = usable[rng.integers(len(usable))]
        pelvis, step = pelvises[index], anatomy.looks[0].step
        return *hip_scenes.draw_patch(pelvis, pelvis.points[mark], MIRROR, step, rng), heads[mark]

    network = UNet(2, heads.max() + 1, (32, 48, 80, 112))
    return train(network, sample, patch_loss, run.steps, 48, run.checkpoint, run.rate)


@dataclass(frozen=True)
class StripTask:
    layout: StripLayout
    widths: tuple[int, ...]
    miss: tuple[float, float]
    """The range of typical distances between a training curve and the boundary."""


STRIP_TASKS = {
    "search": StripTask(learned.SEARCH_LAYOUT, (24, 40, 64, 96), (0.15, 2.5)),
    "edge": StripTask(learned.EDGE_LAYOUT, (24, 40, 64, 96), (0.06, 0.7)),
}


def train_strips(
    task: StripTask,
    pelvises: list[Pelvis],
    shapes: dict[str, ShapeModel],
    places: dict[str, Array],
    run: Run,
) -> bytes:
    bones = [
        (name, pelvis, _fitted(shapes[name], contour.shape))
        for pelvis in pelvises
        for name, contour in pelvis.contours.items()
        if contour.reliable
    ]
    femoral = np.array([name == "FEMUR_L" for name, _, _ in bones])
    shares = np.where(femoral, _FEMUR_SHARE / femoral.sum(), (1 - _FEMUR_SHARE) / (~femoral).sum())

    def sample(rng: np.random.Generator) -> tuple[Array, Array]:
        # Short contours are joined end to end, to fill the example.
        pieces, wanted = [], _COLUMNS
        while wanted:
            name, pelvis, fit = bones[rng.choice(len(bones), p=shares)]
            guide = _astray(shapes[name], fit, task, rng)
            pieces.append(_piece(task, pelvis, name, guide, places[name], wanted, rng))
            wanted -= len(pieces[-1][1])
        channels, rows = (np.concatenate(part, axis=-1) for part in zip(*pieces, strict=True))
        return channels, rows

    network = UNet(3 + places["FEMUR_L"].shape[1], 2, task.widths, stem_stride=(2, 1))
    return train(network, sample, column_loss, run.steps, 16, run.checkpoint, run.rate)


def _fitted(model: ShapeModel, shape: Array) -> Fit:
    targets = Targets.plain(shape, np.full(shape.shape, 4.0), 4, "ellipsoid")
    return targets.pull(model, model.place(shape))


def _astray(model: ShapeModel, fit: Fit, task: StripTask, rng: np.random.Generator) -> Fit:
    """An instance of the model that misses the bone as one does during the search."""
    # A lost curve teaches the network to doubt.
    miss = 8.0 if rng.random() < 0.03 else augment.log_uniform(rng, *task.miss)
    # The finer modes are drawn afresh, so that the curve does not give the answer away.
    mode_sizes = geometry.lengths(model.modes @ fit.matrix.T).mean(axis=1)
    fresh = np.minimum(0.4 * miss / mode_sizes, 1)
    weights = np.sqrt(1 - fresh**2) * fit.weights + 0.8 * fresh * rng.normal(size=len(fresh))
    twist = min(0.3 * miss / float(geometry.lengths(fit.outline.std(axis=0))), 0.15)
    matrix = augment.random_affine(rng, twist, twist, 0) @ fit.matrix
    return model.posed(matrix, fit.offset + rng.normal(0, 0.5 * miss, 2), weights)


def _piece(
    task: StripTask,
    pelvis: Pelvis,
    name: str,
    guide: Fit,
    places: Array,
    most: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Up to `most` columns of a strip along the guide, and the boundary's row in each (or NaN)."""
    layout, matrix = task.layout, augment.random_affine(rng, 0, 0.11, 0.06)
    view, into_view = pelvis.view.through(matrix), np.linalg.inv(matrix).T
    strip = Strip.around(view, layout, guide.points @ into_view, guide.closed, guide.anchors)
    index = strip.extended(learned.WRAP_COLUMNS, learned.WRAP_COLUMNS + int(rng.integers(8)))
    spare = max(len(index) - most, 0)
    start = np.clip(rng.integers(-most // 4, spare + most // 4 + 1), 0, spare)
    index = index[:: rng.choice([-1, 1])][start : start + most]
    boundary = pelvis.contours[name].curve[::2] @ into_view
    if not guide.closed:  # A curve may overshoot the reference's ends a little.
        boundary = np.pad(boundary, ((5, 5), (0, 0)), "reflect", reflect_type="odd")
    offsets = geometry.crossings(strip.curve[index], strip.normals[index], boundary, guide.closed)
    rows = (offsets + layout.inward) / layout.row_step
    rows[(rows < 0) | (rows > layout.rows - 1) | ~strip.on_image[index]] = np.nan
    values = hip_scenes.overlaid(strip.values[:, index], pelvis, layout.column_step, rng)
    facing = strip.normals[index] @ geometry.rotation(rng.normal(0, 0.1)) @ strip.axis
    channels = learned.strip_channels(augment.re_expose(values, rng), facing)
    return learned.with_places(channels, places, strip.knots, index), rows.astype(np.float32)
