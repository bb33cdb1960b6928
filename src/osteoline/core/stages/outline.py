"""Stage 2: outline every bone whose two end landmarks are given."""

from collections.abc import Collection

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, lengths
from osteoline.core.outline.joint import JointSearch
from osteoline.core.outline.outliner import Outliner, Trace
from osteoline.core.outline.polygon import longest_run, simplified, untangled, visible_part
from osteoline.core.outline.reliability import METAL, faults
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Bone, Joint, Part, as_array, as_points
from osteoline.core.stages.setup import begin, complete, film_view, working_view
from osteoline.core.taught.side import side_by_fit
from osteoline.core.view import View

_VERTEX_TOLERANCE_MM = 0.015
_BELIEVABLE_SPAN = (0.15, 2.5)
_NO_LANDMARK = "one of its end landmarks is missing"


def outline(
    radiograph: Radiograph,
    analysis: Analysis,
    anatomy: Anatomy,
    outliner: Outliner,
    bones: Collection[str] | None = None,
    parts: Collection[int] | None = None,
) -> Analysis:
    """Fit the bones, or those chosen, and drop what was measured on them. A reader's work stays."""
    if not anatomy.bones:
        raise OsteolineError(f"the {anatomy.name} model has landmarks, but no bones to outline")
    if unknown := set(bones or ()) - set(anatomy.bones):
        raise OsteolineError(
            f"a {anatomy.name} has no bone {min(unknown)!r}; choose from {', '.join(anatomy.bones)}"
        )
    if unknown_parts := set(parts or ()) - set(range(len(analysis.parts))):
        raise OsteolineError(f"the analysis has no part {min(unknown_parts)}; they count from 0")
    analysis = begin(radiograph, analysis, anatomy)
    complete(analysis, radiograph, anatomy)
    film = film_view(radiograph, analysis)
    for index, part in enumerate(analysis.parts):
        if parts is None or index in parts:
            _refit(film, part, anatomy, outliner, bones)
            _drop_numbers(part, anatomy, bones)
    if not any(part.bones for part in analysis.parts):
        example = " and ".join(next(iter(anatomy.bones.values())).ends)
        raise OsteolineError(f"no bone has both of its end landmarks, such as {example}")
    return analysis


def _refit(
    film: View, part: Part, anatomy: Anatomy, outliner: Outliner, chosen: Collection[str] | None
) -> None:
    names = [name for name in anatomy.bones if chosen is None or name in chosen]
    others = {} if chosen is None else {n: b for n, b in part.bones.items() if n not in chosen}
    part.side = part.side or side_by_fit(film, part, anatomy, outliner)
    view = working_view(film, part, anatomy)
    bones = _fit_part(view, part, anatomy, outliner, names, others) if view else {}
    for name, old in part.bones.items():
        if old.edited or name in others:
            bones[name] = old
        elif old.pins and name in bones:
            bones[name].pins = old.pins
        elif old.pins:
            bones[name] = old.model_copy(update={"reliable": False, "reason": _NO_LANDMARK})
    part.bones = {name: bones[name] for name in anatomy.bones if name in bones} | bones


def _drop_numbers(part: Part, anatomy: Anatomy, bones: Collection[str] | None) -> None:
    part.measures = {}
    if bones is None:
        part.joints, part.margins = {}, []
        part.erosions = [erosion for erosion in part.erosions if erosion.by_reader]
        return
    stale = anatomy.joints_of(bones)
    unmeasured = Joint(reason="an outline changed after it was measured")
    part.joints = {n: unmeasured if n in stale else joint for n, joint in part.joints.items()}
    part.margins = [margin for margin in part.margins if margin.joint not in stale]
    part.erosions = [one for one in part.erosions if one.by_reader or one.joint not in stale]


def _fit_part(
    view: View,
    part: Part,
    anatomy: Anatomy,
    outliner: Outliner,
    names: list[str],
    others: dict[str, Bone],
) -> dict[str, Bone]:
    ends, bones = {}, {}
    for name in anatomy.bones if isinstance(outliner.search, JointSearch) else names:
        spec = anatomy.bones[name]
        anchors = view.from_pixels(part.landmark_array(spec.anchors))
        length = lengths(anchors[-1] - anchors[-2]) / anatomy.span(name)
        if _BELIEVABLE_SPAN[0] < length < _BELIEVABLE_SPAN[1]:
            ends[name] = anchors
        elif not np.isnan(length):
            reason = f"{spec.proximal} and {spec.distal} are no bone's length apart"
            bones[name] = _not_outlined(view.to_pixels(anchors[-2:]), reason)
    pins = {n: view.from_pixels(np.array(b.pins)) for n, b in part.bones.items() if b.pins}
    traces = outliner(view, ends, {name: pins[name] for name in ends if name in pins})
    traces = {name: trace for name, trace in traces.items() if name in names}
    neighbours = {
        name: view.from_pixels(as_array(bone.outline))
        for name, bone in others.items()
        if bone.reliable and bone.closed and len(bone.outline) >= 4
    }
    reasons = faults(traces, part, anatomy, neighbours)
    return bones | {name: _stored(trace, view, reasons.get(name)) for name, trace in traces.items()}


def _not_outlined(ends: Array, reason: str) -> Bone:
    return Bone(outline=as_points(ends), closed=False, reliable=False, reason=reason)


def _stored(trace: Trace, view: View, reason: str | None) -> Bone:
    if reason == METAL:
        return _not_outlined(view.to_pixels(trace.fit.points[-2:]), reason)
    # Rounding comes first, since it could make a narrow neck cross itself.
    curve = np.round(view.to_pixels(trace.outline), 2)
    if trace.strip.closed:
        curve = untangled(curve)
        visible = visible_part(view.covers(view.from_pixels(curve)))
    else:
        visible = longest_run(view.covers(trace.outline))
    if len(visible) < 3:
        visible = np.arange(len(curve))
    closed = trace.strip.closed and len(visible) == len(curve)
    vertices = simplified(curve[visible], closed, _VERTEX_TOLERANCE_MM * view.pixels_per_unit)
    bone = Bone(outline=as_points(vertices), closed=closed, reliable=reason is None, reason=reason)
    # Set apart, since validating thousands of points that were just made takes long.
    bone.steps = {name: as_points(view.to_pixels(points)) for name, points in trace.steps.items()}
    return bone
