"""The record as napari layers, and the layers' edits as a record."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer, Points, Shapes

from osteoline.core.anatomy import Anatomy
from osteoline.core.corrections import Drawing, Mark, with_landmarks, with_outlines
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.record import Analysis
from osteoline.io.overlay import ERODED, RELIABLE, colour_of, display_range
from osteoline.plugin.study import ROLE, STUDY, Study

LayerData = tuple[Any, dict[str, Any], str]

JOINTS, OUTLINES, EROSIONS = "joints", "outlines", "erosions"


def study_layers(study: Study, name: str) -> list[LayerData]:
    """The image and whatever has been found on it, in millimetres where they are measured."""
    spacing, study.shown = study.measured_spacing, study.radiograph.pixels
    placement: dict[str, Any] = {"scale": spacing or (study.radiograph.aspect, 1)}
    if spacing:
        placement["units"] = ("mm", "mm")
    image = {
        "name": name,
        "metadata": {STUDY: study},
        "contrast_limits": display_range(study.shown),
        "interpolation2d": "linear",
    }
    found = [layer for layer in _result_layers(study, name, placement).values() if len(layer[0])]
    return [(study.shown, image | placement, "image"), *found]


def show(viewer: ViewerModel, image: Image, study: Study) -> None:
    """Make the study's layers show its analysis, lying wherever the image lies."""
    keys = ("scale", "translate", "rotate", "shear", "affine", "units")
    placement = {key: getattr(image, key) for key in keys}
    for role, (data, attributes, kind) in _result_layers(study, image.name, placement).items():
        old = layer_of(viewer, study, role)
        if old is None and len(data):
            getattr(viewer, f"add_{kind}")(data, **attributes)
        elif len(data):
            _refill(old, data, attributes)
        elif old is not None:
            viewer.layers.remove(old)
    for role in (JOINTS, OUTLINES):
        if (layer := layer_of(viewer, study, role)) is not None:
            viewer.layers.selection.active = layer
    image.metadata = dict(image.metadata)  # Tells every open widget to show the new results.


def _refill(layer: Layer, data: Any, attributes: dict[str, Any]) -> None:
    """In place, which keeps the user's name and tool, and spares napari's slow removal."""
    layer.selected_data = set()
    if kinds := attributes.pop("shape_type", None):
        layer.data = []
        layer.add(data, shape_type=kinds)
    else:
        layer.data = data
    for key, value in attributes.items():
        if key not in ("name", "opacity"):
            setattr(layer, key, value)


def layer_of(viewer: ViewerModel, study: Study, role: str) -> Layer | None:
    for layer in viewer.layers:
        if layer.metadata.get(STUDY) is study and layer.metadata.get(ROLE) == role:
            return layer
    return None


def _result_layers(study: Study, name: str, placement: dict[str, Any]) -> dict[str, LayerData]:
    analysis = study.analysis
    per_mm = 1 / (analysis.image.spacing_mm or (0.15, 0.15))[1]
    layers = {
        OUTLINES: _outlines(analysis, per_mm),
        EROSIONS: _erosions(analysis, per_mm),
        JOINTS: _joints(analysis, per_mm),
    }
    for role, (_, attributes, _) in layers.items():
        attributes.update(placement, name=f"{name} {role}", metadata={STUDY: study, ROLE: role})
    return layers


def _joints(analysis: Analysis, per_mm: float) -> LayerData:
    marks = [
        (n, name, m)
        for n, part in enumerate(analysis.parts, 1)
        for name, m in part.landmarks.items()
    ]
    features = {
        "name": np.array([name for _, name, _ in marks], object),
        "hand": [number for number, _, _ in marks],
        "confidence": np.array([mark.confidence for _, _, mark in marks], float),
        "flag": np.array([mark.reason or "" for _, _, mark in marks], object),
    }
    attributes = {
        "features": features,
        "feature_defaults": {"name": "", "hand": 1, "confidence": np.nan, "flag": ""},
        "size": 1.6 * per_mm,
        "symbol": ["disc" if mark.reliable else "x" for _, _, mark in marks],
        "face_color": [colour_of(mark.reliable, mark.edited) for _, _, mark in marks],
        "border_color": "black",
    }
    return np.array([mark.point for _, _, mark in marks]), attributes, "points"


