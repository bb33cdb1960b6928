"""What a reader did to a layer, as a correction of the record."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from napari.layers import Image, Layer, Points

from osteoline.core.anatomy import Anatomy
from osteoline.core.corrections import erosions, outlines
from osteoline.core.corrections.outlines import Key
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, lengths
from osteoline.core.record import Analysis
from osteoline.plugin.layers.figures import EROSIONS, JOINTS, OUTLINES, PINS, Figure, figures_of
from osteoline.plugin.state.study import STUDY

EDITABLE = {JOINTS: "a landmark", OUTLINES: "an outline", PINS: "a pin", EROSIONS: "an erosion"}

# Viewers keep coordinates in single precision.
_UNMOVED_PIXELS = 0.02


@dataclass(frozen=True, eq=False)
class Held:
    """A copy of one point or shape of a layer, in the image's pixels."""

    points: Array
    key: Key
    kind: str


def held_by(layer: Layer, image: Image | None = None) -> list[Held]:
    """What a layer holds. Without `image`, it holds pixels, as a study's own layers do."""
    if layer.ndim != 2:
        raise OsteolineError(f"the layer {layer.name!r} is not two-dimensional")
    probes = np.array([(0, 0), (1, 0), (0, 1)], float)
    if image is not None:
        owner = layer.metadata.get(STUDY)
        if owner not in (None, image.metadata.get(STUDY)):
            raise OsteolineError(f"the layer {layer.name!r} belongs to another image")
        if owner is None:
            probes = np.array([image.world_to_data(layer.data_to_world(p)) for p in probes])
    count, features = len(layer.data), layer.features
    names, hands = features.get("name", [""] * count), features.get("hand", [1] * count)
    kinds = ["point"] * count if isinstance(layer, Points) else layer.shape_type
    return [
        Held(
            np.reshape(data, (-1, 2)) @ (probes[1:] - probes[0]) + probes[0],
            (int(hand) - 1, str(name)),
            kind,
        )
        for data, hand, name, kind in zip(
            layer.data, np.nan_to_num(hands, nan=1), names, kinds, strict=False
        )
    ]


def differences(held: list[Held], drawn: list[Figure]) -> tuple[list[Figure], list[Held]]:
    """The figures that are gone, and the points or shapes that are new. A moved one is both."""
    gone, new = list(drawn), []
    for one in held:
        same = (
            index
            for index, figure in enumerate(gone)
            if len(figure.points) == len(one.points)
            and np.abs(one.points - figure.points).max() <= _UNMOVED_PIXELS
        )
        if (index := next(same, None)) is None:
            new.append(one)
        else:
            del gone[index]
    return gone, new


def with_edits(
    analysis: Analysis, role: str, gone: list[Figure], new: list[Held], anatomy: Anatomy
) -> Analysis:
    edit = {JOINTS: _joints, OUTLINES: _outlines, PINS: _pins, EROSIONS: _erosions}[role]
    return edit(analysis, gone, new, anatomy)


def with_picked(analysis: Analysis, role: str, held: list[Held], anatomy: Anatomy) -> Analysis:
    """The analysis with a layer of the user's own on top; what that layer does not hold stays."""
    new = differences(held, figures_of(analysis, role))[1]
    if role == OUTLINES:
        return _outlines(analysis, [], new, anatomy)
    if unnamed := sum(one.key[1] not in anatomy.landmarks for one in new):
        raise OsteolineError(
            f"{unnamed} points are no landmarks: give the layer a 'name' feature such as"
            f" {anatomy.core[0]}"
        )
    return outlines.with_landmarks(analysis, {one.key: one.points[0] for one in new}, anatomy)


def _key(figure: Figure) -> Key:
    return figure.features["hand"] - 1, figure.features["name"]


def _joints(analysis: Analysis, gone: list[Figure], new: list[Held], anatomy: Anatomy) -> Analysis:
    # A new point takes the name of whichever was selected, so only a missing name is believed.
    places: dict[Key, Array | None] = dict.fromkeys(map(_key, gone))
    unnamed = []
    for one in new:
        if one.key in places and places[one.key] is None:
            places[one.key] = one.points[0]
        else:
            unnamed.append(one.points[0])
    analysis = outlines.with_landmarks(analysis, places, anatomy)
    for place in unnamed:
        key = outlines.missing_landmark(analysis, place)
        analysis = outlines.with_landmarks(analysis, {key: place}, anatomy)
    return analysis


def _outlines(
    analysis: Analysis, gone: list[Figure], new: list[Held], anatomy: Anatomy
) -> Analysis:
    if other := {one.kind for one in new} - {"polygon", "path"}:
        raise OsteolineError(f"draw an outline as a polygon or a path, not as a {other.pop()}")
    keys = [outlines.bone_under(one.points, analysis, anatomy) for one in new]
    for (_, name), count in Counter(keys).items():
        if count > 1:
            raise OsteolineError(f"{count} changed outlines lie on {name}; keep only one")
    drawn = {key: (one.points, one.kind == "polygon") for key, one in zip(keys, new, strict=True)}
    return outlines.with_outlines(analysis, dict.fromkeys(map(_key, gone)) | drawn, anatomy)


def _pins(analysis: Analysis, gone: list[Figure], new: list[Held], anatomy: Anatomy) -> Analysis:
    for figure in gone:
        analysis = outlines.without_pin(analysis, _key(figure), figure.points[0], anatomy)
    for one in new:
        analysis = outlines.with_pin(analysis, one.points[0], anatomy)
    return analysis


def _erosions(
    analysis: Analysis, gone: list[Figure], new: list[Held], anatomy: Anatomy
) -> Analysis:
    left = [(_key(figure)[0], figure.erosion) for figure in gone if figure.erosion]
    for one in new:
        outline = _ellipse(one.points) if one.kind == "ellipse" else one.points
        if left:
            old = min(left, key=lambda old: lengths(outline.mean(axis=0) - old[1].point))
            left.remove(old)
            analysis = erosions.with_resized(analysis, *old, outline)
        else:
            analysis = erosions.with_drawn(analysis, outline, anatomy)
    for old in left:
        analysis = erosions.without_erosion(analysis, *old)
    return analysis


def _ellipse(box: Array) -> Array:
    """napari keeps an ellipse as the corners of its box."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    axes = (box[[1, 3]] - box[0]) / 2
    return box.mean(axis=0) + np.column_stack([np.cos(angles), np.sin(angles)]) @ axes
