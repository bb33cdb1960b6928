"""The tabs in which a reader judges erosions and corrects the analysis."""

from functools import partial

import numpy as np
from napari.layers import Layer
from qtpy.QtWidgets import QComboBox, QDoubleSpinBox, QWidget

from osteoline.core.corrections.erosions import Verdict, with_verdict
from osteoline.core.corrections.film import calibrated, with_laterality
from osteoline.core.errors import OsteolineError
from osteoline.core.record import Analysis
from osteoline.core.stages.setup import begin, complete
from osteoline.options import LATERALITIES
from osteoline.plugin.controls.basic import (
    Discard,
    button,
    guarded,
    hand_names,
    label,
    lay_out,
    row,
)
from osteoline.plugin.controls.joint_table import JointTable
from osteoline.plugin.layers import figures, filling
from osteoline.plugin.layers.canvas import layer_of
from osteoline.plugin.state.workspace import Workspace

_KEYS = "PgDn, PgUp: case. J, K: joint. Y, N: accept, reject. H: overlay. M: mark as read."


def pick_tool(workspace: Workspace, role: str, mode: str, hint: str) -> Layer:
    """Activate one of the current film's layers, with one of napari's own tools."""
    study = workspace.study
    if study is None or (role != figures.RULER and not study.analysis.parts):
        raise OsteolineError("open and analyze a radiograph first")
    if workspace.blinded:
        raise OsteolineError("show the automatic results before correcting them")
    missing = layer_of(workspace.viewer, study, role) is None
    layer: Layer = workspace.canvas.draw(study, role, anew=missing)
    filling.ready_to_add(layer, study, role)
    workspace.canvas.show_overlay(True)
    layer.visible = True
    workspace.viewer.layers.selection.active = layer
    layer.mode = mode
    workspace.say(hint)
    return layer


class Review(QWidget):
    """The joints, the most doubtful first, and what to do about their erosions."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, make = workspace, partial(button, workspace)
        self.table = JointTable(workspace, doubtful_first=True)
        self.accept = make("Accept", partial(self.judge, "accepted"), "The selected erosion (Y)")
        self.reject = make("Reject", partial(self.judge, "rejected"), "The selected erosion (N)")
        hint = "Trace around the lost bone. Hold Space to pan."
        draw = partial(pick_tool, workspace, figures.EROSIONS, "add_polygon_lasso", hint)
        self.add = make("Add", draw, "Draw an erosion that was missed")
        self.reshape = make("Resize", self._resize, "The selected erosion")
        self.note = label()
        self.note.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        # Above the table, the buttons stay put when the text below it grows.
        lay_out(self, row(self.accept, self.reject, self.add, self.reshape), self.table, self.note)
        workspace.changed.connect(self._show)
        workspace.selected.connect(self._show)
        self._show()

    def _show(self) -> None:
        self.note.setText(self.table.note or _KEYS)

    def judge(self, verdict: Verdict) -> None:
        """Judge the selected erosion, or all of the selected joint's, and move on."""
        workspace = self._workspace
        analysis, chosen = workspace.analysis, workspace.selection
        erosions = analysis.parts[chosen.part].erosions if chosen and analysis.parts else []
        if chosen:
            own = [one for one in erosions if one.joint == chosen.joint]
            erosions = [chosen.erosion] if chosen.erosion else own
        if not chosen or not erosions or workspace.blinded:
            raise OsteolineError("select an erosion first")
        for erosion in erosions:
            analysis = with_verdict(analysis, chosen.part, erosion, verdict)
        workspace.commit(analysis, f"{verdict.removesuffix('ed').title()} an erosion")
        if chosen.erosion:
            self.table.step(1)

    def _resize(self) -> None:
        chosen = self._workspace.selection
        hint = "Drag a handle of the erosion's box, or press D to drag single vertices."
        layer = pick_tool(self._workspace, figures.EROSIONS, "select", hint)
        drawn = enumerate(layer.metadata[filling.DRAWN])
        layer.selected_data = {n for n, one in drawn if chosen and one.erosion == chosen.erosion}


