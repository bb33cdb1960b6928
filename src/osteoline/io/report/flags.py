"""What a person should check in an analysis, in words."""

from osteoline.core.record import Analysis, Part
from osteoline.io.model.folder import bundled_anatomy


def flags(analysis: Analysis) -> list[str]:
    """Doubts about the result. A finding, such as an erosion, is no flag."""
    found = [] if analysis.parts else ["Nothing was found on this film."]
    if analysis.image.spacing_note:
        found.append(f"{analysis.image.spacing_note}.")
    for number, part in enumerate(analysis.parts, 1):
        whose = f"{analysis.anatomy.capitalize()} {number}: " if len(analysis.parts) > 1 else ""
        found += [whose + flag for flag in _of_part(part)]
    if analysis.views_left_out:
        found.append(f"Views left out because they are no PA view: {analysis.views_left_out}.")
    return found


def _of_part(part: Part) -> list[str]:
    found = []
    for name, bone in part.bones.items():
        if not bone.reliable:
            found.append(f"{name} is flagged: {bone.reason or 'unreliable'}.")
        elif bone.stale:
            found.append(f"{name} was not fitted again after a correction.")
    unread, spaceless = _unread(part), _spaceless(part)
    lists = {
        "Not measured": [*(name for name in unread if name in spaceless), *_untaken(part)],
        "No erosion figures": [name for name in unread if name not in spaceless],
        "No joint space": [name for name in spaceless if name not in unread],
        "Doubtful landmarks": [name for name, mark in part.landmarks.items() if not mark.reliable],
    }
    return found + [f"{what}: {', '.join(names)}." for what, names in lists.items() if names]


def _unread(part: Part) -> list[str]:
    return [name for name, joint in part.joints.items() if joint.erosion_extent is None]


def _spaceless(part: Part) -> list[str]:
    return [
        name
        for name, joint in part.joints.items()
        if joint.space_mm is None and (joint.space or joint.reason)
    ]


def _untaken(part: Part) -> list[str]:
    return [name for name, measure in part.measures.items() if measure.value is None]


def doubts(analysis: Analysis) -> int:
    """How much is in doubt, to put the worst films first.

    A landmark that no outline rests on, such as one in the wrist, changes no number.
    """
    anatomy = bundled_anatomy(analysis.anatomy)
    count = bool(analysis.image.spacing_note) + (not analysis.parts)
    for part in analysis.parts:
        doubtful = [name for name, mark in part.landmarks.items() if not mark.reliable]
        count += sum(not anatomy or bool(anatomy.bones_at([name])) for name in doubtful)
        count += sum(not bone.reliable or bone.stale for bone in part.bones.values())
        count += len(_unread(part) + _spaceless(part) + _untaken(part))
    return count


def by_reason(reasons: dict[str, tuple[str | None, str | None]]) -> dict[str, list[str]]:
    """From each joint's two reasons, each reason with the joints that it was given for."""
    names: dict[str, list[str]] = {}
    for name, pair in reasons.items():
        shorter, longer = sorted((reason or "" for reason in pair), key=len)
        for reason in filter(None, [longer, "" if shorter in longer else shorter]):
            names.setdefault(reason, []).append(name)
    return names
