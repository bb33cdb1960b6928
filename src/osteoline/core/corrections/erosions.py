"""Erosions that a reader accepts, rejects, draws or resizes."""

from typing import Literal

import numpy as np
import shapely

from osteoline.core.anatomy import Anatomy
from osteoline.core.corrections.parts import corrected, with_part
from osteoline.core.erosion.marking import remarked
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, cross, lengths, resample
from osteoline.core.outline.polygon import untangled
from osteoline.core.record import Analysis, Erosion, Part, Spacing, as_array, as_points

Verdict = Literal["accepted", "rejected"]

_BONE_REACH_MM, _JOINT_REACH_MM = 4, 16
_LEAST_LOOP_SHARE = 0.8
_CROSSED = "an erosion needs an outline that does not cross itself"


def with_verdict(analysis: Analysis, index: int, erosion: Erosion, verdict: Verdict) -> Analysis:
    return _replaced(analysis, index, erosion, erosion.model_copy(update={"verdict": verdict}))


def without_erosion(analysis: Analysis, index: int, erosion: Erosion) -> Analysis:
    """A reader's own erosion goes; one that was found is rejected, so that it stays away."""
    if erosion.probability is None:
        return _replaced(analysis, index, erosion, None)
    return with_verdict(analysis, index, erosion, "rejected")


def with_resized(analysis: Analysis, index: int, erosion: Erosion, outline: Array) -> Analysis:
    drawn = erosion.model_copy(update={"outline": as_points(_loop(outline)), "edited": True})
    drawn = sized(drawn, analysis.parts[index], _spacing(analysis))
    return _replaced(analysis, index, erosion, drawn)


def with_drawn(analysis: Analysis, outline: Array, anatomy: Anatomy) -> Analysis:
    """The analysis with a new erosion, which belongs to the bone and joint that it lies at."""
    spacing, outline = _spacing(analysis), _loop(outline)
    centre = outline.mean(axis=0)
    parts = analysis.parts
    index = min(range(len(parts)), key=lambda index: lengths(parts[index].centre - centre))
    part = parts[index]

    def nearest(places: dict[str, Array], reach_mm: float) -> str | None:
        away = {n: lengths((at - centre) * spacing).min() for n, at in places.items() if len(at)}
        return min((n for n in away if away[n] < reach_mm), key=away.__getitem__, default=None)

    area = shapely.Polygon(outline)
    edges = {name: _edge(part, name, spacing) for name in part.bones}
    # In a narrow joint, the nearest edge may be the other bone's.
    under = {n: edge for n, edge in edges.items() if len(edge) > 3 and _holds(edge, area.centroid)}
    bone = nearest(under, np.inf) or nearest(edges, _BONE_REACH_MM)
    ends = anatomy.joints_of([bone] if bone else []) & set(part.landmarks)
    joint = nearest({name: part.landmark_array([name]) for name in sorted(ends)}, _JOINT_REACH_MM)
    drawn = Erosion(bone=bone, joint=joint, point=(0, 0), outline=as_points(outline), edited=True)
    return _replaced(analysis, index, None, sized(drawn, part, spacing))


def sized(erosion: Erosion, part: Part, spacing: Spacing) -> Erosion:
    """The erosion measured from its outline: length along the bone's edge, depth across it."""
    outline = np.array(erosion.outline) * spacing
    if len(outline) < 3 or not (polygon := shapely.Polygon(outline)).is_valid:
        raise OsteolineError(_CROSSED)
    centre = np.array(polygon.centroid.coords[0])
    edge = _edge(part, erosion.bone, spacing) * spacing
    near = edge[lengths(edge - centre) < lengths(np.ptp(outline, axis=0))]
    guide = near if len(near) > 2 else resample(outline, polygon.length / 64, closed=True)
    along = np.linalg.eigh(np.cov(guide.T))[1][:, -1]
    sizes = {
        "point": as_points((centre / spacing)[None])[0],
        "length_mm": round(float(np.ptp(outline @ along)), 2),
        "depth_mm": round(float(np.ptp(cross(outline, along))), 2),
        "area_mm2": round(polygon.area, 2),
        "reason": None,
    }
    return erosion.model_copy(update=sizes)


def _loop(outline: Array) -> Array:
    """A hand that traces a loop mostly runs on past its start. A figure of eight is refused."""
    if len(outline) > 2 and len(loop := untangled(outline)) > 2:
        enclosed = shapely.make_valid(shapely.Polygon(outline), method="structure")
        if shapely.Polygon(loop).area >= _LEAST_LOOP_SHARE * enclosed.area:
            return loop
    raise OsteolineError(_CROSSED)


def _holds(edge: Array, point: shapely.Point) -> bool:
    return bool(shapely.Polygon(edge).contains(point))


def _edge(part: Part, name: str | None, spacing: Spacing) -> Array:
    bone = part.bones.get(name or "")
    if bone is None or len(bone.outline) < 3:
        return np.empty((0, 2))
    return resample(as_array(bone.outline), 0.2 / spacing[1], bone.closed)


def _spacing(analysis: Analysis) -> Spacing:
    if not analysis.parts or not analysis.image.spacing_mm:
        raise OsteolineError("analyze the film before drawing an erosion")
    return analysis.image.spacing_mm


def _replaced(analysis: Analysis, index: int, old: Erosion | None, new: Erosion | None) -> Analysis:
    part = analysis.parts[index]
    erosions = [new if one == old else one for one in part.erosions]
    erosions += [new] * (old not in part.erosions)
    part = corrected(part, erosions=[one for one in erosions if one])
    marked = remarked(part, analysis.erosion_threshold, analysis.image.spacing_mm)
    # Elsewhere the erosions stay as they are: those of a labelled file come from no margin.
    changed = {one.joint for one in (old, new) if one} & {one.joint for one in part.margins}
    kept = [one for one in part.erosions if one.joint not in changed]
    marked.erosions = kept + [one for one in marked.erosions if one.joint in changed]
    return with_part(analysis, index, marked)
