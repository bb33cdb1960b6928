"""The change between visits, in words."""

from collections import Counter

from osteoline.core.record import ESTIMATED
from osteoline.core.record.change import Change, Difference, PartChange
from osteoline.io.words import describe_side

# Magnification alone stays within this.
_SAME_SIZE = 0.05


def gives_numbers(change: Change) -> bool:
    return any(one.value is not None for part in change.parts for one in _last(part).values())


def describe_difference(difference: Difference, unit: str = "mm") -> str:
    if difference.value is None:
        return "no number"
    error = "" if difference.uncertainty is None else f" ± {difference.uncertainty:.2f}"
    return f"{round(difference.value, 2) + 0:+.2f}{error} {unit}"


def describe_scale(change: Change) -> str:
    if change.spacing_source is None:
        return "the size of a pixel is not known"
    if change.spacing_source != ESTIMATED:
        return f"millimetres from {change.spacing_source}"
    error = f", SD {change.spacing_error:.0%}" if change.spacing_error else ""
    return f"millimetres estimated{error}, on one scale for all visits"


def part_name(change: Change, index: int) -> str:
    part = change.parts[index]
    side = describe_side(part.laterality, part.side)
    name = change.anatomy + f" {index + 1}" * (len(change.parts) > 1)
    return f"{name} ({side})" if side else name


def describe_change(change: Change) -> str:
    """One line on the last visit against the first."""
    parts = [
        f"{part_name(change, index)}: {part.reason or ', '.join(_facts(change, part))}"
        for index, part in enumerate(change.parts)
    ]
    if (change.visits[-1].days or 0) < 0:
        parts.append("the last visit is dated before the first")
    return "; ".join([*parts, describe_scale(change)])


def _last(part: PartChange) -> dict[str, Difference]:
    joints = {name: joint.series[-1] for name, joint in part.joints.items()}
    return joints | {name: measure.change for name, measure in part.measures.items()}


def _facts(change: Change, part: PartChange) -> list[str]:
    last = _last(part)
    measured = sum(one.value is not None for one in last.values())
    facts = [f"{measured} of {len(last)} {'joints' if part.joints else 'measures'} compared"]
    for name, one in last.items():
        if one.detected:
            unit = part.measures[name].unit if name in part.measures else "mm"
            facts.append(f"{name} {one.value:+.2f} {unit}")
    judged = [one.detected for one in last.values() if one.detected is not None]
    if judged and not any(judged):
        facts.append("none changed detectably")
    if measured > len(judged):
        facts.append(f"{measured - len(judged)} without a known error")
    counts = Counter(erosion.status for erosion in part.erosions)
    facts += [f"{count} erosion{'s' * (count > 1)} {status}" for status, count in counts.items()]
    if part.mirrored[-1:] == [True]:
        facts.append("the films are mirror images")
    stated = all(visit.image.spacing_source != ESTIMATED for visit in change.visits)
    if stated and (ratio := (part.size_ratios or [None])[-1]) and abs(ratio - 1) > _SAME_SIZE:
        facts.append(f"the stated spacings make the bones {ratio:.2f} times as large")
    return facts
