"""The things that tables and pages list: an analysis's parts, joints, lesions and readings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from osteoline.core.geometry import lengths
from osteoline.core.record import Analysis, Erosion, Joint, Measure, Part
from osteoline.core.record.reading import Grades, Reading
from osteoline.io.model.folder import bundled_anatomy


@dataclass(frozen=True)
class PartItem:
    analysis: Analysis
    number: int | None
    part: Part


@dataclass(frozen=True)
class JointItem(PartItem):
    name: str
    joint: Joint

    @property
    def measured(self) -> bool:
        """Whether its erosion figures are known: measured, or at least marked by a reader."""
        return self.joint.erosion_extent is not None or any(e.by_reader for e in self.erosions)

    @cached_property
    def erosions(self) -> list[Erosion]:
        return [one for one in self.part.erosions if one.joint == self.name and one.counts]

    @cached_property
    def bones(self) -> list[str]:
        """The bones that meet here, whether or not the joint was measured."""
        anatomy = bundled_anatomy(self.analysis.anatomy)
        if anatomy and self.name in anatomy.joints:
            return list(anatomy.joints[self.name].margins_mm)
        # A user's model folder is not at hand, so the joint's landmark has to tell.
        if not (mark := self.part.landmarks.get(self.name)):
            return [margin.bone for margin in self.part.margins if margin.joint == self.name]
        distances = {
            name: lengths(np.subtract(bone.outline, mark.point)).min()
            for name, bone in self.part.bones.items()
            if bone.outline
        }
        return sorted(distances, key=distances.__getitem__)[:2]

    @property
    def edited(self) -> bool:
        mark = self.part.landmarks.get(self.name)
        bones = [self.part.bones[name] for name in self.bones if name in self.part.bones]
        return (
            bool(mark and mark.edited)
            or any(bone.by_reader for bone in bones)
            or any(one.by_reader for one in self.part.erosions if one.joint == self.name)
        )


@dataclass(frozen=True)
class LesionItem(PartItem):
    index: int
    erosion: Erosion


@dataclass(frozen=True)
class MeasureItem(PartItem):
    name: str
    measure: Measure


@dataclass(frozen=True)
class ReadingItem(PartItem):
    reader: str
    grades: Grades
    reading: Reading


def parts(analysis: Analysis) -> list[PartItem]:
    return [PartItem(analysis, number, part) for number, part in enumerate(analysis.parts, 1)]


def joints_of(item: PartItem) -> list[JointItem]:
    own = (item.analysis, item.number, item.part)
    return [JointItem(*own, name, joint) for name, joint in item.part.joints.items()]


def joints(analysis: Analysis) -> list[JointItem]:
    return [joint for item in parts(analysis) for joint in joints_of(item)]


def lesions(analysis: Analysis) -> Iterator[LesionItem]:
    """Those that count. Each keeps its number when a reader rejects another."""
    for number, part in enumerate(analysis.parts, 1):
        for index, erosion in enumerate(part.erosions, 1):
            if erosion.counts:
                yield LesionItem(analysis, number, part, index, erosion)


def measures(analysis: Analysis) -> Iterator[MeasureItem]:
    for number, part in enumerate(analysis.parts, 1):
        for name, measure in part.measures.items():
            yield MeasureItem(analysis, number, part, name, measure)


def readings(analysis: Analysis) -> Iterator[ReadingItem]:
    """Each reader's work on each hand; a note on a film without a hand is listed too."""
    for item in parts(analysis) or [PartItem(analysis, None, Part())]:
        for reader in sorted({*item.part.grades, *analysis.readings}):
            grades = item.part.grades.get(reader, Grades())
            reading = analysis.readings.get(reader, Reading())
            yield ReadingItem(analysis, item.number, item.part, reader, grades, reading)
