"""The picture of an analysis over its radiograph."""

from pathlib import Path

import cv2
import numpy as np

from osteoline.core.geometry import Array, resample, runs
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Part, Point
from osteoline.io.files import write_atomically
from osteoline.io.table import describe_spacing

SUFFIX = ".overlay.png"

# Colours that stay apart with the common forms of colour blindness.
RELIABLE, FLAGGED, EDITED, ERODED = "#2ec4f0", "#ffc20a", "#ffffff", "#ff2d55"

_SIDE_RANGE = (900, 3000)
_SUBPIXEL_BITS = 4


def display_range(pixels: Array) -> tuple[float, float]:
    """Grey limits that a marker or a collimator edge does not set."""
    stride = max(min(pixels.shape) // 200, 1)
    low, high = np.percentile(pixels[::stride, ::stride], [0.5, 99.7]).tolist()
    return low, max(high, low + 1e-6)


def write_overlay(path: Path, radiograph: Radiograph, analysis: Analysis) -> None:
    picture = render(radiograph, analysis)
    write_atomically(path, cv2.imencode(".png", picture[..., ::-1])[1].tobytes())


def render(radiograph: Radiograph, analysis: Analysis) -> Array:
    """An RGB picture in square pixels, with a legend below it."""
    spacing = analysis.image.spacing_mm or (1, 1)
    extent = np.multiply(radiograph.pixels.shape, (spacing[0] / spacing[1], 1))
    shape = np.round(extent * np.clip(extent.max(), *_SIDE_RANGE) / extent.max()).astype(int)
    zoom = shape / radiograph.pixels.shape
    method = cv2.INTER_AREA if zoom.max() < 1 else cv2.INTER_CUBIC
    grey = cv2.resize(radiograph.view.pyramid.level(0), shape[::-1].tolist(), interpolation=method)
    low, high = display_range(_around_the_parts(radiograph.pixels, analysis))
    grey = (np.clip((grey - low) / (high - low), 0, 1) * 255).astype(np.uint8)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    for part in analysis.parts:
        _draw_part(picture, part, zoom, width=max(int(shape.max()) // 1200, 1))
    return np.vstack([picture, _legend(analysis, picture.shape[1])])


def _around_the_parts(pixels: Array, analysis: Analysis) -> Array:
    points = [point for part in analysis.parts for b in part.bones.values() for point in b.outline]
    if not points:
        return pixels
    start, stop = (np.maximum(pick(points, axis=0), 0).astype(int) for pick in (np.min, np.max))
    region = pixels[start[0] : stop[0] + 1, start[1] : stop[1] + 1]
    return region if region.size else pixels


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def colour_of(reliable: bool, edited: bool) -> str:
    return FLAGGED if not reliable else EDITED if edited else RELIABLE


def _draw_part(picture: Array, part: Part, zoom: Array, width: int) -> None:
    def draw(points: Array | list[Point], closed: bool, colour: str, thickness: int) -> None:
        places = ((np.array(points) + 0.5) * zoom - 0.5)[:, ::-1] * 2**_SUBPIXEL_BITS
        path = [places.round().astype(np.int32)]
        cv2.polylines(picture, path, closed, _rgb(colour), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    for bone in part.bones.values():
        if len(bone.outline) < 2:
            continue
        colour = colour_of(bone.reliable, bone.edited)
        if bone.reliable:
            draw(bone.outline, bone.closed, colour, width)
        else:
            dashes = resample(np.array(bone.outline), 3 * width / zoom.max(), bone.closed)
            for start in range(0, len(dashes), 5):
                draw(dashes[start : start + 3], False, colour, width)
    for margin in part.margins:
        for lesion in runs(np.array(margin.eroded)):
            draw(margin.points[lesion], False, ERODED, 2 * width)
    for mark in part.landmarks.values():
        draw([mark.point] * 2, False, colour_of(mark.reliable, mark.edited), 5 * width)


def _legend(analysis: Analysis, width: int) -> Array:
    sides = "; ".join(
        f"appears {part.side}, patient's side {part.laterality or 'unknown'}"
        for part in analysis.parts
    )
    lines = [
        [("reliable", RELIABLE), ("flagged", FLAGGED), ("edited", EDITED), ("eroded", ERODED)],
        [(sides, EDITED)],
        [(describe_spacing(analysis.image), EDITED)],
        [("For research, not diagnosis. Wrists and feet are not measured.", EDITED)],
    ]
    height = width // 30
    legend = np.zeros((height * len(lines) + height // 2, width, 3), np.uint8)
    font, size, weight = cv2.FONT_HERSHEY_SIMPLEX, height / 55, max(height // 30, 1)
    for number, line in enumerate(lines, 1):
        for index, (text, colour) in enumerate(line):
            place = (height // 2 + index * 4 * height, number * height)
            cv2.putText(legend, text, place, font, size, _rgb(colour), weight, cv2.LINE_AA)
    return legend
