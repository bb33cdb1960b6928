"""The library's entry point for the change between visits."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from osteoline.api import ModelChoice, analyze, measure
from osteoline.core.corrections.parts import is_stale
from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import USER, Analysis
from osteoline.core.record.change import Change, Visit
from osteoline.core.stages.compare import MAX_VISITS, compare_visits
from osteoline.core.stages.space import measure_spaces
from osteoline.core.version import SOFTWARE
from osteoline.core.view import View
from osteoline.io import analysis_file
from osteoline.io.model.folder import Model, bundled_anatomy, load_model
from osteoline.io.radiographs.reading import read_compact
from osteoline.options import DEFAULT_ANATOMY

Case = tuple[Radiograph, Analysis]
VisitChoice = str | PathLike[str] | Radiograph | Analysis | Case


def compare(
    *visits: VisitChoice,
    anatomy: ModelChoice | None = None,
    labels: Sequence[str] | None = None,
    days: Sequence[float] | None = None,
) -> Change:
    """Measure what changed from the first visit to each later one.

    Parameters
    ----------
    *visits : path, Radiograph, Analysis or (Radiograph, Analysis)
        Two or more, the earliest first. A path names an image or an analysis file.
        What has not been analyzed yet is analyzed.
    anatomy : str or path, optional
        ``"hand"``, ``"hip"`` or a model folder. By default it is that of the analyses.
    labels : sequence of str, optional
        What to call each visit; by default its file's name.
    days : sequence of float, optional
        When each visit was, from any origin; by default from the DICOM dates.

    Raises
    ------
    OsteolineError
        If the patient ids differ, or a stated left meets a stated right.

    Examples
    --------
    >>> change = osteoline.compare("baseline.dcm", "year_1.dcm")  # doctest: +SKIP
    >>> change.parts[0].joints["MCP2"].space_change_mm  # doctest: +SKIP
    -0.21
    """
    return compared(visits, anatomy, labels, days)[0]


def compared(
    visits: Sequence[VisitChoice],
    anatomy: ModelChoice | None = None,
    labels: Sequence[str] | None = None,
    days: Sequence[float] | None = None,
) -> tuple[Change, list[Case]]:
    """The change, with each visit's radiograph and measured analysis."""
    check_count(len(visits))
    for what, values in (("labels", labels), ("days", days)):
        if values is not None and len(values) != len(visits):
            raise OsteolineError(f"there are {len(visits)} visits, but {len(values)} {what}")
    if days is not None and not np.isfinite(days).all():
        raise OsteolineError("the days must be numbers")
    opened = [open_visit(visit) for visit in visits]
    radiographs = [radiograph for radiograph, _ in opened]
    labels = _labels(radiographs) if labels is None else labels
    labels = [label.encode(errors="replace").decode() for label in labels]
    _check_patients(radiographs, labels)
    model = load_model(anatomy or _anatomy_of([analysis for _, analysis in opened]))
    cases = []
    for (radiograph, analysis), label in zip(opened, labels, strict=True):
        try:
            cases.append((radiograph, _measured(radiograph, analysis, model)))
        except OsteolineError as error:
            raise type(error)(f"{label}: {error}") from error
    since = _days(radiographs) if days is None else [day - days[0] for day in days]
    records = [
        Visit(label=label, days=day, image=analysis.image.model_copy())
        for label, day, (_, analysis) in zip(labels, since, cases, strict=True)
    ]
    change = compare_visits(cases, records, model.anatomy)
    change.origin = SOFTWARE
    return change, cases


def check_count(count: int) -> None:
    if not 2 <= count <= MAX_VISITS:
        raise OsteolineError(f"comparing takes 2 to {MAX_VISITS} visits, not {count}")


