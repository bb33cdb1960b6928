"""Which images some files and folders stand for, and what their results are called."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from osteoline.io.pictures import overlay
from osteoline.io.radiographs.reading import DICOM_SUFFIXES, PICTURE_SUFFIXES, is_radiograph_file


@dataclass(frozen=True)
class Input:
    path: Path
    name: Path
    """The image's path below the folder that was given."""
    stem: str
    """Its results' path below the output folder, without a suffix."""


def gather(paths: list[Path], leave_out: Path | None = None) -> tuple[list[Input], list[Path]]:
    """The images, each once and under a stem of its own, and the folders that hold none."""
    found, empty = [], []
    for path in paths:
        if path.is_dir():
            folder, files = path, sorted(filter(_wanted, _walk(path, leave_out)))
        else:
            folder, files = path.parent, _listed(path) if _is_dicomdir(path) else [path]
        found += [(file, file.relative_to(folder)) for file in files]
        if not files:
            empty.append(path)
    return named(found), empty


def named(found: Iterable[tuple[Path, Path]]) -> list[Input]:
    """Inputs for pairs of a file and its name, with repeats dropped and equal names told apart."""
    unique: dict[str, tuple[Path, Path]] = {}
    for file, name in found:
        unique.setdefault(os.path.realpath(file), (file, name))
    files, names = [file for file, _ in unique.values()], [name for _, name in unique.values()]
    while clashing := _clashing([name.as_posix() for name in names]):
        longer = [_with_parent(files[index], names[index]) for index in clashing]
        if longer == [names[index] for index in clashing]:
            break
        for index, name in zip(clashing, longer, strict=True):
            names[index] = name
    stems = [stem_of(name) for name in names]
    for index in _clashing(stems):
        stems[index] = names[index].as_posix()
    # What still clashes differs only in case, which some disks do not tell apart.
    for number, index in enumerate(_clashing(stems), 1):
        stems[index] += f"-{number}"
    return list(map(Input, files, names, stems))


def stem_of(name: Path) -> str:
    # DICOM files are often named by a dotted number, whose last part is no suffix.
    known = name.suffix.lower() in DICOM_SUFFIXES | PICTURE_SUFFIXES
    return (name.with_suffix("") if known else name).as_posix()


def folded(name: str) -> str:
    """A name in the form that is the same on every kind of disk."""
    return unicodedata.normalize("NFC", name).casefold()


def _walk(folder: Path, leave_out: Path | None = None) -> Iterator[Path]:
    """The visible files below a folder, through links, and the folders that cannot be opened."""
    seen = {leave_out.resolve()} if leave_out else set()
    closed: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=closed.append, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (Path(parent, name) for name in files if not name.startswith("."))
    yield from (Path(error.filename) for error in closed)


def _wanted(file: Path) -> bool:
    if file.name.endswith(overlay.SUFFIXES):
        return False
    try:
        is_special = file.exists() and not file.is_file() and not file.is_dir()
        return not is_special and is_radiograph_file(file)
    except OSError:
        return True  # Reading it will say what is wrong.


def _is_dicomdir(path: Path) -> bool:
    return path.name.upper() == "DICOMDIR"


def _listed(dicomdir: Path) -> list[Path]:
    from osteoline.io.radiographs.dicom import listed_files

    # A mounted disc may show its names in lower case.
    folder = dicomdir.parent
    present = {folded(file.relative_to(folder).as_posix()): file for file in _walk(folder)}
    names = [name for name in listed_files(dicomdir) if _stays_inside(Path(name))]
    return sorted(present.get(folded(name), folder / name) for name in names)


def _stays_inside(name: Path) -> bool:
    return bool(name.parts) and not name.anchor and ".." not in name.parts


def _clashing(names: list[str]) -> list[int]:
    counts = Counter(map(folded, names))
    return [index for index, name in enumerate(names) if counts[folded(name)] > 1]


def _with_parent(file: Path, name: Path) -> Path:
    parts = (file.parent.resolve() / file.name).parts[1:]
    return Path(*parts[-len(name.parts) - 1 :])
