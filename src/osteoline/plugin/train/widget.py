"""The widget that builds a model folder from labelled cases."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from qtpy.QtCore import QCoreApplication, Signal
from qtpy.QtWidgets import (
    QFileDialog,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QWidget,
)

from osteoline.core.errors import OsteolineError
from osteoline.plugin.controls.basic import AnatomyChoice, button, label, lay_out, row
from osteoline.plugin.state.workspace import workspace_of
from osteoline.plugin.train.modes import ShapeModes

if TYPE_CHECKING:
    import napari

    from osteoline.training.teaching.report import TrainingReport

_HINT = "Add a folder of annotated or corrected cases, or of images with masks."


class TrainModel(QWidget):
    _advanced = Signal(str, int, int)

    def __init__(self, napari_viewer: "napari.Viewer") -> None:
        super().__init__()
        self.workspace = workspace = workspace_of(napari_viewer)
        self._stop = Event()
        self.datasets = QListWidget(maximumHeight=44)
        self.output = QLineEdit(placeholderText="a new folder")
        self.bones = QLineEdit(
            placeholderText="masks only", toolTip="The names of the values 1, 2, …"
        )
        self.start, self.cancel = QPushButton("Train"), button(workspace, "Cancel", self._stop.set)
        self.progress = QProgressBar(textVisible=False, maximumHeight=8)
        self.report = QPlainTextEdit(_HINT, readOnly=True, minimumHeight=70, maximumHeight=120)
        self.modes = ShapeModes(workspace)
        self.add = button(workspace, "Add dataset…", self._add)
        remove = button(workspace, "Remove", self._remove)
        browse = button(workspace, "…", self._browse, "Choose the folder")
        lay_out(
            self,
            self.datasets,
            row(self.add, remove),
            row(label("Bones", wrap=False), self.bones),
            row(label("Model", wrap=False), self.output, browse),
            row(self.start, self.cancel),
            self.progress,
            self.report,
            row(label("Shapes of", wrap=False), AnatomyChoice(workspace)),
            self.modes,
        )
        self.start.clicked.connect(self._start)
        self._advanced.connect(self._advance)
        self.destroyed.connect(self._stop.set)
        QCoreApplication.instance().aboutToQuit.connect(self._stop.set)
        self._set_running(False)

    def _add(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A folder of labelled cases"):
            self.datasets.addItem(folder)
            self.output.setText(self.output.text() or f"{folder}_model")

    def _remove(self) -> None:
        chosen = self.datasets.currentRow()
        self.datasets.takeItem(chosen if chosen >= 0 else self.datasets.count() - 1)

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "An empty folder for the model"):
            self.output.setText(folder)

    def _start(self) -> None:
        folders = [self.datasets.item(index).text() for index in range(self.datasets.count())]
        if not folders or not self.output.text().strip():
            self.report.setPlainText(_HINT if not folders else "Name a folder for the model.")
            return
        output = Path(self.output.text().strip()).expanduser().absolute()
        bones = self.bones.text().replace(",", " ").split()
        self._stop.clear()
        self._set_running(True)
        work = partial(_train, folders, output, bones, self._step)
        self.workspace.run(work, partial(self._trained, output), self._failed)

    def _step(self, doing: str, done: int, total: int) -> None:
        """Runs off the GUI thread."""
        if self._stop.is_set():
            raise OsteolineError("cancelled; nothing was written")
        self._advanced.emit(doing, done, total)

    def _advance(self, doing: str, done: int, total: int) -> None:
        self.report.setPlainText(f"{doing}…")
        self.progress.setRange(0, total)
        self.progress.setValue(done)

    def _trained(self, output: Path, report: "TrainingReport") -> None:
        self._set_running(False)
        self.report.setPlainText(report.in_sentences())
        try:
            self.workspace.use_model(output)
        except OsteolineError as error:
            self.report.appendPlainText(f"The model is not in use yet: {error}.")

    def _failed(self, error: Exception) -> None:
        self._set_running(False)
        self.report.setPlainText(f"Stopped: {error}")
        self.workspace.report(error)

    def _set_running(self, running: bool) -> None:
        self.start.setEnabled(not running)
        self.cancel.setEnabled(running)
        self.progress.setVisible(running)


def _train(
    folders: list[str], output: Path, bones: list[str], step: Callable[[str, int, int], None]
) -> "TrainingReport":
    from osteoline.training.teaching.lesson import train

    return train(folders, output, bones=bones, progress=step)
