"""Keeping a viewer's layers in step with their studies, a little at a time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer
from psygnal import Signal
from qtpy.QtCore import QTimer

from osteoline.core.corrections.parts import stale_bones
from osteoline.plugin.layers import filling
from osteoline.plugin.layers.covering import cover, lying_under
from osteoline.plugin.layers.figures import (
    JOINTS,
    MARGINS,
    OUTLINES,
    PINS,
    ROLES,
    RULER,
    SELECTION,
    Figure,
    pixels_per_mm,
)
from osteoline.plugin.layers.filling import DRAWN
from osteoline.plugin.state.study import ROLE, STUDY, Study

_TURN_SECONDS = 0.015
_RETRY_MILLISECONDS = 50


def layer_of(viewer: ViewerModel, study: Study, role: str | None) -> Layer | None:
    """The study's layer of that role; for None, its image."""
    for layer in viewer.layers:
        mine = layer.metadata.get(STUDY) is study and layer.metadata.get(ROLE) == role
        if mine and (role or isinstance(layer, Image)):
            return layer
    return None


def _is_outdated(layer: Layer, role: str, figures: list[Figure]) -> bool:
    drawn: list[Figure] = layer.metadata[DRAWN]
    if role == RULER:
        # A new line awaits its length, and a zoom must not put the old one in its place.
        return [one.points for one in figures] != [one.points for one in drawn]
    return figures != drawn


class Canvas:
    """Draws layers in short turns of the event loop, so that the window keeps responding."""

    settled = Signal()
    """Nothing is left to draw."""
    overlay_changed = Signal()

    def __init__(
        self,
        viewer: ViewerModel,
        figures: Callable[[Study, str], list[Figure]],
        before_turn: Callable[[], None],
    ) -> None:
        self._viewer, self._figures, self._before_turn = viewer, figures, before_turn
        self._pending: dict[tuple[Study, str | None], None] = {}
        self._covered: set[Study] = set()
        self.drawing = False
        """While true, the layers' events are ours and not the user's."""
        self.overlay, self.pressed = True, False
        self.unfinished: Layer | None = None
        """The layer on which the user has begun a shape, and not ended it."""
        self._timer = QTimer(singleShot=True)
        self._timer.timeout.connect(self._turn)
        self._later = QTimer(singleShot=True, interval=250)
        self._later.timeout.connect(self.show_all)
        viewer.scene.camera.events.zoom.connect(self._zooming)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def wake(self) -> None:
        self._timer.start(0)

    def show(self, study: Study, *roles: str, stale: bool = False) -> None:
        """Draw these roles, or all. Stale results are drawn only if fresh ones are slow to come."""
        if stale:
            fitted = not any(map(stale_bones, study.analysis.parts))
            roles = (*[OUTLINES] * fitted, JOINTS, PINS)
            self._later.start()
        self._pending |= dict.fromkeys((study, role) for role in roles or ROLES)
        self.wake()

    def bring_forward(self, study: Study, studies: list[Study]) -> None:
        """Hide the films that lie where this one does, so that no outline shows on another."""
        films = [one for one in studies if one.sets_scale or one.analysis.parts]
        images = {one: image for one in films if (image := layer_of(self._viewer, one, None))}
        if study in images:
            before, side_by_side = self._covered, self._viewer.canvas.grid.enabled
            self._covered = set() if side_by_side else lying_under(study, images)
            for one in before ^ self._covered:
                self._pending[one, None] = None
                self.show(one)

    def show_overlay(self, shown: bool) -> None:
        """Without it, only the film and the mark of the selection are seen."""
        self.overlay = shown
        self.show_all()
        self.overlay_changed.emit()

    def in_hand(self, layer: Layer | None) -> bool:
        """Whether the user is in the middle of dragging or drawing on the layer."""
        if layer is None or layer is not self._viewer.layers.selection.active:
            return False
        return layer.mode != "pan_zoom" and (self.pressed or layer is self.unfinished)

    def _turn(self) -> None:
        deadline = time.perf_counter() + _TURN_SECONDS
        self._before_turn()
        for study, role in list(self._pending):
            if time.perf_counter() > deadline:
                self._timer.start(1)
                return
            if not self.in_hand(layer_of(self._viewer, study, role)):
                del self._pending[study, role]
                layer = self.draw(study, role) if role else layer_of(self._viewer, study, None)
                if layer is not None:
                    bare = not self.overlay and role not in (None, SELECTION)
                    cover(layer, bare or study in self._covered)
        if self._pending:
            self._timer.start(_RETRY_MILLISECONDS)
        else:
            self.settled.emit()

    def draw(self, study: Study, role: str, anew: bool = False) -> Layer | None:
        """Draw one layer now. With `anew`, even if it is empty, deleted or seems up to date."""
        figures, layer = self._figures(study, role), layer_of(self._viewer, study, role)
        if figures and ROLES[role].kind != "points":
            least = self._screen_pixel_mm(study)
            figures = [replace(one, width_mm=max(one.width_mm, least)) for one in figures]
        with self.ours():
            if layer is not None:
                if anew or _is_outdated(layer, role, figures):
                    filling.refill(layer, study, role, figures)
            elif anew or (figures and role not in study.dismissed):
                layer = self._add(study, role, figures)
        return layer

    def _screen_pixel_mm(self, study: Study) -> float:
        """napari's lines vanish when thinner than this. Coarse steps keep redrawing rare."""
        image = layer_of(self._viewer, study, None)
        scale = 1 if image is None else abs(image.scale[-1])
        size = 1 / (self._viewer.scene.camera.zoom * scale * pixels_per_mm(study.analysis))
        return float(2 ** np.ceil(np.log2(size)))

    def _zooming(self, event: Any) -> None:
        self._later.start()

    def show_all(self) -> None:
        for layer in self._viewer.layers:
            if role := layer.metadata.get(ROLE):
                self.show(layer.metadata[STUDY], role)

    def _add(self, study: Study, role: str, figures: list[Figure]) -> Layer | None:
        image, selection = layer_of(self._viewer, study, None), self._viewer.layers.selection
        if image is None:
            return None
        active = selection.active
        layer = Layer.create(*filling.layer_data(study, role, figures, filling.placement_of(image)))
        layer.editable = role != MARGINS
        self._viewer.layers.append(layer)
        study.dismissed.discard(role)
        if active is not None and (role not in (JOINTS, OUTLINES) or active.mode != "pan_zoom"):
            selection.active = active
        return layer

    @contextmanager
    def ours(self) -> Iterator[None]:
        """What is done to the layers in here is no edit of the user's."""
        before, self.drawing = self.drawing, True
        try:
            yield
        finally:
            self.drawing = before
