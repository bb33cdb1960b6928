"""Moved landmarks, pinned edges and redrawn outlines."""

from collections.abc import Collection, Mapping

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.corrections.parts import corrected, outdated, part_at, with_part
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, lengths
from osteoline.core.outline.polygon import as_line, distances
from osteoline.core.record import Analysis, Bone, Landmark, Part, Point, as_array, as_points

Key = tuple[int, str]
"""A part's index, and the name of a landmark or bone in it."""
Drawing = tuple[Array, bool]
"""An outline in pixels, and whether it is closed."""

_PIN_REACH_MM = 4


def with_landmarks(
    analysis: Analysis, places: Mapping[Key, Array | None], anatomy: Anatomy
) -> Analysis:
    """The analysis with these landmarks placed or, for None, deleted. Their bones go stale."""
    for (index, name), place in places.items():
        part = part_at(analysis, index)
        landmarks = dict(part.landmarks)
        if place is None:
            landmarks.pop(name, None)
        else:
            landmarks[name] = Landmark(point=as_points(place[None])[0], edited=True)
        part = corrected(part, landmarks=landmarks)
        moved = anatomy.bones_at([name]) if part.bones else []
        analysis = with_part(analysis, index, _to_refit(part, moved, anatomy, "a landmark moved"))
    return analysis


def with_pin(
    analysis: Analysis, place: Array, anatomy: Anatomy, bone: Key | None = None
) -> Analysis:
    """The analysis with a point that the bone's outline, by default the nearest, must pass."""
    away, (index, name) = (0, bone) if bone else nearest_bone(analysis, place)
    if away > _PIN_REACH_MM / (analysis.image.spacing_mm or (1, 1))[1]:
        raise OsteolineError(
            f"a pin must lie within {_PIN_REACH_MM} mm of an outline; move the landmarks first"
        )
    old = analysis.parts[index].bones[name]
    if old.edited:
        raise OsteolineError(f"{name} was drawn by hand, so no pin moves it; drag its vertices")
    return _with_pins(analysis, (index, name), old.pins + as_points(place[None]), anatomy)


def without_pin(analysis: Analysis, bone: Key, pin: Point, anatomy: Anatomy) -> Analysis:
    pins = analysis.parts[bone[0]].bones[bone[1]].pins
    return _with_pins(analysis, bone, [other for other in pins if other != pin], anatomy)


def _with_pins(analysis: Analysis, bone: Key, pins: list[Point], anatomy: Anatomy) -> Analysis:
    index, name = bone
    part = analysis.parts[index]
    pinned = part.bones[name].model_copy(update={"pins": pins})
    part = corrected(part, bones=part.bones | {name: pinned})
    return with_part(analysis, index, _to_refit(part, [name], anatomy, "a pin changed"))


def _to_refit(part: Part, names: Collection[str], anatomy: Anatomy, cause: str) -> Part:
    bones = dict(part.bones)
    for name in names:
        bone = bones.get(name) or Bone(outline=[], reliable=False, reason="not fitted yet")
        bones[name] = bone.model_copy(update={"stale": not bone.edited})
    return outdated(part.model_copy(update={"bones": bones}), anatomy.joints_of(names), cause)


def with_outlines(
    analysis: Analysis, drawings: Mapping[Key, Drawing | None], anatomy: Anatomy
) -> Analysis:
    """The analysis with these bones drawn or, for None, deleted. Their joints go stale."""
    for (index, name), drawing in drawings.items():
        part = analysis.parts[index]
        bones = dict(part.bones)
        if drawing is None:
            bones.pop(name, None)
        else:
            bones[name] = _drawn_bone(*drawing)
        part = corrected(part, bones=bones)
        part = outdated(part, anatomy.joints_of([name]), "an outline changed")
        analysis = with_part(analysis, index, part)
    return analysis


def _drawn_bone(outline: Array, closed: bool) -> Bone:
    reason = None
    if len(outline) < 4:
        reason = "the outline has fewer than four points"
    elif not as_line(outline, closed).is_simple:
        reason = "the outline crosses itself"
    return Bone(
        outline=as_points(outline), closed=closed, edited=True, reliable=not reason, reason=reason
    )


def nearest_bone(analysis: Analysis, place: Array) -> tuple[float, Key]:
    """The distance in pixels to the nearest outline, and whose it is."""
    found = [
        (float(distances(place[None], as_array(bone.outline), bone.closed)[0]), (index, name))
        for index, part in enumerate(analysis.parts)
        for name, bone in part.bones.items()
        if len(bone.outline) > 2
    ]
    if not found:
        raise OsteolineError("there are no outlines yet; fit them first")
    return min(found)


def bone_under(outline: Array, analysis: Analysis, anatomy: Anatomy) -> Key:
    """The bone that a drawn outline lies on."""
    centre = (outline.min(axis=0) + outline.max(axis=0)) / 2
    size = lengths(np.ptp(outline, axis=0))
    nearest = {}
    for index, part in enumerate(analysis.parts):
        for name, spec in anatomy.bones.items():
            known = part.bones[name].outline if name in part.bones else []
            for points in (np.array(known), part.landmark_array(spec.ends)):
                if len(points) and not np.isnan(points).any():
                    away = lengths((points.min(axis=0) + points.max(axis=0)) / 2 - centre)
                    span = lengths(np.ptp(points, axis=0))
                    if away < 0.4 * span and 0.5 * span < size < 2 * span:
                        nearest[float(away)] = (index, name)
    if not nearest:
        row, column = centre.round().astype(int)
        raise OsteolineError(f"the shape at row {row}, column {column} outlines no bone")
    return nearest[min(nearest)]


def missing_landmark(analysis: Analysis, place: Array) -> Key:
    """The deleted landmark that a new point without a name stands for: the nearest."""
    deleted = {
        (index, name): float(lengths(place - mark.point))
        for index, part in enumerate(analysis.parts)
        for name, mark in (part.automatic or part).landmarks.items()
        if name not in part.landmarks
    }
    if not deleted:
        raise OsteolineError(
            "a new point is no landmark: drag the named points instead, or give a layer of your"
            " own a 'name' feature such as MCP2"
        )
    return min(deleted, key=deleted.__getitem__)
