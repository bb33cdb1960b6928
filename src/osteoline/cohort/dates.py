"""A column of dates as people write them, read without guessing."""

import re
from contextlib import suppress
from datetime import date, datetime

from osteoline.core.errors import OsteolineError
from osteoline.options import DATE_ORDERS

_TIME = re.compile(r"(T|,?\s+)\d{1,2}:\d\d.*$")
_PARTS = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d]{3})[^\W\d]*")
_WEEKDAYS = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
_YEARS = range(1900, 2100)


def read_dates(texts: dict[int, str], order: str | None = None) -> dict[int, date]:
    """The date on each line. One day above 12 settles the order of day and month for all."""
    readings = {line: readings_of(text) for line, text in texts.items()}
    orders, witness = {order} if order else set(DATE_ORDERS), ""
    for line, found in readings.items():
        place = f"line {line}: {texts[line]!r}"
        if not found:
            raise OsteolineError(f"{place} is not a date such as 2024-03-31")
        if not orders & set(found):
            raise OsteolineError(
                f"{place} is not in the order of {witness or f'--date-order {order}'};"
                " write dates as 2024-03-31"
            )
        if not orders <= set(found):
            orders, witness = orders & set(found), f"{texts[line]!r} on line {line}"
    dates = {}
    for line, found in readings.items():
        dates[line], *others = sorted({found[one] for one in orders})
        if others:
            raise OsteolineError(
                f"line {line}: the date {texts[line]!r} is ambiguous: it may be {dates[line]} or"
                f" {others[0]}; write dates as 2024-03-31, or give --date-order"
                f" {' or '.join(sorted(orders))}"
            )
    return dates


def check_not_half_converted(texts: dict[int, str]) -> None:
    """Excel makes a date of whatever fits its own order, swapped or not, and leaves the rest."""
    cells = [text for text in texts.values() if re.fullmatch(r"\d{4}-\d\d-\d\d", text)]
    left = [line for line, text in texts.items() if 0 < len(readings_of(text)) < len(DATE_ORDERS)]
    if cells and left and all(int(cell[-2:]) <= 12 for cell in cells):
        raise OsteolineError(
            f"line {left[0]}: {texts[left[0]]!r} is text among date cells, whose day and month"
            " Excel may have swapped; check them, and write all dates as 2024-03-31"
        )


def readings_of(text: str) -> dict[str, date]:
    """What the text means under each order that it allows."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _TIME.sub("", text))
    parts = [number or word for number, word in _PARTS.findall(text)]
    parts = [part for part in parts if part.lower() not in _WEEKDAYS]
    if len(parts) != 3:
        return {}
    # A leading year or a month's name leaves no doubt, and says nothing of other lines.
    if len(parts[0]) == 4 or not all(map(str.isdigit, parts)):
        order = "ymd" if len(parts[0]) == 4 else "mdy" if parts[0].isalpha() else "dmy"
        return dict.fromkeys(DATE_ORDERS, one) if (one := _date(parts, order)) else {}
    return {order: one for order in DATE_ORDERS if (one := _date(parts, order))}


def _date(parts: list[str], order: str) -> date | None:
    day, month, year = (parts[order.index(letter)] for letter in "dmy")
    form = f"%d {'%b' if month.isalpha() else '%m'} {'%Y' if len(year) == 4 else '%y'}"
    with suppress(ValueError):
        found = datetime.strptime(f"{day} {month} {year}", form).date()
        return found if found.year in _YEARS else None
    return None
