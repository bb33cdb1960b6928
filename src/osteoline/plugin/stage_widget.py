"""What the four widgets share: choosing layers, running off the GUI thread, showing results."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import napari
from magicgui.widgets import ComboBox, Container, Label, ProgressBar, PushButton
from napari.layers import Image, Layer, Points, Shapes
from napari.qt.threading import create_worker
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Point
from osteoline.io import analysis_file
from osteoline.io.table import describe, joint_rows, write_table
from osteoline.plugin import layers
from osteoline.plugin.layers import Edits
from osteoline.plugin.results import JointTable
from osteoline.plugin.study import ROLE, STUDY, Study, study_of
from osteoline.plugin.writer import current_analysis, save_study

Step = tuple[str, Callable[[Radiograph, Analysis], Analysis]]
"""What the progress bar says, and the work."""


@dataclass(frozen=True)
class _Failure:
    """Carries an error past napari 0.10, whose own handler of a worker's errors fails."""

    error: Exception


class StageWidget(Container):
    title: ClassVar[str]
    takes: ClassVar[str | None] = None
    """The role of the layer that the user picks beside the image."""
    has_table: ClassVar[bool] = False

    def __init__(self, napari_viewer: napari.Viewer, methods: dict[str, list[str]]) -> None:
        # napari passes a proxy, whose layers are not identical to the viewer's own.
        self._viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self._worker: Any = None
        self._image = ComboBox(name="image", label="Image", choices=lambda _: self._choices(Image))
        kind = Points if self.takes == layers.JOINTS else Shapes
        self._input = ComboBox(
            name=kind.__name__.lower(),
            label=(self.takes or "").title(),
            choices=lambda _: self._choices(kind),
        )
        self._methods = [
            ComboBox(name=name, label=name.title(), choices=names)
            for name, names in methods.items()
        ]
        self._run = PushButton(name="run", text=self.title)
        self._cancel = PushButton(name="cancel", text="Cancel", enabled=False)
        self._progress = ProgressBar(name="progress", value=0, max=1)
        self._status = Label(name="status", value="")
        self._status.native.setWordWrap(True)
        self._status.native.setTextFormat(Qt.TextFormat.PlainText)
        self._table = JointTable(self._go_to)
        save = PushButton(name="save", text="Save analysis…")
        export = PushButton(name="export", text="Export table…")
        inputs = Container(
            name="inputs", widgets=[self._image, *[self._input] * bool(self.takes), *self._methods]
        )
        inputs.margins = (0, 0, 0, 0)
        results = [self._table, export] if self.has_table else []
        rows = [inputs, self._run, self._cancel, self._progress, self._status, *results, save]
        super().__init__(widgets=rows, labels=False)
        self._run.clicked.connect(self._start)
        self._cancel.clicked.connect(self._stop)
        save.clicked.connect(self._save)
        export.clicked.connect(self._export)
        self._image.changed.connect(self._image_chosen)
        self._viewer.layers.events.inserted.connect(self._layers_changed)
        self._viewer.layers.events.removed.connect(self._layers_changed)
        self._viewer.layers.events.connect(self._layer_event)
        self._image_chosen()

    def steps(self, edits: Edits, methods: dict[str, str]) -> list[Step]:
        """The work of one click, which starts by taking in the user's edits."""
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        return self._worker is not None

    def _choices(self, kind: type[Layer]) -> list[tuple[str, Layer]]:
        """Newest first, without the erosion points, which are no landmarks."""
        wanted = [one for one in self._viewer.layers if isinstance(one, kind)]
        return [
            (one.name, one) for one in wanted[::-1] if one.metadata.get(ROLE) != layers.EROSIONS
        ]

    def _layers_changed(self, event: Any) -> None:
        self.reset_choices()
        if event.type == "inserted" and isinstance(event.value, Image) and not self.busy:
            self._image.value = event.value
        self._image_chosen()

    def _layer_event(self, event: Any) -> None:
        if event.type == "metadata":
            self._image_chosen()

    def _study(self) -> Study | None:
        return self._image.value.metadata.get(STUDY) if self._image.value is not None else None

    def _image_chosen(self) -> None:
        study = self._study()
        own = layers.layer_of(self._viewer, study, self.takes) if study and self.takes else None
        if own is not None and own in self._input.choices:
            self._input.value = own
        analysis = study.analysis if study else Analysis()
        if self.has_table:
            self._table.fill(analysis)
        if not self.busy:
            self._status.value = describe(analysis) if analysis.parts else ""

    def _edits(self, image: Image, study: Study, chosen: Layer | None) -> Edits:
        edits = layers.own_edits(self._viewer, study)
        own = self.takes and layers.layer_of(self._viewer, study, self.takes)
        if chosen is own or chosen not in self._viewer.layers:
            return edits
        return edits.joined(layers.picked_edits(chosen, image))

    def _start(self) -> None:
        image, chosen = self._image.value, self._input.value if self.takes else None
        try:
            if image is None:
                raise OsteolineError("open a radiograph first")
            if self.takes and chosen is None:
                raise OsteolineError(
                    f"there are no {self.takes} yet; run the stage before this one"
                )
            study = study_of(image)
            edits = self._edits(image, study, chosen)
        except OsteolineError as error:
            self._failed(error)
            return
        before = study.analysis
        # Deleting the layers is how a reader discards edits and starts afresh.
        start = Analysis() if edits.marks is None and edits.drawings is None else before
        steps = self.steps(edits, {box.name: box.value for box in self._methods})

        def finish(analysis: Analysis | _Failure) -> None:
            if self._worker.abort_requested or image not in self._viewer.layers:
                return
            if isinstance(analysis, _Failure):
                self._failed(analysis.error)
                return
            try:
                unchanged = self._edits(image, study, chosen).fingerprint() == edits.fingerprint()
                if not unchanged or study.analysis is not before:
                    raise OsteolineError(
                        "the layers changed during the run and were kept; run it again"
                    )
            except OsteolineError as error:
                self._failed(error)
                return
            study.analysis = analysis
            layers.show(self._viewer, image, study)
            self._progress.value = self._progress.max
            self._status.value = describe(analysis)

        self._progress.max, self._progress.value = len(steps), 0
        self._run.enabled, self._cancel.enabled = False, True
        signals = {
            "yielded": self._advance,
            "returned": finish,
            "finished": self._idle,
        }
        self._worker = create_worker(
            _work, steps, study.radiograph, start, _connect=signals, _start_thread=False
        )
        self._worker.start()

    def _advance(self, progress: tuple[int, str]) -> None:
        if not self._worker.abort_requested:
            self._progress.value, self._status.value = progress

    def _stop(self) -> None:
        if self._worker:
            self._worker.quit()
            self._progress.value, self._status.value = 0, "Cancelled; nothing was changed."

    def _failed(self, error: Exception) -> None:
        self._progress.value, self._status.value = 0, f"Stopped: {error}"
        if not isinstance(error, OsteolineError | OSError):
            raise error

    def _idle(self) -> None:
        self._worker = None
        self._run.enabled, self._cancel.enabled = True, False

    def _go_to(self, place: Point) -> None:
        image, study, camera = self._image.value, self._study(), self._viewer.scene.camera
        if study and (spacing := study.analysis.image.spacing_mm):
            camera.center = image.data_to_world(place)
            camera.zoom = 25 * spacing[1] / abs(image.scale[1])  # Screen pixels a millimetre.

    def _save(self) -> None:
        self._write(analysis_file.SUFFIX, lambda study, path: save_study(self._viewer, study, path))

    def _export(self) -> None:
        def export(study: Study, path: Path) -> Path:
            name = study.radiograph.path.name if study.radiograph.path else self._image.value.name
            write_table(path, joint_rows(current_analysis(self._viewer, study), name))
            return path

        self._write(".csv", export)

    def _write(self, suffix: str, write: Callable[[Study, Path], Path]) -> None:
        study = self._study()
        try:
            if not study or not study.analysis.parts:
                raise OsteolineError("there is nothing to save yet")
            suggestion = (study.radiograph.path or Path("hand")).with_suffix(suffix)
            if path := QFileDialog.getSaveFileName(
                self.native, "Save", str(suggestion), f"*{suffix}"
            )[0]:
                self._status.value = f"Saved {write(study, Path(path))}"
        except (OsteolineError, OSError) as error:
            self._failed(error)


def _work(
    steps: list[Step], radiograph: Radiograph, analysis: Analysis
) -> Generator[tuple[int, str], None, Analysis | _Failure]:
    try:
        for done, (doing, step) in enumerate(steps):
            yield done, f"{doing}…"
            analysis = step(radiograph, analysis)
    except Exception as error:
        return _Failure(error)
    return analysis
