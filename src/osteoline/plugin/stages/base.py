"""What the four stage widgets share: choosing layers and methods, running, showing results."""

from collections.abc import Callable, Generator
from functools import partial
from typing import ClassVar

import napari
from magicgui.widgets import ComboBox, Container, ProgressBar, PushButton
from napari.layers import Image, Layer, Points, Shapes
from qtpy.QtWidgets import QLabel

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.io.model.folder import Model
from osteoline.options import METHODS
from osteoline.plugin.controls.basic import AnatomyChoice, Discard, Status, guarded, label, row
from osteoline.plugin.controls.joint_table import JointTable
from osteoline.plugin.controls.keeping_bar import Keeping
from osteoline.plugin.layers.canvas import layer_of
from osteoline.plugin.layers.edits import Held, held_by
from osteoline.plugin.layers.figures import JOINTS
from osteoline.plugin.state.study import ROLE, Study
from osteoline.plugin.state.tasks import Task
from osteoline.plugin.state.workspace import workspace_of

Step = tuple[str, Callable[[Radiograph, Analysis], Analysis]]
"""What the status line says, and the work."""


class StageWidget(Container):
    title: ClassVar[str]
    kinds: ClassVar[tuple[str, ...]]
    """The keys of `METHODS` that the user chooses from."""
    takes: ClassVar[str | None] = None
    """The role of the layer that the user picks beside the image."""
    has_table: ClassVar[bool] = False

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        self._workspace = workspace = workspace_of(napari_viewer)
        self._task: Task | None = None
        self._offered: dict[str, list[str]] = {}
        self._image = ComboBox(name="image", label="Image", choices=lambda _: self._layers(Image))
        kind = Points if self.takes == JOINTS else Shapes
        self._input = ComboBox(
            name=kind.__name__.lower(),
            label=(self.takes or "").title(),
            choices=lambda _: self._layers(kind),
        )
        self._methods = [
            ComboBox(name=k, label=k.title(), tooltip=METHODS[k].purpose, choices=self._names)
            for k in self.kinds
        ]
        self._run = PushButton(name="run", text=self.title)
        self._cancel = PushButton(name="cancel", text="Cancel", enabled=False)
        self._progress = ProgressBar(name="progress", value=0, max=1)
        self._inputs = Container(
            name="inputs", widgets=[self._image, *[self._input] * bool(self.takes), *self._methods]
        )
        self._inputs.margins = (0, 0, 0, 0)
        super().__init__(
            widgets=[self._inputs, self._run, self._cancel, self._progress], labels=False
        )
        self._status, self._keeping = Status(workspace), Keeping(workspace)
        self._anatomy = AnatomyChoice(workspace)
        self._table = JointTable(workspace) if self.has_table else None
        self._arrange()
        self._run.clicked.connect(guarded(workspace, self._start))
        self._cancel.clicked.connect(self._stop)
        self._image.changed.connect(self._image_chosen)
        workspace.viewer.layers.events.inserted.connect(self._show)
        workspace.viewer.layers.events.removed.connect(self._show)
        workspace.changed.connect(self._show)
        self._show()

    def _arrange(self) -> None:
        layout = self.native.layout()
        anatomy = row(label("Anatomy", wrap=False), self._anatomy)
        anatomy.layout().setStretchFactor(self._anatomy, 1)
        layout.insertWidget(0, anatomy)
        for text in self.native.findChildren(QLabel):
            text.setMinimumWidth(70)
        layout.insertWidget(2, row(self._run.native, self._cancel.native, Discard(self._workspace)))
        for widget in (self._status, self._table, self._keeping):
            if widget is not None:
                layout.addWidget(widget)

    def steps(self, model: Model, methods: dict[str, str], picked: list[Held]) -> list[Step]:
        """The work of one click. `picked` is what a layer of the user's own holds."""
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        return self._task is not None or self._workspace.busy

    def _names(self, box: ComboBox) -> list[str]:
        try:
            return list(self._workspace.model.methods(box.name))
        except OsteolineError:
            return []

    def _layers(self, kind: type[Layer]) -> list[tuple[str, Layer]]:
        """Newest first, without those of a study that this stage cannot take."""
        layers = [one for one in list(self._workspace.viewer.layers)[::-1] if isinstance(one, kind)]
        return [(one.name, one) for one in layers if one.metadata.get(ROLE) in (None, self.takes)]

    def _image_chosen(self) -> None:
        if self._image.native.hasFocus() or self._workspace.image in self._image.choices:
            self._workspace.choose(self._image.value)

    def _show(self, *_: object) -> None:
        workspace, picked = self._workspace, self._input.value
        with self._image.changed.blocked():
            self._inputs.reset_choices()
            if workspace.image in self._image.choices:
                self._image.value = workspace.image
        own = (
            workspace.study
            and self.takes
            and layer_of(workspace.viewer, workspace.study, self.takes)
        )
        if isinstance(own, Layer) and (picked is None or ROLE in picked.metadata):
            self._input.value = own
        for box in self._methods:
            box.enabled = len(box.choices) > 1
            if (names := self._names(box)) and names != self._offered.get(box.name):
                # Another model has a default of its own.
                self._offered[box.name], box.value = names, names[0]

    def _start(self) -> None:
        workspace, chosen = self._workspace, self._input.value if self.takes else None
        if (study := workspace.study) is None:
            raise OsteolineError("open a radiograph first")
        workspace.take_edits(study)
        if self.takes and chosen is None and not study.analysis.parts:
            raise OsteolineError(f"there are no {self.takes} yet; run the stage before this one")
        own = chosen is None or chosen is layer_of(workspace.viewer, study, self.takes)
        picked = [] if own else held_by(chosen, workspace.image)
        methods = {box.name: box.value for box in self._methods}
        steps = self.steps(study.model, methods, picked)
        self._progress.max, self._progress.value = len(steps), 0
        self._run.enabled, self._cancel.enabled = False, True
        finish = partial(self._finish, study, study.revision)
        self._task = workspace.run(
            partial(_work, steps, study), finish, self._failed, self._advance
        )

    def _advance(self, progress: tuple[int, str]) -> None:
        self._progress.value = progress[0]
        self._status.setText(progress[1])

    def _finish(self, study: Study, revision: int, analysis: Analysis) -> None:
        workspace = self._workspace
        workspace.take_edits(study)
        if study.revision != revision:
            self._failed(
                OsteolineError("the layers changed during the run and were kept; run it again")
            )
            return
        self._idle(self._progress.max)
        study.dismissed.clear()
        workspace.commit(analysis, self.title, study=study)
        if (
            self.takes
            and (own := layer_of(workspace.viewer, study, self.takes)) in self._input.choices
        ):
            self._input.value = own

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
            self._idle(0)
            self._status.setText("Cancelled; nothing was changed.")

    def _failed(self, error: Exception) -> None:
        self._idle(0)
        self._workspace.report(error)

    def _idle(self, progress: int) -> None:
        self._task, self._progress.value = None, progress
        self._run.enabled, self._cancel.enabled = True, False


def _work(steps: list[Step], study: Study) -> Generator[tuple[int, str], None, Analysis]:
    analysis = study.analysis
    if not analysis.parts:
        analysis = analysis.model_copy(update={"anatomy": study.model.anatomy.name})
    for done, (doing, step) in enumerate(steps):
        yield done, f"{doing}…"
        analysis = step(study.radiograph, analysis)
    return analysis
