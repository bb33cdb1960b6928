"""Folding a reader's moved points and redrawn outlines back into the record."""

from collections import Counter

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, lengths
from osteoline.core.outline.polygon import as_line
from osteoline.core.record import Analysis, Bone, Joint, Landmark, Part, as_points

Mark = tuple[int, str, Array]
"""A part's index, a landmark's name (empty for a new point) and its place in pixels."""
Drawing = tuple[Array, bool]
"""An outline in pixels, and whether it is closed."""

# Viewers keep coordinates in single precision.
_UNMOVED_PIXELS = 0.02


def with_landmarks(analysis: Analysis, marks: list[Mark], anatomy: Anatomy) -> Analysis:
    """The analysis with exactly these landmarks; those that moved count as edited.

    A point without a name of its own replaces the nearest landmark that was deleted.
    """
    count = max([len(analysis.parts), *(index + 1 for index, _, _ in marks)])
    old = analysis.parts + [Part()] * (count - len(analysis.parts))
    placed: dict[tuple[int, str], Array] = {}
    unnamed = []
    for index, name, point in marks:
        if name in anatomy.landmarks and (index, name) not in placed:
            placed[index, name] = point
        else:
            unnamed.append(point)
    deleted = {
        (index, name): mark.point
        for index, part in enumerate(old)
        for name, mark in part.landmarks.items()
        if (index, name) not in placed
    }
    if len(unnamed) > len(deleted):
        raise OsteolineError(
            f"{len(unnamed) - len(deleted)} points are no landmarks: delete them, drag the named"
            " points instead, or give the layer a 'name' feature such as MCP2"
        )
    for point in unnamed:
        key = min(deleted, key=lambda key: lengths(point - deleted[key]))
        placed[key] = point
        del deleted[key]
    parts = [part.model_copy(update={"landmarks": {}}) for part in old]
    for (index, name), point in placed.items():
        mark = old[index].landmarks.get(name)
        if mark is None or lengths(point - mark.point) > _UNMOVED_PIXELS:
            mark = Landmark(point=as_points(point[None])[0], edited=True)
        parts[index].landmarks[name] = mark
    return analysis.model_copy(update={"parts": parts, "checksum": None})


def with_outlines(analysis: Analysis, drawings: list[Drawing], anatomy: Anatomy) -> Analysis:
    """The analysis with exactly these outlines; numbers that rested on a changed one are dropped.

    A changed or new outline belongs to the bone that it lies on.
    """
    stored = {
        (index, name): bone
        for index, part in enumerate(analysis.parts)
        for name, bone in part.bones.items()
    }
    kept, drawn = {}, []
    for outline, closed in drawings:
        if key := next((key for key, bone in stored.items() if _same(bone, outline)), None):
            kept[key] = stored[key]
        else:
            drawn.append((_bone_under(outline, analysis, anatomy), _drawn_bone(outline, closed)))
    for (_, name), count in Counter(key for key, _ in drawn).items():
        if count > 1:
            raise OsteolineError(f"{count} changed outlines lie on {name}; delete all but one")
    bones = kept | dict(drawn)
    parts = []
    for index, part in enumerate(analysis.parts):
        own = {name: bone for (owner, name), bone in bones.items() if owner == index}
        changed = {name for name in own | part.bones if own.get(name) is not part.bones.get(name)}
        stale = {name for name, joint in anatomy.joints.items() if changed & set(joint.margins_mm)}
        unmeasured = Joint(reason="an outline changed after it was measured")
        update = {
            "bones": own,
            "joints": {
                name: unmeasured if name in stale else joint for name, joint in part.joints.items()
            },
            "margins": [margin for margin in part.margins if margin.joint not in stale],
            "erosions": [erosion for erosion in part.erosions if erosion.joint not in stale],
        }
        parts.append(part.model_copy(update=update))
    return analysis.model_copy(update={"parts": parts, "checksum": None})


def _same(bone: Bone, outline: Array) -> bool:
    return len(bone.outline) == len(outline) and np.allclose(
        bone.outline, outline, 0, _UNMOVED_PIXELS
    )


def _drawn_bone(outline: Array, closed: bool) -> Bone:
    reason = None
    if len(outline) < 4:
        reason = "the outline has fewer than four points"
    elif not as_line(outline, closed).is_simple:
        reason = "the outline crosses itself"
    return Bone(
        outline=as_points(outline), closed=closed, edited=True, reliable=not reason, reason=reason
    )


def _bone_under(outline: Array, analysis: Analysis, anatomy: Anatomy) -> tuple[int, str]:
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
        raise OsteolineError(f"the shape at row {row}, column {column} outlines no bone; delete it")
    return nearest[min(nearest)]