def open_visit(
    visit: VisitChoice, spacing: float | None = None
) -> tuple[Radiograph, Analysis | None]:
    """A visit's radiograph, with its analysis if it has one. An image may have one beside it."""
    analysis: Analysis | None = None
    if isinstance(visit, Radiograph):
        radiograph = visit
    elif isinstance(visit, tuple):
        radiograph, analysis = visit
    elif isinstance(visit, Analysis):
        if not visit.image.file:
            raise OsteolineError("this analysis names no image; give (radiograph, analysis)")
        radiograph, analysis = read_compact(Path(visit.image.file)), visit
    elif not isinstance(visit, str | PathLike):
        raise TypeError("give each visit as an argument of its own: compare(first, second)")
    elif (path := Path(visit)).suffix.lower() == ".json":
        radiograph, analysis = analysis_file.read_case(path)
    else:
        radiograph = read_compact(path)
        analysis = _beside(path, radiograph)
    if analysis and not radiograph.is_that_of(analysis):
        name = radiograph.path or "the image"
        raise OsteolineError(f"{name} is not the image that was analyzed; analyze it again")
    if spacing:
        radiograph = replace(radiograph, spacing_mm=(spacing, spacing), spacing_source=USER)
    return radiograph, analysis


def _beside(path: Path, radiograph: Radiograph) -> Analysis | None:
    """The image's finished analysis or, for a crop, the landmarks that cannot be located on it."""
    for file in analysis_file.files_beside(path):
        analysis = analysis_file.load(file)
        points = [mark.point for part in analysis.parts for mark in part.landmarks.values()]
        cropped = not View(radiograph.view.pyramid).covers(np.reshape(points, (-1, 2))).all()
        usable = cropped or analysis.edited or _has_numbers(analysis)
        return analysis if usable and radiograph.is_that_of(analysis) else None
    return None


def _anatomy_of(analyses: list[Analysis | None]) -> str:
    name = next((one.anatomy for one in analyses if one and one.parts), DEFAULT_ANATOMY)
    if not bundled_anatomy(name):
        raise OsteolineError(f"the analyses are of a {name}; give its model folder as the anatomy")
    return name


def _has_numbers(analysis: Analysis) -> bool:
    """Whether it was measured. A training label may name joints, but has no margins."""
    return any(
        part.margins or part.measures or any(joint.space for joint in part.joints.values())
        for part in analysis.parts
    )


def _measured(radiograph: Radiograph, analysis: Analysis | None, model: Model) -> Analysis:
    """The analysis with whatever stages it still lacks."""
    if analysis is None or not analysis.parts:
        # An analysis without parts may still hold a spacing.
        known = analysis and analysis.model_copy(update={"anatomy": model.anatomy.name})
        return analyze(radiograph, start=known, anatomy=model)
    if analysis.anatomy != model.anatomy.name:
        raise OsteolineError(f"the analysis is of a {analysis.anatomy}, not a {model.anatomy.name}")
    parts = analysis.parts
    respaced = (
        radiograph.spacing_source == USER and radiograph.spacing_mm != analysis.image.spacing_mm
    )
    if is_stale(analysis) or not _has_numbers(analysis):
        return analyze(radiograph, start=analysis, anatomy=model)
    if respaced:
        return measure(radiograph, analysis, anatomy=model)
    if any(joint.space is None for part in parts for joint in part.joints.values()):
        return measure_spaces(radiograph, analysis, model.anatomy)
    return analysis


def _check_patients(radiographs: list[Radiograph], labels: Sequence[str]) -> None:
    named = {r.patient: label for r, label in zip(radiographs, labels, strict=True) if r.patient}
    if len(named) > 1:
        first, second = list(named.values())[:2]
        raise OsteolineError(f"{first} and {second} have different patient ids")


def _labels(radiographs: list[Radiograph]) -> list[str]:
    """The files' names, or else numbers where those do not tell the visits apart."""
    names = [radiograph.path.name if radiograph.path else None for radiograph in radiographs]
    return [
        name if name and names.count(name) == 1 else f"Visit {number}"
        for number, name in enumerate(names, 1)
    ]


def _days(radiographs: list[Radiograph]) -> Sequence[float | None]:
    first = radiographs[0].date
    return [(r.date - first).days if first and r.date else None for r in radiographs]
