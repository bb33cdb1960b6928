"""Text in pictures, and the legend below an overlay."""

import textwrap

import cv2
import numpy as np

from osteoline.core.geometry import Array
from osteoline.io.pictures.film import Film
from osteoline.io.pictures.strokes import EDITED, MEANINGS, rgb
from osteoline.io.words import describe_limits, describe_part, describe_spacing, measure_notes

_FONT = cv2.FONT_HERSHEY_SIMPLEX


def _write(picture: Array, text: str, x: float, y: float, height: float) -> int:
    """Write a line from its lower left corner, and give its width."""
    size, corner = height / 32, np.clip([x, y], -1e4, 1e4).round().astype(int).tolist()
    cv2.putText(picture, text, corner, _FONT, size, rgb(EDITED), 1, cv2.LINE_AA)
    return cv2.getTextSize(text, _FONT, size, 1)[0][0]


def tag(picture: Array, text: str, middle: Array, height: float) -> None:
    """Write on a black patch, so that the text shows over bone."""
    half = np.array([0.3 * len(text) + 0.1, 0.55]) * height
    low, high = (np.clip(middle + side * half, -1e4, 1e4).astype(int).tolist() for side in (-1, 1))
    cv2.rectangle(picture, low, high, (0, 0, 0), cv2.FILLED)
    _write(picture, text, low[0] + 0.1 * height, high[1] - 0.2 * height, height)


def legend(film: Film, width: int) -> Array:
    height = min(width // 40, 28)
    rows = _rows(film, characters=int(2.4 * width / height))
    picture = np.zeros((height * (len(rows) + 2), width, 3), np.uint8)
    used, left = {stroke.colour for part in film.strokes for stroke in part}, height // 2
    for colour in filter(used.__contains__, MEANINGS):
        cv2.line(picture, (left, height * 3 // 4), (left + height, height * 3 // 4), rgb(colour), 3)
        left += height * 4 // 3
        left += _write(picture, MEANINGS[colour], left, height, 0.7 * height) + height
    for number, row in enumerate(rows, 2):
        for column, text in enumerate(row):
            left = (height + column * width) // 2
            _write(picture, text, left, (number + 0.3) * height, 0.7 * height)
    return picture


def _rows(film: Film, characters: int) -> list[list[str]]:
    """Measures stand two to a row, and all else by itself."""
    analysis, rows, lines = film.analysis, [], []
    for number, part in enumerate(analysis.parts, 1):
        whose = f"({number}) " * (len(analysis.parts) > 1)
        cells = [
            f"{whose}{index}  {name}: "
            + ("not measured" if one.value is None else f"{one.value:z.1f} {one.unit}")
            for index, (name, one) in enumerate(part.measures.items(), 1)
        ]
        rows += [cells[start : start + 2] for start in range(0, len(cells), 2)]
        sides = describe_part(analysis, part)
        lines += [whose + text for text in [sides, measure_notes(part)] if text]
    hidden = "" if film.whole else "The film is blacked out away from the bones."
    lines += [describe_spacing(analysis.image), describe_limits(analysis), hidden]
    return rows + [[piece] for line in lines for piece in textwrap.wrap(line, characters)]
