"""A slider that moves a bone's shape model along one of its modes."""

import numpy as np
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QComboBox, QSizePolicy, QSlider, QWidget

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, close
from osteoline.core.locate.frames import pointing
from osteoline.core.shape.model import ShapeModel
from osteoline.io.pictures.strokes import RELIABLE
from osteoline.plugin.controls.basic import label, lay_out, row
from osteoline.plugin.layers.figures import DIMMED
from osteoline.plugin.state.workspace import Workspace

_MOST_MODES = 10
_MOST_SD = 3


class ShapeModes(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shapes: dict[str, ShapeModel] = {}
        self._shown: object = None
        self.bone, self.mode, self.drawing = QComboBox(), QComboBox(), _Drawing()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(-10 * _MOST_SD, 10 * _MOST_SD)
        self.caption = label(wrap=False)
        lay_out(self, row(self.bone, self.mode), self.drawing, row(self.slider, self.caption))
        self.bone.currentIndexChanged.connect(self._list_modes)
        self.mode.currentIndexChanged.connect(self._draw)
        self.slider.valueChanged.connect(self._draw)
        workspace.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        try:
            model = self._workspace.model
        except OsteolineError:
            return
        if model is not self._shown:
            self._shown = model
            lent = model.base.anatomy.bones if model.base else {}
            bones = sorted(model.anatomy.bones, key=lambda name: name in lent)
            self._workspace.run(lambda: {name: model.shapes[name] for name in bones}, self._list)

    def _list(self, shapes: dict[str, ShapeModel]) -> None:
        self.bone.clear()
        self._shapes = shapes
        self.bone.addItems(list(shapes))

    def _list_modes(self) -> None:
        self.mode.clear()
        if model := self._shapes.get(self.bone.currentText()):
            variances = (model.modes**2).sum(axis=(1, 2))
            for number, share in enumerate(variances[:_MOST_MODES] / variances.sum(), 1):
                self.mode.addItem(f"Mode {number} ({share:.0%})")

    def _draw(self) -> None:
        model, sd = self._shapes.get(self.bone.currentText()), self.slider.value() / 10
        self.caption.setText(f"{sd:+.1f} SD")
        self.drawing.curves = []
        if model and self.mode.count():
            upright, move = (
                pointing(model.mean[-1] - model.mean[-2]),
                model.modes[self.mode.currentIndex()],
            )
            shapes = [(model.mean + one * move)[: -model.anchors] @ upright for one in (0, sd)]
            self.drawing.curves = [close(shape) if model.closed else shape for shape in shapes]
        self.drawing.update()


class _Drawing(QWidget):
    """The mean shape in grey, and the moved one over it."""

    def __init__(self) -> None:
        super().__init__(minimumHeight=130)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.curves: list[Array] = []

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.curves:
            return
        low, high = self.curves[0].min(axis=0), self.curves[0].max(axis=0)
        room = np.array([self.height(), self.width()])
        zoom = 0.8 * (room / np.maximum(high - low, 1e-6)).min()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for curve, colour, width in zip(self.curves, (DIMMED, RELIABLE), (1, 2), strict=True):
                places = (curve - (low + high) / 2) * zoom + room / 2
                painter.setPen(QPen(QColor(colour), width))
                painter.drawPolyline([QPointF(x, y) for y, x in places.tolist()])
