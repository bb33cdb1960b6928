"""The losses that the hand's and the hip's networks share. Needs torch."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from osteoline.core.locate import finder


def finder_loss(output: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    mistaken = binary_cross_entropy_with_logits(output, target, reduction="none")
    astray = (output - target).abs()
    pose = (
        0.5 * astray[:, finder.TO_ANCHOR].sum(dim=1)
        + 2 * astray[:, finder.DIRECTION].sum(dim=1)
        + 3 * astray[:, finder.LOG_MM_PER_PIXEL]
        + mistaken[:, finder.MIRRORED]
    )
    weight = weight / weight.sum(dim=(1, 2), keepdim=True).clamp(min=1)
    return (0.25 * mistaken[:, finder.PRESENCE].sum() + (weight * pose).sum()) / len(output)


def heatmap_loss(output: Tensor, cells: Tensor) -> Tensor:
    """Cross-entropy against a narrow peak, plus the distance of the map's mean."""
    known = ~cells[..., 0].isnan()
    scores, cells = output[known], cells[known]
    rows, columns = (torch.arange(size) - (size - 1) / 2 for size in scores.shape[1:])
    down = torch.softmax(-0.5 * ((rows - cells[:, :1]) / 0.65) ** 2, dim=1)
    across = torch.softmax(-0.5 * ((columns - cells[:, 1:]) / 0.65) ** 2, dim=1)
    log_chance = scores.flatten(1).log_softmax(dim=1).view_as(scores)
    entropy = -torch.einsum("nrc,nr,nc->n", log_chance, down, across)
    chance = log_chance.exp()
    mean = torch.stack([chance.sum(dim=2) @ rows, chance.sum(dim=1) @ columns], dim=1)
    return (entropy + 0.5 * (mean - cells).norm(dim=1).clamp(max=3)).mean()


def patch_loss(output: Tensor, cells: Tensor, channels: Tensor) -> Tensor:
    """Of each patch, only its own landmark's channel counts."""
    return heatmap_loss(output[torch.arange(len(output)), channels][:, None], cells[:, None])


def column_loss(output: Tensor, rows: Tensor) -> Tensor:
    """Cross-entropy down each column, against a narrow peak on the boundary."""
    scores = output.transpose(1, 2).flatten(1, 2)
    known = ~rows.isnan()
    distance = torch.arange(scores.shape[1])[:, None] - rows.nan_to_num()[:, None]
    target = torch.softmax(-0.5 * (distance / 0.55) ** 2, dim=1)
    # Where the boundary is out of reach, the network should prefer no row.
    target = torch.where(known[:, None], target, 0.25 / scores.shape[1])
    return -(target * scores.log_softmax(dim=1)).sum(dim=1).mean()
