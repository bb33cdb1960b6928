"""Training the finder and the landmark networks. Needs torch."""

from pathlib import Path

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array
from osteoline.core.locate.frames import pointing
from osteoline.core.view import View
from osteoline.training.hand.scenes import Hand, draw_film, draw_hand, draw_patch
from osteoline.training.networks.losses import finder_loss, heatmap_loss, patch_loss
from osteoline.training.networks.unet import UNet, train


def train_finder(
    hands: list[Hand],
    others: list[View],
    anatomy: Anatomy,
    steps: int,
    checkpoint: Path,
    rate: float = 3e-3,
) -> bytes:
    """`others` are radiographs without a hand."""
    network = UNet(2, 7, (16, 32, 64, 96, 128), output_level=2)

    def sample(rng: np.random.Generator) -> tuple[Array, Array, Array]:
        return draw_film(hands, others, anatomy, rng)

    return train(network, sample, finder_loss, steps, 16, checkpoint, rate)


def train_coarse(
    hands: list[Hand], anatomy: Anatomy, steps: int, checkpoint: Path, rate: float = 3e-3
) -> bytes:
    network = UNet(2, len(anatomy.landmarks), (16, 48, 80, 112, 144), output_level=1)

    def sample(rng: np.random.Generator) -> tuple[Array, Array]:
        return draw_hand(hands, anatomy, rng)

    return train(network, sample, heatmap_loss, steps, 8, checkpoint, rate)


def train_patches(
    hands: list[Hand],
    anatomy: Anatomy,
    step_mm: float,
    jitter: tuple[float, float, float],
    steps: int,
    checkpoint: Path,
    rate: float = 3e-3,
) -> bytes:
    """`jitter` holds the SDs of the patches' turn, scale and shear."""
    network = UNet(2, len(anatomy.landmarks), (32, 64, 96, 128))
    directions = [anatomy.directions(hand.points) for hand in hands]
    usable = np.argwhere(
        [np.isfinite(hand.points + way)[:, 0] for hand, way in zip(hands, directions, strict=True)]
    )

    def sample(rng: np.random.Generator) -> tuple[Array, Array, Array]:
        index, landmark = usable[rng.integers(len(usable))]
        hand = hands[index]
        patch = hand.view.through(pointing(directions[index][landmark]), hand.points[landmark])
        return *draw_patch(patch, step_mm, jitter, rng), np.array(landmark)

    return train(network, sample, patch_loss, steps, 32, checkpoint, rate)
