"""The widget for supported annotation (Langs 2003, section 3.1.1.2)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from qtpy.QtWidgets import QCheckBox, QLineEdit, QWidget

from osteoline.core.annotation.grid import CLICKS_AT_AN_END, clicks_needed
from osteoline.core.annotation.suggestion import Annotation
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.stages.setup import film_view
from osteoline.io.model.folder import load_model
from osteoline.io.model.methods import edge_evidence
from osteoline.plugin.annotate.layers import AnnotationLayers
from osteoline.plugin.controls.basic import Status, button, label, lay_out, row
from osteoline.plugin.controls.keeping_bar import Keeping
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.tasks import Task
from osteoline.plugin.state.workspace import workspace_of

if TYPE_CHECKING:
    import napari

_IDLE = "Name the bone, and press Start."
_FIRST_END = "Click the edge of one end three times: on one side, in the middle, on the other side."
_OTHER_END = "Now click the other end in the same way."
_CUT = "Now click the two sides of the shaft, where the outline is to stop."
_NUDGE = (
    "Where the outline is wrong, click the true edge or a white candidate. Then press Keep."
    " With the select tool, you can drag your points."
)


class AnnotateBone(QWidget):
    def __init__(self, napari_viewer: "napari.Viewer") -> None:
        super().__init__()
        self.workspace = workspace = workspace_of(napari_viewer)
        self.layers: AnnotationLayers | None = None
        self.annotation: Annotation | None = None
        self._study: Study | None = None
        self._task: Task | None = None
        self.name = QLineEdit(placeholderText="such as RADIUS")
        self.open_ended = QCheckBox("The shaft runs on (an open outline)")
        self.start = button(workspace, "Start", self._start, "Start this bone afresh")
        self.back = button(workspace, "Remove last point", self._back)
        self.keep = button(workspace, "Keep", self._keep, "Add the outline to the film's analysis")
        self.hint = label()
        named = row(label("Bone", wrap=False), self.name)
        steps = row(self.start, self.back, self.keep)
        lay_out(
            self, named, self.open_ended, steps, self.hint, Status(workspace), Keeping(workspace)
        )
        self.layout().addStretch()
        self.open_ended.toggled.connect(self._update)
        workspace.changed.connect(self._follow)
        workspace.viewer.layers.events.removed.connect(self._layer_removed)
        self._show()

    @property
    def _points(self) -> Array:
        return np.array(self.layers.points.data if self.layers else np.empty((0, 2)))

    def _start(self) -> None:
        if not self.workspace.study:
            raise OsteolineError("open a radiograph first")
        if not self.name.text().strip():
            raise OsteolineError("give the bone a name first")
        self._end()
        self._study = self.workspace.study
        self.layers = AnnotationLayers(self.workspace.viewer, self.workspace.placement)
        self.layers.points.events.data.connect(self._points_changed)
        self._soon(self._add_layers)
        self._show()

    def _add_layers(self) -> None:
        if self.layers and self.layers.add_another():
            self._soon(self._add_layers)

    def _soon(self, action: Callable[[], None]) -> None:
        self.workspace.run(lambda: None, lambda _: action())

    def _back(self) -> None:
        if self.layers:
            self.layers.points.data = self._points[:-1]

    def _points_changed(self, event: Any) -> None:
        if not str(event.action).endswith("ing"):
            self._update()

    def _update(self) -> None:
        if self._task:
            self._task.cancel()
        self.annotation, closed = None, not self.open_ended.isChecked()
        if self._study and len(self._points) >= clicks_needed(closed):
            work = partial(_suggested, self._study, self._points, closed)
            self._task = self.workspace.run(work, self._suggest, self._refuse)
        elif self.layers:
            self.layers.show(None)
        self._show()

    def _suggest(self, annotation: Annotation) -> None:
        self.annotation = annotation
        if self.layers:
            self.layers.show(annotation)
        self._show()

    def _refuse(self, error: Exception) -> None:
        if not isinstance(error, OsteolineError):
            raise error
        self.hint.setText(f"No outline: {error}.")

    def _keep(self) -> None:
        study, annotation, name = self._study, self.annotation, self.name.text().strip()
        if study and annotation:
            analysis = annotation.onto(study.analysis, name, study.model.anatomy)
            self._end()
            self.workspace.commit(analysis, f"Annotate {name}", study=study)
            self.workspace.say(f"Kept {name}." if study.saves_itself else f"Kept {name}; now save.")

    def _follow(self) -> None:
        """An outline that is left for another film is kept, not lost."""
        if self._study and self.workspace.study is not self._study:
            self._leave()
        elif self.layers:
            for layer in self.layers.all:
                for key, value in self.workspace.placement.items():
                    if not np.array_equal(getattr(layer, key), value):
                        setattr(layer, key, value)

    def _layer_removed(self, event: Any) -> None:
        if self.layers and event.value is self.layers.points:
            self._end()

    def _leave(self) -> None:
        try:
            self._keep()
        except OsteolineError as error:
            self.workspace.report(error)
        self._end()

    def _end(self) -> None:
        layers, self.layers, self.annotation, self._study = self.layers, None, None, None
        if self._task:
            self._task.cancel()
        if layers:
            # napari may be in the middle of changing its list of layers.
            self._soon(layers.remove)
        self._show()

    def _show(self) -> None:
        count, closed = len(self._points), not self.open_ended.isChecked()
        needed = clicks_needed(closed)
        self.back.setEnabled(count > 0)
        self.keep.setEnabled(self.annotation is not None)
        if not self.layers or count >= needed:
            self.hint.setText(_NUDGE if self.layers else _IDLE)
        else:
            step = _FIRST_END if count < CLICKS_AT_AN_END else _OTHER_END if closed else _CUT
            self.hint.setText(f"Click {count + 1} of {needed}. {step}")


def _suggested(study: Study, points: Array, closed: bool) -> Annotation:
    film = film_view(study.radiograph, study.analysis)
    if any(part.inverted for part in study.analysis.parts):
        film = replace(film, inverted=True)
    annotation = Annotation.suggest(film, points, closed, edge_evidence(load_model("hand")))
    _ = annotation.outline  # Worked out here, off the GUI thread.
    return annotation
