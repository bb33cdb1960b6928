"""The film as pictures may show it: only near the anatomy, as names are often burned in."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, homogeneous
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.core.stages.setup import film_view
from osteoline.core.view import View
from osteoline.io.pictures.strokes import ERODED, FLAGGED, MEASURE, Stroke, strokes

_MARGIN_MM, _MARGIN_SHARE = 8.0, 0.04
_CELLS_PER_MARGIN = 12
_BRIDGED = 3
"""Half the widest gap between bones that is shown, in margins."""


@dataclass(frozen=True)
class Frame:
    """A picture whose pixels are the view's units, centred on its origin."""

    view: View
    shape: tuple[int, int]

    def place(self, pixels: Array) -> Array:
        """From the image's (row, column) to the picture's (x, y)."""
        return (self.view.from_pixels(pixels) + (np.array(self.shape) - 1) / 2)[..., ::-1]

    def scaled(self, zoom: float) -> "Frame":
        rows, columns = (max(round(side * zoom), 1) for side in self.shape)
        return Frame(self.view.through(np.eye(2) / zoom), (rows, columns))

    @property
    def affine(self) -> Array:
        """`place` as a 3 x 3 matrix that takes the image's (x, y, 1)."""
        origin, right, down = self.place(np.array([[0.0, 0], [0, 1], [1, 0]]))
        return homogeneous(np.column_stack([right - origin, down - origin]), origin)


def display_range(pixels: Array) -> tuple[float, float]:
    """Grey limits that a marker or a collimator edge does not set."""
    stride = max(min(pixels.shape) // 200, 1)
    low, high = np.percentile(pixels[::stride, ::stride], [0.5, 99.7]).tolist()
    return low, max(high, low + 1e-6)


class Film:
    """A radiograph with the strokes of its analysis, and the region that may be shown."""

    def __init__(self, radiograph: Radiograph, analysis: Analysis, whole: bool = False) -> None:
        if not analysis.image.may_be(radiograph.pixels.shape):
            raise OsteolineError("the analysis is of an image of another size")
        self.analysis, self.whole = analysis, whole
        self.view = film_view(radiograph, analysis)
        self.strokes = [strokes(part) for part in analysis.parts]
        self._anatomy = [
            anatomy
            for part in self.strokes
            if (anatomy := [one for one in part if one.colour not in (MEASURE, ERODED)])
        ]
        edges = np.array([[0, 0], radiograph.pixels.shape]) - 0.5
        self._edges = self.view.from_pixels(edges)

    @cached_property
    def _margin(self) -> float:
        size = max((np.ptp(self._units(part), axis=0).max() for part in self._anatomy), default=0)
        spacing = self.analysis.image.spacing_mm
        return max(_MARGIN_SHARE * size, _MARGIN_MM / spacing[1] if spacing else 0, 12)

    def _units(self, strokes: list[Stroke]) -> Array:
        points = self.view.from_pixels(np.concatenate([one.points for one in strokes]))
        return np.clip(points, *self._edges)

    @cached_property
    def frame(self) -> Frame:
        """Around all that is drawn, in square pixels as wide as the image's."""
        low, high = self._edges
        drawn = [stroke for part in self.strokes for stroke in part]
        if drawn and not self.whole:
            points = self._units(drawn)
            low = np.maximum(np.floor(points.min(axis=0) - self._margin) - 0.5, low)
            high = np.minimum(np.ceil(points.max(axis=0) + self._margin) + 0.5, high)
        rows, columns = np.maximum(np.round(high - low), 1).astype(int).tolist()
        return Frame(self.view.through(np.eye(2), (low + high) / 2), (rows, columns))

    @cached_property
    def _region(self) -> tuple[Frame, Array]:
        """A coarse picture that is 255 where the film may be shown, and fades to 0."""
        frame = self.frame.scaled(_CELLS_PER_MARGIN / self._margin)
        border = 2 * (_BRIDGED + 1) * _CELLS_PER_MARGIN
        frame = Frame(frame.view, (frame.shape[0] + border, frame.shape[1] + border))
        shown = np.full(frame.shape, 255 * self.whole, np.uint8)
        for part in self._anatomy:
            shown = np.maximum(shown, _neighbourhood(part, frame))
        return frame, shown

    def grey(self, frame: Frame) -> Array:
        """The film in a frame, in 8 bits with bone bright, and black away from the anatomy."""
        inverted = any(part.inverted for part in self.analysis.parts)
        values = replace(frame.view, inverted=inverted).crop(frame.shape, 1)
        coarse, shown = self._region
        to_coarse = coarse.affine @ np.linalg.inv(frame.affine)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        weight = cv2.warpAffine(shown, to_coarse[:2], frame.shape[::-1], flags=flags)
        stride = max(min(frame.shape) // 200, 1)
        sample = values[::stride, ::stride][weight[::stride, ::stride] == 255]
        if not sample.size:
            return np.zeros(frame.shape, np.uint8)
        low, high = display_range(sample[None])
        # The brightest bone stays below white, so that a white outline shows on it.
        gain = 235 / (high - low)
        grey = cv2.addWeighted(values, gain, values, 0, -low * gain, dtype=cv2.CV_8U)
        return cv2.multiply(grey, weight, scale=1 / 255)


def _neighbourhood(part: list[Stroke], frame: Frame) -> Array:
    corner = frame.shape[::-1]
    paths = [np.clip(frame.place(one.points), 0, corner).round().astype(np.int32) for one in part]
    trusted = [path for path, one in zip(paths, part, strict=True) if one.colour != FLAGGED]
    hull = cv2.convexHull(np.concatenate(trusted or paths))
    drawn, inside = np.zeros((2, *frame.shape), np.uint8)
    for path in paths if any(len(path) > 1 for path in paths) else [hull]:
        cv2.fillPoly(drawn, [path], 1)
    cv2.fillPoly(inside, [hull], 1)
    # A flagged fit may have strayed onto a label.
    near = (drawn > 0) & (_margins_from(inside > 0) < 1.5)
    # Gaps between bones are bridged and holes filled, or they would look like lost bone.
    grown = (_margins_from(near) < _BRIDGED).astype(np.uint8)
    outer, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    depth = _margins_from(cv2.drawContours(grown, outer, -1, 1, cv2.FILLED) == 0)
    return (np.clip((depth - _BRIDGED + 1) * 4, 0, 1) * 255).astype(np.uint8)


def _margins_from(mask: Array) -> Array:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5) / _CELLS_PER_MARGIN
