"""The table of joints, as shown and as exported."""

import csv
import io
from pathlib import Path

from osteoline.core.record import ESTIMATED, Analysis, ImageInfo
from osteoline.io.files import write_atomically

Row = dict[str, str | float | None]

COLUMNS = [
    "image",
    "hand",
    "side",
    "laterality",
    "joint",
    "erosion_probability",
    "erosion_extent",
    "erosions",
    "eroded_length_mm",
    "reason",
    "edited",
    "spacing_row_mm",
    "spacing_column_mm",
    "spacing_source",
    "spacing_error",
]


def joint_rows(analysis: Analysis, image: str) -> list[Row]:
    """One row a joint; a value that was not measured is None."""
    info, rows = analysis.image, []
    for number, part in enumerate(analysis.parts, 1):
        for name, joint in part.joints.items():
            measured = joint.erosion_extent is not None
            erosions = [
                erosion.length_mm or 0 for erosion in part.erosions if erosion.joint == name
            ]
            bones = [part.bones.get(margin.bone) for margin in part.margins if margin.joint == name]
            mark = part.landmarks.get(name)
            values: list[str | float | None] = [
                image,
                number,
                part.side,
                part.laterality,
                name,
                joint.erosion_probability,
                joint.erosion_extent,
                len(erosions) if measured else None,
                round(float(sum(erosions)), 2) if measured else None,
                joint.reason,
                "yes" if any(item and item.edited for item in [mark, *bones]) else "no",
                *(info.spacing_mm or (None, None)),
                info.spacing_source,
                info.spacing_error,
            ]
            rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows


def write_table(path: Path, rows: list[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    writer.writerows({column: _as_text(value) for column, value in row.items()} for row in rows)
    write_atomically(path, text.getvalue().encode(errors="replace"))


def _as_text(value: str | float | None) -> str | float | None:
    """Keep a spreadsheet from running a file name as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def describe_spacing(image: ImageInfo) -> str:
    if not image.spacing_mm:
        return "spacing unknown"
    size = " x ".join(dict.fromkeys(f"{value:.4g}" for value in image.spacing_mm))
    source = image.spacing_source
    if source == ESTIMATED and image.spacing_error:
        source = f"estimated, SD {image.spacing_error:.0%}"
    note = f"; {image.spacing_note}" if image.spacing_note else ""
    return f"{size} mm a pixel ({source}{note})"


def describe(analysis: Analysis) -> str:
    """One line on what was found."""
    parts = []
    for part in analysis.parts:
        facts = [f"{analysis.anatomy} that appears {part.side or 'on no known side'}"]
        if part.laterality:
            facts.append(f"patient's {part.laterality}")
        if doubtful := sum(not mark.reliable for mark in part.landmarks.values()):
            facts.append(f"{doubtful} of {len(part.landmarks)} landmarks flagged")
        if part.bones:
            reliable = sum(bone.reliable for bone in part.bones.values())
            facts.append(f"{reliable} of {len(part.bones)} outlines reliable")
        if part.joints:
            measured = sum(joint.erosion_extent is not None for joint in part.joints.values())
            eroded = sum(bool(joint.erosion_extent) for joint in part.joints.values())
            facts.append(
                f"{measured} of {len(part.joints)} joints measured, {eroded} marked as eroded"
            )
        if part.edited:
            facts.append("with a reader's edits")
        parts.append(", ".join(facts))
    if analysis.views_left_out:
        parts.append(f"{analysis.views_left_out} more left out as no PA view")
    return "; ".join([*parts, describe_spacing(analysis.image)])
