"""A manifest: the spreadsheet that says whose film each file is, and of which visit."""

import datetime
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from os import PathLike
from pathlib import Path

from osteoline.cohort.dates import check_not_half_converted, read_dates, readings_of
from osteoline.cohort.visit_order import plain, rank_visits
from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Projection
from osteoline.core.record import Side
from osteoline.io.radiographs.projection import projection_of
from osteoline.io.sheets import Sheet, is_workbook, read_sheets
from osteoline.options import DATE_ORDERS

Rows = dict[int, dict[str, str]]

# Each column's headings, the preferred one first.
_HEADINGS = {
    "file": "file filepath path filename imagefile imagepath image film",
    "subject": "subject subjectid subjectnumber subjectno usubjid subjid participant"
    " participantid patient patientid patientnumber patientno recordid id",
    "visit": "visit visitnumber visitno visitnum visitname visitid timepoint session",
    "date": "date visitdate studydate examdate acquisitiondate scandate xraydate imagedate",
    "side": "laterality imagelaterality side hand handside lr leftright",
    "spacing": "spacing spacingmm pixelspacing pixelspacingmm pixelsize pixelsizemm"
    " imagerpixelspacing mmperpixel mmpx",
    "view": "view viewposition projection",
}
_SIDES: dict[str, Side | None] = {"l": "left", "left": "left", "r": "right", "right": "right"}
_SIDES |= dict.fromkeys(["", "b", "both", "bilateral", "lr", "rl", "u", "unknown"])
_BLANKS = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "."}
_SIZE = r"(\d*[.,]?\d+(?:e-?\d\d?)?)\s*(?:mm)?"
_SPACING = re.compile(rf"{_SIZE}(?:\s*[x\\]\s*{_SIZE})?", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """One row of a manifest."""

    line: int
    file: str
    subject: str
    visit: str | None
    date: datetime.date | None
    side: Side | None
    spacing: tuple[float, float] | None
    view: Projection | None = None
    rank: float = 0
    """Grows with time among a subject's entries, and is equal within a visit."""


def read_manifest(path: str | PathLike[str], date_order: str | None = None) -> list[Entry]:
    """The rows of a CSV or Excel manifest. An error names the line, the value and the fix."""
    if date_order not in (None, *DATE_ORDERS):
        raise OsteolineError(
            f"the date order is one of {', '.join(DATE_ORDERS)}, not {date_order!r}"
        )
    try:
        return _entries(_table(Path(path)), date_order, is_workbook(Path(path)))
    except OSError as error:
        raise OsteolineError(f"{path}: {error.strerror}") from error
    except OsteolineError as error:
        raise OsteolineError(f"{path}: {error}") from error


def _table(path: Path) -> Rows:
    tables = [rows for sheet in read_sheets(path) if (rows := _rows(sheet)) is not None]
    if not tables:
        raise OsteolineError("no row has the headings file, subject, and visit or date")
    if sum(map(bool, tables)) > 1:
        raise OsteolineError("several sheets hold a manifest; hide or remove all but one")
    if not any(tables):
        raise OsteolineError("the manifest lists no file")
    return max(tables, key=len)


def _rows(sheet: Sheet) -> Rows | None:
    """The rows that name a file, by line; None if the sheet has no row of headings."""
    start = next((line for line, cells in enumerate(sheet[:100], 1) if _columns(cells)), None)
    if start is None:
        return None
    headings, rows = sheet[start - 1], {}
    columns = _columns(headings)
    if twice := [headings[i] for i in columns.values() if headings.count(headings[i]) > 1]:
        raise OsteolineError(f"line {start}: two columns are headed {twice[0]!r}")
    for line, cells in enumerate(sheet[start:], start + 1):
        row = dict.fromkeys(_HEADINGS, "")
        for name, index in columns.items():
            if index < len(cells) and (name == "subject" or cells[index].lower() not in _BLANKS):
                row[name] = cells[index]
        is_footer = not row["subject"] and row["file"].lower().startswith(("total", "#"))
        # A missed visit has no file.
        if row["file"] and cells != headings and not is_footer:
            rows[line] = row
    return rows


def _columns(cells: list[str]) -> dict[str, int]:
    headings = [plain(re.sub(r"[(\[].*", "", cell)) for cell in cells]
    columns = {
        name: headings.index(found[0])
        for name, known in _HEADINGS.items()
        if (found := [heading for heading in known.split() if heading in headings])
    }
    complete = {"file", "subject"} <= set(columns) and {"visit", "date"} & set(columns)
    return columns if complete else {}


def _entries(rows: Rows, date_order: str | None, from_workbook: bool) -> list[Entry]:
    for line, row in rows.items():
        if not row["subject"] or not (row["visit"] or row["date"]):
            lacking = "visit or date" if row["subject"] else "subject"
            raise OsteolineError(f"line {line}: {row['file']!r} has no {lacking}")
        if not row["date"] and readings_of(row["visit"]):
            row["date"], row["visit"] = row["visit"], ""
    texts = {line: row["date"] for line, row in rows.items() if row["date"]}
    if from_workbook:
        check_not_half_converted(texts)
    dates = read_dates(texts, date_order)
    subjects = defaultdict(list)
    for line, row in rows.items():
        entry = Entry(
            line,
            row["file"].replace("\\", "/"),
            row["subject"],
            row["visit"] or None,
            dates.get(line),
            _side(row["side"], line),
            _spacing(row["spacing"], line),
            projection_of(row["view"]),
        )
        subjects[" ".join(entry.subject.casefold().split())].append(entry)
    ranked = [entry for entries in subjects.values() for entry in _ranked(entries)]
    return sorted(ranked, key=lambda entry: entry.line)


def _ranked(entries: list[Entry]) -> list[Entry]:
    """One subject's entries, with their order in time."""
    first = entries[0]
    if other := next((entry for entry in entries if entry.subject != first.subject), None):
        raise OsteolineError(
            f"line {other.line}: is {other.subject!r} the subject {first.subject!r} of line"
            f" {first.line}? Spell one subject one way"
        )
    days = {entry.line: entry.date.toordinal() for entry in entries if entry.date}
    names = {entry.line: entry.visit for entry in entries if entry.visit}
    if len(days) == len(entries):
        # A visit's films may be from different days.
        start: dict[str | int, int] = {}
        for line in sorted(days, key=days.__getitem__):
            start.setdefault(names.get(line, line), days[line])
        ranks = {line: float(start[names.get(line, line)]) for line in days}
        _check_order(entries, names, ranks)
    elif len(names) == len(entries):
        ranks = rank_visits(names)
    else:
        line = next(entry.line for entry in entries if not entry.date)
        raise OsteolineError(
            f"line {line}: no date, though other films of {first.subject} have one"
        )
    return [replace(entry, rank=ranks[entry.line]) for entry in entries]


def _check_order(entries: list[Entry], names: dict[int, str], by_date: dict[int, float]) -> None:
    """One mistyped year would give a subject's changes the wrong sign."""
    try:
        by_name = rank_visits(names)
    except OsteolineError:
        return
    named = [entry for entry in entries if entry.visit]
    for one, other in pairwise(sorted(named, key=lambda e: (by_name[e.line], by_date[e.line]))):
        if by_date[other.line] < by_date[one.line]:
            raise OsteolineError(
                f"line {other.line}: the visit {other.visit!r} ({other.date}) is dated before"
                f" {one.visit!r} ({one.date}) on line {one.line}; correct one, or empty the visit"
                " to go by its date"
            )


def _side(text: str, line: int) -> Side | None:
    if (word := plain(text).removesuffix("s").removesuffix("hand")) not in _SIDES:
        raise OsteolineError(f"line {line}: the side {text!r} is not left, right or both")
    return _SIDES[word]


def _spacing(text: str, line: int) -> tuple[float, float] | None:
    if not text:
        return None
    if match := _SPACING.fullmatch(text):
        # No pixel is a thousand millimetres wide, so a comma is a decimal one.
        rows, columns = (float((size or match[1]).replace(",", ".")) for size in match.groups())
        if rows and columns:
            return rows, columns
    raise OsteolineError(f"line {line}: the spacing {text!r} is not millimetres such as 0.115")
