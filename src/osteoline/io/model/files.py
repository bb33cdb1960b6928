"""Reading a model folder's files, which may come from anyone, without leaving the folder."""

import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from osteoline.core.anatomy import Anatomy
from osteoline.core.errors import OsteolineError, first_fault
from osteoline.core.network import Network

BUNDLED = Path(__file__).parents[2] / "models"
MAX_BYTES = 500_000_000

# The key, after its length, under which an ONNX tensor names the file that holds its values.
_EXTERNAL_DATA = re.compile(rb"[\x00\x08]location")

T = TypeVar("T")


def read_model_file(folder: Path, name: str, read: Callable[[Path], T]) -> T:
    """`read(folder / name)`, for a file that lies in the folder and within the size limit."""
    path = folder / name
    try:
        # Some installers link each of a package's files to their cache.
        if folder.parent != BUNDLED and not path.resolve().is_relative_to(folder.resolve()):
            raise OsteolineError("leads outside the model folder; put the file itself there")
        if not path.is_file():
            raise FileNotFoundError
        if _unpacked_size(path) > MAX_BYTES:
            raise OsteolineError(f"is over the limit of {MAX_BYTES // 10**6} MB")
        return read(path)
    except FileNotFoundError as error:
        raise OsteolineError(f"the model folder {folder} has no {name}") from error
    except OsteolineError as error:
        raise OsteolineError(f"{path}: {error}") from error
    except ValidationError as error:
        raise OsteolineError(f"{path} is damaged: {first_fault(error)}") from error
    except Exception as error:  # zlib, numpy and onnxruntime each raise types of their own.
        cause = getattr(error, "strerror", None) or "damaged or of a newer format"
        raise OsteolineError(f"{path}: {cause}") from error


def read_anatomy(path: Path) -> Anatomy:
    content = json.loads(path.read_bytes())
    if (version := content.get("format", 1)) > 1:
        raise OsteolineError(f"format {version} needs a newer Osteoline")
    return Anatomy.model_validate(content)


def read_network(path: Path) -> Network:
    onnx = path.read_bytes()
    if _EXTERNAL_DATA.search(onnx):
        raise OsteolineError("keeps weights in another file; export it without external data")
    return Network(onnx)


def _unpacked_size(path: Path) -> int:
    if path.suffix != ".npz":
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
