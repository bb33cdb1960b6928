"""The tables of a film's joints and hands."""

from collections.abc import Callable, Iterable
from typing import Any

from osteoline.core.erosion.marking import totals
from osteoline.core.record import Analysis, Erosion
from osteoline.io.export import items
from osteoline.io.export.columns import (
    HAND,
    IMAGE,
    SIDES,
    SPACING,
    VISIT,
    Column,
    Row,
    Table,
    Value,
)
from osteoline.io.export.items import JointItem, PartItem


def _sum(values: Iterable[float | None]) -> float:
    return round(float(sum(value or 0 for value in values)), 2)


def _of_known(pick: Callable[[list[float]], float], values: list[float | None]) -> float | None:
    """0 without lesions, but None if there are some and none has the value."""
    known = [value for value in values if value is not None]
    return round(pick(known), 2) if known else None if values else 0.0


def _erosion_columns(of: Callable[[Any], list[Erosion] | None]) -> list[Column]:
    """Totals over the lesions that `of` gives; None stands for not measured."""

    def column(name: str, meaning: str, unit: str, total: Callable[[Any], Value]) -> Column:
        return Column(name, meaning, lambda i: None if (e := of(i)) is None else total(e), unit)

    return [
        column("erosions", "The number of erosions, without those a reader rejected.", "", len),
        column(
            "eroded_length_mm",
            "Their total length along the outline.",
            "mm",
            lambda erosions: _sum(one.length_mm for one in erosions),
        ),
        column(
            "eroded_area_mm2",
            "The total area of those erosions whose area was measured.",
            "mm2",
            lambda erosions: _of_known(sum, [one.area_mm2 for one in erosions]),
        ),
        column(
            "erosion_depth_mm",
            "The depth of the deepest erosion whose depth was measured.",
            "mm",
            lambda erosions: _of_known(max, [one.depth_mm for one in erosions]),
        ),
    ]


def _space(field: str) -> Callable[[JointItem], Value]:
    return lambda item: getattr(item.joint.space, field, None)


def _space_reason(item: JointItem) -> Value:
    joint = item.joint
    if joint.space:
        return joint.space.reason
    return None if joint.space_mm is not None else joint.reason or "not in the analysis file"


_AT_JOINT = _erosion_columns(lambda item: item.erosions if item.measured else None)

JOINTS = Table(
    "joints.csv",
    "joint",
    items.joints,
    [
        IMAGE,
        HAND,
        *SIDES,
        Column("joint", "MCP1-5, IP1, PIP2-5 or DIP2-5; ray 1 is the thumb.", lambda i: i.name),
        Column(
            "erosion_probability",
            "The automatic probability that the joint is eroded.",
            lambda item: item.joint.erosion_probability,
            "share",
        ),
        Column(
            "erosion_extent",
            "The eroded share of the joint's margins.",
            lambda item: item.joint.erosion_extent,
            "share",
        ),
        *_AT_JOINT[:2],
        Column("reason", "Why there are no erosion figures.", lambda item: item.joint.reason),
        Column(
            "edited",
            "Whether a reader changed the joint's landmark, outlines or erosions.",
            lambda item: item.edited,
        ),
        *SPACING,
        *_AT_JOINT[2:],
        Column("space_mm", "The mean joint space width.", lambda item: item.joint.space_mm, "mm"),
        Column("space_min_mm", "The narrowest width.", _space("min_mm"), "mm"),
        Column(
            "space_closed",
            "Whether the two bones touch.",
            lambda item: None if item.joint.space_mm is None else _space("closed")(item),
        ),
        Column("space_reason", "Why there is no width.", _space_reason),
        *VISIT,
    ],
)


def _covered(item: PartItem) -> list[Erosion] | None:
    joints = [one for one in items.joints_of(item) if one.joint.erosion_extent is not None]
    return [erosion for one in joints for erosion in one.erosions] if joints else None


HANDS = Table(
    "hands.csv",
    "hand",
    lambda analysis: [item for item in items.parts(analysis) if item.part.joints],
    [
        IMAGE,
        *VISIT,
        HAND,
        *SIDES,
        Column("joints", "The number of joints that were tried.", lambda i: len(i.part.joints)),
        Column(
            "joints_measured",
            "The number that the erosion totals cover. Totals over fewer joints are too low.",
            lambda item: totals(item.part).joints_measured,
        ),
        Column(
            "joints_eroded",
            "The number of those with an erosion.",
            lambda i: sums.joints_eroded if (sums := totals(i.part)).joints_measured else None,
        ),
        *_erosion_columns(_covered),
        Column(
            "erosions_elsewhere",
            "The number that a reader marked outside the measured joints; they are in no total.",
            lambda item: sum(one.counts for one in item.part.erosions) - totals(item.part).erosions,
        ),
        Column(
            "spaces_measured",
            "The number of joints with a joint space width.",
            lambda item: sum(joint.space_mm is not None for joint in item.part.joints.values()),
        ),
        Column(
            "bones_flagged",
            "The number of outlines that did not fit.",
            lambda item: sum(not bone.reliable for bone in item.part.bones.values()),
        ),
        Column("edited", "Whether a reader corrected the hand.", lambda i: i.part.corrected),
        *SPACING,
        Column("software", "What made the analysis.", lambda item: item.analysis.origin),
        Column("model", "The model's version.", lambda item: item.analysis.methods.get("model")),
    ],
)


def joint_rows(analysis: Analysis, image: str) -> list[Row]:
    """The rows of `joints.csv`; a value that was not measured is None."""
    return [row | {"image": image} for row in JOINTS.rows(analysis)]
