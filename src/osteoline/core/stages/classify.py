"""Stage 3: classify the contour near each joint, and measure its erosions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.erosion.lesions import cleaned, depths, margin_columns
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, runs, smooth
from osteoline.core.outline.given import from_outline, from_steps
from osteoline.core.outline.polygon import distances
from osteoline.core.outline.strip import Strip
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Bone, Erosion, Joint, Margin, Part, as_points
from osteoline.core.shape.model import ShapeModel
from osteoline.core.stages.setup import begin, complete, film_view, working_view
from osteoline.core.view import View

Classifier = Callable[[Strip, Array], Array]
"""From a strip and its three snakes to each column's probability of being eroded."""

_LEAST_VISIBLE_MARGIN = 0.6
_SHALLOWEST_NOTCH_MM = 0.1


@dataclass(frozen=True)
class _Contour:
    strip: Strip
    offsets: Array
    probability: Array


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
    film = film_view(radiograph, analysis)
    # The classifier knows the default snakes; other outlines are read as if they were drawn.
    own_steps = analysis.methods.get("outliner") == "learned"
    for part in analysis.parts:
        view, contours = working_view(film, part, anatomy), {}
        for name, spec in anatomy.bones.items():
            bone, ends = part.bones.get(name), part.landmark_array(spec.ends)
            if view and bone and _usable(bone) and not np.isnan(ends).any():
                strip, snakes = _snakes(view, bone, view.from_pixels(ends), shapes[name], own_steps)
                probability = smooth(classifier(strip, snakes), 1.5, closed=True)
                contours[name] = _Contour(strip, snakes[-1], np.clip(probability, 0, 1))
        pixel_mm = float(np.sqrt(np.prod(analysis.image.spacing_mm or 1)))
        part.margins, part.erosions = [], []
        part.joints = {
            name: _measure(name, part, contours, anatomy, pixel_mm) for name in anatomy.joints
        }
    return analysis


def _usable(bone: Bone) -> bool:
    return bone.reliable and len(bone.outline) >= 4


def _snakes(
    view: View, bone: Bone, ends: Array, shape: ShapeModel, own_steps: bool
) -> tuple[Strip, Array]:
    outline = view.from_pixels(np.array(bone.outline))
    if own_steps and not bone.edited and {"s1", "s2", "s3", "s4"} <= set(bone.steps):
        steps = {name: view.from_pixels(np.array(points)) for name, points in bone.steps.items()}
        # An outline may have been changed without `edited` being set.
        if distances(outline, steps["s4"], True).max() < 0.02:
            return from_steps(view, steps, ends)
    return from_outline(view, shape, outline, bone.closed, ends)


def _measure(
    joint: str, part: Part, contours: dict[str, _Contour], anatomy: Anatomy, pixel_mm: float
) -> Joint:
    """The joint's numbers; its margins and erosions are added to the part."""
    columns = {}
    for name, reach in anatomy.joints[joint].margins_mm.items():
        if name not in contours:
            return Joint(reason=_why_unread(name, part.bones.get(name)))
        strip = contours[name].strip
        margin = margin_columns(strip, anatomy.bones[name].distal == joint, reach)
        if strip.on_image[margin].mean() < _LEAST_VISIBLE_MARGIN:
            return Joint(reason=f"{name} is off the image at this joint")
        columns[name] = margin[strip.on_image[margin]]
    margins = []
    for name, margin in columns.items():
        contour = contours[name]
        view, step = contour.strip.view, contour.strip.layout.column_step
        points = as_points(view.to_pixels(contour.strip.points(contour.offsets)[margin]))
        probability = np.round(contour.probability[margin], 3)
        eroded = cleaned(probability > 0.5, step)
        margins.append(
            Margin(
                bone=name,
                joint=joint,
                points=points,
                probability=probability.tolist(),
                eroded=eroded.tolist(),
            )
        )
        mm = view.pixels_per_unit * pixel_mm
        for lesion in runs(eroded):
            depth = depths(contour.offsets[margin], lesion) * mm
            notched = depth.max() >= _SHALLOWEST_NOTCH_MM
            part.erosions.append(
                Erosion(
                    bone=name,
                    joint=joint,
                    point=points[(lesion.start + lesion.stop) // 2],
                    length_mm=round(len(depth) * step * mm, 2),
                    depth_mm=round(float(depth.max()), 2) if notched else None,
                    area_mm2=round(float(depth.sum()) * step * mm, 2) if notched else None,
                    probability=float(probability[lesion].max()),
                    reason=None if notched else "the outline shows no notch here",
                )
            )
    part.margins += margins
    return Joint(
        erosion_probability=max(max(margin.probability) for margin in margins),
        erosion_extent=round(float(np.concatenate([m.eroded for m in margins]).mean()), 3),
    )


def _why_unread(name: str, bone: Bone | None) -> str:
    if bone is None:
        return f"{name} has no outline"
    if not bone.reliable:
        return f"{name} is flagged: {bone.reason or 'unreliable'}"
    return f"{name} needs both end landmarks and an outline of four points or more"
