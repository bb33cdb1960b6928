"""From the probabilities along a part's margins to its lesions, at any threshold."""

from dataclasses import dataclass

import numpy as np
import shapely

from osteoline.core.erosion.cleanup import cleaned
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, lengths, runs
from osteoline.core.outline.learned import EDGE_LAYOUT
from osteoline.core.outline.polygon import simplified, untangled
from osteoline.core.record import Analysis, Erosion, Margin, Part, Spacing, as_array, as_points

_SHALLOWEST_NOTCH_MM = 0.1
_VERTEX_TOLERANCE_MM = 0.04


@dataclass(frozen=True)
class Totals:
    """A part's erosions, summed over the joints that could be measured."""

    joints: int
    joints_measured: int
    joints_eroded: int
    erosions: int
    length_mm: float
    area_mm2: float

    def __str__(self) -> str:
        unmeasured = self.joints - self.joints_measured
        return (
            f"{self.erosions} erosion{'s' * (self.erosions != 1)} in {self.joints_eroded} of"
            f" {self.joints_measured} joints"
            + (f"; {unmeasured} more not measured" if unmeasured else "")
        )


def totals(part: Part) -> Totals:
    measured = {name for name, joint in part.joints.items() if joint.erosion_extent is not None}
    found = [one for one in part.erosions if one.counts and one.joint in measured]
    return Totals(
        joints=len(part.joints),
        joints_measured=len(measured),
        joints_eroded=len({one.joint for one in found}),
        erosions=len(found),
        length_mm=round(sum(one.length_mm or 0.0 for one in found), 2),
        area_mm2=round(sum(one.area_mm2 or 0.0 for one in found), 2),
    )


def strength(margin: Margin) -> Array:
    """For each point, the highest threshold at which it is marked after the clean-up."""
    return cleaned(np.array(margin.probability), EDGE_LAYOUT.column_step)


def remarked(part: Part, threshold: float, spacing_mm: Spacing | None) -> Part:
    """The part with its lesions and extents made anew. What a reader decided stands."""
    spacing = np.array(spacing_mm or (1.0, 1.0))
    readers = [erosion for erosion in part.erosions if erosion.by_reader]
    margins, found = [], []
    for margin in part.margins:
        own = [e for e in readers if e.joint == margin.joint and e.bone in (None, margin.bone)]
        judged, eroded = np.zeros((2, len(margin.points)), bool)
        for erosion in own:
            covered = _covered(margin, erosion, spacing)
            judged |= covered
            eroded |= covered & erosion.counts
        strengths = strength(margin)
        for run in runs(strengths > threshold):
            if not judged[run].any():
                eroded[run] = True
                found.append(_lesion(margin, run, float(strengths[run].max()), spacing))
        margins.append(margin.model_copy(update={"eroded": eroded.tolist()}))
    joints = dict(part.joints)
    for name in joints.keys() & {margin.joint for margin in margins}:
        extent = np.concatenate([m.eroded for m in margins if m.joint == name]).mean()
        joints[name] = joints[name].model_copy(update={"erosion_extent": round(float(extent), 3)})
    return part.model_copy(
        update={"margins": margins, "erosions": found + readers, "joints": joints}
    )


def with_threshold(analysis: Analysis, threshold: float) -> Analysis:
    """The analysis with its erosions marked at another probability; no image is needed."""
    if not 0 < threshold < 1:
        raise OsteolineError(f"the threshold must lie between 0 and 1, not {threshold}")
    parts = [remarked(part, threshold, analysis.image.spacing_mm) for part in analysis.parts]
    return analysis.model_copy(update={"parts": parts, "erosion_threshold": threshold})


def region(erosion: Erosion, spacing: Array) -> shapely.Geometry:
    """The lesion in millimetres; without an outline, a disc as wide as it is long."""
    if len(erosion.outline) >= 3:
        return shapely.make_valid(shapely.Polygon(as_array(erosion.outline) * spacing))
    return shapely.Point(erosion.point * spacing).buffer((erosion.length_mm or 2.0) / 2)


def _covered(margin: Margin, erosion: Erosion, spacing: Array) -> Array:
    """Which of the margin's points a reader's erosion lies on or beside."""
    points = as_array(margin.roof or margin.points) * spacing
    apart = shapely.distance(shapely.points(points), region(erosion, spacing))
    return apart <= apart.min() + 0.15


def _lesion(margin: Margin, run: slice, probability: float, spacing: Array) -> Erosion:
    roof, floor = (np.array((line or margin.points)[run]) for line in (margin.roof, margin.floor))
    middle = (run.start + run.stop) // 2
    depth = max(margin.depth_mm[run], default=0.0)
    outline = untangled(np.concatenate([roof, floor[::-1]]))
    notched = depth >= _SHALLOWEST_NOTCH_MM and len(outline) >= 3
    # A lesion's length is taken along the bone's surface, or along the roof of an enclosed one.
    length = lengths(np.diff(roof, axis=0) * spacing).mean() * len(roof)
    erosion = Erosion(
        bone=margin.bone,
        joint=margin.joint,
        side=next((side for side, (a, b) in margin.sides.items() if a <= middle < b), None),
        point=as_points((roof + floor).mean(axis=0, keepdims=True) / 2)[0],
        length_mm=round(float(length), 2),
        probability=probability,
        reason=None if notched else "the outline shows no notch here",
    )
    if notched:
        area = shapely.Polygon(outline)
        erosion.point = as_points(shapely.get_coordinates(area.centroid))[0]
        erosion.outline = as_points(simplified(outline, True, _VERTEX_TOLERANCE_MM / spacing[1]))
        erosion.depth_mm, erosion.area_mm2 = depth, round(area.area * float(spacing.prod()), 2)
    return erosion
