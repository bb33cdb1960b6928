"""Figures as napari's layer data."""

from functools import cache
from typing import Any

import numpy as np
from napari.layers import Image, Layer

from osteoline.core.record import Spacing
from osteoline.io.pictures.film import display_range
from osteoline.io.pictures.strokes import EDITED, rgb
from osteoline.plugin.layers.figures import MARGINS, ROLES, Figure, figures_of, pixels_per_mm
from osteoline.plugin.state.study import ROLE, STUDY, Study

LayerData = tuple[Any, dict[str, Any], str]

DRAWN = "osteoline_drawn"
"""In a layer's metadata: the figures that it was given. What differs from them is an edit."""

_PLACEMENT = ("scale", "translate", "rotate", "shear", "affine", "units")


def placement_of(image: Image) -> dict[str, Any]:
    return {key: getattr(image, key) for key in _PLACEMENT}


def own_placement(study: Study) -> dict[str, Any]:
    """Millimetres where they are measured, and otherwise pixels."""
    spacing: Spacing | None = study.measured_spacing
    unit = "mm" if spacing else "pixel"
    return {"scale": spacing or (study.radiograph.aspect, 1), "units": (unit, unit)}


def image_data(study: Study) -> LayerData:
    study.shown, study.sets_scale = study.radiograph.pixels, True
    attributes = {
        "name": study.name,
        "metadata": {STUDY: study},
        "contrast_limits": display_range(study.shown),
        "interpolation2d": "linear",
    }
    return study.shown, attributes | own_placement(study), "image"


def study_layers(study: Study) -> list[LayerData]:
    """The image and whatever has been found on it."""
    found = {role: figures_of(study.analysis, role) for role in ROLES}
    return [image_data(study)] + [
        layer_data(study, role, figures, own_placement(study))
        for role, figures in found.items()
        if figures
    ]


def layer_data(
    study: Study, role: str, figures: list[Figure], placement: dict[str, Any]
) -> LayerData:
    """For a new layer."""
    data, attributes = _content(study, role, figures)
    kind = ROLES[role].kind
    styles: dict[str, dict[str, Any]] = {
        "points": {},
        "shapes": {"face_color": "transparent"},
        "vectors": {"vector_style": "line"},
    }
    style = styles[kind]
    if kind == "points":
        # Seen from afar, and never so large that they hide the bone.
        style["canvas_size_limits"] = (1, 4) if role == MARGINS else (5, 11)
    metadata = {STUDY: study, ROLE: role, DRAWN: figures}
    named = {"name": f"{study.name} {role}", "metadata": metadata, "ndim": 2, "opacity": 1.0}
    return data, attributes | style | named | placement, kind


def refill(layer: Layer, study: Study, role: str, figures: list[Figure]) -> None:
    """In place, which keeps the user's name and tool, and spares napari's slow removal."""
    data, attributes = _content(study, role, figures)
    kind = ROLES[role].kind
    selected = set(getattr(layer, "selected_data", ())) if len(data) == len(layer.data) else set()
    if kind != "vectors":
        layer.selected_data = set()
    # Each attribute would else redraw the layer.
    with layer.events.blocker_all():
        if kind == "shapes":
            with layer.block_thumbnail_update():
                layer.data = []
                features = attributes.pop("features")
                layer.add(data, face_color="transparent", **attributes)
                layer.features = features
        else:
            layer.data = data
            layer.set_view_slice()
            for key, value in attributes.items() if len(data) else ():
                setattr(layer, key, value)
    layer.metadata[DRAWN] = figures
    layer.refresh()
    layer.events.features()
    if selected:
        layer.selected_data = selected


def ready_to_add(layer: Layer, study: Study, role: str) -> None:
    """Give the next point or shape that the reader adds no name, and the look of an edit."""
    per_mm = pixels_per_mm(study.analysis)
    layer.selected_data = set()
    layer.feature_defaults = ROLES[role].features
    if ROLES[role].kind == "shapes":
        layer.current_edge_color, layer.current_face_color = EDITED, "transparent"
        layer.current_edge_width = 0.16 * per_mm
    else:
        layer.current_face_color, layer.current_size = EDITED, 0.7 * per_mm


@cache
def _rgba(colour: str) -> tuple[float, ...]:
    return (*(value / 255 for value in rgb(colour)), 1.0)


def _content(study: Study, role: str, figures: list[Figure]) -> tuple[Any, dict[str, Any]]:
    kind, defaults, _ = ROLES[role]
    if kind == "vectors":
        lines = [np.array(figure.points, float).reshape(-1, 2) for figure in figures]
        steps = [np.stack([line[:-1], np.diff(line, axis=0)], axis=1) for line in lines]
        data: Any = np.concatenate([np.empty((0, 2, 2)), *steps])
        figures = [figure for figure in figures for _ in figure.points[1:]]
    features = {
        key: np.array(
            [f.features[key] for f in figures], object if default == "" else type(default)
        )
        for key, default in defaults.items()
    }
    colours = np.array([_rgba(figure.colour) for figure in figures] or _rgba(EDITED))
    per_mm = pixels_per_mm(study.analysis)
    widths = [figure.width_mm * per_mm for figure in figures] or [1.0]
    styles = [figure.style for figure in figures]
    if kind == "vectors":
        return data, {"features": features, "edge_color": colours, "edge_width": min(widths)}
    if kind == "shapes":
        look = (
            {"shape_type": styles, "edge_color": colours, "edge_width": widths} if figures else {}
        )
        return [np.array(figure.points) for figure in figures], {"features": features, **look}
    # A small point is mostly border, so the border has its colour too.
    both = {"face_color": colours, "border_color": colours}
    # napari reads a list of symbols slowly.
    symbol = styles[0] if len(set(styles)) == 1 else styles
    look = {"size": widths, "symbol": symbol, **both} if figures else {}
    data = np.array([figure.points[0] for figure in figures], float).reshape(-1, 2)
    return data, {"features": features, **look}
