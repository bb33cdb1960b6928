"""One part followed over the visits, put into the record."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.compare.pair import Pair
from osteoline.core.compare.seen import Seen, shared_unit_mm
from osteoline.core.geometry import MIRROR, Array, homogeneous
from osteoline.core.measure.site import NotMeasurableError, joint_bones
from osteoline.core.outline.polygon import simplified
from osteoline.core.record import as_points
from osteoline.core.record.change import (
    Affine,
    Difference,
    ErosionStatus,
    JointChange,
    MeasureChange,
    PartChange,
)

_GRAVEST_FIRST: tuple[ErosionStatus, ...] = ("new", "grown", "gone", "shrunk", "unchanged")


@dataclass
class Series:
    track: list[Seen | None]
    """The part at each visit that shows it."""
    pairs: dict[int, Pair]
    """For a later visit's number, that visit with the first."""
    anatomy: Anatomy

    def record(self) -> PartChange:
        parts, visits = [seen.part for seen in self.track if seen], range(len(self.track))
        change = PartChange(
            side=parts[0].side,
            laterality=next((part.laterality for part in parts if part.laterality), None),
            indices=[seen and seen.index for seen in self.track],
            mirrored=[visit in self.pairs and self.pairs[visit].mirrored for visit in visits],
            size_ratios=[self._size_ratio(visit) for visit in visits],
            reason=self._fault(visits[-1]),
        )
        bones = {name for part in parts for name in part.bones}
        for name in self.anatomy.joints:
            # A crop of one joint does not list the thirteen others.
            if (ends := joint_bones(self.anatomy, name)) and bones.issuperset(ends):
                change.joints[name] = joint = self._joint(name)
                self._add_erosions(name, joint, change)
        for name in dict.fromkeys(name for part in parts for name in part.measures):
            change.measures[name] = self._measure(name)
        if not (change.reason or change.joints or change.measures):
            change.reason = "there is no joint or measure to compare"
        return change

    def _fault(self, visit: int) -> str | None:
        """Why nothing at this visit can be set against the first."""
        name = self.anatomy.name
        if visit not in self.pairs:
            return f"this {name} is not on both films"
        if self.pairs[visit].stranger:
            return (
                f"the bones do not match: this looks like another {name} or another person's,"
                " or it is rotated too far"
            )
        return None

    @cached_property
    def _units(self) -> dict[int, tuple[Seen, float]]:
        """Each visit that shows the same bones, with its units in one of the first's."""
        return {
            visit: (seen, self.pairs[visit].later_units if visit else 1.0)
            for visit, seen in enumerate(self.track)
            if seen and not (visit and self._fault(visit))
        }

    def _size_ratio(self, visit: int) -> float | None:
        if visit not in self._units:
            return None
        (first, _), (seen, units) = self._units[0], self._units[visit]
        return first.unit_mm and seen.unit_mm and round(seen.unit_mm * units / first.unit_mm, 4)

    def _shared(self, visit: int, millimetres: float) -> float:
        """A visit's length, with an estimated spacing replaced by the one that all share."""
        size = shared_unit_mm(list(self._units.values()))
        seen, units = self._units.get(visit, (None, 1.0))
        if not (size and seen and seen.estimated and seen.unit_mm):
            return millimetres
        return millimetres * size / (seen.unit_mm * units)

    def _joint(self, name: str) -> JointChange:
        later = [
            Difference(reason=fault)
            if (fault := self._fault(visit))
            else self.pairs[visit].space(name)
            for visit in range(1, len(self.track))
        ]
        widths = [seen and (j := seen.part.joints.get(name)) and j.space_mm for seen in self.track]
        joint = JointChange(
            space_change_mm=later[-1].value,
            uncertainty_mm=later[-1].uncertainty,
            smallest_detectable_mm=later[-1].smallest_detectable,
            detected=later[-1].detected,
            reason=later[-1].reason,
            series=[Difference(value=0), *later],
            space_mm=[w and round(self._shared(visit, w), 3) for visit, w in enumerate(widths)],
        )
        if first := self.track[0]:
            with suppress(NotMeasurableError):
                self._add_alignments(first, name, joint)
        return joint

    def _add_alignments(self, first: Seen, name: str, joint: JointChange) -> None:
        patch = first.patch(name)
        site, size = patch.site, shared_unit_mm(list(self._units.values())) or 1.0
        # Millimetres with the finger pointing up, and left and right as on the first film.
        upright = -(MIRROR if site.view.mirrored else np.eye(2)) / size
        view = site.view.through(upright)
        frame = homogeneous(view.matrix, view.offset)
        for index, bone in enumerate(site.bones):
            maps: list[Affine | None] = [_affine(frame)] + [None] * (len(self.track) - 1)
            for visit in self._units.keys() - {0}:
                with suppress(NotMeasurableError):
                    maps[visit] = _affine(self.pairs[visit].carried(name, index) @ frame)
            if any(maps[1:]):
                outline = site.outlines[index] @ np.linalg.inv(upright)
                joint.alignments[bone] = maps
                joint.outlines[bone] = as_points(simplified(outline, False, 0.05))

    def _add_erosions(self, name: str, joint: JointChange, change: PartChange) -> None:
        try:
            if change.reason:
                raise NotMeasurableError(change.reason)
            found = self.pairs[len(self.track) - 1].erosions(name)
        except NotMeasurableError as error:
            joint.erosion_reason = str(error)
            return
        change.erosions += found
        statuses = {erosion.status for erosion in found} | {"unchanged"}
        joint.erosion_status = next(status for status in _GRAVEST_FIRST if status in statuses)

    def _measure(self, name: str) -> MeasureChange:
        measures = [seen.part.measures.get(name) if seen else None for seen in self.track]
        unit, values = (
            next(m.unit for m in measures if m),
            [m.value if m else None for m in measures],
        )
        if unit == "mm":
            values = [v and round(self._shared(visit, v), 3) for visit, v in enumerate(values)]
        series = [Difference(value=0)]
        for visit in range(1, len(measures)):
            both, start, end = [measures[0], measures[visit]], values[0], values[visit]
            if (fault := self._fault(visit)) or start is None or end is None:
                reasons = (measure.reason for measure in both if measure and measure.reason)
                series.append(
                    Difference(reason=fault or next(reasons, "it was not measured twice"))
                )
                continue
            errors = [measure.sd for measure in both if measure and measure.sd is not None]
            series.append(Difference.of(end - start, math.hypot(*errors) if errors[1:] else None))
        return MeasureChange(unit=unit, change=series[-1], series=series, values=values)


def _affine(matrix: Array) -> Affine:
    (a, b, c), (d, e, f) = np.round(matrix[:2], 5).tolist()
    return (a, b, c), (d, e, f)
