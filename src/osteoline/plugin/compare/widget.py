"""The widget that compares the open films as visits of one patient."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QListWidget, QListWidgetItem, QWidget

from osteoline.core.corrections.parts import is_stale
from osteoline.core.errors import OsteolineError
from osteoline.core.record import Analysis
from osteoline.core.record.change import Change
from osteoline.io.change.file import write_results
from osteoline.io.change.words import describe_change
from osteoline.plugin.compare.results import Results
from osteoline.plugin.controls.basic import button, label, lay_out, row
from osteoline.plugin.layers.canvas import layer_of
from osteoline.plugin.reader import read_study
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.tasks import Task
from osteoline.plugin.state.workspace import workspace_of
from osteoline.visits import Case, compared

if TYPE_CHECKING:
    import napari

_HINT = "Tick two or more films, with the earliest at the top. Drag to reorder them."
_STUDY_ID = Qt.ItemDataRole.UserRole


class CompareVisits(QWidget):
    def __init__(self, napari_viewer: "napari.Viewer") -> None:
        super().__init__()
        self.workspace = workspace = workspace_of(napari_viewer)
        self.change: Change | None = None
        self._cases: list[Case] = []
        self._sources: list[tuple[Study, Analysis]] = []
        """What the last comparison started from, to notice a correction."""
        self._task: Task | None = None
        self.films = QListWidget(maximumHeight=76, toolTip=_HINT)
        self.films.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.add = button(workspace, "Add…", self._add, "Open images or analysis files")
        self.run = button(workspace, "Compare", self.compare)
        self.save = button(workspace, "Save…", self._save, "Write the numbers, pictures and report")
        self.status, self.results = label(_HINT), Results()
        rows = self.films, row(self.add, self.run, self.save), self.status
        lay_out(self, *rows, self.results).layout().setStretch(len(rows), 1)
        self.results.chosen.connect(self._go_to)
        self.films.itemClicked.connect(self._bring_forward)
        self.films.itemChanged.connect(self._forget)
        self.films.model().rowsMoved.connect(self._forget)
        workspace.changed.connect(self._follow)
        workspace.said.connect(self._say)
        workspace.viewer.layers.events.removed.connect(self._follow)
        self._follow()
        self._forget()

    @property
    def visits(self) -> list[Study]:
        """The ticked films, in order."""
        studies = {study.id: study for study in self.workspace.studies}
        items = map(self.films.item, range(self.films.count()))
        ticked = (item for item in items if item.checkState() == Qt.CheckState.Checked)
        return [studies[item.data(_STUDY_ID)] for item in ticked]

    def _say(self, text: str) -> None:
        self.status.setText(text)

    def _follow(self, *_: object) -> None:
        """Keep the list to the open films, and the result to their present analyses."""
        studies = {study.id: study for study in self.workspace.studies}
        for index in reversed(range(self.films.count())):
            if studies.pop(self.films.item(index).data(_STUDY_ID), None) is None:
                self.films.takeItem(index)
        for study in studies.values():
            item = QListWidgetItem(study.name)
            item.setData(_STUDY_ID, study.id)
            item.setCheckState(Qt.CheckState.Checked)
            self.films.addItem(item)
        self.run.setEnabled(not self.workspace.blinded)
        if self.workspace.blinded:
            self._forget()
            self._say("Automatic results are hidden.")
        elif self._sources and self.visits != [study for study, _ in self._sources]:
            self._forget()
        elif any(study.analysis is not analysis for study, analysis in self._sources):
            self._clear("Waiting for the corrected outlines…")
            if not any(is_stale(study.analysis) for study in self.visits):
                self.compare()

    def _clear(self, text: str) -> None:
        if self._task:
            self._task.cancel()
        self.change, self._cases = None, []
        self.results.clear()
        self.save.setEnabled(False)
        self._say(text)

    def _forget(self, *_: object) -> None:
        self._sources = []
        self._clear(_HINT)

    def _bring_forward(self, item: QListWidgetItem) -> None:
        [study] = (one for one in self.workspace.studies if one.id == item.data(_STUDY_ID))
        self.workspace.choose(layer_of(self.workspace.viewer, study, None))

    def _add(self) -> None:
        paths = QFileDialog.getOpenFileNames(self, "Images or analysis files")[0]

        def show(studies: list[Study]) -> None:
            for study in studies:
                self.workspace.open(study)

        self.workspace.run(lambda: [read_study(Path(path)) for path in paths], show)

    def compare(self) -> None:
        studies = self.visits
        if len(studies) < 2:
            raise OsteolineError("open and tick at least two films")
        self._clear("Comparing…")
        self._sources = sources = [(study, study.analysis) for study in studies]
        model = next((one for one in studies if one.analysis.parts), studies[0]).model

        def work() -> tuple[Change, list[Case]]:
            cases = [(study.radiograph, analysis) for study, analysis in sources]
            return compared(cases, model, labels=[study.name for study in studies])

        self._task = self.workspace.run(work, self._show)

    def _show(self, outcome: tuple[Change, list[Case]]) -> None:
        sources, self._sources = self._sources, []
        change, cases = outcome
        # A film that was analyzed just now shows its outlines, so that they can be corrected.
        for (study, before), (_, analysis) in zip(sources, cases, strict=True):
            if not before.parts:
                self.workspace.commit(analysis, "Analyze", study=study)
        self._sources = [(study, study.analysis) for study, _ in sources]
        self.change, self._cases = change, cases
        self.results.show_change(change, [radiograph for radiograph, _ in cases])
        self.save.setEnabled(True)
        self._say(describe_change(change))

    def _go_to(self, part: int, joint: str) -> None:
        """Show the joint on the current film too."""
        studies = [study for study, _ in self._sources]
        if self.change and (study := self.workspace.study) in studies:
            index = self.change.parts[part].indices[studies.index(study)]
            if index is not None and joint in self.workspace.analysis.parts[index].joints:
                self.workspace.select(index, joint)

    def _save(self) -> None:
        if self.change and (folder := QFileDialog.getExistingDirectory(self, "Save into")):
            work = partial(_write, Path(folder), self.change, self._cases)
            self.workspace.run(work, lambda _: self._say(f"Saved into {folder}"))


def _write(folder: Path, change: Change, cases: list[Case]) -> None:
    from osteoline.io.report.case import write_report

    write_results(folder, change, [radiograph for radiograph, _ in cases])
    write_report(folder / "report.html", cases, change=change)
