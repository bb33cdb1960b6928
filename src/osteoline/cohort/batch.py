"""A batch: every film analyzed, each subject's visits compared, and one set of tables."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from osteoline.cohort import series
from osteoline.cohort.cluster import Cluster
from osteoline.cohort.film_job import FilmJob
from osteoline.cohort.films import Film, films_of
from osteoline.cohort.jobs import Job, Outcome, Settings, engine_of
from osteoline.cohort.pools import InProcess, Pool, Processes
from osteoline.core.errors import OsteolineError
from osteoline.core.record import Side
from osteoline.io.analysis_file import SUFFIX
from osteoline.io.change.file import load_change
from osteoline.io.export.results import Results
from osteoline.io.files import remove_partial_files
from osteoline.io.model.files import BUNDLED
from osteoline.io.model.folder import load_model
from osteoline.options import DEFAULT_ANATOMY

Location = str | PathLike[str]
Progress = Callable[[Outcome, int, int], object]

_EMPTY = "the folder holds no DICOM, PNG, JPEG or TIFF files"


def analyze_cohort(
    paths: Location | Iterable[Location],
    output: Location,
    *,
    manifest: Location | None = None,
    date_order: str | None = None,
    ignore_patient_ids: bool = False,
    spacing: float | tuple[float, float] | None = None,
    laterality: Side | None = None,
    start: Location | None = None,
    anatomy: Location = DEFAULT_ANATOMY,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **methods: str,
) -> list[Outcome]:
    """Do what ``osteoline analyze`` does. Results that are up to date are not made again.

    Parameters
    ----------
    paths : path or paths
        Files, folders and DICOMDIRs. With a manifest, there may be none.
    output : path
        The folder for the results.
    manifest : path, optional
        A CSV or Excel file of subjects and visits, which are then compared.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read the manifest's dates, where they are ambiguous.
    ignore_patient_ids : bool
        Compare a subject's visits even if their DICOM patient ids differ.
    spacing, laterality, anatomy, **methods
        As for :func:`osteoline.read` and :func:`osteoline.analyze`. A manifest outranks them.
    start : path, optional
        A folder of analysis files to start from.
    workers : int, optional
        The number of processes; by default one for each core. 0 works in this process.
    scheduler : str, optional
        The address of a Dask scheduler to use instead.
    progress : callable, optional
        Gets each outcome, the number done and the total: first for films, then for series.

    Returns
    -------
    list of Outcome
        One for each film, in the order of the tables, then one for each series of visits.

    Raises
    ------
    OsteolineError
        For a fault in the options or the manifest, or a full disk; never for one bad film.
    """
    began, output = time.time(), Path(output).absolute()
    settings = _settings(output, anatomy, methods, start, ignore_patient_ids)
    given = [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
    listing = Path(manifest) if manifest else None
    films, empty = films_of(given, listing, date_order, leave_out=output / series.FOLDER)
    outcomes = [Outcome(str(folder), "failed", _EMPTY, path=folder) for folder in empty]
    if not any(film.path.exists() for film in films):
        # A mistyped path must not empty the tables.
        faults = [f"{film.path}: No such file or directory" for film in films[:1]]
        faults += [f"{folder}: {_EMPTY}" for folder in empty]
        raise OsteolineError(faults[0] if faults else "give files, folders or a manifest")
    jobs = [_job(film, settings, spacing, laterality) for film in films]
    report = progress or (lambda *_: None)
    with closing(_pool(len(jobs), workers, scheduler)) as pool, Results(output) as results:
        output.mkdir(parents=True, exist_ok=True)
        for outcome in outcomes:
            results.add_failure(outcome.name, outcome.note)
            report(outcome, 0, len(jobs))
        visits = []
        for film, outcome in zip(films, _in_order(pool, jobs, report), strict=True):
            _add_film(results, film, outcome)
            outcomes.append(replace(outcome, summary=None))
            if film.entry and outcome.result:
                image, sides = film.path.absolute(), outcome.lateralities
                visits.append(series.Visit(film.entry, outcome.name, image, outcome.result, sides))
        comparisons = series.series_of(visits, settings)
        for job, outcome in zip(comparisons, _in_order(pool, comparisons, report), strict=True):
            _add_series(results, job, outcome)
            outcomes.append(outcome)
    for folder in {output, *(one.result.parent for one in outcomes if one.result)}:
        remove_partial_files(folder, before=began)
    return outcomes


def _settings(
    output: Path, anatomy: Location, methods: dict[str, str], start: Location | None, any_ids: bool
) -> Settings:
    """The batch's settings, so checked that a fault in them is reported once."""
    model = load_model(anatomy)
    chosen = {kind: model.method(kind, name) for kind, name in methods.items() if name}
    if start and not Path(start).is_dir():
        raise OsteolineError(f"there is no folder {start} to start from")
    # A bundled model goes by name, since another machine keeps it elsewhere.
    place = model.folder.name if model.folder.parent == BUNDLED else str(model.folder)
    starts = Path(start).absolute() if start else None
    return Settings(output, place, chosen, starts, engine_of(model), any_ids)


def _job(
    film: Film, settings: Settings, spacing: float | tuple[float, float] | None, side: Side | None
) -> FilmJob:
    if film.entry:
        spacing = film.entry.spacing or spacing
        # A pelvis has both sides, whichever hip a study is about.
        side = side if load_model(settings.anatomy).anatomy.symmetric else film.entry.side or side
    pair = None if spacing is None else tuple(np.broadcast_to(spacing, 2).astype(float).tolist())
    name, view = film.name.as_posix(), film.entry.view if film.entry else None
    return FilmJob(film.path.absolute(), name, film.stem, pair, side, settings, view)


def _pool(jobs: int, workers: int | None, scheduler: str | None) -> Pool:
    if workers is not None and (workers < 0 or scheduler):
        raise OsteolineError("give either a number of workers, 0 or more, or a scheduler")
    if scheduler:
        return Cluster(scheduler)
    return InProcess() if workers == 0 or jobs == 1 else Processes(workers)


def _in_order(pool: Pool, jobs: Sequence[Job], progress: Progress) -> Iterator[Outcome]:
    """The outcomes in the order of the jobs, so that every run gives the same tables."""
    early, turn = {}, 0
    for index, outcome in pool.run(jobs):
        early[index] = outcome
        while turn in early:
            progress(early[turn], turn + 1, len(jobs))
            yield early.pop(turn)
            turn += 1


def _add_film(results: Results, film: Film, outcome: Outcome) -> None:
    if not outcome.result or not outcome.summary:
        results.add_failure(outcome.name, outcome.note, skipped=outcome.status != "failed")
        return
    entry = film.entry
    results.add(
        outcome.summary,
        image=outcome.name,
        stem=outcome.result.relative_to(results.folder).as_posix().removesuffix(SUFFIX),
        subject=entry.subject if entry else None,
        visit=entry.visit if entry else None,
        date=entry.date.isoformat() if entry and entry.date else None,
    )


def _add_series(results: Results, job: series.SeriesJob, outcome: Outcome) -> None:
    if outcome.result:
        page = (job.folder / series.REPORT).relative_to(results.folder).as_posix()
        images = [visit.name for visit in job.visits]
        results.add_change(load_change(outcome.result), images, job.subject, page)
    if outcome.status == "failed":
        results.add_failure(outcome.name, outcome.note)
