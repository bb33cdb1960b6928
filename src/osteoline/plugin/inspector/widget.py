"""The widget that shows why a joint was marked, and sets the threshold."""

from functools import partial
from typing import TYPE_CHECKING

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QSlider, QTabWidget, QWidget

from osteoline.core.erosion.inspection import Inspection, inspect
from osteoline.core.erosion.marking import totals, with_threshold
from osteoline.plugin.controls.basic import label, lay_out, row
from osteoline.plugin.inspector.plot import InspectionPlot
from osteoline.plugin.state.workspace import workspace_of

if TYPE_CHECKING:
    import napari


class InspectJoint(QWidget):
    def __init__(self, napari_viewer: "napari.Viewer") -> None:
        super().__init__()
        self.workspace = workspace_of(napari_viewer)
        self.joints = QComboBox(toolTip="Or click a joint on the film")
        self.threshold = QSlider(Qt.Orientation.Horizontal, minimum=1, maximum=99)
        self.threshold.setToolTip("The probability above which the contour is marked as eroded")
        self.caption, self.verdict, self.totals = label(wrap=False), label(), label()
        self.bones = QTabWidget()
        self._shown: object = None
        rows = row(self.caption, self.threshold), self.totals, self.joints, self.verdict
        lay_out(self, *rows, self.bones).layout().setStretch(len(rows), 1)
        self.joints.activated.connect(self._choose)
        self.threshold.valueChanged.connect(self._set_threshold)
        self.workspace.changed.connect(self._show)
        self.workspace.selected.connect(self._show)
        self._show()

    def _choose(self) -> None:
        self.workspace.select(*self.joints.currentData())

    def _set_threshold(self, percent: int) -> None:
        self.workspace.take_edits()
        analysis = with_threshold(self.workspace.analysis, percent / 100)
        self.workspace.commit(analysis, "Set the threshold", merge=True)

    def _show(self) -> None:
        workspace = self.workspace
        analysis, selection = workspace.analysis, workspace.selection
        parts = [] if workspace.blinded else analysis.parts
        self.caption.setText(f"Threshold {analysis.erosion_threshold:.2f}")
        self.threshold.blockSignals(True)
        self.threshold.setValue(round(100 * analysis.erosion_threshold))
        self.threshold.blockSignals(False)
        self.threshold.setEnabled(any(part.margins for part in parts))
        hands = [f"Hand {index + 1}: " * (len(parts) > 1) for index in range(len(parts))]
        self.totals.setText(
            "\n".join(f"{h}{totals(p)}" for h, p in zip(hands, parts, strict=True) if p.joints)
        )
        choices = [(index, name) for index, part in enumerate(parts) for name in part.joints]
        self.joints.clear()
        for index, name in choices:
            self.joints.addItem(hands[index] + name, (index, name))
        likeliest = max(
            choices, key=lambda c: parts[c[0]].joints[c[1]].erosion_probability or 0, default=None
        )
        chosen = (selection.part, selection.joint) if selection and selection.joint else likeliest
        self.joints.setCurrentIndex(choices.index(chosen) if chosen in choices else -1)
        if chosen and chosen in choices:
            self._show_joint(*chosen)
        else:
            hint = "Click a joint on the film." if choices else "Analyze a hand first."
            self.verdict.setText("Automatic results are hidden." if workspace.blinded else hint)
            self._shown = None
            self._plot(None, [])

    def _show_joint(self, index: int, name: str) -> None:
        workspace = self.workspace
        analysis, study = workspace.analysis, workspace.study
        part = analysis.parts[index]
        joint, margins = part.joints[name], [m for m in part.margins if m.joint == name]
        probability, extent = joint.erosion_probability or 0, joint.erosion_extent or 0
        lines = [joint.reason or f"Probability {probability:.2f}, extent {extent:.1%}"]
        for lesion in part.erosions:
            if lesion.joint == name and lesion.counts:
                sizes = {
                    "mm long": lesion.length_mm,
                    "mm deep": lesion.depth_mm,
                    "mm²": lesion.area_mm2,
                }
                facts = ", ".join(f"{size:.1f} {unit}" for unit, size in sizes.items() if size)
                lines.append(f"{' '.join(filter(None, [lesion.bone, lesion.side]))}: {facts}")
        self.verdict.setText("\n".join(lines))
        # A new threshold changes the marks alone, so the strips stay.
        subject = (study, index, name, [margin.points for margin in margins])
        if study and subject != self._shown:
            self._shown = subject
            self._plot(subject, [])
            model = study.model

            def work() -> list[Inspection]:
                return inspect(study.radiograph, analysis, part, name, model.anatomy, model.shapes)

            workspace.run(work, partial(self._plot, subject))
        self._mark()

    def _plot(self, subject: object, inspections: list[Inspection]) -> None:
        if subject != self._shown:
            return
        while plot := self.bones.widget(0):
            self.bones.removeTab(0)
            plot.deleteLater()
        for inspection in inspections:
            self.bones.addTab(InspectionPlot(inspection), inspection.bone)
        if inspections:
            peaks = [inspection.probability.max() for inspection in inspections]
            self.bones.setCurrentIndex(peaks.index(max(peaks)))
            self._mark()

    def _mark(self) -> None:
        analysis, (index, name) = self.workspace.analysis, self.joints.currentData()
        margins = {m.bone: m for m in analysis.parts[index].margins if m.joint == name}
        for plot in map(self.bones.widget, range(self.bones.count())):
            plot.mark(margins[plot.inspection.bone].eroded, analysis.erosion_threshold)
