"""The buttons that undo, save and restore, at the foot of each widget."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import (
    QFileDialog,
    QWidget,
)

from osteoline.core.errors import OsteolineError
from osteoline.io import analysis_file
from osteoline.io.export.tables import JOINTS, joint_rows
from osteoline.io.pictures.strokes import FLAGGED
from osteoline.plugin.controls.basic import button, label, lay_out, row
from osteoline.plugin.state import keeping
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.workspace import Workspace


class Keeping(QWidget):
    """Undo and redo, the ways to save, and the offer of work that a crash left unsaved."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, make = workspace, partial(button, workspace)
        self.undo, self.redo = make("Undo", workspace.undo), make("Redo", workspace.redo)
        self.save = make(
            "Save…", partial(self._write, analysis_file.SUFFIX, _save), "Save the analysis"
        )
        self.export = make(
            "Table…", partial(self._write, ".csv", _table), "Export the table of joints"
        )
        self.report = make(
            "Report…", partial(self._write, ".html", _report), "Write a page to print"
        )
        self.restore = make("Restore", partial(workspace.keeper.recover, True))
        self.discard = make("Discard", partial(workspace.keeper.recover, False))
        self.offer = row(
            label("This film has unsaved work from earlier."), self.restore, self.discard
        )
        self.warning = label()
        self.warning.setStyleSheet(f"border: 2px solid {FLAGGED}; padding: 2px;")
        lay_out(
            self,
            self.warning,
            self.offer,
            row(self.undo, self.redo, self.save, self.export, self.report),
        )
        workspace.changed.connect(self._show)
        workspace.keeper.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        study = self._workspace.study
        for widget, steps in (
            (self.undo, study and study.past),
            (self.redo, study and study.future),
        ):
            widget.setEnabled(bool(steps))
            widget.setToolTip(steps[-1][0] if steps else "")
        self.warning.setText(self._workspace.keeper.warning)
        self.warning.setVisible(bool(self.warning.text()))
        self.offer.setVisible(bool(study and study.recovered))
        for widget in (self.export, self.report):
            widget.setEnabled(not self._workspace.blinded)

    def _write(self, suffix: str, write: Callable[[Study, Path], Path]) -> None:
        study = self._workspace.study
        self._workspace.take_edits(study)
        if not study or not (study.analysis.parts or study.analysis.edited):
            raise OsteolineError("there is nothing to save yet")
        near = study.file or getattr(study.source, "path", None)
        suggestion = (near.parent if near else Path()) / (Path(study.name).name + suffix)
        if path := QFileDialog.getSaveFileName(self, "Save", str(suggestion), f"*{suffix}")[0]:
            self._workspace.run(partial(write, study, Path(path)), self._written)

    def _written(self, path: Path) -> None:
        self._show()
        self._workspace.say(f"Saved {path}")


def _save(study: Study, path: Path) -> Path:
    return keeping.save(study, keeping.full_name(path))


def _table(study: Study, path: Path) -> Path:
    image = study.radiograph.path
    JOINTS.write(path, joint_rows(study.analysis, image.name if image else study.name))
    return path


def _report(study: Study, path: Path) -> Path:
    from osteoline.io.report.case import write_report

    write_report(path, [(study.radiograph, study.analysis)], names=[study.name])
    return path