def _outlines(analysis: Analysis, per_mm: float) -> LayerData:
    bones = [
        (number, name, bone)
        for number, part in enumerate(analysis.parts, 1)
        for name, bone in part.bones.items()
        if len(bone.outline) > 1
    ]
    attributes = {
        "shape_type": [
            "polygon" if b.closed and len(b.outline) > 2 else "path" for _, _, b in bones
        ],
        "features": {
            "name": np.array([name for _, name, _ in bones], object),
            "hand": [number for number, _, _ in bones],
            "flag": np.array([bone.reason or "" for _, _, bone in bones], object),
        },
        "edge_color": [colour_of(bone.reliable, bone.edited) for _, _, bone in bones],
        "face_color": "transparent",
        "edge_width": 0.2 * per_mm,
        "opacity": 1.0,
    }
    return [np.array(bone.outline) for _, _, bone in bones], attributes, "shapes"


def _erosions(analysis: Analysis, per_mm: float) -> LayerData:
    margins = [margin for part in analysis.parts for margin in part.margins]
    eroded = np.array([value for margin in margins for value in margin.eroded], bool)
    attributes = {
        "features": {
            "joint": [margin.joint for margin in margins for _ in margin.points],
            "bone": [margin.bone for margin in margins for _ in margin.points],
            "probability": [value for margin in margins for value in margin.probability],
            "eroded": eroded,
        },
        "size": np.where(eroded, 0.6, 0.2) * per_mm,
        "face_color": np.where(eroded, ERODED, RELIABLE).tolist(),
        "border_width": 0,
        "canvas_size_limits": (1, 10_000),
    }
    return np.array([point for margin in margins for point in margin.points]), attributes, "points"


@dataclass(frozen=True)
class Edits:
    """A copy of what a Points and a Shapes layer hold, in the image's pixels."""

    marks: list[Mark] | None
    drawings: list[Drawing] | None

    def onto(self, analysis: Analysis, anatomy: Anatomy) -> Analysis:
        if self.marks is not None:
            analysis = with_landmarks(analysis, self.marks, anatomy)
        if self.drawings is not None:
            analysis = with_outlines(analysis, self.drawings, anatomy)
        return analysis

    def joined(self, other: "Edits") -> "Edits":
        """With a layer of the user's own on top; what that layer does not hold stays."""
        marks, drawings = self.marks, self.drawings
        if other.marks is not None:
            replaced = {mark[:2] for mark in other.marks}
            marks = [mark for mark in marks or [] if mark[:2] not in replaced] + other.marks
        if other.drawings is not None:
            drawings = (drawings or []) + other.drawings
        return Edits(marks, drawings)

    def fingerprint(self) -> list[bytes]:
        marks, drawings = self.marks or [], self.drawings or []
        return [point.tobytes() for _, _, point in marks] + [line.tobytes() for line, _ in drawings]


def own_edits(viewer: ViewerModel, study: Study) -> Edits:
    """What the study's own layers hold: pixels, even if the image was rescaled or closed since."""
    points, shapes = (layer_of(viewer, study, role) for role in (JOINTS, OUTLINES))
    return Edits(
        None if points is None else _marks(points), None if shapes is None else _drawings(shapes)
    )


def picked_edits(layer: Points | Shapes, image: Image) -> Edits:
    """What a layer that the user picked holds."""
    owner = layer.metadata.get(STUDY)
    if owner not in (None, image.metadata.get(STUDY)):
        raise OsteolineError(f"the layer {layer.name!r} belongs to another image")
    # A copy of one of the study's layers holds pixels already.
    onto = image if owner is None else None
    if isinstance(layer, Points):
        return Edits(_marks(layer, onto), None)
    return Edits(None, _drawings(layer, onto))


def _marks(layer: Points, image: Image | None = None) -> list[Mark]:
    count, features = len(layer.data), layer.features
    names, hands = features.get("name", [""] * count), features.get("hand", [1] * count)
    places = _in_image_pixels(np.asarray(layer.data), layer, image)
    return [
        (int(hand) - 1, str(name), place)
        for hand, name, place in zip(hands, names, places, strict=True)
    ]


def _drawings(layer: Shapes, image: Image | None = None) -> list[Drawing]:
    if other := set(layer.shape_type) - {"polygon", "path"}:
        raise OsteolineError(f"draw outlines as polygons or paths, and delete the {other.pop()}")
    outlines = [_in_image_pixels(np.asarray(data), layer, image) for data in layer.data]
    return [
        (line, kind == "polygon") for line, kind in zip(outlines, layer.shape_type, strict=True)
    ]


def _in_image_pixels(points: Array, layer: Layer, image: Image | None) -> Array:
    """Through world coordinates, for any scale or shift; without `image`, they are pixels."""
    if layer.ndim != 2:
        raise OsteolineError(f"the layer {layer.name!r} is not two-dimensional")
    if image is None:
        return points.astype(float)
    probes = np.array(
        [image.world_to_data(layer.data_to_world(p)) for p in ((0, 0), (1, 0), (0, 1))]
    )
    return points @ (probes[1:] - probes[0]) + probes[0]
