"""The report of one film or of a series of visits: one page that needs no other file."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from osteoline.core import grading
from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.core.record.change import Change
from osteoline.io import words
from osteoline.io.export import items
from osteoline.io.export.tables import HANDS, JOINTS
from osteoline.io.model.folder import bundled_anatomy
from osteoline.io.pictures.film import Film
from osteoline.io.pictures.strokes import MEANINGS
from osteoline.io.report import diagram, figures
from osteoline.io.report.flags import by_reason, flags
from osteoline.io.report.pages import write_page
from osteoline.io.report.series import series

_METHODS = ("model", "locator", "outliner", "classifier")


def write_report(
    path: str | PathLike[str],
    visits: Sequence[tuple[Radiograph, Analysis]],
    *,
    change: Change | None = None,
    names: Sequence[str] | None = None,
    subject: str | None = None,
    whole_film: bool = False,
) -> None:
    """Write a printable HTML page on one film, or on several visits.

    Parameters
    ----------
    path : path
        The page's file.
    visits : sequence of (Radiograph, Analysis)
        One film, or a series with the earliest first.
    change : Change, optional
        What :func:`osteoline.compare` found between these visits.
    names : sequence of str, optional
        What to call each visit; by default its label in `change`, or its file's name.
    subject : str, optional
        Whose films they are, for the title.
    whole_film : bool
        Show all of each film, with any name that is burned into it.
    """
    if change and not names:
        names = [visit.label for visit in change.visits]
    names = names or [_name(*visit, number) for number, visit in enumerate(visits, 1)]
    if not visits or len(names) != len(visits) or (change and len(change.visits) != len(visits)):
        raise OsteolineError(
            "a report needs at least one visit, and the same in its names and change"
        )
    films = [Film(radiograph, analysis, whole_film) for radiograph, analysis in visits]
    write_page(
        Path(path),
        "report.html",
        visits=[_visit(film, name) for film, name in zip(films, names, strict=True)],
        subject=subject,
        change=change,
        series=series(change, [radiograph for radiograph, _ in visits]) if change else None,
        close_up_mm=figures.CLOSE_UP_MM,
        scales=grading.SCALES,
        total=grading.total,
    )


def _name(radiograph: Radiograph, analysis: Analysis, number: int) -> str:
    file = radiograph.path or analysis.image.file
    return Path(file).name if file else f"Film {number}"


def _visit(film: Film, name: str) -> dict[str, Any]:
    analysis = film.analysis
    used = {stroke.colour for part in film.strokes for stroke in part}
    return {
        "name": name,
        "file": Path(analysis.image.file or name).name,
        "analysis": analysis,
        "flags": flags(analysis),
        "spacing": words.describe_spacing(analysis.image),
        "limits": words.describe_limits(analysis),
        "methods": {key: analysis.methods[key] for key in _METHODS if key in analysis.methods},
        "overview": figures.overview(film),
        "whole": film.whole,
        "legend": {colour: meaning for colour, meaning in MEANINGS.items() if colour in used},
        "parts": [_part(film, item) for item in items.parts(analysis)],
    }


def _part(film: Film, item: items.PartItem) -> dict[str, Any]:
    analysis, joints = item.analysis, items.joints_of(item)
    spots = {joint.name: diagram.damage(joint) for joint in joints}
    anatomy = bundled_anatomy(analysis.anatomy)
    return {
        "title": analysis.anatomy.capitalize() + f" {item.number}" * (len(analysis.parts) > 1),
        "sides": words.describe_part(analysis, item.part),
        "record": item.part,
        "notes": words.measure_notes(item.part),
        "totals": HANDS.row(item),
        "diagram": diagram.diagram(anatomy, item.part.side, spots, diagram.DAMAGE),
        "remarks": by_reason(
            {
                j.name: (j.joint.reason, j.joint.space.reason if j.joint.space else None)
                for j in joints
            }
        ),
        "joints": [(JOINTS.row(joint), figures.close_up(film, joint)) for joint in joints],
    }
