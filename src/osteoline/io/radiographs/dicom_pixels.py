"""A DICOM image's stored values as grey values in which bone is bright."""

import os

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi, get_decoder, pixel_array

from osteoline.core.cores import threads
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array


def grey_values(dataset: pydicom.Dataset) -> Array:
    """Decode the pixels, and drop them from `dataset`. No window is applied: it could clip bone."""
    stored = _decode(dataset)
    dataset.pop("PixelData", None)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        return stored[..., :3].mean(axis=2, dtype=np.float32)
    padding = _padding(stored, dataset)
    values = _through_tables(stored, dataset)
    # MONOCHROME1 and an INVERSE presentation shape state the same, single inversion.
    if (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE"
    ):
        lowest = values.min()
        np.subtract(values.max(), values, out=values)
        values += lowest
    if padding is not None:
        values[padding] = values.max()
        values[padding] = values.min()
    return values


def _padding(stored: Array, dataset: pydicom.Dataset) -> Array | None:
    if not isinstance(first := dataset.get("PixelPaddingValue"), int):
        return None
    # The cast mends a negative value that was written as an unsigned one.
    limits = np.array([first, dataset.get("PixelPaddingRangeLimit", first)])
    low, high = np.sort(limits.astype(stored.dtype))
    padding = stored >= low
    padding &= stored <= high
    return None if padding.all() else padding


def _through_tables(stored: Array, dataset: pydicom.Dataset) -> Array:
    """The values after the modality's rescaling and the maker's tone curve, or else `stored`."""
    slope, intercept = dataset.get("RescaleSlope"), dataset.get("RescaleIntercept")
    rescaled = slope and intercept is not None and (slope, intercept) != (1, 0)
    mapped = rescaled or dataset.get("ModalityLUTSequence")
    if not mapped and not dataset.get("VOILUTSequence"):
        return stored
    values = np.empty(stored.shape, np.float32)
    # pydicom's tables take many times the memory of what they are given.
    bands = [slice(row, row + 256) for row in range(0, len(values), 256)]
    for band in bands:
        values[band] = apply_modality_lut(stored[band], dataset) if mapped else stored[band]
    if dataset.get("VOILUTSequence") and not _curve_clips(values, dataset):
        for band in bands:
            values[band] = _curved(values[band], dataset)
    return values


def _curved(values: Array, dataset: pydicom.Dataset) -> Array:
    return apply_voi(np.rint(values).astype(np.int32), dataset)


def _curve_clips(values: Array, dataset: pydicom.Dataset) -> bool:
    """Whether the tone curve would flatten part of the picture."""
    sample = values[:: max(len(values) // 500, 1)]
    curved = _curved(sample, dataset)
    clipped = (curved == curved.min()) | (curved == curved.max())
    extreme = (sample == sample.min()) | (sample == sample.max())
    return bool(np.mean(clipped & ~extreme) >= 0.01)


def _decode(dataset: pydicom.Dataset) -> Array:
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little_endian = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        decoder = get_decoder(syntax)
    except NotImplementedError as error:
        name = syntax.name if syntax.keyword else "a private transfer syntax"
        raise OsteolineError(f"no decoder reads {name}; export the film uncompressed") from error
    if not decoder.is_available:
        package = "pylibjpeg pylibjpeg-openjpeg" if "2000" in syntax.name else "python-gdcm"
        raise OsteolineError(f"{syntax.name} needs a decoder: pip install {package}")
    deep_jpeg = syntax == uid.JPEGExtended12Bit and dataset.BitsStored > 8
    if deep_jpeg and "pylibjpeg" not in decoder.available_plugins:
        raise OsteolineError(
            "12-bit lossy JPEG needs a GPL-licensed decoder: pip install pylibjpeg-libjpeg"
        )
    # OpenJPEG uses one core unless it is told otherwise.
    os.environ.setdefault("OPJ_NUM_THREADS", str(threads()))
    try:
        return pixel_array(dataset)
    except RuntimeError as error:
        raise OsteolineError(f"the pixel data ({syntax.name}) is damaged or cut short") from error