class Correct(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, make = workspace, partial(button, workspace)

        def tool(text: str, role: str, mode: str, hint: str) -> QWidget:
            return make(text, partial(pick_tool, workspace, role, mode, hint), hint)

        self.landmark = tool(
            "Move a landmark", figures.JOINTS, "select", "Drag a landmark; its bones refit."
        )
        self.pin = tool("Pin the edge", figures.PINS, "add", "Click on the bone's true edge.")
        self.outline = tool(
            "Edit an outline",
            figures.OUTLINES,
            "direct",
            "Click an outline, then drag its vertices.",
        )
        self.pan = make("Pan and zoom", self._put_down, "Put the tool down")
        self.hand, self.laterality = QComboBox(), QComboBox(toolTip="As the film's marker says")
        for side in (None, *LATERALITIES):
            self.laterality.addItem(side or "unknown", side)
        self.ruler = tool(
            "Draw a line",
            figures.RULER,
            "add_line",
            "Drag along a known length, enter it and press Set.",
        )
        self.length = QDoubleSpinBox(maximum=2000, decimals=2, suffix=" mm")
        self.calibrate = make("Set", self._calibrate, "Set the spacing from the line")
        self.discard = Discard(workspace)
        self._sides = row(label("Patient's side", wrap=False), self.hand, self.laterality)
        rows = [row(self.landmark, self.pin), row(self.outline, self.pan), self._sides]
        calibration = [
            label("Calibrate by a known length"),
            row(self.ruler, self.length, self.calibrate),
        ]
        layout = lay_out(self, *rows, *calibration, self.discard).layout()
        layout.setSpacing(10)
        layout.addStretch()
        self.calibrate.setEnabled(False)
        self.length.valueChanged.connect(lambda length: self.calibrate.setEnabled(length > 0))
        self.hand.activated.connect(self._show)
        self.laterality.activated.connect(guarded(workspace, self._set_laterality))
        workspace.changed.connect(self._show)
        workspace.selected.connect(self._follow)
        self._show()

    def _follow(self) -> None:
        """The side that is set is that of the hand in view."""
        if chosen := self._workspace.selection:
            self.hand.setCurrentIndex(chosen.part)
            self._show()

    def _show(self) -> None:
        analysis, index = self._workspace.analysis, max(self.hand.currentIndex(), 0)
        self.hand.clear()
        self.hand.addItems(hand_names(analysis))
        self.hand.setCurrentIndex(index if index < len(analysis.parts) else 0)
        self.hand.setVisible(len(analysis.parts) > 1)
        self._sides.setEnabled(bool(analysis.parts) and self._has_a_side())
        side = analysis.parts[self.hand.currentIndex()].laterality if analysis.parts else None
        self.laterality.setCurrentText(side or "unknown")

    def _has_a_side(self) -> bool:
        try:
            return not self._workspace.model.anatomy.symmetric
        except OsteolineError:
            return True

    def _put_down(self) -> None:
        if (layer := self._workspace.viewer.layers.selection.active) is not None:
            layer.mode = "pan_zoom"

    def _set_laterality(self) -> None:
        index, side = self.hand.currentIndex(), self.laterality.currentData()
        analysis = with_laterality(self._workspace.analysis, index, side)
        self._workspace.commit(analysis, "Set the patient's side")

    def _calibrate(self) -> None:
        workspace, study = self._workspace, self._workspace.study
        ruler = layer_of(workspace.viewer, study, figures.RULER) if study else None
        if not study or ruler is None or not len(ruler.data):
            raise OsteolineError("draw a line along the known length first")
        ends = np.array(ruler.data[-1])[[0, -1]].astype(float)
        analysis = calibrated(study.analysis, ends, self.length.value(), study.radiograph.aspect)
        self._check(analysis)
        self._put_down()
        workspace.commit(analysis, "Calibrate")
        workspace.canvas.draw(study, figures.RULER, anew=True)

    def _check(self, analysis: Analysis) -> None:
        """Refuse a length that gives the anatomy an impossible size."""
        if analysis.parts and (radiograph := self._workspace.radiograph):
            anatomy = self._workspace.model.anatomy
            complete(begin(radiograph, analysis, anatomy), radiograph, anatomy)
