"""What the DICOM objects share: their source image, their codes and their file."""

import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import highdicom as hd
import pydicom
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid
from pydicom.valuerep import DA, TM

from osteoline.core.errors import OsteolineError
from osteoline.core.record import Analysis
from osteoline.core.version import VERSION
from osteoline.io.files import open_atomically

NAME = "Osteoline"
_SCHEME = "99OSTEOLINE"
_REFERENCES = ("StudyInstanceUID", "SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID")
# highdicom needs these to be present and well formed; all may be empty.
_PARSERS: dict[str, Callable[[Any], object]] = {
    "PatientBirthDate": DA,
    "StudyDate": DA,
    "StudyTime": TM,
    "PatientSex": hd.PatientSexValues,
    **dict.fromkeys(["PatientID", "PatientName", "AccessionNumber", "StudyID", "Modality"], str),
}


def own_code(meaning: str) -> Code:
    """A code of Osteoline's private scheme, for what the standard ones do not name."""
    return Code(f"{zlib.crc32(meaning.encode()):08X}", _SCHEME, short(meaning))


def short(text: str) -> str:
    """Text for a field of 64 characters, in which a backslash would part two values."""
    return text.replace("\\", "/")[:64]


def tracking_uid(source: pydicom.Dataset, title: str) -> str:
    """The same for one region of one image in the SR and the SEG."""
    return generate_uid(entropy_srcs=[source.SOPInstanceUID, title])


def identity(series_number: int, description: str) -> dict[str, Any]:
    """The arguments that make an object a new series of the source's study."""
    return {
        "series_instance_uid": hd.UID(),
        "series_number": series_number,
        "series_description": f"{NAME} {description}, for research",
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
        "manufacturer": NAME,
        "manufacturer_model_name": NAME,
        "software_versions": VERSION,
        "device_serial_number": "none",
        "specific_character_set": "ISO_IR 192",
        "content_qualification": "RESEARCH",
        "coding_schemes": [hd.coding_schemes.CodingSchemeIdentificationItem(_SCHEME, name=NAME)],
    }


def write_object(
    path: Path,
    image: Path,
    analysis: Analysis,
    build: Callable[[pydicom.Dataset, Analysis], pydicom.Dataset],
) -> None:
    # pydicom's warnings and errors quote header values, which may identify the patient.
    with warnings.catch_warnings(action="ignore"):
        try:
            dataset = build(_source(image), analysis)
            with open_atomically(path) as file:
                dataset.save_as(file, enforce_file_format=True)
        except OsteolineError:
            raise
        except (ValueError, TypeError, AttributeError, OverflowError) as error:
            raise OsteolineError("the image's DICOM header is too malformed to refer to") from error


def _source(image: Path) -> pydicom.Dataset:
    source = pydicom.dcmread(image, stop_before_pixels=True, force=True)
    if missing := [tag for tag in _REFERENCES if not source.get(tag)]:
        raise OsteolineError(f"the image has no {missing[0]}, so no DICOM object can refer to it")
    source.decode()
    for tag, parse in _PARSERS.items():
        try:
            parse(source[tag].value)
        except (KeyError, ValueError):
            setattr(source, tag, "")
    return source
