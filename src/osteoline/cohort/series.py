"""Which of a cohort's films are compared with which, and the job that compares them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from osteoline.cohort.film_job import state_side
from osteoline.cohort.jobs import Outcome, Settings, Status, digest
from osteoline.cohort.manifest import Entry
from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Side
from osteoline.core.record.change import Change
from osteoline.io import analysis_file
from osteoline.io.change import file as change_file
from osteoline.io.change.words import describe_change, gives_numbers
from osteoline.io.export.change_tables import CHANGE_TABLES
from osteoline.io.files import write_atomically
from osteoline.io.radiographs.reading import read_compact, sha256_of
from osteoline.io.report.case import write_report
from osteoline.visits import check_count, compared

FOLDER, REPORT = "changes", "report.html"
_SOURCES = ".sources"


@dataclass(frozen=True)
class Visit:
    """A film that has a result."""

    entry: Entry
    name: str
    image: Path
    result: Path
    lateralities: tuple[Side | None, ...]

    @property
    def label(self) -> str:
        return self.entry.visit or str(self.entry.date)

    @property
    def side(self) -> Side | None:
        return self.lateralities[0] if len(self.lateralities) == 1 else None


@dataclass(frozen=True)
class SeriesJob:
    subject: str
    side: Side | None
    visits: list[Visit]
    folder: Path
    settings: Settings
    fault: str | None = None
    path: None = None

    @property
    def name(self) -> str:
        return f"the visits of {self.subject}" + (f", {self.side}" if self.side else "")

    def run(self) -> Outcome:
        model = self.settings.model()
        target, stamp = self.folder / change_file.NAME, self.folder / _SOURCES
        labels, days = [visit.label for visit in self.visits], self._days()
        any_ids = self.settings.ignore_patient_ids
        files = [(sha256_of(visit.result), visit.side) for visit in self.visits]
        sources = self.settings.fingerprint(files, labels, days, self.fault, any_ids).encode()
        if stamp.exists():
            if stamp.read_bytes() == sources and target.exists():
                return self._outcome("unchanged", change_file.load_change(target), target)
            # If this comparison fails, the old one must not pass for it.
            old = [target, self.folder / REPORT, *(self.folder / t.file for t in CHANGE_TABLES)]
            for path in [*old, stamp]:
                path.unlink(missing_ok=True)
        if self.fault:
            raise OsteolineError(self.fault)
        check_count(len(self.visits))
        given = [
            (radiograph, state_side(analysis_file.load(visit.result), visit.side))
            for visit, radiograph in zip(self.visits, self._radiographs(), strict=True)
        ]
        change, cases = compared(given, model, labels, days)
        change_file.write_results(self.folder, change, [radiograph for radiograph, _ in cases])
        write_report(self.folder / REPORT, cases, change=change, subject=self.subject)
        write_atomically(stamp, sources)
        return self._outcome("compared", change, target)

    def _radiographs(self) -> list[Radiograph]:
        films = [read_compact(visit.image) for visit in self.visits]
        if self.settings.ignore_patient_ids:
            return [replace(film, patient=None) for film in films]
        lines = {f.patient: v.entry.line for f, v in zip(films, self.visits, strict=True)}
        if len(known := [line for patient, line in lines.items() if patient]) > 1:
            raise OsteolineError(
                f"the films of lines {known[0]} and {known[1]} of the manifest have different"
                " patient ids; if each study was given its own, add --ignore-patient-ids"
            )
        return films

    def _outcome(self, status: Status, change: Change, target: Path) -> Outcome:
        note = "; ".join(describe_change(change).splitlines())
        return Outcome(self.name, status if gives_numbers(change) else "failed", note, target)

    def _days(self) -> list[float] | None:
        dates = [visit.entry.date for visit in self.visits if visit.entry.date]
        complete = len(dates) == len(self.visits)
        return [float((date - dates[0]).days) for date in dates] if complete else None


def series_of(visits: list[Visit], settings: Settings) -> list[SeriesJob]:
    """A job for each subject, or each of a subject's sides, with two visits or more."""
    subjects = defaultdict(list)
    for visit in visits:
        subjects[visit.entry.subject].append(visit)
    return [
        SeriesJob(subject, side, films, _folder(settings, subject, side), settings, fault)
        for subject, all_films in sorted(subjects.items())
        for side, films, fault in _by_side(sorted(all_films, key=lambda one: one.entry.rank))
    ]


def _by_side(films: list[Visit]) -> Iterator[tuple[Side | None, list[Visit], str | None]]:
    if not _spans_visits(films):
        return
    sides = sorted({film.side for film in films if film.side})
    if len(sides) < 2 and not _clash(films):
        yield None, films, None
        return
    if unknown := [film for film in films if film.lateralities == (None,)]:
        yield None, films, f"line {unknown[0].entry.line} of the manifest needs a side"
        return
    keys: list[Side | None] = [*sides] or [None]
    series = {side: [film for film in films if film.side in (side, None)] for side in keys}
    if not any(map(_spans_visits, series.values())):
        yield None, films, "no hand was filmed at two visits: one is left, the other right"
    for side, own in series.items():
        if _spans_visits(own):
            yield side, own, _clash(own)


def _spans_visits(films: list[Visit]) -> bool:
    return len({film.entry.rank for film in films}) > 1


def _clash(films: list[Visit]) -> str | None:
    [(rank, count)] = Counter(film.entry.rank for film in films).most_common(1)
    lines = " and ".join(str(film.entry.line) for film in films if film.entry.rank == rank)
    return f"lines {lines} of the manifest are of one visit; keep one" if count > 1 else None


def _folder(settings: Settings, subject: str, side: Side | None) -> Path:
    """A subject's id as a folder's name, which every disk allows and no other id gets."""
    name = re.sub(r"[^\w .-]|^\.|[ .]$", "_", subject[:60])
    name = re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)\b(?!-)", r"\1_", name)
    if name != subject:
        name += f"-{digest(subject)[:8]}"
    return settings.output / FOLDER / name / (side or "")
