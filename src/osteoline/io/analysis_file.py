"""Analysis files (`*.osteoline.json`), format 1."""

import glob
import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from osteoline.core.errors import OsteolineError, first_fault
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.io.files import relative_to, write_atomically
from osteoline.io.radiographs.reading import is_radiograph_file, read_compact

SUFFIX = ".osteoline.json"
MAX_BYTES = 50_000_000


def load(path: str | os.PathLike[str]) -> Analysis:
    """Read an analysis file. Its `image.file` becomes an absolute path."""
    path = Path(path)
    try:
        analysis = Analysis.model_validate(_content(path))
    except ValidationError as error:
        raise OsteolineError(f"{path}: {first_fault(error)}") from error
    if analysis.image.file:
        file = analysis.image.file.replace("\\", "/")
        analysis.image.file = os.path.normpath(path.resolve().parent / file)
    return analysis


def _content(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        content = json.loads(text) if len(text) <= MAX_BYTES else None
    except OSError as error:
        raise OsteolineError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise OsteolineError(f"{path}: not valid JSON ({error})") from error
    if len(text) > MAX_BYTES:
        raise OsteolineError(f"{path}: an analysis file has at most {MAX_BYTES // 10**6} MB")
    if not isinstance(content, dict) or not {"format", "parts"} & set(content):
        raise OsteolineError(f"{path}: not an Osteoline analysis file")
    if content.get("kind") == "change":
        raise OsteolineError(f"{path}: a comparison of visits, not the analysis of one film")
    if isinstance(version := content.get("format"), int | float) and version > 1:
        raise OsteolineError(f"{path}: format {version} needs a newer Osteoline")
    return content


def save(analysis: Analysis, path: str | os.PathLike[str]) -> None:
    """Write an analysis file, with `image.file` relative to it."""
    path = Path(path)
    stand_in = uuid.uuid4().hex
    name = relative_to(analysis.image.file, path) if analysis.image.file else None
    # Old archives have file names that are not UTF-8, which pydantic refuses to write.
    image = analysis.image.model_copy(update={"file": stand_in})
    text = analysis.model_copy(update={"image": image}).model_dump_json()
    text = text.replace(f'"{stand_in}"', json.dumps(name, ensure_ascii=False))
    write_atomically(path, text.encode(errors="backslashreplace"))


def sealed(analysis: Analysis) -> Analysis:
    """The analysis marked as a batch's own output, which a later batch may replace."""
    return analysis.model_copy(update={"checksum": _checksum(analysis)})


def is_readers_work(analysis: Analysis) -> bool:
    """Whether anyone but a batch run made or changed the analysis."""
    return analysis.checksum != _checksum(analysis)


def _checksum(analysis: Analysis) -> str:
    # Defaults are left out, so that fields added to the format later change nothing.
    content = analysis.model_dump(
        mode="json", exclude={"checksum": True, "image": {"file"}}, exclude_defaults=True
    )
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def image_of(analysis: Analysis, path: Path) -> Path:
    """The image that the analysis file at `path` describes."""
    if analysis.image.file and Path(analysis.image.file).is_file():
        return Path(analysis.image.file)
    stem = path.name.removesuffix(SUFFIX)
    for sibling in sorted(path.parent.glob(f"{glob.escape(stem)}*")):
        if (
            stem in (sibling.stem, sibling.name)
            and sibling.is_file()
            and is_radiograph_file(sibling)
        ):
            return sibling
    raise OsteolineError(f"{path}: its image {analysis.image.file or ''} was not found")


def files_beside(image: Path) -> list[Path]:
    """The analysis files that lie beside an image and are named for it."""
    files = (image.with_name(stem + SUFFIX) for stem in dict.fromkeys([image.name, image.stem]))
    return [file for file in files if file.is_file()]


def read_case(path: Path) -> tuple[Radiograph, Analysis]:
    """An analysis file with its image."""
    analysis = load(path)
    return read_compact(image_of(analysis, path)), analysis
