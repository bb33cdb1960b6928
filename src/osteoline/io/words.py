"""An analysis in words."""

from osteoline.core.record import ESTIMATED, Analysis, ImageInfo, Part, Side


def describe_spacing(image: ImageInfo) -> str:
    if not image.spacing_mm:
        return "spacing unknown"
    size = " x ".join(dict.fromkeys(f"{value:.4g}" for value in image.spacing_mm))
    source = image.spacing_source
    if source == ESTIMATED and image.spacing_error:
        source = f"estimated, SD {image.spacing_error:.0%}"
    note = f"; {image.spacing_note}" if image.spacing_note else ""
    return f"{size} mm a pixel ({source}{note})"


def describe_part(analysis: Analysis, part: Part) -> str:
    """How a part appears and the patient's side, kept apart; empty for a pelvis, which has both."""
    if analysis.anatomy != "hand" and not (part.side or part.laterality):
        return ""
    return (
        f"appears {part.side or 'on no known side'}, patient's side {part.laterality or 'unknown'}"
    )


def describe_side(laterality: Side | None, side: Side | None) -> str | None:
    """The patient's side where it is known, or else how the part appears."""
    return f"patient's {laterality}" if laterality else side and f"appears {side}"


def measure_notes(part: Part) -> str:
    """The measures' notes, without those that a longer one repeats."""
    notes = dict.fromkeys(measure.note for measure in part.measures.values() if measure.note)
    return " ".join(note for note in notes if sum(note in other for other in notes) == 1)


def describe_limits(analysis: Analysis) -> str:
    return "For research, not diagnosis." + (
        " Wrists and feet are not measured." if analysis.anatomy == "hand" else ""
    )


def describe(analysis: Analysis) -> str:
    """One line on what was found."""
    parts = []
    for part in analysis.parts:
        facts = [f"{analysis.anatomy} that appears {part.side}" if part.side else analysis.anatomy]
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
            if spaces := sum(joint.space_mm is not None for joint in part.joints.values()):
                facts.append(f"{spaces} joint spaces")
        if part.measures:
            taken = sum(measure.value is not None for measure in part.measures.values())
            facts.append(f"{taken} of {len(part.measures)} measures taken")
        if part.edited:
            facts.append("with a reader's edits")
        parts.append(", ".join(facts))
    if analysis.views_left_out:
        parts.append(f"{analysis.views_left_out} more left out as no PA view")
    return "; ".join([*parts, describe_spacing(analysis.image)])
