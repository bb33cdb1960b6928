"""Following what the user does to a viewer's layers, and passing it to the workspace."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Image, Layer

from osteoline.core.corrections.film import with_spacing
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import lengths
from osteoline.core.record import USER
from osteoline.plugin.layers import edits, filling, placing
from osteoline.plugin.layers.canvas import layer_of
from osteoline.plugin.layers.figures import MARGINS
from osteoline.plugin.layers.filling import DRAWN
from osteoline.plugin.layers.selection import selection_at
from osteoline.plugin.state.study import ROLE, STUDY, Study, layer_spacing, study_of

if TYPE_CHECKING:
    from osteoline.plugin.state.workspace import Workspace

_TRANSFORMS = ("scale", "units", "translate", "rotate", "shear", "affine")
_CLICK_PIXELS = 4


class Follower:
    """Edits wait for the next turn of the event loop, since napari is still busy with them."""

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace, self._viewer = workspace, workspace.viewer
        self._edited: dict[Layer, None] = {}
        self._moved: dict[Image, bool] = {}
        """Image layers whose transform changed, and whether their scale did."""
        layers = self._viewer.layers
        layers.events.inserted.connect(self._inserted)
        layers.events.removed.connect(self._removed)
        layers.selection.events.active.connect(self._activated)
        self._viewer.mouse_drag_callbacks.append(self._pressed)
        for layer in layers:
            self._watch(layer)

    def _watch(self, layer: Layer) -> None:
        role = layer.metadata.get(ROLE)
        if isinstance(layer, Image):
            for name in (*_TRANSFORMS, "data"):
                getattr(layer.events, name).connect(self._image_changed)
        elif role == MARGINS:
            layer.editable = False
        elif role in edits.EDITABLE:
            layer.events.data.connect(self._data_changed)

    def _inserted(self, event: Any) -> None:
        layer = event.value
        study, role = layer.metadata.get(STUDY), layer.metadata.get(ROLE)
        if study and (role or isinstance(layer, Image)) and self._has_twin(layer, study, role):
            # A duplicate is the user's own layer; a duplicated image is a film of its own.
            layer.metadata, role = {STUDY: study} if role else {}, None
        self._watch(layer)
        if isinstance(layer, Image):
            self.workspace.choose(layer)
        elif role and not self.workspace.canvas.drawing:
            self.workspace.canvas.show(layer.metadata[STUDY], role)

    def _has_twin(self, layer: Layer, study: Study, role: str | None) -> bool:
        others = [one for one in self._viewer.layers if one is not layer]
        kinds = [(one.metadata.get(STUDY), one.metadata.get(ROLE), type(one)) for one in others]
        return (study, role, type(layer)) in kinds

    def _removed(self, event: Any) -> None:
        layer = event.value
        if role := layer.metadata.get(ROLE):
            layer.metadata[STUDY].dismissed.add(role)
        if layer is self.workspace.image:
            self.workspace.choose(self.newest_image())

    def newest_image(self) -> Image | None:
        return next(
            (one for one in list(self._viewer.layers)[::-1] if isinstance(one, Image)), None
        )

    def _activated(self, event: Any) -> None:
        layer = event.value
        if layer is not None and not isinstance(layer, Image) and STUDY in layer.metadata:
            layer = layer_of(self._viewer, layer.metadata[STUDY], None)
        drawing = self.workspace.canvas.drawing
        if isinstance(layer, Image) and layer in self._viewer.layers and not drawing:
            self.workspace.choose(layer)

    def _data_changed(self, event: Any) -> None:
        canvas = self.workspace.canvas
        if event.action in ("adding", "added"):
            canvas.unfinished = event.source if event.action == "adding" else None
        if not canvas.drawing:
            self._edited[event.source] = None
            canvas.wake()

    def _image_changed(self, event: Any) -> None:
        image = event.source
        if not self.workspace.canvas.drawing and STUDY in image.metadata:
            self._moved[image] = self._moved.get(image) or event.type in ("scale", "units")
            self.workspace.canvas.wake()

    def take_edits(self, study: Study | None = None) -> None:
        """Commit the edits that were announced and, for `study`, any that a script made quietly."""
        canvas = self.workspace.canvas
        own = [layer_of(self._viewer, study, role) for role in edits.EDITABLE] if study else []
        self._edited |= dict.fromkeys(layer for layer in own if layer is not None)
        for layer in [one for one in self._edited if not canvas.in_hand(one)]:
            del self._edited[layer]
            self._take(layer)
        while self._moved:
            image, rescaled = self._moved.popitem()
            if image in self._viewer.layers:
                self._follow(image, rescaled)

    def _take(self, layer: Layer) -> None:
        study, role = layer.metadata[STUDY], layer.metadata[ROLE]
        gone, new = edits.differences(edits.held_by(layer), layer.metadata[DRAWN])
        if not gone and not new:
            return
        try:
            if self.workspace.blinded:
                raise OsteolineError("show the automatic results before correcting them")
            analysis = edits.with_edits(study.analysis, role, gone, new, study.model.anatomy)
            verb = "Change" if gone and new else "Add" if new else "Delete"
            self.workspace.commit(analysis, f"{verb} {edits.EDITABLE[role]}", study=study)
        except OsteolineError as error:
            self.workspace.say(f"Not changed: {error}")
        if layer in self._viewer.layers:
            self.workspace.canvas.draw(study, role, anew=True)

    def _follow(self, image: Image, rescaled: bool) -> None:
        study = study_of(image)
        with self.workspace.canvas.ours():
            placing.place(self._viewer, study, filling.placement_of(image))
        spacing, film = layer_spacing(image), study.source
        stated = getattr(film, "spacing_mm", None)
        current = study.analysis.image.spacing_mm or stated
        if rescaled and spacing and not np.allclose(spacing, current or 0):
            source = study.radiograph.spacing_source if np.allclose(spacing, stated or 0) else USER
            analysis = with_spacing(study.analysis, spacing, source or USER)
            self.workspace.commit(analysis, "Set the spacing", study=study)
        self.workspace.changed.emit()

    def _pressed(self, viewer: Any, event: Any) -> Iterator[None]:
        canvas, start = self.workspace.canvas, np.array(event.pos)
        canvas.pressed = True
        try:
            yield
            while event.type == "mouse_move":
                yield
        finally:
            canvas.pressed = False
            canvas.wake()
        active = self._viewer.layers.selection.active
        adding = active is not None and active.mode.startswith("add")
        if not adding and lengths(np.subtract(event.pos, start)) < _CLICK_PIXELS:
            self._clicked(event.position)

    def _is_browsing(self) -> bool:
        """With a tool in hand, the film must not move under it."""
        active = self._viewer.layers.selection.active
        return active is None or active.mode == "pan_zoom"

    def _clicked(self, position: tuple[float, ...]) -> None:
        workspace = self.workspace
        if workspace.study and workspace.image is not None:
            place = workspace.image.world_to_data(position)
            if found := selection_at(workspace.analysis, place, workspace.blinded):
                workspace.select(*found, zoom=self._is_browsing())
