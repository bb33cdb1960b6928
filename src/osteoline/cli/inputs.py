"""Which images a command line names, and what their results are called."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from osteoline.io import overlay
from osteoline.io.images import DICOM_SUFFIXES, PICTURE_SUFFIXES, is_radiograph_file


@dataclass(frozen=True)
class Input:
    path: Path
    name: Path
    """The image's path below the folder that was given."""
    stem: str
    """Its results' path below the output folder, without a suffix."""


def gather(paths: list[Path]) -> tuple[list[Input], list[Path]]:
    """The images, each once and under a stem of its own, and the folders that hold none."""
    found: dict[Path, tuple[Path, Path]] = {}
    empty = []
    for path in paths:
        if not path.is_dir():
            found.setdefault(path.resolve(), (path, Path(path.name)))
            continue
        files = [file for file in sorted(path.rglob("*")) if _wanted(file, file.relative_to(path))]
        for file in files:
            found.setdefault(file.resolve(), (file, file.relative_to(path)))
        if not files:
            empty.append(path)
    files, names = [file for file, _ in found.values()], [name for _, name in found.values()]
    # Equal names from different folders are told apart by those folders.
    while clashing := _clashing([name.as_posix() for name in names]):
        longer = [_with_parent(files[index], names[index]) for index in clashing]
        if longer == [names[index] for index in clashing]:
            break
        for index, name in zip(clashing, longer, strict=True):
            names[index] = name
    stems = [_stem(name) for name in names]
    for index in _clashing(stems):
        stems[index] = names[index].as_posix()
    return list(map(Input, files, names, stems)), empty


def _wanted(file: Path, name: Path) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
    if hidden or file.name.endswith(overlay.SUFFIX) or not file.is_file():
        return False
    try:
        return is_radiograph_file(file)
    except OSError:
        return True  # Reading it will say what is wrong.


def _stem(name: Path) -> str:
    # DICOM files are often named by a dotted number, whose last part is no suffix.
    known = name.suffix.lower() in DICOM_SUFFIXES | PICTURE_SUFFIXES
    return (name.with_suffix("") if known else name).as_posix()


def _clashing(names: list[str]) -> list[int]:
    counts = Counter(name.casefold() for name in names)
    return [index for index, name in enumerate(names) if counts[name.casefold()] > 1]


def _with_parent(file: Path, name: Path) -> Path:
    parts = (file.parent.resolve() / file.name).parts[1:]
    return Path(*parts[-len(name.parts) - 1 :])
