"""Where along its edge a bone has lost substance, from the subtraction and the classifier."""

from dataclasses import dataclass

import cv2
import numpy as np

from osteoline.core.compare.patch import STEP_MM, Patch, blurred
from osteoline.core.compare.registration import Match
from osteoline.core.compare.subtraction import subtract
from osteoline.core.geometry import Array

# Of the plain loss, the loss beyond any small shift, the outline's retreat, and the
# classifier's log-odds after and before. `benchmarks/visits_weights.py` fits them.
WEIGHTS = np.array([1.37, 0.7, 1.12, 1.24, -1.29])
THRESHOLD = 4.7
# What the pictures alone must show: for any change, and to make an old erosion's growth.
LEAST_SEEN, _SEEN_GROWTH = 0.6, 3.0
# The classifier's idea of where an old erosion ends varies, so its rim needs more evidence.
_RIM_MM, _RIM_PROBABILITY, _RIM_SURCHARGE = 1.5, 0.3, 3.3
_BORDER_MM = 1.5
# In points of the margin: about 2 mm.
_BESIDE = 7
_LEAST_NOISE = 0.015
_TOLERANCE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class Contour:
    """A bone's classified margin at one visit, laid over the first visit's patch."""

    points: Array
    probability: Array
    depth: Array
    """How far inside the bone each pixel of the patch lies."""
    picture: Array

    def likeliest(self, places: Array, within: float) -> Array:
        """The highest probability of an erosion near each place."""
        apart = np.abs(places[:, None] - self.points)
        near = apart <= apart.min(axis=1, keepdims=True) + within
        return (near * self.probability).max(axis=1)


class BoneLoss:
    def __init__(self, first: Patch, second: Patch, bone: int, match: Match) -> None:
        self.patch, self.match = first, match
        self.depths = first.depths[bone], self._over(second.depths[bone], second)
        other = np.maximum(first.depths[1 - bone], self._over(second.depths[1 - bone], second))
        self.shown = first.seen * self._over(second.seen, second) > 0.5
        region = self.shown & (other < -0.3) & (np.maximum(*self.depths) > -_BORDER_MM)
        self.subtraction = subtract(first.grey, self._over(second.grey, second), region)

    def _over(self, picture: Array, second: Patch) -> Array:
        """A picture of the second patch, laid over the first."""
        factor, corner = self.match.motion.factor, -complex(*(n // 2 for n in self.patch.shape))
        start = factor * corner + self.match.motion.shift / STEP_MM
        start += complex(*(n // 2 for n in second.shape))
        matrix = [[factor.real, factor.imag, start.imag], [-factor.imag, factor.real, start.real]]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = self.patch.shape[::-1]
        return cv2.warpAffine(picture, np.array(matrix), size, None, flags, cv2.BORDER_REPLICATE)

    def signs(self, before: Contour, after: Contour) -> Array:
        """For each of the points `before`, the signs that bone there is missing `after`."""
        points, at = before.points, self.patch.at
        inwards = sum(way * at(before.depth, points + way / 2) for way in (1, -1, 1j, -1j))
        inwards /= np.maximum(np.abs(inwards), 1e-6)
        inside = self.shown & (before.depth > -0.3)
        plain = (before.picture - after.picture) * inside
        # A bone that turned a little shifts its edges; this is what no small shift explains.
        sure = inside * np.minimum(
            cv2.erode(before.picture, _TOLERANCE) - after.picture,
            before.picture - cv2.dilate(after.picture, _TOLERANCE),
        ).clip(0)
        fine, plain, sure = blurred(plain, 0.2), blurred(plain, 0.4), blurred(sure, 0.4)
        probes = [(fine, 0.2), (plain, 0.5), (plain, 1), (plain, 1.6), (sure, 0.4), (sure, 1.1)]
        losses = np.array(
            [at(picture, points + depth * inwards) for picture, depth in probes]
            + [-0.2 * at(after.depth, points).clip(-2, 2)]
        )
        # A turn leaves a long streak along the edge, and an erosion a spot.
        spots = losses - np.maximum(*(_moved(losses, by) for by in (-_BESIDE, _BESIDE)))
        noise = np.percentile(np.abs(losses), 70, axis=1)[:, None] + _LEAST_NOISE
        chances = np.array([contour.likeliest(points, 0.5) for contour in (after, before)])
        odds = np.log(chances + 0.01) - np.log(1.01 - chances)
        seen = np.arcsinh(spots / noise / 2)
        return np.vstack([seen[:4].max(axis=0), seen[4:6].max(axis=0), seen[6], odds]).T

    def evidence(self, before: Contour, after: Contour) -> Array:
        """For each of the points `before`, a score that is positive where bone was lost."""
        signs = self.signs(before, after)
        seen = signs[:, :-2] @ WEIGHTS[:-2]
        old = before.likeliest(before.points, _RIM_MM) > _RIM_PROBABILITY
        weighed = signs @ WEIGHTS - THRESHOLD - old * _RIM_SURCHARGE
        # The classifier alone, whose scores vary from film to film, never makes a change.
        fresh = np.minimum(weighed, seen - LEAST_SEEN)
        return np.where(old, np.maximum(fresh, seen - _SEEN_GROWTH), fresh)

    def area(self, place: complex, radius: float) -> tuple[float, float]:
        """The area of wholly lost bone that would darken this disc as much, with its SD."""
        inside = self.shown & (np.maximum(*self.depths) > -0.3)
        bone = np.maximum(self.subtraction.early, self.subtraction.late)
        share = self.subtraction.loss * inside / np.maximum(blurred(bone, 0.5), 0.25)
        reach = max(round(radius / STEP_MM), 1)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
        areas = cv2.filter2D(share, -1, disc.astype(np.float32)) * STEP_MM**2
        # Discs elsewhere along the edge show what repositioning alone does.
        elsewhere = areas[inside & (np.abs(self.depths[0] - 0.5) < 0.5)]
        noise = 1.4826 * np.median(np.abs(elsewhere)) if elsewhere.size else np.inf
        return float(self.patch.at(areas, np.array([place]))[0]), float(np.clip(noise, 0.05, 99))


def _moved(rows: Array, by: int) -> Array:
    return np.take(rows, np.arange(rows.shape[1]) + by, axis=1, mode="clip")
