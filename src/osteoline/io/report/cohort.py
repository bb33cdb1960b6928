"""The cohort page: a card for each film, those in most doubt first."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from osteoline.core.record import Analysis
from osteoline.core.record.change import Change
from osteoline.io.export.columns import Row
from osteoline.io.pictures.overlay import picture_paths
from osteoline.io.report.flags import doubts, flags
from osteoline.io.report.pages import write_page
from osteoline.io.words import describe_spacing

FILE, REPORT_SUFFIX = "index.html", ".report.html"
OPENING = "<!DOCTYPE html><!-- Osteoline -->"

_FLAGS_SHOWN = 3

Card = dict[str, Any]


def card(analysis: Analysis) -> Card:
    """What the page says of one film."""
    joints = [joint for part in analysis.parts for joint in part.joints.values()]
    measures = [measure for part in analysis.parts for measure in part.measures.values()]
    erosions = sum(erosion.counts for part in analysis.parts for erosion in part.erosions)
    facts = []
    if joints:
        measured = sum(joint.erosion_extent is not None for joint in joints)
        facts.append(f"{measured} of {len(joints)} joints measured")
    if measures:
        facts.append(
            f"{sum(one.value is not None for one in measures)} of {len(measures)} measures"
        )
    doubt = doubts(analysis)
    found = flags(analysis) if doubt else []
    if len(found) > _FLAGS_SHOWN + 1:
        found[_FLAGS_SHOWN:] = [f"And {len(found) - _FLAGS_SHOWN} more."]
    return {
        "doubts": doubt,
        "flags": found,
        "erosions": erosions,
        "facts": "; ".join([*facts, describe_spacing(analysis.image)]),
        "edited": any(part.corrected for part in analysis.parts),
        "read": any(reading.read for reading in analysis.readings.values()),
    }


class CohortPage:
    """Holds a few hundred bytes a film, since the order is known only at the end."""

    def __init__(self) -> None:
        self.cards: list[Card] = []
        self.failures: list[Row] = []
        self.series: list[dict[str, Any]] = []

    def add_series(self, change: Change, subject: str, page: str) -> None:
        joints = [joint for part in change.parts for joint in part.joints.values()]
        changes = [joint for joint in joints if joint.space_change_mm is not None]
        measures = [one.change for part in change.parts for one in part.measures.values()]
        remarks = [part.reason for part in change.parts if part.reason]
        if (change.visits[-1].days or 0) < 0:
            remarks.append("the last visit's film is dated before the first's")
        self.series.append(
            {
                "subject": subject,
                "side": change.parts[0].laterality if len(change.parts) == 1 else None,
                "link": _link(page),
                "visits": [visit.label for visit in change.visits],
                "joints": len(joints),
                "compared": len(changes) + sum(one.value is not None for one in measures),
                "tried": len(joints) + len(measures),
                "narrowed": sum(bool(j.detected) and (j.space_change_mm or 0) < 0 for j in changes),
                "eroding": sum(joint.erosion_status in ("new", "grown") for joint in joints),
                "reason": "; ".join(remarks),
            }
        )

    def write(self, folder: Path, tables: list[str]) -> None:
        def with_pictures(card: Card) -> Card:
            paths = picture_paths(Path(card["stem"])) if card["stem"] else []
            links = [_link(path.as_posix()) for path in paths if (folder / path).exists()]
            report = f"{card['stem']}{REPORT_SUFFIX}"
            return card | {
                "pictures": links if len(links) == 2 else None,
                "report": _link(report) if (folder / report).exists() else None,
            }

        cards = sorted(self.cards, key=lambda card: (-card["doubts"], -card["erosions"]))
        write_page(
            folder / FILE,
            "cohort.html",
            cards=map(with_pictures, cards),
            films=len(cards),
            flagged=sum(bool(card["doubts"]) for card in cards),
            eroded=sum(bool(card["erosions"]) for card in cards),
            failures=self.failures,
            series=sorted(self.series, key=lambda one: -one["narrowed"] - one["eroding"]),
            tables=tables,
        )


def _link(path: str) -> str:
    # Quoting the colon keeps a name such as "javascript:" a file name.
    return quote(path, errors="surrogateescape")
