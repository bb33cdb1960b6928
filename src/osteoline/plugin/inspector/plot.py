"""A bone's strip, the probability along it and its features, drawn one above the other."""

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from osteoline.core.erosion.features import FEATURE_NAMES
from osteoline.core.erosion.inspection import Inspection
from osteoline.core.erosion.texture import DEEP_LAYOUT
from osteoline.core.geometry import Array, runs

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
CURVES = {"ASM fit": "#56b4e9", "snake 1": "#009e73", "snake 2": "#cc79a7", "snake 3": "#f0e442"}
LESION = "#d55e00"

_PANELS = {"strip": 0.42, "probability": 0.2, "features": 0.38}
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class InspectionPlot(QWidget):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(minimumHeight=280, minimumWidth=280, mouseTracking=True)
        self.inspection = inspection
        self.eroded, self.threshold = np.zeros(len(inspection.probability), bool), 0.5
        self._pointed = ""
        low, high = np.percentile(inspection.grey, [0.5, 99.5])
        self._strip = _picture((inspection.grey[::-1] - low) / max(high - low, 1e-9))
        features = inspection.features - np.median(inspection.features, axis=1, keepdims=True)
        self._features = _picture(0.5 + features / (6 * features.std(axis=1)[:, None] + 1e-9))

    def mark(self, eroded: list[bool], threshold: float) -> None:
        self.eroded, self.threshold = np.array(eroded), threshold
        self.update()

    def panels(self) -> list[QRectF]:
        """Each has a line of text above it, and the last one below it too."""
        line, top, boxes = self.fontMetrics().height() + 2, 0.0, []
        for share in _PANELS.values():
            boxes.append(
                QRectF(2, top + line, self.width() - 4, share * (self.height() - 4 * line))
            )
            top = boxes[-1].bottom()
        return boxes

    def paintEvent(self, event: QPaintEvent) -> None:
        strip, probability, features = self.panels()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("#16181d"))
            painter.drawImage(features, self._features)
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            self._paint_strip(painter, strip)
            self._paint_probability(painter, probability)
            self._caption(painter, features, "The 14 features", _LEFT)
            below = features.translated(0, features.height() + self.fontMetrics().height() + 2)
            self._caption(
                painter, below, self._pointed or "Point at a feature for its value", _LEFT
            )

    def _paint_strip(self, painter: QPainter, box: QRectF) -> None:
        def heights(offsets: Array) -> Array:
            rows = (offsets + DEEP_LAYOUT.inward) / DEEP_LAYOUT.row_step
            return np.clip((rows + 0.5) / DEEP_LAYOUT.rows, 0, 1)

        painter.drawImage(box, self._strip)
        curves = [np.zeros(len(self.eroded)), *self.inspection.snakes]
        for index, ((name, colour), offsets) in enumerate(zip(CURVES.items(), curves, strict=True)):
            painter.setPen(QPen(QColor(colour), 1.2))
            painter.drawPolyline(_points(box, heights(offsets)))
            self._caption(painter, box.translated(index * box.width() / 4, 0), name, _LEFT, colour)
        painter.setPen(QPen(QColor(LESION), 2))
        roof, floor = (_points(box, heights(offsets)) for offsets in self.inspection.lesion)
        for run in runs(self.eroded):
            painter.drawPolygon(roof[run] + floor[run][::-1])
        painter.setPen(QColor("white"))
        for side, align in zip(self.inspection.sides, (_LEFT, None, _RIGHT), strict=False):
            if align and side != "articular":
                painter.drawText(box.adjusted(3, 0, -3, 0), align, side)

    def _paint_probability(self, painter: QPainter, box: QRectF) -> None:
        step = box.width() / len(self.eroded)
        painter.fillRect(box, QColor("black"))
        for run in runs(self.eroded):
            marked = box.adjusted(run.start * step, 0, run.stop * step - box.width(), 0)
            painter.fillRect(marked, QColor(LESION))
        painter.setPen(QPen(QColor("#bbbbbb"), 1, Qt.PenStyle.DashLine))
        painter.drawPolyline(_points(box, np.full(len(self.eroded), self.threshold)))
        painter.setPen(QPen(QColor("white"), 1.6))
        painter.drawPolyline(_points(box, self.inspection.probability))
        self._caption(painter, box, "Probability of erosion, 0 to 1", _LEFT)

    def _caption(
        self,
        painter: QPainter,
        box: QRectF,
        text: str,
        align: Qt.AlignmentFlag,
        colour: str = "white",
    ) -> None:
        painter.setPen(QColor(colour))
        painter.drawText(box.translated(0, -self.fontMetrics().height() - 1), align, text)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        box, features = self.panels()[-1], self.inspection.features
        away = event.position() - box.topLeft()
        row, column = np.floor(
            features.shape * np.array([away.y() / box.height(), away.x() / box.width()])
        ).astype(int)
        inside = 0 <= row < len(features) and 0 <= column < features.shape[1]
        self._pointed = (
            f"{row + 1}. {FEATURE_NAMES[row]}: {features[row, column]:.2f}" if inside else ""
        )
        self.update()


def _points(box: QRectF, heights: Array) -> list[QPointF]:
    """A curve across the box, with heights from 0 at its bottom to 1 at its top."""
    return [
        QPointF(
            box.left() + (index + 0.5) / len(heights) * box.width(),
            box.bottom() - height * box.height(),
        )
        for index, height in enumerate(heights.tolist())
    ]


def _picture(values: Array) -> QImage:
    grey = np.ascontiguousarray(np.clip(values, 0, 1) * 255, np.uint8)
    rows, columns = grey.shape
    return QImage(grey.data, columns, rows, columns, QImage.Format.Format_Grayscale8).copy()
