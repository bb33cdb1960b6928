"""The picture of an analysis over its radiograph, and its thumbnail."""

from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from osteoline.core.geometry import Array, resample
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.io.files import write_atomically
from osteoline.io.pictures.film import Film, Frame
from osteoline.io.pictures.labels import labels
from osteoline.io.pictures.legend import legend, tag
from osteoline.io.pictures.strokes import (
    Stroke,
    rgb,
)

SUFFIX, THUMBNAIL_SUFFIX, LABELS_SUFFIX = ".overlay.png", ".thumbnail.jpg", ".labels.png"
SUFFIXES = (SUFFIX, THUMBNAIL_SUFFIX, LABELS_SUFFIX, ".subtraction.png")
"""Of the pictures that Osteoline writes, which are never taken for radiographs."""

_PIXELS = (700_000, 1_800_000)
_LEAST_WIDTH, _THUMBNAIL_SIDE = 720, 320
_SUBPIXEL_BITS = 4


def picture_paths(stem: Path) -> list[Path]:
    return [stem.with_name(stem.name + suffix) for suffix in (SUFFIX, THUMBNAIL_SUFFIX)]


def pictures(
    radiograph: Radiograph, analysis: Analysis, whole_film: bool = False
) -> dict[str, bytes]:
    """The content of the overlay's and the thumbnail's files, by suffix."""
    film = Film(radiograph, analysis, whole_film)
    small = _drawn(film, film.frame.scaled(_THUMBNAIL_SIDE / max(film.frame.shape)))
    return {SUFFIX: encode(".png", _overlay(film)), THUMBNAIL_SUFFIX: encode(".jpg", small)}


def write_pictures(
    stem: Path, radiograph: Radiograph, analysis: Analysis, whole_film: bool = False
) -> None:
    for suffix, content in pictures(radiograph, analysis, whole_film).items():
        write_atomically(stem.with_name(stem.name + suffix), content)


def render(radiograph: Radiograph, analysis: Analysis, whole_film: bool = False) -> Array:
    """An RGB picture of the anatomy's neighbourhood in square pixels, with a legend below it."""
    return _overlay(Film(radiograph, analysis, whole_film))


def encode(suffix: str, picture: Array) -> bytes:
    """A grey or RGB picture as a PNG or JPEG file."""
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    options = [cv2.IMWRITE_JPEG_QUALITY, 88] if suffix == ".jpg" else []
    return cv2.imencode(suffix, bgr, options)[1].tobytes()


def _overlay(film: Film) -> Array:
    area = np.prod(film.frame.shape, dtype=float)
    frame = film.frame.scaled(np.sqrt(np.clip(area, *_PIXELS) / area))
    picture = _drawn(film, frame)
    for text, place in labels(film, frame):
        tag(picture, text, place, max(frame.shape) / 60)
    if (missing := _LEAST_WIDTH - picture.shape[1]) > 0:
        picture = np.pad(picture, [(0, 0), (missing // 2, missing - missing // 2), (0, 0)])
    return np.vstack([picture, legend(film, picture.shape[1])])


def _drawn(film: Film, frame: Frame) -> Array:
    picture = cv2.cvtColor(film.grey(frame), cv2.COLOR_GRAY2RGB)
    for stroke in chain(*film.strokes):
        _draw(picture, stroke, frame.place(stroke.points), max(frame.shape) / 400)
    return picture


def _draw(picture: Array, stroke: Stroke, places: Array, unit: float) -> None:
    def fixed(values: Array) -> Array:
        return np.clip(values * 2**_SUBPIXEL_BITS, -1e6, 1e6).round().astype(np.int32)

    style = (cv2.LINE_AA, _SUBPIXEL_BITS)
    colour, width = rgb(stroke.colour), 1 + (unit > 2 and (stroke.bold or stroke.dashed))
    if len(places) == 1:
        radius, width = (max(9 * unit, 10), 2) if stroke.closed else (0.9 * unit, cv2.FILLED)
        centre = fixed(places[0]).tolist()
        cv2.circle(picture, centre, int(radius * 2**_SUBPIXEL_BITS), colour, width, *style)
    elif stroke.dashed and unit > 2:
        steps = fixed(resample(np.clip(places, -1e4, 1e4), unit, stroke.closed))
        dashes = [steps[start : start + 3] for start in range(0, len(steps), 4)]
        cv2.polylines(picture, dashes, False, colour, width, *style)
    else:
        path = cv2.approxPolyDP(fixed(places), 2, stroke.closed)
        cv2.polylines(picture, [path], stroke.closed, colour, width, *style)
