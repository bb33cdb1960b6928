"""The last stage for a pelvis: the planner's lengths and angles."""

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.errors import AnatomyNotFoundError, OsteolineError
from osteoline.core.geometry import Array, lengths, resample, unit
from osteoline.core.measure.hip import Hips
from osteoline.core.measure.hip_femur import Femur
from osteoline.core.outline.learned import SEARCH_LAYOUT
from osteoline.core.outline.polygon import longest_run
from osteoline.core.outline.reliability import HIDDEN
from osteoline.core.outline.strip import Strip
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import ESTIMATED, USER, Analysis, Bone, ImageInfo, Part, as_array
from osteoline.core.stages.setup import begin, complete, film_view, working_view
from osteoline.core.view import View

_MAGNIFICATION = {
    USER: "as the user's spacing gives it, with no further correction for magnification",
    "ImagerPixelSpacing/EstimatedRadiographicMagnificationFactor": (
        "corrected by the magnification that the file estimates"
    ),
    "PixelSpacing": "by the file's PixelSpacing, with no further correction for magnification",
}
_AT_THE_DETECTOR = "at the detector, not corrected for magnification (often 110% to 125%)"


def measure_hips(radiograph: Radiograph, analysis: Analysis, anatomy: Anatomy) -> Analysis:
    """Fill in each part's measures; one that cannot be taken gets a reason instead."""
    analysis = begin(radiograph, analysis, anatomy)
    if not any(part.bones for part in analysis.parts):
        raise OsteolineError("there are no outlines to measure; fit the bone outlines first")
    complete(analysis, radiograph, anatomy)
    film, spacing = film_view(radiograph, analysis), np.array(analysis.image.spacing_mm or (1, 1))
    sides = f"Sides by {analysis.methods.get('sides', 'the names of the given landmarks')}."
    for part in analysis.parts:
        view, femurs = working_view(film, part, anatomy), {}
        for side in "RL":
            bone = part.bones.get(f"FEMUR_{side}")
            ends = part.landmark_array(anatomy.bones[f"FEMUR_{side}"].ends) * spacing
            usable = bone and bone.reliable and len(set(bone.outline)) > 3
            if view and bone and usable and lengths(ends[1] - ends[0]) > 0:
                femurs[side] = Femur.of(_seen(bone, view) * spacing, bone.closed, *ends)
        part.measures = Hips(part, spacing, femurs, _up(part, anatomy, spacing)).measures()
        for measure in part.measures.values():
            scale = f"Size {_magnification(analysis.image)}. " if measure.unit == "mm" else ""
            measure.note = scale + sides
    return analysis


def check_view(analysis: Analysis, anatomy: Anatomy) -> None:
    """Refuse a film whose femurs show but do not fit, as in a lateral or frog-leg view."""
    # Under a weaker method or a reader's landmarks, a poor fit says nothing about the view.
    used = analysis.methods.get("locator"), analysis.methods.get("outliner")
    if anatomy.measures != "hip" or used != ("heatmap", "learned") or analysis.edited:
        return
    femurs = [part.bones.get(f"FEMUR_{side}") for part in analysis.parts for side in "RL"]
    reasons = {bone.reason for bone in femurs if bone}
    if None not in reasons and reasons - set(HIDDEN):
        raise AnatomyNotFoundError(
            f"no femur fits as seen from the front; the image must be {anatomy.expects}"
        )


def _seen(bone: Bone, view: View) -> Array:
    """The outline without the ends that the shape model carried on into a blanked area."""
    outline = as_array(bone.outline)
    if bone.closed or not bone.steps or bone.edited:
        return outline
    curve = resample(view.from_pixels(outline), SEARCH_LAYOUT.column_step / 2, False)
    seen = longest_run(Strip(view, SEARCH_LAYOUT, curve, np.zeros(2), closed=False).on_image)
    return view.to_pixels(curve[seen]) if len(seen) > 3 else outline


def _up(part: Part, anatomy: Anatomy, spacing: Array) -> Array:
    points = part.landmark_array(anatomy.names) * spacing
    known = ~np.isnan(points[:, 0])
    design = np.column_stack([anatomy.template, np.ones(len(points))])
    return -unit(np.linalg.lstsq(design[known], points[known])[0][0])


def _magnification(image: ImageInfo) -> str:
    if image.spacing_source == ESTIMATED:
        error = f" (SD {image.spacing_error:.0%})" if image.spacing_error else ""
        return f"estimated{error} as if the patient were an average adult; magnification unknown"
    return _MAGNIFICATION.get(image.spacing_source or USER, _AT_THE_DETECTOR)
