"""What a report shows of the change between visits."""

import base64
from typing import Any

from osteoline.core.radiograph import Radiograph
from osteoline.core.record.change import Change
from osteoline.io.change.pictures import LEGEND, CloseUp, subtracted
from osteoline.io.change.plot import plot_svg
from osteoline.io.change.words import describe_change
from osteoline.io.model.folder import bundled_anatomy
from osteoline.io.report import diagram
from osteoline.io.report.figures import data_address
from osteoline.io.report.flags import by_reason


def series(change: Change, radiographs: list[Radiograph]) -> dict[str, Any]:
    return {
        "summary": describe_change(change),
        "legend": LEGEND,
        "parts": [_part(change, radiographs, index) for index in range(len(change.parts))],
    }


def _part(change: Change, radiographs: list[Radiograph], index: int) -> dict[str, Any]:
    part = change.parts[index]
    spots = {name: diagram.change(joint) for name, joint in part.joints.items()}
    return {
        "title": change.anatomy + f" {index + 1}" * (len(change.parts) > 1),
        "record": part,
        "remarks": by_reason(
            {name: (joint.reason, joint.erosion_reason) for name, joint in part.joints.items()}
        ),
        "diagram": diagram.diagram(
            bundled_anatomy(change.anatomy), part.side, spots, diagram.CHANGE
        ),
        # Two visits make no curve.
        "plot": _plot(change, index)
        if len(change.visits) > 2 and (spots or part.measures)
        else None,
        "pairs": {
            name: _pair([CloseUp(change, radiographs, index, name, b) for b in joint.alignments])
            for name, joint in part.joints.items()
            if joint.alignments
        },
    }


def _plot(change: Change, index: int) -> str:
    return (
        "data:image/svg+xml;base64," + base64.b64encode(plot_svg(change, index).encode()).decode()
    )


def _pair(close_ups: list[CloseUp]) -> dict[str, str]:
    """A joint at its first and its latest aligned visit, and their difference, by caption."""
    aligned = {
        f"visit {number}": picture
        for number, picture in enumerate(close_ups[0].aligned(), 1)
        if picture is not None
    }
    if len(aligned) < 2:
        return {}
    first, *_, last = aligned
    pictures = {first: aligned[first], last: aligned[last], "difference": subtracted(close_ups)}
    return {caption: data_address(picture) for caption, picture in pictures.items()}
