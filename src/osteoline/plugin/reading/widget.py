"""Read a study: the worklist, the joints, the corrections and the grades in one dock."""

import html
from functools import partial

import napari
from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QShortcut, QShowEvent
from qtpy.QtWidgets import QCheckBox, QDockWidget, QLineEdit, QSizePolicy, QTabWidget, QWidget

from osteoline.core.corrections.film import with_reading
from osteoline.core.errors import OsteolineError
from osteoline.core.record.reading import Reading
from osteoline.plugin.controls.basic import (
    Status,
    bind,
    button,
    guarded,
    label,
    lay_out,
    row,
    scrolled,
)
from osteoline.plugin.controls.keeping_bar import Keeping
from osteoline.plugin.reading.case_list import CaseList
from osteoline.plugin.reading.scoring import ScoreForm
from osteoline.plugin.reading.tools import Correct, Review
from osteoline.plugin.reading.worklist import Worklist
from osteoline.plugin.state.workspace import workspace_of


class ReadStudy(QWidget):
    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        self._workspace = workspace = workspace_of(napari_viewer)
        self.worklist = worklist = Worklist(workspace)
        self.reader = QLineEdit(placeholderText="Reader id", maxLength=40, maximumWidth=80)
        self.title = label(wrap=False)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.previous = button(
            workspace, "Back", partial(worklist.step, -1), "The case before (PgUp)"
        )
        self.next = button(workspace, "Next", partial(worklist.step, 1), "The next case (PgDn)")
        self.read = QCheckBox("Read", toolTip="M marks the case as read and moves on")
        self.note = QLineEdit(placeholderText="Your note on this case")
        self.overlay = QCheckBox("Overlay", toolTip="H shows the bare film, and the overlay again")
        self.cases, self.review = CaseList(workspace, worklist), Review(workspace)
        self.correct, self.score = Correct(workspace), ScoreForm(workspace, worklist)
        self.keeping, self.tabs = Keeping(workspace), QTabWidget()
        pages = {
            "Cases": self.cases,
            "Joints": self.review,
            "Correct": self.correct,
            "Score": self.score,
        }
        for name, page in pages.items():
            self.tabs.addTab(scrolled(page), name)
        top = row(self.reader, self.title, self.previous, self.next)
        top.layout().setStretchFactor(self.title, 1)
        remarks = row(self.read, self.note, self.overlay)
        lay_out(self, top, self.tabs, Status(workspace), remarks, self.keeping)
        self.layout().setContentsMargins(2, 0, 6, 0)
        self._behind = False
        self._connect()
        self._show()

    def sizeHint(self) -> QSize:
        return QSize(390, 620)

    def showEvent(self, event: QShowEvent) -> None:
        if isinstance(dock := self.parent(), QDockWidget):
            dock.visibilityChanged.connect(self._in_front, Qt.ConnectionType.UniqueConnection)

    def _in_front(self, in_front: bool) -> None:
        """Qt keeps the keys of a dock that lies behind another; no grade is given unseen."""
        self._behind = not in_front
        for key in self.score.findChildren(QShortcut):
            key.setEnabled(in_front)

    def _connect(self) -> None:
        safely, canvas = partial(guarded, self._workspace), self._workspace.canvas
        keys = {
            "PgDown": self.next.click,
            "PgUp": self.previous.click,
            "J": safely(partial(self._step, 1)),
            "K": safely(partial(self._step, -1)),
            "Y": self.review.accept.click,
            "N": self.review.reject.click,
            "H": self.overlay.click,
            "M": safely(self._finish_case),
        }
        for key, action in keys.items():
            bind(self, key, action)
        self.reader.textChanged.connect(self._reader_changed)
        self.read.clicked.connect(safely(lambda: self._remark(read=self.read.isChecked())))
        self.note.textEdited.connect(safely(lambda: self._remark(note=self.note.text())))
        for field in (self.reader, self.note):
            field.returnPressed.connect(self.tabs.setFocus)
        self.overlay.clicked.connect(lambda: canvas.show_overlay(self.overlay.isChecked()))
        canvas.overlay_changed.connect(self._show)
        self._workspace.changed.connect(self._show)

    def _show(self) -> None:
        study = self._workspace.study
        own = self._workspace.analysis.readings.get(self.worklist.reader, Reading())
        self.title.setText(study.name if study else "")
        self.title.setToolTip(html.escape(self.title.text()))
        self.read.setChecked(own.read)
        self.overlay.setChecked(self._workspace.canvas.overlay)
        if self.note.text() != own.note:
            self.note.setText(own.note)

    def _reader_changed(self, text: str) -> None:
        self.worklist.reader = text.strip()
        self.cases.fill()
        self.score.refresh()
        self._show()

    def _step(self, by: int) -> None:
        if self.score.isVisible() and not self._behind:
            self.score.step(by)
        else:
            if self.cases.isVisible():
                self.tabs.setCurrentIndex(1)
            self.review.table.step(by)

    def _remark(self, **changes: bool | str) -> None:
        workspace = self._workspace
        try:
            if workspace.study is None:
                raise OsteolineError("open a radiograph first")
            analysis = with_reading(workspace.analysis, self.worklist.reader, **changes)
            is_note = "note" in changes
            workspace.commit(analysis, "Write a note" if is_note else "Mark as read", merge=is_note)
        finally:
            self._show()

    def _finish_case(self) -> None:
        self._remark(read=True)
        if self.worklist.on_screen:
            self.worklist.step(1)
