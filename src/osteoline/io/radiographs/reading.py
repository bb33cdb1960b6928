"""Reading DICOM, PNG, JPEG and TIFF files into radiographs."""

import hashlib
import warnings
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.radiograph import MAX_PIXELS, NotARadiographError, Radiograph, check_shape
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
    radiograph = read_compact(Path(path), spacing)
    return replace(radiograph, pixels=np.require(radiograph.pixels, np.float32, "W"))


def read_compact(path: Path, spacing: float | tuple[float, float] | None = None) -> Radiograph:
    """As `read`, but whole numbers stay in the file's own type, in half the memory or less."""
    try:
        radiograph = _decode(path)
        sha256 = sha256_of(path)
    except OsteolineError as error:
        error.args = (f"{path}: {error}",)
        raise
    except MemoryError as error:
        raise OsteolineError(f"{path}: there is not enough memory to read it") from error
    except Exception as error:  # Decoders raise many types on damaged files.
        cause = getattr(error, "strerror", None) or "the file is damaged or cut short"
        raise OsteolineError(f"{path}: {cause}") from error
    radiograph = replace(radiograph, path=path.resolve(), sha256=sha256)
    if spacing is None:
        return radiograph
    rows, columns = np.broadcast_to(spacing, 2).tolist()
    return replace(radiograph, spacing_mm=(rows, columns), spacing_source=USER)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_radiograph_file(path: Path) -> bool:
    """Whether a file found in a folder should be analyzed."""
    if path.name.upper() == "DICOMDIR":
        return False
    return path.suffix.lower() in DICOM_SUFFIXES | PICTURE_SUFFIXES or is_dicom(path)


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        opening = file.read(132)
    # Without a preamble, a DICOM file opens with an early tag of group 2 or 8.
    bare = opening[:2] in (b"\x02\x00", b"\x08\x00") and opening[3:4] == b"\x00"
    return bare or opening[128:] == b"DICM"


def is_compressed_dicom(path: Path) -> bool:
    """False too for a file that cannot be read, so that `read` can say why."""
    with suppress(Exception):
        if is_dicom(path):
            from pydicom.filereader import read_file_meta_info

            return bool(read_file_meta_info(path).TransferSyntaxUID.is_compressed)
    return False


def _decode(path: Path) -> Radiograph:
    if not path.stat().st_size:
        raise OsteolineError("the file is empty")
    if is_dicom(path):
        from osteoline.io.radiographs.dicom import read_dicom

        return read_dicom(path)
    try:
        return Radiograph(_read_picture(path))
    except UnidentifiedImageError as error:
        raise OsteolineError(
            "not a DICOM, PNG, JPEG or TIFF image of a kind that can be read, or cut short"
        ) from error
    except Image.DecompressionBombError as error:
        raise OsteolineError(
            f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels"
        ) from error


def _read_picture(path: Path) -> Array:
    """Grey values as a picture viewer shows them. Its dpi says nothing about the patient."""
    with (
        warnings.catch_warnings(action="ignore"),
        # Given a path, Pillow maps a plain TIFF into memory, and scrambles a rotated one.
        path.open("rb") as file,
        Image.open(file, formats=["PNG", "JPEG", "TIFF", "BMP"]) as image,
    ):
        check_shape(image.size[::-1])
        if image.format == "TIFF" and (pages := _full_pages(image)) > 1:
            raise NotARadiographError(f"the file holds {pages} images, not one radiograph")
        if len(image.getbands()) > 1 and ";16" in str(image.tile[0].args):
            # Pillow would keep only the upper 8 bits of 16-bit colour.
            flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_GRAYSCALE
            return cv2.imdecode(np.fromfile(path, np.uint8), flags)
        deep = image.mode.startswith(("I", "F"))
        # Pillow turns 8-bit white-is-zero TIFFs round, but not deeper ones.
        negative = deep and image.getexif().get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO
        ImageOps.exif_transpose(image, in_place=True)
        stored = np.asarray(image if deep else image.convert("L"))
        image.close()
    return stored.max() - stored.astype(np.float32) if negative else stored


def _full_pages(image: Image.Image) -> int:
    """The number of TIFF pages that are not thumbnails."""
    count = 0
    for page in reversed(range(getattr(image, "n_frames", 1))):
        image.seek(page)
        count += not image.getexif().get(_TIFF_SUBFILE_TYPE, 0) & 1
    return count
