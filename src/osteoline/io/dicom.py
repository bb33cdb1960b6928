"""DICOM radiographs. Nothing but pixels, spacing and laterality leaves the header."""

import warnings
from pathlib import Path

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.radiograph import Radiograph, check_shape
from osteoline.core.record import Side

_SIDES: dict[str, Side] = {"L": "left", "R": "right"}


def read_dicom(path: Path) -> Radiograph:
    # pydicom's warnings quote header values, which may identify the patient.
    with warnings.catch_warnings(action="ignore"):
        dataset = pydicom.dcmread(path, force=True)
        if not {"PixelData", "FloatPixelData", "DoubleFloatPixelData"} & set(dataset.dir()):
            raise OsteolineError("the DICOM file holds no pixel data: it is cut short or no image")
        if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
            raise OsteolineError(f"the DICOM file holds {frames} frames, not one radiograph")
        check_shape((dataset.Rows, dataset.Columns))
        spacing, source = _spacing(dataset)
        height, width = _positive_pair(dataset, "PixelAspectRatio") or (1, 1)
        laterality = _SIDES.get(dataset.get("ImageLaterality") or dataset.get("Laterality") or "")
        return Radiograph(_grey(dataset), spacing, source, laterality, aspect=height / width)


def _grey(dataset: pydicom.Dataset) -> Array:
    """Values in which bone is bright. No window is applied: it could clip the cortex."""
    stored = _decode(dataset)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        return stored[..., :3].mean(axis=2, dtype=np.float32)
    values = apply_modality_lut(stored, dataset)
    if dataset.get("VOILUTSequence") and values.dtype.kind in "iu":
        curved = apply_voi(values, dataset)
        clipped = (curved == curved.min()) | (curved == curved.max())
        extreme = (values == values.min()) | (values == values.max())
        # A maker's tone curve is kept unless it flattens part of the picture.
        if np.mean(clipped & ~extreme) < 0.01:
            values = curved
    values = values.astype(np.float32)
    # MONOCHROME1 and an INVERSE presentation shape state the same, single inversion.
    if (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE"
    ):
        values = values.max() + values.min() - values
    if (first := dataset.get("PixelPaddingValue")) is not None:
        low, high = sorted([first, dataset.get("PixelPaddingRangeLimit", first)])
        padding = (stored >= low) & (stored <= high)
        if not padding.all():
            values[padding] = values[~padding].min()
    return values


def _decode(dataset: pydicom.Dataset) -> Array:
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    try:
        return dataset.pixel_array
    except RuntimeError as error:
        syntax = dataset.file_meta.TransferSyntaxUID
        if syntax == pydicom.uid.JPEGExtended12Bit:
            raise OsteolineError(
                "12-bit lossy JPEG needs a GPL-licensed decoder: pip install pylibjpeg-libjpeg"
            ) from error
        raise OsteolineError(f"the pixel data ({syntax.name}) is damaged or cut short") from error


def _spacing(dataset: pydicom.Dataset) -> tuple[tuple[float, float] | None, str | None]:
    """The spacing closest to the patient, with its tags (DICOM PS3.3, 10.7)."""
    stated = _positive_pair(dataset, "PixelSpacing")
    detector = _positive_pair(dataset, "ImagerPixelSpacing")
    calibrated = stated and (stated != detector or dataset.get("PixelSpacingCalibrationType"))
    factor = float(dataset.get("EstimatedRadiographicMagnificationFactor") or 1)
    if detector and not calibrated and factor > 1:
        source = "ImagerPixelSpacing/EstimatedRadiographicMagnificationFactor"
        return (detector[0] / factor, detector[1] / factor), source
    for tag in ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing"):
        if spacing := _positive_pair(dataset, tag):
            return spacing, tag
    return None, None


def _positive_pair(dataset: pydicom.Dataset, tag: str) -> tuple[float, float] | None:
    try:
        first, second = map(float, dataset.get(tag, ()))
    except (TypeError, ValueError):
        return None
    return (first, second) if 0 < first < np.inf and 0 < second < np.inf else None
