"""Hiding layers for a while, without forgetting which of them the user hid."""

import numpy as np
from napari.layers import Image, Layer

from osteoline.plugin.state.study import Study

_COVERED = "osteoline_was_visible"


def lying_under(study: Study, images: dict[Study, Image]) -> set[Study]:
    """The other films that lie where this one does."""
    own = images[study].extent.world
    boxes = {one: image.extent.world for one, image in images.items() if one is not study}
    return {
        one
        for one, box in boxes.items()
        if (np.minimum(box[1], own[1]) > np.maximum(box[0], own[0])).all()
    }


def cover(layer: Layer, covered: bool) -> None:
    """A layer that the user hid stays hidden, and one that the user shows again stays shown."""
    if covered and _COVERED not in layer.metadata:
        layer.metadata[_COVERED], layer.visible = layer.visible, False
    elif not covered and layer.metadata.pop(_COVERED, False) and not layer.visible:
        layer.visible = True
