"""Both sides of a symmetric part as one shape, cut into contour classes (Boukala, section 2.3)."""

from dataclasses import dataclass

import numpy as np

from osteoline.core.geometry import MIRROR, Array, fit_similarity, normals
from osteoline.core.shape.articulated import ArticulatedModel
from osteoline.core.shape.model import Fit
from osteoline.core.shape.search import Targets
from osteoline.core.view import View

CLASS_POINTS = 7
"""So many neighbouring points form a contour class, and share a model of their surroundings."""
SIDES = {"_L": np.eye(2), "_R": MIRROR}
"""The matrix through which each side looks like the left."""
MISSING = (np.nan, np.nan)
_LANDMARK_SD = 1.0


@dataclass(frozen=True)
class Contour:
    points: int
    closed: bool


@dataclass(frozen=True)
class Skeleton:
    """The shape's points are the left side's contours, then the right's, then the landmarks."""

    model: ArticulatedModel
    contours: dict[str, Contour]
    """Of one side, without its suffix."""
    landmarks: dict[str, Array]
    """Each one's place in an upright part of adult size."""

    @property
    def template(self) -> Array:
        return np.array(list(self.landmarks.values()))

    def halves(self, outline: Array) -> Array:
        """The (sides, points, 2) outline, with each side seen as a left one."""
        return outline.reshape(len(SIDES), -1, 2) @ np.array(list(SIDES.values()))

    def whole(self, halves: Array) -> Array:
        """The inverse of `halves`."""
        return self.halves(halves).reshape(-1, 2)

    def split(self, half: Array) -> dict[str, Array]:
        ends = np.cumsum([contour.points for contour in self.contours.values()])
        return dict(zip(self.contours, np.split(half, ends[:-1]), strict=True))

    def named(self, fit: Fit) -> dict[str, Array]:
        return dict(zip(self.landmarks, fit.points[len(fit.outline) :], strict=True))

    def outwards(self, outline: Array) -> Array:
        """The normals of the outline's `halves`."""
        return np.array([self.normals(half) for half in self.halves(outline)])

    def normals(self, half: Array) -> Array:
        """Unit vectors out of the bone, on a left side."""
        curves = self.split(half).items()
        return np.concatenate([normals(one, self.contours[n].closed, 0.4) for n, one in curves])

    def upright(self, view: View, fit: Fit) -> tuple[View, Fit]:
        """The view that lays the fit over the template, and the fit in it."""
        matrix, offset = fit_similarity(self.template, fit.points[len(fit.outline) :])
        back = np.linalg.inv(matrix)
        moved = self.model.posed(back @ fit.matrix, back @ (fit.offset - offset), fit.weights)
        return view.through(matrix, offset), moved

    def placed(self, landmarks: Array) -> Fit:
        """The likeliest shape given its landmarks, of which some may be NaN."""
        start = self.model.shape.place(landmarks)
        fit = self.model.posed(start.matrix, start.offset)
        targets = np.concatenate([np.full(fit.outline.shape, np.nan), landmarks])
        precision = ~np.isnan(targets) / _LANDMARK_SD**2
        return Targets.plain(np.nan_to_num(targets), precision, 3, "box").pull(self.model, fit)
