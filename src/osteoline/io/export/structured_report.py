"""Outlines and measurements as a DICOM Structured Report (TID 1500)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, arc_positions, close
from osteoline.core.record import Analysis, Point, as_array
from osteoline.io.export import items
from osteoline.io.export.dicom_objects import NAME, identity, own_code, tracking_uid
from osteoline.io.export.regions import encloses, erosion_name, trusted
from osteoline.io.export.segmentation import BONE, EROSION

_UNITS = {
    "mm": codes.UCUM.Millimeter,
    "mm2": codes.UCUM.SquareMillimeter,
    "degrees": codes.UCUM.Degree,
    "": codes.UCUM.NoUnits,
}
_SIDES = {"left": codes.SCT.Left, "right": codes.SCT.Right}
_LATERALITY = codes.SCT.Laterality


@dataclass(frozen=True)
class _Groups:
    """Makes the measurement groups of one image."""

    source: Dataset
    analysis: Analysis

    def place(self, kind: type, points: Array | Sequence[Point]) -> Any:
        # DICOM counts (column, row) from the corner of the first pixel.
        data = np.array(points, float)[:, ::-1] + 0.5
        image = sr.SourceImageForRegion.from_source_image(self.source)
        return kind("POLYLINE" if len(data) > 1 else "POINT", data, image)

    def numbers(
        self, *numbers: tuple[Code, float | None, str], lines: Sequence[Sequence[Point]] = ()
    ) -> list[sr.Measurement]:
        """Those that were measured. The first carries the lines that it was taken from."""
        places = [self.place(sr.CoordinatesForMeasurement, line) for line in lines if len(line)]
        return [
            sr.Measurement(
                name, float(value), _UNITS[unit], referenced_coordinates=None if index else places
            )
            for index, (name, value, unit) in enumerate(numbers)
            if value is not None
        ]

    def group(
        self,
        item: items.PartItem,
        name: str,
        finding: Code,
        edited: bool,
        numbers: list[sr.Measurement],
        outline: Array | None = None,
    ) -> Any:
        title, image = f"{name}, part {item.number}", self.analysis.image
        facts = [(own_code("Changed by a reader"), codes.SCT.Yes if edited else codes.SCT.No)]
        if item.part.laterality:
            facts.append((_LATERALITY, _SIDES[item.part.laterality]))
        if numbers and image.spacing_source:
            facts.append((own_code("Source of pixel spacing"), own_code(image.spacing_source)))
            numbers += self.numbers((own_code("Relative SD of spacing"), image.spacing_error, ""))
        content: dict[str, Any] = {
            "tracking_identifier": sr.TrackingIdentifier(tracking_uid(self.source, title), title),
            "finding_type": finding,
            "measurements": numbers,
            "qualitative_evaluations": [sr.QualitativeEvaluation(*fact) for fact in facts],
        }
        if outline is None:
            sources = [sr.SourceImageForMeasurementGroup.from_source_image(self.source)]
            return sr.MeasurementsAndQualitativeEvaluations(source_images=sources, **content)
        region = self.place(sr.ImageRegion, close(outline) if len(outline) > 1 else outline)
        return sr.PlanarROIMeasurementsAndQualitativeEvaluations(
            referenced_region=region, **content
        )

    def bones(self) -> Iterator[Any]:
        for item in items.parts(self.analysis):
            for name, bone in item.part.bones.items():
                outline, edited = as_array(bone.outline), bone.by_reader
                if trusted(bone) and encloses(bone):
                    yield self.group(item, name, BONE, edited, [], outline)
                elif trusted(bone) and (spacing := self.analysis.image.spacing_mm):
                    length = (
                        codes.SCT.Length,
                        round(arc_positions(outline * spacing)[-1], 2),
                        "mm",
                    )
                    numbers = self.numbers(length, lines=[bone.outline])
                    yield self.group(item, name, own_code("Bone contour"), edited, numbers)

    def joints(self) -> Iterator[Any]:
        for item in items.joints(self.analysis):
            joint, space = item.joint, item.joint.space
            numbers = self.numbers(
                (own_code("Mean joint space width"), joint.space_mm, "mm"),
                (own_code("Minimum joint space width"), space.min_mm if space else None, "mm"),
                (own_code("Erosion probability"), joint.erosion_probability, ""),
                (own_code("Eroded share of the margins"), joint.erosion_extent, ""),
                lines=list(space.margins.values()) if space else [],
            )
            if numbers:
                yield self.group(item, item.name, codes.SCT.Joint, item.edited, numbers)

    def erosions(self) -> Iterator[Any]:
        for item in items.lesions(self.analysis):
            erosion = item.erosion
            numbers = self.numbers(
                (codes.SCT.Length, erosion.length_mm, "mm"),
                (codes.SCT.Depth, erosion.depth_mm, "mm"),
                (codes.SCT.Area, erosion.area_mm2, "mm2"),
                (codes.DCM.Probability, erosion.probability, ""),
            )
            outline = np.array(erosion.outline if len(erosion.outline) > 2 else [erosion.point])
            yield self.group(item, erosion_name(item), EROSION, erosion.by_reader, numbers, outline)

    def measures(self) -> Iterator[Any]:
        for item in items.measures(self.analysis):
            number = (own_code(item.name), item.measure.value, item.measure.unit)
            if numbers := self.numbers(number, lines=item.measure.lines):
                yield self.group(item, item.name, BONE, item.part.corrected, numbers)


def structured_report(source: Dataset, analysis: Analysis) -> Dataset:
    """A group for each reliable bone, measured joint, erosion and measure."""
    make = _Groups(source, analysis)
    groups = [*make.bones(), *make.joints(), *make.erosions(), *make.measures()]
    if not groups:
        raise OsteolineError("there is no reliable outline or measurement to report")
    device = sr.DeviceObserverIdentifyingAttributes(
        generate_uid(entropy_srcs=[NAME]),
        name=analysis.origin or NAME,
        model_name=analysis.methods.get("model"),
    )
    observer = sr.ObserverContext(codes.DCM.Device, device)
    report = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=observer),
        codes.SCT.PlainRadiography,
        groups,
    )
    return sr.ComprehensiveSR([source], report, is_complete=True, **identity(901, "measurements"))
