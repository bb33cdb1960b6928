"""Each joint's space, or each measure, plotted over the visits as SVG."""

from html import escape

import numpy as np

from osteoline.core.record.change import Change, Difference
from osteoline.io.change.words import describe_difference, describe_scale

_WIDTH, _HEIGHT = 190, 125
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 176, 36, 100
_INK, _FAINT, _DETECTED = "#222222", "#aaaaaa", "#c2003b"
# The least that an axis shows to either side of zero, so that noise looks small.
_LEAST_RANGE = {"mm": 0.25, "degrees": 5.0}
_NOTE = "Bars: the smallest detectable change. Red: beyond it."


def plot_svg(change: Change, part: int, only: str | None = None) -> str:
    """A panel for each joint and measure of a part, or for the one that is named."""
    record = change.parts[part]
    series = {name: (joint.series, "mm") for name, joint in record.joints.items()}
    series |= {name: (one.series, one.unit) for name, one in record.measures.items()}
    series = {only: series[only]} if only else series
    across = int(np.clip(len(series), 1, 4))
    limits = {
        unit: max(
            [least]
            + [
                abs(one.value) + (one.smallest_detectable or 0)
                for own, own_unit in series.values()
                for one in own
                if own_unit == unit and one.value is not None
            ]
        )
        for unit, least in _LEAST_RANGE.items()
    }
    panels = [
        f'<g transform="translate({index % across * _WIDTH} {index // across * _HEIGHT})">'
        f"{_panel(change, name, own, unit, limits[unit])}</g>"
        for index, (name, (own, unit)) in enumerate(series.items())
    ]
    width, height = across * _WIDTH, -(-len(series) // across) * _HEIGHT
    if not only:
        width, height = max(width, 2 * _WIDTH), height + 32
        panels += [_text(8, height - 20, _NOTE), _text(8, height - 6, describe_scale(change))]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        f' height="{height}" font-family="sans-serif" font-size="10" role="img">'
        f'<rect width="{width}" height="{height}" fill="white"/>{"".join(panels)}</svg>'
    )


def _times(change: Change) -> tuple[list[float], str]:
    days = [visit.days for visit in change.visits if visit.days is not None]
    if len(days) == len(change.visits) and np.ptp(days):
        return days, "day"
    return list(range(1, len(change.visits) + 1)), "visit"


def _panel(change: Change, name: str, series: list[Difference], unit: str, limit: float) -> str:
    times, word = _times(change)
    span = [min(times), max(times)]

    def x(time: float) -> float:
        return round(float(np.interp(time, span, [_LEFT + 8, _RIGHT - 8])), 1)

    def y(value: float) -> float:
        return round(float(np.interp(value, [-limit, limit], [_BOTTOM, _TOP])), 1)

    last = series[-1]
    marks = [
        _text(8, 14, name, 'font-weight="bold"'),
        _text(8, 26, describe_difference(last, unit), colour=_DETECTED if last.detected else _INK),
        _path(f"M{_LEFT} {_TOP}V{_BOTTOM}M{_LEFT} {y(0)}H{_RIGHT}", _FAINT),
    ]
    for value in (-limit, 0, limit):
        tick = f"{value:+.{1 if limit > 1 else 2}f}" if value else "0"
        marks.append(_text(_LEFT - 4, y(value) + 3, tick, 'text-anchor="end"'))
    for time, anchor, place in zip(span, ("start", "end"), (_LEFT, _RIGHT), strict=True):
        marks.append(_text(place, _BOTTOM + 14, f"{word} {time:g}", f'text-anchor="{anchor}"'))
    known = [
        (x(t), one.value, one)
        for t, one in zip(times, series, strict=True)
        if one.value is not None
    ]
    if len(known) < 2:
        return "".join(marks)
    marks.append(_path("M" + "L".join(f"{at} {y(value)}" for at, value, _ in known), _INK))
    for at, value, one in known:
        colour, reach = _DETECTED if one.detected else _INK, one.smallest_detectable or 0
        marks.append(_path(f"M{at} {y(value - reach)}V{y(value + reach)}", colour))
        marks.append(f'<circle cx="{at}" cy="{y(value)}" r="2.5" fill="{colour}"/>')
    return "".join(marks)


def _path(course: str, colour: str) -> str:
    return f'<path d="{course}" fill="none" stroke="{colour}"/>'


def _text(x: float, y: float, text: str, style: str = "", colour: str = _INK) -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" {style}>{escape(text)}</text>'
