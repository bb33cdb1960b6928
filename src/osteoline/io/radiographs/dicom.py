"""DICOM radiographs, and the files that a DICOMDIR lists."""

import datetime
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.valuerep import DA

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import NotARadiographError, Projection, Radiograph, check_shape
from osteoline.core.record import Side
from osteoline.io.radiographs.dicom_pixels import grey_values
from osteoline.io.radiographs.projection import projection_of

_SIDES: dict[str, Side] = {"L": "left", "R": "right"}
_OTHER_MODALITIES = {
    "CT": "a CT image",
    "MR": "an MR image",
    "US": "an ultrasound image",
    "PT": "a PET image",
    "NM": "a nuclear medicine image",
    "XC": "a photograph",
    "BMD": "a bone density scan",
}
_PIXEL_TAGS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")


def read_dicom(path: Path) -> Radiograph:
    # pydicom's warnings quote header values, which may identify the patient.
    with warnings.catch_warnings(action="ignore"):
        # The pixels stay on disk until the header has passed.
        dataset = pydicom.dcmread(path, force=True, defer_size="100 KB")
        _check_kind(dataset)
        check_shape((dataset.Rows, dataset.Columns))
        spacing, source = _spacing(dataset)
        height, width = _positive_pair(dataset, "PixelAspectRatio") or (1, 1)
        return Radiograph(
            grey_values(dataset),
            spacing,
            source,
            _SIDES.get(str(dataset.get("ImageLaterality") or dataset.get("Laterality"))),
            aspect=height / width,
            patient_left=_patient_left(dataset),
            patient=str(dataset.get("PatientID") or "").strip() or None,
            date=_date(dataset),
            projection=_projection(dataset),
        )


def listed_files(dicomdir: Path) -> list[str]:
    """The paths that a DICOMDIR lists, relative to its folder."""
    try:
        with warnings.catch_warnings(action="ignore"):
            records = pydicom.dcmread(dicomdir).DirectoryRecordSequence
            names = [record.ReferencedFileID for record in records if "ReferencedFileID" in record]
    except Exception as error:  # pydicom raises many types on damaged files.
        cause = getattr(error, "strerror", None) or "the DICOMDIR is damaged; give its folder"
        raise OsteolineError(f"{dicomdir}: {cause}") from error
    return [name if isinstance(name, str) else "/".join(name) for name in names]


def _check_kind(dataset: pydicom.Dataset) -> None:
    kind = uid.UID(
        dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID") or ""
    )
    # Only the standard's own names are quoted, never a value from the header.
    stored = kind.name.partition(" Storage")[0] if " Storage" in kind.name and kind.keyword else ""
    if stored and not stored.endswith("Image"):
        raise NotARadiographError(f"the DICOM file is no image ({stored})", is_image=False)
    modality = str(dataset.get("Modality"))
    if other := _OTHER_MODALITIES.get(modality) or _OTHER_MODALITIES.get(stored.partition(" ")[0]):
        raise NotARadiographError(f"the DICOM file is {other}, not a radiograph")
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise NotARadiographError(f"the DICOM file holds {frames} frames, not one radiograph")
    if not any(tag in dataset for tag in _PIXEL_TAGS):
        raise OsteolineError("the DICOM file holds no pixel data: it is cut short or no image")


def _patient_left(dataset: pydicom.Dataset) -> tuple[int, int] | None:
    """PatientOrientation gives the directions along a row, then down a column."""
    stated = dataset.get("PatientOrientation") or ()
    if isinstance(stated, str) or len(stated) != 2:
        return None
    along, down = ({"L": 1, "R": -1}.get(direction[:1], 0) for direction in stated)
    return (down, along) if bool(down) != bool(along) else None


def _projection(dataset: pydicom.Dataset) -> Projection | None:
    """Many makers give an oblique view the position PA, and name it only in the description."""
    texts = [code.get("CodeMeaning") for code in dataset.get("ViewCodeSequence") or ()]
    texts += [dataset.get("ViewPosition"), dataset.get("SeriesDescription")]
    views = [view for text in texts if (view := projection_of(str(text)))]
    return min(views, key=lambda view: view == "frontal", default=None)


def _date(dataset: pydicom.Dataset) -> datetime.date | None:
    for tag in ("AcquisitionDate", "StudyDate"):
        with suppress(TypeError, ValueError):
            if date := DA(dataset.get(tag)):
                return datetime.date(date.year, date.month, date.day)
    return None


def _spacing(dataset: pydicom.Dataset) -> tuple[tuple[float, float] | None, str | None]:
    """The spacing closest to the patient, with its tags (DICOM PS3.3, 10.7)."""
    stated = _positive_pair(dataset, "PixelSpacing")
    detector = _positive_pair(dataset, "ImagerPixelSpacing")
    # Some makers round one of two equal spacings.
    differs = stated and not (detector and np.allclose(stated, detector, rtol=1e-3))
    calibrated = differs or (stated and dataset.get("PixelSpacingCalibrationType"))
    factors = _positive_numbers(dataset, "EstimatedRadiographicMagnificationFactor")
    if detector and not calibrated and factors and factors[0] > 1:
        source = "ImagerPixelSpacing/EstimatedRadiographicMagnificationFactor"
        return (detector[0] / factors[0], detector[1] / factors[0]), source
    for tag in ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing"):
        if spacing := _positive_pair(dataset, tag):
            return spacing, tag
    return None, None


def _positive_pair(dataset: pydicom.Dataset, tag: str) -> tuple[float, float] | None:
    numbers = _positive_numbers(dataset, tag)
    return (numbers[0], numbers[1]) if len(numbers) == 2 else None


def _positive_numbers(dataset: pydicom.Dataset, tag: str) -> list[float]:
    try:
        numbers = np.array(dataset.get(tag, ()), float, ndmin=1).tolist()
    except (TypeError, ValueError):
        return []
    return numbers if all(0 < number < np.inf for number in numbers) else []
