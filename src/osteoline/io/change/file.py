"""`change.json`, and the tables and pictures that go beside it."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record.change import Change
from osteoline.io.change.plot import plot_svg
from osteoline.io.change.sheets import Sheets
from osteoline.io.export.changes import write_change_tables
from osteoline.io.files import relative_to, write_atomically
from osteoline.io.pictures.overlay import encode

NAME = "change.json"
_SHEET, _FLICKER, _PLOT = ".subtraction.png", ".flicker.gif", ".plot.svg"


def save_change(change: Change, path: str | os.PathLike[str]) -> None:
    """Write a change file, with each image's path relative to it."""
    change = _with_files(change, lambda file: relative_to(file, Path(path)))
    # Unlike pydantic, `json` can write a file name that is not UTF-8.
    write_atomically(Path(path), json.dumps(change.model_dump()).encode())


def load_change(path: str | os.PathLike[str]) -> Change:
    """Read a change file. Each image's path becomes absolute."""
    folder = Path(path).resolve().parent
    try:
        change = Change.model_validate(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise OsteolineError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise OsteolineError(f"{path}: not a change file of format 1") from error
    if not change.visits:
        raise OsteolineError(f"{path}: not a change file of format 1")
    return _with_files(change, lambda file: os.path.normpath(folder / file))


def write_results(folder: Path, change: Change, radiographs: Sequence[Radiograph]) -> None:
    """The change file, the tables and, for each part, its pictures."""
    pictures = {}
    for index, part in enumerate(change.parts):
        stem = f"part{index + 1}"
        if part.joints or part.measures:
            pictures[stem + _PLOT] = plot_svg(change, index).encode()
        if any(joint.alignments for joint in part.joints.values()):
            sheets = Sheets(change, radiographs, index)
            pictures[stem + _SHEET] = encode(".png", sheets.subtractions())
            pictures[stem + _FLICKER] = sheets.flicker_gif()
    # An earlier comparison's pictures would be taken for this one's.
    for suffix in (_SHEET, _FLICKER, _PLOT):
        for old in folder.glob(f"part[0-9]{suffix}"):
            old.unlink()
    for name, content in pictures.items():
        write_atomically(folder / name, content)
    write_change_tables(folder, change)
    save_change(change, folder / NAME)


def _with_files(change: Change, convert: Callable[[str], str]) -> Change:
    visits = [visit.model_copy(deep=True) for visit in change.visits]
    for visit in visits:
        visit.image.file = visit.image.file and convert(visit.image.file)
    return change.model_copy(update={"visits": visits})
