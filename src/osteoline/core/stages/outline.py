"""Stage 2: outline every bone whose two end landmarks are given."""

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import lengths
from osteoline.core.outline.outliner import Outliner, Trace
from osteoline.core.outline.polygon import simplified, untangled, visible_part
from osteoline.core.outline.reliability import faults
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Bone, Part, as_points
from osteoline.core.stages.setup import begin, complete, film_view, working_view
from osteoline.core.view import View

_VERTEX_TOLERANCE_MM = 0.015
_BELIEVABLE_SPAN = (0.15, 2.5)


def outline(
    radiograph: Radiograph, analysis: Analysis, anatomy: Anatomy, outliner: Outliner
) -> Analysis:
    """Fit the bones and drop earlier measurements. An outline that a reader changed stays."""
    analysis = begin(radiograph, analysis, anatomy)
    complete(analysis, radiograph, anatomy)
    film = film_view(radiograph, analysis)
    for part in analysis.parts:
        corrected = {name: bone for name, bone in part.bones.items() if bone.edited}
        view = working_view(film, part, anatomy)
        fitted = _fit_part(view, part, anatomy, outliner) if view else {}
        part.bones, part.joints, part.margins, part.erosions = fitted | corrected, {}, [], []
    if not any(part.bones for part in analysis.parts):
        raise OsteolineError("no bone has both of its end landmarks, such as CMC2 and MCP2")
    return analysis


def _fit_part(view: View, part: Part, anatomy: Anatomy, outliner: Outliner) -> dict[str, Bone]:
    ends, bones = {}, {}
    for name, spec in anatomy.bones.items():
        pair = view.from_pixels(part.landmark_array(spec.ends))
        if np.isnan(pair).any():
            continue
        if _BELIEVABLE_SPAN[0] < lengths(pair[1] - pair[0]) / spec.span_mm < _BELIEVABLE_SPAN[1]:
            ends[name] = pair
        else:
            reason = f"{spec.proximal} and {spec.distal} are no bone's length apart"
            line = as_points(view.to_pixels(pair))
            bones[name] = Bone(outline=line, closed=False, reliable=False, reason=reason)
    traces = outliner(view, ends)
    reasons = faults(traces, part, anatomy)
    bones |= {name: _stored(trace, view, reasons.get(name)) for name, trace in traces.items()}
    return {name: bones[name] for name in anatomy.bones if name in bones}


def _stored(trace: Trace, view: View, reason: str | None) -> Bone:
    # Rounding comes first, since it could make a narrow neck cross itself.
    curve = untangled(np.round(view.to_pixels(trace.outline), 2))
    visible = visible_part(view.covers(view.from_pixels(curve)))
    if len(visible) < 3:
        visible = np.arange(len(curve))
    closed = len(visible) == len(curve)
    vertices = simplified(curve[visible], closed, _VERTEX_TOLERANCE_MM * view.pixels_per_unit)
    return Bone(
        outline=as_points(vertices),
        closed=closed,
        reliable=reason is None,
        reason=reason,
        steps={name: as_points(view.to_pixels(points)) for name, points in trace.steps.items()},
    )
