"""Views in which a part stands upright, as a left one of adult size."""

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array, fit_similarity, similarity, unit
from osteoline.core.view import View


def upright(view: View, points: Array, anatomy: Anatomy) -> tuple[View, Array]:
    """The view that lays the landmarks over the anatomy's template, and the landmarks in it."""
    known = ~np.isnan(points[:, 0])
    frame = view.through(*fit_similarity(anatomy.template[known], points[known]))
    return frame, frame.from_pixels(view.to_pixels(points))


def pointing(direction: Array) -> Array:
    """The rotation that turns "up" into `direction`."""
    return similarity(*-unit(direction))
