"""A report's pictures: the film as a JPEG, with its strokes as sharp lines over it."""

import base64
from dataclasses import dataclass, replace

import cv2
import numpy as np

from osteoline.core.geometry import Array, unit
from osteoline.io.export.items import JointItem
from osteoline.io.model.folder import bundled_anatomy
from osteoline.io.pictures.film import Film, Frame
from osteoline.io.pictures.labels import labels
from osteoline.io.pictures.overlay import encode
from osteoline.io.pictures.strokes import Stroke

_OVERVIEW_SIDE = 1400
CLOSE_UP_MM, _CLOSE_UP_SIDE = 30, 360


@dataclass(frozen=True)
class Figure:
    address: str
    width: int
    height: int
    marks: list[tuple[Stroke, Array]]
    """Each stroke in sight, with its (x, y) from the picture's corner."""
    labels: list[tuple[str, Array]]


def data_address(picture: Array) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode(".jpg", picture)).decode()


def overview(film: Film) -> Figure:
    frame = film.frame.scaled(_OVERVIEW_SIDE / max(film.frame.shape))
    figure = _figure(film, frame, [stroke for part in film.strokes for stroke in part])
    return replace(figure, labels=labels(film, frame))


def close_up(film: Film, item: JointItem) -> Figure | None:
    """The joint, turned so that its distal bone is on top. It is never mirrored."""
    mark, spacing = item.part.landmarks.get(item.name), item.analysis.image.spacing_mm
    if not mark or not spacing:
        return None
    down, right = np.eye(2)
    if anatomy := bundled_anatomy(item.analysis.anatomy):
        ends = [anatomy.bones[name].ends for name in item.bones if name in anatomy.bones]
        axes = [np.diff(item.part.landmark_array(pair), axis=0)[0] for pair in ends]
        axis = np.nansum([unit(axis * spacing) for axis in [np.zeros(2), *axes]], axis=0)
        down = -unit(axis) if axis.any() else down
        right = np.array([-down[1], down[0]])
    matrix = np.column_stack([down, right]) * CLOSE_UP_MM / spacing[1] / _CLOSE_UP_SIDE
    view = film.view.through(matrix, film.view.from_pixels(np.array(mark.point)))
    lines = [
        one for one in film.strokes[(item.number or 1) - 1] if len(one.points) > 1 or one.closed
    ]
    return _figure(film, Frame(view, (_CLOSE_UP_SIDE, _CLOSE_UP_SIDE)), lines)


def _figure(film: Film, frame: Frame, strokes: list[Stroke]) -> Figure:
    height, width = frame.shape
    marks = []
    for stroke in strokes:
        places = frame.place(stroke.points) + 0.5
        if (places.max(axis=0) > 0).all() and (places.min(axis=0) < (width, height)).all():
            if len(places) > 2:
                places = cv2.approxPolyDP(places.astype(np.float32), 0.2, stroke.closed)[:, 0]
            marks.append((stroke, places.astype(float).round(1)))
    return Figure(data_address(film.grey(frame)), width, height, marks, [])
