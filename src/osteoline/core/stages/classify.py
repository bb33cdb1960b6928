"""Stage 3: classify the contour near each joint, and measure its erosions."""

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.erosion.marking import remarked, strength
from osteoline.core.erosion.stretch import REVIEW, Classifier, Findings, Stretch, Stretches
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, as_complex, cross, lengths
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Joint, Margin, Part, as_points
from osteoline.core.shape.model import ShapeModel
from osteoline.core.stages.setup import (
    begin,
    complete,
    film_view,
    has_learned_outlines,
    working_view,
)

_ARTICULAR_FACING = 0.85
_MOST_DEFORMITY_MM = 0.55


def classify(
    radiograph: Radiograph,
    analysis: Analysis,
    anatomy: Anatomy,
    shapes: dict[str, ShapeModel],
    classifier: Classifier,
) -> Analysis:
    """Measure every joint whose bones are reliable; the others get a reason instead."""
    analysis = begin(radiograph, analysis, anatomy)
    if not any(part.bones for part in analysis.parts):
        raise OsteolineError("there are no outlines to classify; fit the bone outlines first")
    complete(analysis, radiograph, anatomy)
    spacing = analysis.image.spacing_mm
    for index, part in enumerate(analysis.parts):
        source = stretches_of(radiograph, analysis, part, anatomy, shapes)
        joints = {name: source.at(name) for name in anatomy.joints}
        stretches = [one for found in joints.values() if isinstance(found, list) for one in found]
        findings = iter(classifier(stretches) if stretches else [])
        part.joints, part.margins = {}, []
        for name, found in joints.items():
            if isinstance(found, str):
                part.joints[name] = Joint(reason=found)
            elif found:
                pairs = [(stretch, next(findings)) for stretch in found]
                part.joints[name], margins = _joint(pairs, part, np.array(spacing or 1.0))
                part.margins += margins
            else:
                part.joints[name] = Joint()
        analysis.parts[index] = remarked(part, analysis.erosion_threshold, spacing)
    return analysis


def stretches_of(
    radiograph: Radiograph,
    analysis: Analysis,
    part: Part,
    anatomy: Anatomy,
    shapes: dict[str, ShapeModel],
) -> Stretches:
    view = working_view(film_view(radiograph, analysis), part, anatomy)
    # The classifiers know the default snakes; other outlines are read as if they were drawn.
    return Stretches(view, part, anatomy, shapes, has_learned_outlines(analysis))


def _joint(
    pairs: list[tuple[Stretch, Findings]], part: Part, spacing: Array
) -> tuple[Joint, list[Margin]]:
    margins = [_margin(stretch, findings, part, spacing) for stretch, findings in pairs]
    probability = max(float(strength(margin).max()) for margin in margins)
    # A bone that has collapsed and healed shows no single lesion, and is anything but clean.
    for stretch, findings in pairs:
        if probability <= 0.5 and np.sqrt(np.mean(findings.surface**2)) > _MOST_DEFORMITY_MM:
            return Joint(reason=f"{REVIEW}: {stretch.bone} is deformed at this joint"), []
    return Joint(erosion_probability=probability), margins


def _margin(stretch: Stretch, findings: Findings, part: Part, spacing: Array) -> Margin:
    outline, surface, roof, floor = (
        stretch.strip.view.to_pixels(stretch.points(offsets))
        for offsets in (
            stretch.snakes[-1, stretch.columns],
            findings.surface,
            findings.roof,
            findings.floor,
        )
    )
    # At a corner, the nearest surface is not the one along the column.
    to_surface = np.abs(as_complex(floor * spacing)[:, None] - as_complex(surface * spacing))
    enclosed = findings.roof < findings.surface
    depth = np.where(enclosed, lengths((floor - roof) * spacing), to_surface.min(axis=1))
    return Margin(
        bone=stretch.bone,
        joint=stretch.joint,
        points=as_points(outline),
        probability=np.round(findings.probability.astype(float), 3).tolist(),
        eroded=[False] * len(outline),
        roof=as_points(roof),
        floor=as_points(floor),
        depth_mm=np.round(depth, 2).tolist(),
        sides=_sides(stretch, known=part.side is not None),
    )


def _sides(stretch: Stretch, known: bool) -> dict[str, tuple[int, int]]:
    """Which points lie on which side of the bone. Its flanks need the hand's side to be named."""
    normals, axis = stretch.strip.normals[stretch.columns], stretch.strip.axis
    facing = normals @ axis * (1 if stretch.distal else -1)
    articular = np.flatnonzero(facing >= min(_ARTICULAR_FACING, facing.max()))
    start, stop = int(articular[0]), int(articular[-1]) + 1
    if not known:
        return {"articular": (start, stop)}
    # In the working view the hand is a left one, whose thumb lies clockwise from its fingers.
    ends = stretch.strip.curve[stretch.columns[[0, -1]]]
    first, last = ("radial", "ulnar")[:: 1 if cross(axis, ends[0] - ends[1]) < 0 else -1]
    return {first: (0, start), "articular": (start, stop), last: (stop, len(facing))}
