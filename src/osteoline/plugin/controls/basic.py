"""Small controls that several widgets share."""

from collections.abc import Callable

from qtpy.QtCore import Qt
from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from osteoline.core.corrections.parts import without_corrections
from osteoline.core.errors import OsteolineError
from osteoline.core.record import Analysis
from osteoline.io.model.folder import BUNDLED, bundled_names
from osteoline.io.words import describe, describe_side
from osteoline.plugin.state.workspace import Workspace


def scrolled(widget: QWidget) -> QScrollArea:
    """The widget in a frame that scrolls, so that a dock never outgrows the screen."""
    area = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(widget)
    area.setMinimumWidth(widget.minimumSizeHint().width() + 16)
    return area


def lay_out(parent: QWidget, *widgets: QWidget, across: bool = False) -> QWidget:
    layout = (QHBoxLayout if across else QVBoxLayout)(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
    return parent


def row(*widgets: QWidget) -> QWidget:
    return lay_out(QWidget(), *widgets, across=True)


def label(text: str = "", wrap: bool = True) -> QLabel:
    """Plain text, since it may hold a file's name or a reader's words."""
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    widget.setMinimumWidth(wrap)  # A long path must not widen the dock.
    return widget


def guarded(workspace: Workspace, action: Callable[[], object]) -> Callable[..., None]:
    """The action as a slot: it sees the latest edits, and a refusal goes to the status line."""

    def slot(*_: object) -> None:
        try:
            workspace.take_edits()
            action()
        except (OsteolineError, OSError) as error:
            workspace.report(error)

    return slot


def button(
    workspace: Workspace, text: str, action: Callable[[], object], tip: str = ""
) -> QPushButton:
    widget = QPushButton(text, toolTip=tip)
    widget.clicked.connect(guarded(workspace, action))
    return widget


def bind(widget: QWidget, key: str, action: Callable[[], object]) -> None:
    """A key that works all over the window while the widget is shown, but not in a text field."""
    QShortcut(QKeySequence(key), widget, autoRepeat=False).activated.connect(action)


def hand_names(analysis: Analysis) -> list[str]:
    names = []
    for number, part in enumerate(analysis.parts, 1):
        side = describe_side(part.laterality, part.side)
        names.append(f"Hand {number}, {side or ('found' if part.landmarks else 'not found')}")
    return names


class AnatomyChoice(QComboBox):
    """The bundled anatomies, and any model folder."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(toolTip="The anatomy, or a model folder of your own")
        self._workspace = workspace
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        for name in bundled_names():
            self.addItem(name, str(BUNDLED / name))
        self.addItem("Model folder…", "")
        self.activated.connect(guarded(workspace, self._chosen))
        workspace.changed.connect(self._show)
        self._show()

    def _chosen(self) -> None:
        folder = self.currentData() or QFileDialog.getExistingDirectory(self, "Model folder")
        try:
            if folder:
                self._workspace.use_model(folder)
        finally:
            self._show()

    def _show(self) -> None:
        try:
            folder = self._workspace.model.folder
        except OsteolineError:
            self.setCurrentIndex(self.count() - 1)
            return
        if self.findData(str(folder)) < 0:
            self.insertItem(self.count() - 1, folder.name, str(folder))
        self.setCurrentIndex(self.findData(str(folder)))


class Discard(QPushButton):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Discard corrections", toolTip="Grades, notes, side and spacing stay")
        self._workspace = workspace
        self.clicked.connect(guarded(workspace, self._discard))
        workspace.changed.connect(self._show)
        self._show()

    def _discard(self) -> None:
        analysis = without_corrections(self._workspace.analysis)
        self._workspace.commit(analysis, "Discard the corrections")

    def _show(self) -> None:
        corrected = any(part.corrected for part in self._workspace.analysis.parts)
        self.setEnabled(corrected and not self._workspace.blinded)


class Status(QLabel):
    """What was last said or, after any change, what the analysis holds."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText, minimumWidth=1)
        self._workspace = workspace
        workspace.said.connect(self._say)
        workspace.changed.connect(self._describe)
        self._describe()

    def _say(self, text: str) -> None:
        self.setText(text)

    def _describe(self) -> None:
        analysis = self._workspace.analysis
        shown = analysis.parts and not self._workspace.blinded
        mixed = "; refitted in part by another model" * ("+" in analysis.methods.get("model", ""))
        self.setText(describe(analysis) + mixed if shown else "")
