"""Reading DICOM, PNG, JPEG and TIFF files into radiographs."""

import hashlib
import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.radiograph import Radiograph, check_shape
from osteoline.core.record import USER

DICOM_SUFFIXES = {".dcm", ".dicom"}
PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"}

_TIFF_SUBFILE_TYPE, _TIFF_PHOTOMETRIC, _WHITE_IS_ZERO = 254, 262, 0


def read(
    path: str | PathLike[str], spacing: float | tuple[float, float] | None = None
) -> Radiograph:
    """Read a radiograph.

    Parameters
    ----------
    path : path
        A DICOM, PNG, JPEG, TIFF or BMP file.
    spacing : float or (float, float), optional
        Millimetres between rows and between columns; replaces the file's own.

    Raises
    ------
    OsteolineError
        If the file is missing, no image, cut short or too large.
    """
    path = Path(path)
    try:
        radiograph = _decode(path)
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    except OsteolineError as error:
        raise OsteolineError(f"{path}: {error}") from error
    except Exception as error:  # Decoders raise many types on damaged files.
        cause = getattr(error, "strerror", None) or "the file is damaged or cut short"
        raise OsteolineError(f"{path}: {cause}") from error
    radiograph = replace(radiograph, path=path.resolve(), sha256=sha256)
    if spacing is None:
        return radiograph
    rows, columns = np.broadcast_to(spacing, 2).tolist()
    return replace(radiograph, spacing_mm=(rows, columns), spacing_source=USER)


def is_radiograph_file(path: Path) -> bool:
    """Whether a file found in a folder should be analyzed."""
    if path.name.upper() == "DICOMDIR":
        return False
    return path.suffix.lower() in DICOM_SUFFIXES | PICTURE_SUFFIXES or _has_dicom_preamble(path)


def _has_dicom_preamble(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def _decode(path: Path) -> Radiograph:
    with path.open("rb") as file:
        opening = file.read(2)
    if not opening:
        raise OsteolineError("the file is empty")
    # Without a preamble, a DICOM file opens with a tag of group 2 or 8.
    if _has_dicom_preamble(path) or opening in (b"\x02\x00", b"\x08\x00"):
        from osteoline.io.dicom import read_dicom

        return read_dicom(path)
    try:
        return Radiograph(_read_picture(path))
    except UnidentifiedImageError as error:
        raise OsteolineError(
            "not a DICOM, PNG, JPEG or TIFF image of a kind that can be read, or cut short"
        ) from error
    except Image.DecompressionBombError as error:
        raise OsteolineError("the image is over the limit of 80 megapixels") from error


def _read_picture(path: Path) -> Array:
    """Grey values as a picture viewer shows them. Its dpi says nothing about the patient."""
    with (
        warnings.catch_warnings(action="ignore"),
        Image.open(path, formats=["PNG", "JPEG", "TIFF", "BMP"]) as image,
    ):
        check_shape(image.size[::-1])
        if image.format == "TIFF" and (pages := _full_pages(image)) > 1:
            raise OsteolineError(f"the file holds {pages} images, not one radiograph")
        if len(image.getbands()) > 1 and ";16" in str(image.tile[0].args):
            # Pillow would keep only the upper 8 bits of 16-bit colour.
            flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_GRAYSCALE
            return cv2.imdecode(np.fromfile(path, np.uint8), flags).astype(np.float32)
        deep = image.mode.startswith(("I", "F"))
        # Pillow turns 8-bit white-is-zero TIFFs round, but not deeper ones.
        negative = deep and image.getexif().get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO
        upright = ImageOps.exif_transpose(image)
        values = np.asarray(upright if deep else upright.convert("L")).astype(np.float32)
    return values.max() - values if negative else values


def _full_pages(image: Image.Image) -> int:
    """The number of TIFF pages that are not thumbnails."""
    count = 0
    for page in reversed(range(getattr(image, "n_frames", 1))):
        image.seek(page)
        count += not image.getexif().get(_TIFF_SUBFILE_TYPE, 0) & 1
    return count
