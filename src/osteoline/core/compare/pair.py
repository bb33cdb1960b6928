"""One part at two visits: whether it is the same, and how each of its joints changed."""

from functools import cached_property

import numpy as np

from osteoline.core.compare.aligned_end import AlignedEnd
from osteoline.core.compare.lesion_change import lesion_changes, reversed_change
from osteoline.core.compare.narrowing import space_change
from osteoline.core.compare.registration import BASE, HEAD, Match, register
from osteoline.core.compare.seen import Seen, shared_unit_mm
from osteoline.core.geometry import Array, as_rows, homogeneous, similarity
from osteoline.core.measure.site import NotMeasurableError, joint_bones
from osteoline.core.record.change import Difference, ErosionChange

_PROBED_JOINTS = 3
# Trabeculae are as personal as a fingerprint; even one person's two hands stay below this.
_SAME_TEXTURE = 0.43
_LEAST_RESEMBLANCE = 0.32
_WIDEST_TURN = np.radians(25)


class Pair:
    """The work is done in an order set by the pictures, so a swap changes only the signs."""

    def __init__(self, earlier: Seen, later: Seen, flipped: bool = False) -> None:
        self.flipped, self.swapped = flipped, later.fingerprint < earlier.fingerprint
        self.first, second = (later, earlier) if self.swapped else (earlier, later)
        self.second = second.other_way if flipped else second
        anatomy = earlier.anatomy
        self.joints = [name for name in anatomy.joints if joint_bones(anatomy, name)]
        self._matches: dict[str, tuple[Match, Match] | str] = {}

    @property
    def mirrored(self) -> bool:
        return self.first.mirrored != self.second.mirrored

    def matches(self, joint: str) -> tuple[Match, Match]:
        """The head's registration and the base's."""
        if joint not in self._matches:
            try:
                patches = self.first.patch(joint), self.second.patch(joint)
                self._matches[joint] = register(*patches, HEAD), register(*patches, BASE)
            except NotMeasurableError as error:
                self._matches[joint] = str(error)
        if isinstance(found := self._matches[joint], str):
            raise NotMeasurableError(found)
        return found

    def _matched(self, most: int | None = None) -> list[tuple[Match, Match]]:
        found: list[tuple[Match, Match]] = []
        # The joints at either end of the list, such as the thumb's, turn most between visits.
        half = len(self.joints) // 3
        for joint in self.joints[half:] + self.joints[:half]:
            if len(found) == most:
                break
            try:
                found.append(self.matches(joint))
            except NotMeasurableError:
                continue
        return found

    @cached_property
    def affinity(self) -> float:
        """How well a few joints match: enough to choose between hands, or a hand and its mirror."""
        return float(np.mean([_resemblance(*m) for m in self._matched(_PROBED_JOINTS)] or [0]))

    @cached_property
    def stranger(self) -> bool:
        """Whether the bones are too unlike to be the same."""
        matched = self._matched()
        if len(matched) < _PROBED_JOINTS:
            return bool(matched) and all(_resemblance(*m) < _LEAST_RESEMBLANCE for m in matched)
        textures = [(head.texture + base.texture) / 2 for head, base in matched]
        return bool(np.median(textures) < _SAME_TEXTURE)

    @cached_property
    def scale(self) -> float:
        """The second's units in one of the first's, by the bones themselves."""
        good = [pair for pair in self._matched() if _resemblance(*pair) >= _LEAST_RESEMBLANCE]
        return float(
            np.median([abs(match.motion.factor) for pair in good for match in pair] or [1])
        )

    @property
    def later_units(self) -> float:
        """The later visit's units in one of the earlier's."""
        return 1 / self.scale if self.swapped else self.scale

    @property
    def unit_mm(self) -> float:
        size = shared_unit_mm([(self.first, 1), (self.second, self.scale)])
        if size is None:
            raise NotMeasurableError("the size of a pixel is not known")
        return size

    def _comparable(self, joint: str) -> tuple[Match, Match]:
        head, base = self.matches(joint)
        if abs(np.angle(head.motion.factor / base.motion.factor)) > _WIDEST_TURN:
            raise NotMeasurableError("the joint is bent sideways too differently to compare")
        if _resemblance(head, base) < _LEAST_RESEMBLANCE:
            raise NotMeasurableError(
                "the joint is rotated too far to compare, or has lost its shape"
            )
        return head, base

    def space(self, joint: str) -> Difference:
        """The later width minus the earlier, in millimetres."""
        try:
            matches = self._comparable(joint)
            patches = self.first.patch(joint), self.second.patch(joint)
            learned = all(
                s.is_learned(patches[0].site.bones[HEAD]) for s in (self.first, self.second)
            )
            found, unit_mm = space_change(*patches, *matches, self.scale, learned), self.unit_mm
        except NotMeasurableError as error:
            return Difference(reason=str(error))
        change = -found.change if self.swapped else found.change
        return Difference.of(change * unit_mm, found.uncertainty * unit_mm)

    def ends(self, joint: str) -> list[AlignedEnd]:
        matches = enumerate(self._comparable(joint))
        return [AlignedEnd(self.first, self.second, joint, bone, match) for bone, match in matches]

    def erosions(self, joint: str) -> list[ErosionChange]:
        """From the earlier visit to the later."""
        changes = [one for end in self.ends(joint) for one in lesion_changes(end, self.unit_mm)]
        changes = list(map(reversed_change, changes)) if self.swapped else changes
        # What the earlier visit does not mark cannot have healed.
        return [
            one for one in changes if one.status != "gone" or one.length_mm[0] or one.area_mm2[0]
        ]

    def carried(self, joint: str, bone: int) -> Array:
        """The 3 x 3 map from the earlier visit's pixels to the later's, for one bone at a joint."""
        motion = self.matches(joint)[bone].motion
        first, second = (
            homogeneous(seen.patch(joint).site.view.matrix, seen.patch(joint).site.view.offset)
            for seen in (self.first, self.second)
        )
        factor, shift = as_rows(np.array([motion.factor, motion.shift]))
        moved = homogeneous(similarity(*factor), shift)
        forward = second @ moved @ np.linalg.inv(first)
        return np.linalg.inv(forward) if self.swapped else forward


def _resemblance(head: Match, base: Match) -> float:
    """About 0.75 for one joint at two visits, and 0.15 for two people's."""
    alike = 0.4 * base.likeness + 0.3 * (head.texture + base.texture)
    sizes = abs(np.log(abs(head.motion.factor / base.motion.factor)))
    return float(alike - (head.misfit + base.misfit + sizes) / 2)
