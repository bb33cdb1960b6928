"""What every stage starts from: the image's record, its spacing and a part's working view."""

from dataclasses import replace

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import MIRROR, Array, align
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import ESTIMATED, USER, Analysis, Part, Side
from osteoline.core.view import View

# Sizes, relative to an adult, beyond which a spacing cannot be right.
_BELIEVABLE_TAG = (0.3, 1.6)
_BELIEVABLE_USER = (0.15, 4.0)


def begin(radiograph: Radiograph, analysis: Analysis | None, anatomy: Anatomy) -> Analysis:
    """A copy of the analysis, or a new one, that describes this radiograph."""
    if analysis is None:
        analysis = Analysis(anatomy=anatomy.name)
    analysis = analysis.model_copy(update={"checksum": None, "methods": dict(analysis.methods)})
    # Stages replace a part's dictionaries and lists, and never change their entries.
    analysis.parts = [part.model_copy() for part in analysis.parts]
    analysis.image = image = analysis.image.model_copy()
    if analysis.anatomy != anatomy.name:
        raise OsteolineError(f"the analysis is of a {analysis.anatomy}, not a {anatomy.name}")
    rows, columns = radiograph.pixels.shape
    if not image.may_be((rows, columns)):
        raise OsteolineError(
            f"the analysis is of an image of {image.shape} pixels, but this one has {rows, columns}"
        )
    image.shape, image.sha256 = (rows, columns), radiograph.sha256
    image.file = str(radiograph.path) if radiograph.path else image.file
    if radiograph.spacing_mm and (not image.spacing_mm or radiograph.spacing_source == USER):
        image.spacing_mm, image.spacing_source = radiograph.spacing_mm, radiograph.spacing_source
        image.spacing_error = image.spacing_note = None
    if image.spacing_mm and not image.spacing_source:
        image.spacing_source = USER
    return analysis


def has_learned_outlines(analysis: Analysis) -> bool:
    """Whether the networks' snakes drew its outlines, as the later stages are used to."""
    return set(analysis.methods.get("outliner", "").split("+")) <= {"learned", "taught"}


def film_view(radiograph: Radiograph, analysis: Analysis) -> View:
    """The image in square units as wide as a pixel."""
    if spacing := analysis.image.spacing_mm:
        return replace(radiograph.view, matrix=np.diag([spacing[1] / spacing[0], 1.0]))
    return radiograph.view


def working_view(film: View, part: Part, anatomy: Anatomy) -> View | None:
    """The view in which the part is a left one of adult size; None if no bone has both ends."""
    points = film.from_pixels(part.landmark_array(anatomy.names))
    size = anatomy.relative_size(points)
    if size is None:
        return None
    # A symmetric part has no side, but its names may run either way across the image.
    side = _apparent_side(points, anatomy) if anatomy.symmetric else part.side
    matrix = size * (MIRROR if side == "right" else np.eye(2))
    return replace(film.through(matrix), inverted=part.inverted)


def complete(analysis: Analysis, radiograph: Radiograph, anatomy: Anatomy) -> None:
    """Fill in what the landmarks imply: each part's side, and a missing spacing."""
    film = film_view(radiograph, analysis)
    sizes = []
    for part in analysis.parts:
        points = film.from_pixels(part.landmark_array(anatomy.names))
        if not anatomy.symmetric:
            part.side = part.side or _apparent_side(points, anatomy)
        if size := anatomy.relative_size(points):
            sizes.append(size)
    # One laterality cannot be shared out between two hands without guessing.
    if (
        len(analysis.parts) == 1
        and not anatomy.symmetric
        and not analysis.parts[0].laterality_edited
    ):
        analysis.parts[0].laterality = analysis.parts[0].laterality or radiograph.laterality
    if not sizes or anatomy.size_error is None:
        return
    image, estimate = analysis.image, anatomy.unit_mm / float(np.mean(sizes))
    if image.spacing_mm and image.spacing_source != ESTIMATED:
        size = image.spacing_mm[1] / estimate
        if image.spacing_source == USER and not _BELIEVABLE_USER[0] < size < _BELIEVABLE_USER[1]:
            raise OsteolineError(
                f"a spacing of {image.spacing_mm[1]:g} mm makes the {anatomy.name} {size:.2g} times"
                " an adult's size; give millimetres per pixel"
            )
        if image.spacing_source != USER and not _BELIEVABLE_TAG[0] < size < _BELIEVABLE_TAG[1]:
            image.spacing_note = (
                f"{image.spacing_source} was ignored: it gives {size:.2g} times an adult's size"
            )
            image.spacing_mm = None
    if not image.spacing_mm:
        image.spacing_mm = (round(estimate / film.matrix[0, 0], 6), round(estimate, 6))
        image.spacing_source = ESTIMATED
    if image.spacing_source == ESTIMATED:
        image.spacing_error = image.spacing_error or anatomy.size_error


def _apparent_side(points: Array, anatomy: Anatomy) -> Side | None:
    known = ~np.isnan(points[:, 0])
    template = anatomy.template[known]
    if len(template) < 3:
        return None
    left, right = (
        np.std(align(points[known] @ m, template) - template) for m in (np.eye(2), MIRROR)
    )
    # Landmarks along one ray fit either side.
    return None if abs(left - right) < 3 else "left" if left < right else "right"
