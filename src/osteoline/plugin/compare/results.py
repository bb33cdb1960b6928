"""The table of changes, with the chosen joint's flicker, subtraction and plot."""

from qtpy.QtCore import QByteArray, QRectF, Qt, QTimer, Signal
from qtpy.QtGui import QColor, QImage, QPainter
from qtpy.QtSvgWidgets import QSvgWidget
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from osteoline.core.geometry import Array
from osteoline.core.radiograph import Radiograph
from osteoline.core.record.change import Change
from osteoline.io.change.pictures import LEGEND, CloseUp, subtracted
from osteoline.io.change.plot import plot_svg
from osteoline.io.change.words import describe_difference, part_name
from osteoline.io.pictures.strokes import FLAGGED
from osteoline.plugin.controls.basic import label, lay_out, row

_FRAME_MS = 500
_KEY = Qt.ItemDataRole.UserRole


class Picture(QWidget):
    """An RGB array, as large as the dock allows."""

    def __init__(self, tip: str) -> None:
        super().__init__(toolTip=tip, minimumHeight=150, minimumWidth=180)
        self.pixels: Array | None = None

    def set_pixels(self, pixels: Array | None) -> None:
        self.pixels = pixels
        self.update()

    def paintEvent(self, _: object) -> None:
        if self.pixels is not None:
            height, width, _ = self.pixels.shape
            image = QImage(self.pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
            size = image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(QRectF(0, 0, size.width(), size.height()), image)


class Results(QWidget):
    chosen = Signal(int, str)

    def __init__(self) -> None:
        super().__init__()
        self._change: Change | None = None
        self._radiographs: list[Radiograph] = []
        self._frames: list[tuple[str, Array]] = []
        self.table = QTreeWidget(rootIsDecorated=False, minimumHeight=100)
        self.table.setHeaderLabels(["", "Change ± SD", "Erosions"])
        self.bones = QComboBox(toolTip="The bone that stays still")
        self.flickers = QCheckBox("Flicker", checked=True)
        self.caption, self.note = label(), label()
        self.flicker, self.subtraction = Picture("The visits in turn"), Picture(LEGEND)
        self.plot, self.tabs = QSvgWidget(), QTabWidget()
        top, both = (
            row(self.bones, self.flickers, self.caption),
            row(self.flicker, self.subtraction),
        )
        pictures = lay_out(QWidget(), top, both, label(LEGEND))
        pictures.layout().setStretch(1, 1)
        self.tabs.addTab(pictures, "Pictures")
        self.tabs.addTab(self.plot, "Over time")
        layout = lay_out(self, self.table, self.note, self.tabs).layout()
        layout.setStretch(0, 1)
        layout.setStretch(2, 1)
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)
        self.table.currentItemChanged.connect(self._show_row)
        self.table.itemClicked.connect(lambda item: self.chosen.emit(*item.data(0, _KEY)))
        self.bones.activated.connect(self._show_bone)
        self._last_key: tuple[int, str] | None = None

    def clear(self) -> None:
        self._change, self._radiographs = None, []
        self.table.clear()
        self._show_row(None)

    def show_change(self, change: Change, radiographs: list[Radiograph]) -> None:
        self._change, self._radiographs = change, radiographs
        items = {}
        for index, part in enumerate(change.parts):
            rows = [(n, j.series[-1], "mm", j.erosion_status) for n, j in part.joints.items()]
            rows += [(n, one.change, one.unit, None) for n, one in part.measures.items()]
            for name, last, unit, erosions in rows:
                title = f"{index + 1}: " * (len(change.parts) > 1) + name
                texts = [title, describe_difference(last, unit), erosions or ""]
                items[index, name] = item = QTreeWidgetItem(self.table, texts)
                item.setData(0, _KEY, (index, name))
                item.setToolTip(0, part_name(change, index))
                for column, marked in ((1, last.detected), (2, erosions in ("new", "grown"))):
                    if marked:
                        item.setForeground(column, QColor(FLAGGED))
                        item.setText(column, item.text(column) + " *")
        for column in (0, 1):
            self.table.resizeColumnToContents(column)
        # After a correction, the same joint stays in view.
        key = self._last_key if self._last_key in items else next(iter(items), None)
        self.table.setCurrentItem(items[key] if key else None)

    def _show_row(self, item: QTreeWidgetItem | None) -> None:
        self.bones.clear()
        self.note.clear()
        self.tabs.setEnabled(item is not None)
        self.plot.load(QByteArray())
        if item and (change := self._change):
            part, name = item.data(0, _KEY)
            self._last_key, record = (part, name), change.parts[part]
            joint = record.joints.get(name)
            last = joint.series[-1] if joint else record.measures[name].change
            notes = [last.reason, joint and joint.erosion_reason]
            if last.smallest_detectable:
                side = "Beyond" if last.detected else "Within"
                notes[0] = f"{side} the smallest detectable change, {last.smallest_detectable:.2f}"
            self.note.setText("; ".join(dict.fromkeys(note for note in notes if note)))
            self.bones.addItems(list(joint.alignments) if joint else [])
            self.plot.load(QByteArray(plot_svg(change, part, name).encode()))
            self.plot.renderer().setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
        self._show_bone()

    def _show_bone(self, *_: object) -> None:
        self._frames, difference = [], None
        if (change := self._change) and self._last_key and (bone := self.bones.currentText()):
            close_up = CloseUp(change, self._radiographs, *self._last_key, bone)
            frames = zip(change.visits, close_up.aligned(), strict=True)
            self._frames = [(visit.label, frame) for visit, frame in frames if frame is not None]
            difference = subtracted([close_up], len(change.visits) - 1)
        self.subtraction.set_pixels(difference)
        self._show_frame()
        self._timer.start() if self._frames else self._timer.stop()

    def _tick(self) -> None:
        if self.flickers.isChecked() and self.flicker.isVisible():
            self._frames.append(self._frames.pop(0))
            self._show_frame()

    def _show_frame(self) -> None:
        name, frame = self._frames[0] if self._frames else ("", None)
        self.caption.setText(name)
        self.flicker.set_pixels(frame)
