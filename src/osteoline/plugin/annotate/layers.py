"""The layers of a supported annotation: the user's points, the grid and the suggested outline."""

from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer, Points, Vectors

from osteoline.core.annotation.suggestion import Annotation
from osteoline.core.geometry import Array, close
from osteoline.io.pictures.strokes import EDITED, RELIABLE

_GRID, _CANDIDATE = "#ffffff38", "#ffffffcc"


class AnnotationLayers:
    """They hold pixels of the image, and are placed like it."""

    def __init__(self, viewer: ViewerModel, placement: dict[str, Any]) -> None:
        self._viewer, shared = viewer, {"ndim": 2, "opacity": 1.0, **placement}
        self._lines = Vectors(None, name="grid and outline", vector_style="line", **shared)
        self._candidates = Points(
            name="edge candidates",
            size=1,
            face_color=_CANDIDATE,
            border_width=0,
            canvas_size_limits=(5, 6),
            **shared,
        )
        self._candidates.editable = False
        self.points = viewer.add_points(
            name="your points",
            face_color=EDITED,
            border_color="black",
            canvas_size_limits=(8, 10),
            **shared,
        )
        self.points.mode = "add"
        self._waiting = [self._lines, self._candidates]

    def add_another(self) -> bool:
        """napari is slow to add a layer, so they come one by one. False when none is left."""
        layers = self._viewer.layers
        if not self._waiting or self.points not in layers:
            return False
        active = layers.selection.active
        layers.insert(layers.index(self.points), self._waiting.pop(0))
        layers.selection.active = active
        return True

    @property
    def all(self) -> list[Layer]:
        return [self._lines, self._candidates, self.points]

    def show(self, annotation: Annotation | None) -> None:
        if annotation is None:
            self._lines.visible = self._candidates.visible = False
            return
        grid = annotation.grid
        view, outline = grid.view, annotation.outline[::2]
        guides = np.concatenate([grid.samples[:, [0, -1]], [grid.ends]])
        edge = _segments(close(outline) if grid.closed else outline)
        ends = view.to_pixels(np.concatenate([guides, edge]))
        self._lines.data = np.stack([ends[:, 0], ends[:, 1] - ends[:, 0]], axis=1)
        self._lines.edge_color = [_GRID] * len(guides) + [RELIABLE] * len(edge)
        self._lines.edge_width = 0.12 * view.pixels_per_unit
        self._candidates.data = view.to_pixels(grid.samples[grid.candidates])
        self._lines.visible = self._candidates.visible = True

    def remove(self) -> None:
        with self._viewer.layers.batched_update():
            for layer in self.all:
                if layer in self._viewer.layers:
                    self._viewer.layers.remove(layer)


def _segments(curve: Array) -> Array:
    return np.stack([curve[:-1], curve[1:]], axis=1)
