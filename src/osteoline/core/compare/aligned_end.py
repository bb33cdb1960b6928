"""One end of one bone at two visits, with both classified margins laid over each other."""

from dataclasses import dataclass

import numpy as np

from osteoline.core.compare.bone_loss import BoneLoss, Contour
from osteoline.core.compare.registration import Match, Motion
from osteoline.core.compare.seen import Seen
from osteoline.core.geometry import Array, as_complex, as_rows
from osteoline.core.measure.site import NotMeasurableError
from osteoline.core.record import Erosion


@dataclass(frozen=True)
class _Side:
    """One visit's pixels and marks, as they lie on the first visit's patch."""

    seen: Seen
    joint: str
    bone: str
    motion: Motion

    def to_patch(self, pixels: Array) -> Array:
        site = self.seen.patch(self.joint).site
        return self.motion.inverse(as_complex(site.view.from_pixels(pixels)))

    def to_pixels(self, place: complex) -> Array:
        site = self.seen.patch(self.joint).site
        return site.view.to_pixels(as_rows(self.motion(np.array([place]))))

    def contour(self, depth: Array, picture: Array) -> Contour:
        part = self.seen.part
        for margin in part.margins:
            if (margin.joint, margin.bone) == (self.joint, self.bone) and margin.points:
                points = self.to_patch(np.array(margin.points))
                return Contour(points, np.array(margin.probability), depth, picture)
        reason = (joint := part.joints.get(self.joint)) and joint.reason
        raise NotMeasurableError(reason or "erosions were not looked for at both visits")

    @property
    def marks(self) -> list[Erosion]:
        marks = self.seen.part.erosions
        return [one for one in marks if (one.joint, one.bone) == (self.joint, self.bone)]


class AlignedEnd:
    def __init__(self, first: Seen, second: Seen, joint: str, bone: int, match: Match) -> None:
        name = first.patch(joint).site.bones[bone]
        self.sides = _Side(first, joint, name, Motion()), _Side(second, joint, name, match.motion)
        self.loss = loss = BoneLoss(first.patch(joint), second.patch(joint), bone, match)
        self.contours = (
            self.sides[0].contour(loss.depths[0], loss.subtraction.early),
            self.sides[1].contour(loss.depths[1], loss.subtraction.late),
        )
