"""The tab that opens a folder and lists its cases."""

from pathlib import Path

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QCheckBox, QFileDialog, QListWidget, QWidget

from osteoline.plugin.controls.basic import AnatomyChoice, button, label, lay_out, row
from osteoline.plugin.reading.cases import Case, is_writable
from osteoline.plugin.reading.worklist import Worklist
from osteoline.plugin.state.workspace import Workspace


class CaseList(QWidget):
    def __init__(self, workspace: Workspace, worklist: Worklist) -> None:
        super().__init__()
        self._workspace, self._worklist = workspace, worklist
        self._counting = QTimer(self, singleShot=True, interval=0)
        self._counting.timeout.connect(self._count)
        self.open = button(workspace, "Open folder…", self._ask)
        self.hide_results = QCheckBox("Hide automatic results", checked=workspace.blinded)
        self.hide_order = QCheckBox("Hide names and visit order")
        self.list = QListWidget(uniformItemSizes=True)
        self.count = label("Open a folder of radiographs, or of results. Your work saves itself.")
        top = row(self.open, AnatomyChoice(workspace))
        lay_out(self, top, self.hide_results, self.hide_order, self.list, self.count)
        self.hide_results.toggled.connect(workspace.blind)
        self.hide_results.toggled.connect(self.fill)
        self.hide_order.toggled.connect(worklist.hide_order)
        self.list.currentRowChanged.connect(self._picked)
        worklist.listed.connect(self.fill)
        worklist.updated.connect(self._update)

    def _ask(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder of cases"):
            self.open_folder(Path(folder))

    def open_folder(self, folder: Path) -> None:
        question = "That folder is read-only. Choose where to keep your work"
        if is_writable(folder):
            self._worklist.open(folder)
        elif results := QFileDialog.getExistingDirectory(self, question):
            self._worklist.open(folder, Path(results))

    def fill(self) -> None:
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems([self._text(case) for case in self._worklist.places])
        self.list.blockSignals(False)
        if wanted := self._worklist.wanted:
            self._update(wanted)

    def _text(self, case: Case) -> str:
        worklist = self._worklist
        flags = f"{case.doubts} to check" if case.doubts and not self._workspace.blinded else ""
        notes = ["read" if worklist.reader in case.read_by else flags, worklist.problem(case)]
        return " · ".join(filter(None, [worklist.title(case), *notes]))

    def _update(self, case: Case) -> None:
        if case not in self._worklist.places:
            return
        self.list.item(self._worklist.places[case]).setText(self._text(case))
        if case is self._worklist.wanted:
            self.list.blockSignals(True)
            self.list.setCurrentRow(self._worklist.places[case])
            self.list.blockSignals(False)
        self._counting.start()

    def _count(self) -> None:
        if self._worklist.cases:
            done = sum(self._worklist.reader in one.read_by for one in self._worklist.places)
            self.count.setText(f"You have read {done} of {len(self._worklist.places)} cases.")

    def _picked(self, index: int) -> None:
        if index >= 0:
            self._worklist.go(self._worklist.cases[index])
