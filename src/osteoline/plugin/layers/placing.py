"""Where a study's layers lie in the viewer's world, and where the camera looks."""

from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer

from osteoline.core.record import Point
from osteoline.plugin.layers import filling
from osteoline.plugin.layers.canvas import layer_of
from osteoline.plugin.layers.figures import RULER
from osteoline.plugin.state.study import ROLE, STUDY, Study

_FILLED_SHARE = 0.95


def swap(viewer: ViewerModel, old: Study, new: Study) -> None:
    """Give one study's layers to another, which is much quicker than new layers."""
    data, attributes, _ = filling.image_data(new)
    for layer in _layers(viewer, old):
        # A tool left in hand would make the next click an edit of the new film.
        layer.metadata[STUDY], layer.mode = new, "pan_zoom"
        if isinstance(layer, Image):
            low, high = attributes["contrast_limits"]
            layer.data, layer.name = data, new.name
            layer.contrast_limits_range = (1.5 * low - high / 2, 1.5 * high - low / 2)
            layer.contrast_limits = (low, high)
        elif role := layer.metadata.get(ROLE):
            layer.name = f"{new.name} {role}"
            if role == RULER:
                filling.refill(layer, new, role, [])
    new.dismissed = old.dismissed.copy()
    place(viewer, new, filling.own_placement(new))


def rescale(viewer: ViewerModel, study: Study) -> None:
    """Follow the study's spacing, and keep the same part of the film in view."""
    image, camera = layer_of(viewer, study, None), viewer.scene.camera
    placement = filling.own_placement(study)
    if image is not None and not np.allclose(np.abs(image.scale), placement["scale"]):
        centre, zoom = image.world_to_data(camera.center[-2:]), camera.zoom * abs(image.scale[1])
        place(viewer, study, placement)
        camera.center, camera.zoom = image.data_to_world(centre), zoom / image.scale[1]


def place(viewer: ViewerModel, study: Study, placement: dict[str, Any]) -> None:
    """Give all of the study's layers this scale, shift or other transform."""
    changes = []
    for layer in _layers(viewer, study):
        changed = {k: v for k, v in placement.items() if not _same(getattr(layer, k), v)}
        with layer.events.blocker_all():
            for key, value in changed.items():
                setattr(layer, key, value)
        changes += [getattr(layer.events, key) for key in changed]
    # Told of each change as it is made, napari would find the layers' units inconsistent.
    for announce in changes:
        announce()


def look_at(viewer: ViewerModel, image: Image, point: Point, span_pixels: float) -> None:
    ends = [image.data_to_world(np.add(point, (0, step))) for step in (0, span_pixels)]
    viewer.scene.camera.center = ends[0]
    viewer.scene.camera.zoom = min(viewer.canvas.size) / np.linalg.norm(np.subtract(*ends))


def look_at_all_of(viewer: ViewerModel, image: Image) -> None:
    """napari's own reset would take in other films, and the last case's layers too."""
    box = image.extent.world[:, -2:]
    viewer.scene.camera.center = box.mean(axis=0)
    viewer.scene.camera.zoom = _FILLED_SHARE * min(viewer.canvas.size / np.ptp(box, axis=0))


def _layers(viewer: ViewerModel, study: Study) -> list[Layer]:
    return [layer for layer in viewer.layers if layer.metadata.get(STUDY) is study]


def _same(first: Any, second: Any) -> bool:
    first, second = (getattr(value, "affine_matrix", value) for value in (first, second))
    return bool(np.array_equal(first, second))
