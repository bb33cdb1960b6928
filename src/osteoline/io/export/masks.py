"""Label masks: pictures of the image's size in which each region has a value of its own."""

from pathlib import Path

import numpy as np

from osteoline.core.record import Analysis
from osteoline.io.export.columns import IMAGE, Column, Table
from osteoline.io.export.regions import Region, regions, shape_of
from osteoline.io.files import write_atomically
from osteoline.io.pictures.overlay import LABELS_SUFFIX, encode

SUFFIXES = {"bone": f".bones{LABELS_SUFFIX}", "erosion": f".erosions{LABELS_SUFFIX}"}


def labelled(analysis: Analysis) -> list[tuple[int, Region]]:
    """Each region with its value: its number, plus 100 for each part before its own."""
    found = regions(analysis)
    step = 100 * (1 + max((region.number for region in found), default=0) // 100)
    return [(step * (region.part - 1) + region.number, region) for region in found]


LABELS = Table(
    "labels.csv",
    "value in a label mask",
    labelled,
    [
        IMAGE,
        Column("mask", "How the mask's file name ends.", lambda item: SUFFIXES[item[1].kind]),
        Column("value", "The value of the region's pixels.", lambda item: item[0]),
        Column("part", "The number of the hand or pelvis.", lambda item: item[1].part),
        Column("name", "The bone, or the erosion as in lesions.csv.", lambda item: item[1].name),
        Column("edited", "Whether a reader changed its outline.", lambda item: item[1].edited),
    ],
)


def write_masks(stem: Path, analysis: Analysis) -> None:
    """One mask of the bones and one of the erosions. Where two overlap, the higher value wins."""
    found = labelled(analysis)
    for kind, suffix in SUFFIXES.items():
        own = {value: region for value, region in found if region.kind == kind}
        mask = np.zeros(shape_of(analysis), np.min_scalar_type(max(own, default=0)))
        for value, region in own.items():
            region.paint(mask, value)
        write_atomically(stem.with_name(stem.name + suffix), encode(".png", mask))
