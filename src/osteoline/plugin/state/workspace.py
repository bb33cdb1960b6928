"""What all widgets of one viewer share: the current film, its analysis and the selected joint."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from napari import Viewer
from napari.components import ViewerModel
from napari.layers import Image
from psygnal import Signal

from osteoline.api import ModelChoice
from osteoline.core.corrections.parts import part_at
from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import USER, Analysis, Erosion, ImageInfo, Point
from osteoline.io.model.folder import Model, load_model
from osteoline.options import DEFAULT_ANATOMY
from osteoline.plugin.layers import filling, placing
from osteoline.plugin.layers.canvas import Canvas, layer_of
from osteoline.plugin.layers.figures import SELECTION, Figure, figures_of, pixels_per_mm
from osteoline.plugin.layers.selection import Selection
from osteoline.plugin.state import window
from osteoline.plugin.state.following import Follower
from osteoline.plugin.state.keeper import Keeper
from osteoline.plugin.state.refit import Refitter
from osteoline.plugin.state.study import STUDY, Study, study_of
from osteoline.plugin.state.tasks import Callback, Task, Tasks


class Workspace:
    changed = Signal()
    """Another image is current, or its analysis changed, or results were hidden or shown."""
    selected = Signal()
    said = Signal(str)

    def __init__(self, viewer: ViewerModel) -> None:
        self.viewer = viewer
        self.image: Image | None = None
        self.selection: Selection | None = None
        self.blinded = False
        """While true, no widget shows an automatic result."""
        self.model_choice: ModelChoice = DEFAULT_ANATOMY
        """For films that have no analysis yet."""
        self._tasks, self.keeper = Tasks(threads=4), Keeper(self)
        self._refitter = Refitter(self._tasks, self._changed, self.report)
        self.canvas = Canvas(viewer, self._figures, self.take_edits)
        self._follower = Follower(self)
        viewer.bind_key("Control-Z", lambda _: self.undo(), overwrite=True)
        viewer.bind_key("Control-Shift-Z", lambda _: self.redo(), overwrite=True)
        if isinstance(viewer, Viewer):
            window.when_closed(viewer, self._closed)
            window.make_removing_layers_safe(viewer)
        # napari would else import it, for a third of a second, while it makes our first layer.
        self.run(partial(import_module, "pandas"))
        self.choose(self._follower.newest_image())

    def _closed(self) -> None:
        """Work that ends after the window has no widgets left to tell."""
        for signal in (self.changed, self.selected, self.said, self.keeper.changed):
            signal.disconnect()

    @property
    def study(self) -> Study | None:
        study = None if self.image is None else study_of(self.image)
        return study if study and not study.blank else None

    @property
    def studies(self) -> list[Study]:
        images = [layer for layer in self.viewer.layers if isinstance(layer, Image)]
        return [study for study in dict.fromkeys(map(study_of, images)) if not study.blank]

    @property
    def radiograph(self) -> Radiograph | None:
        return self.study.radiograph if self.study else None

    @property
    def analysis(self) -> Analysis:
        return self.study.analysis if self.study else Analysis()

    @property
    def model(self) -> Model:
        return self.study.model if self.study else load_model(self.model_choice)

    @property
    def placement(self) -> dict[str, Any]:
        """The transforms for a layer that holds pixels of the current image."""
        return {} if self.image is None else filling.placement_of(self.image)

    @property
    def busy(self) -> bool:
        return bool(self._tasks.running or self.keeper.busy or self.canvas.busy)

    def open(self, study: Study, instead_of: Study | None = None) -> None:
        """Show a study, in new layers or in those of another."""
        if self.canvas.unfinished is not None:
            self.canvas.unfinished.mode = "pan_zoom"  # This ends the shape, on its own film.
        self.take_edits()
        image = instead_of and layer_of(self.viewer, instead_of, None)
        if instead_of is None or image is None:
            data, attributes, _ = filling.image_data(study)
            image = self.viewer.add_image(data, **attributes)
        else:
            with self.canvas.ours():
                placing.swap(self.viewer, instead_of, study)
            self.image = None
            self.choose(image)
        self.canvas.show(study)
        placing.look_at_all_of(self.viewer, image)

    def choose(self, image: Image | None) -> None:
        """Make this image layer the current one."""
        if image is self.image:
            return
        if self.image is not None and STUDY in self.image.metadata:
            self.canvas.show(self.image.metadata[STUDY], SELECTION)
        self.image, self.selection = image, None
        if study := self.study:
            if study.model_choice is None and study.is_covered_by(self.model_choice):
                study.model_choice = self.model_choice
            self.canvas.bring_forward(study, self.studies)
            self._refitter.refresh(study)
            self.keeper.look_for_lost_work(study)
        self.changed.emit()
        self.selected.emit()

    def use_model(self, choice: ModelChoice) -> None:
        """Analyze the current film, and new ones, with this bundled anatomy or model folder."""
        model, study = load_model(choice), self.study
        suits = study is None or study.suits(model)
        if study and not suits and (study.analysis.edited or study.adjusted):
            raise OsteolineError(
                f"this film holds a reader's work on a {study.analysis.anatomy};"
                " open the image again to analyze another anatomy"
            )
        self.model_choice = choice
        if study:
            study.model_choice = choice
        if suits:
            if study:
                self._refitter.refresh(study)
            self.changed.emit()
        else:
            image = self.analysis.image
            stated = image if image.spacing_source == USER else ImageInfo()
            self.commit(Analysis(image=stated), "Change the anatomy")

    def commit(
        self, analysis: Analysis, label: str, merge: bool = False, study: Study | None = None
    ) -> None:
        """Make this the analysis, undoably. With `merge`, a run of one label is one step."""
        if study := study or self.study:
            before = study.analysis
            study.record(analysis, label, merge)
            self._changed(study, before)

    def undo(self) -> None:
        self._step(back=True)

    def redo(self) -> None:
        self._step(back=False)

    def _step(self, back: bool) -> None:
        self.take_edits()
        before, word = self.analysis, "undo" if back else "redo"
        if (study := self.study) and (label := study.step(back)):
            self._changed(study, before)
            self.say(f"{word.title()}ne: {label.lower()}.")
        else:
            self.say(f"There is nothing to {word}.")

    def take_edits(self, study: Study | None = None) -> None:
        self._follower.take_edits(study)

    def _changed(self, study: Study, before: Analysis) -> None:
        self._refitter.refresh(study)
        if study.unsaved or before.parts or before.edited:
            self.keeper.keep(study)
        if study.sets_scale and study.analysis.image != before.image:
            with self.canvas.ours():
                placing.rescale(self.viewer, study)
        self.canvas.show(study, stale=study in self._refitter.running)
        if study is self.study:
            self.selection = self.selection and self.selection.followed(study.analysis)
            self.changed.emit()

    def run(
        self,
        work: Callable[[], Any],
        done: Callback | None = None,
        failed: Callback | None = None,
        progress: Callback | None = None,
    ) -> Task:
        """Do `work` off the GUI thread. If it is a generator, its yields go to `progress`."""
        return self._tasks.run(work, done, failed or self.report, progress)

    def say(self, text: str) -> None:
        self.viewer.status = text
        self.said.emit(text)

    def report(self, error: Exception) -> None:
        """Say why something stopped. An error that is not the input's fault is raised as well."""
        self.say(f"Stopped: {error}")
        if not isinstance(error, OsteolineError | OSError):
            raise error

    def blind(self, blinded: bool) -> None:
        self.take_edits()
        self.blinded, self.selection = blinded, None
        for study in self.studies:
            self.canvas.show(study)
        self.changed.emit()
        self.selected.emit()

    def select(
        self, part: int, joint: str | None, erosion: Erosion | None = None, zoom: bool = True
    ) -> None:
        self.selection = Selection(part, joint, erosion)
        if study := self.study:
            self.canvas.show(study, SELECTION)
            if zoom and (place := self.selection.place(study.analysis)):
                is_measure = joint in part_at(study.analysis, part).measures
                self.zoom_to(place, 200 if is_measure else 30)
        self.selected.emit()

    def zoom_to(self, place: Point, span_mm: float = 30) -> None:
        if self.image is not None:
            placing.look_at(self.viewer, self.image, place, span_mm * pixels_per_mm(self.analysis))
            self.canvas.show_all()

    def _figures(self, study: Study, role: str) -> list[Figure]:
        if role != SELECTION:
            return [] if self.blinded else figures_of(study.analysis, role)
        chosen = self.selection if study is self.study else None
        return chosen.brackets(study.analysis) if chosen else []


def workspace_of(viewer: ViewerModel) -> Workspace:
    # napari hands widgets a proxy, whose layers are not identical to the viewer's own.
    viewer = getattr(viewer, "__wrapped__", viewer)
    # The viewer owns its workspace through the mouse callback, so both are freed together.
    for callback in viewer.mouse_drag_callbacks:
        if isinstance(follower := getattr(callback, "__self__", None), Follower):
            return follower.workspace
    return Workspace(viewer)
