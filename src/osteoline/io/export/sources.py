"""The analysis files that an export starts from."""

import csv
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.io import analysis_file
from osteoline.io.export.columns import VISIT, as_text
from osteoline.io.export.findings import MEASURES
from osteoline.io.export.tables import HANDS
from osteoline.io.radiographs.reading import is_radiograph_file, read_compact, sha256_of


@dataclass
class Source:
    """An analysis file. It and its image are read only when a format needs them."""

    path: Path
    stem: str
    """Its outputs' path below the output folder, without a suffix."""

    @cached_property
    def analysis(self) -> Analysis:
        return analysis_file.load(self.path)

    @property
    def name(self) -> str:
        """The image's path as the tables of `osteoline analyze` give it."""
        file = self.analysis.image.file
        return PurePosixPath(self.stem).with_name(Path(file).name).as_posix() if file else self.stem

    @cached_property
    def image(self) -> Path:
        image = analysis_file.image_of(self.analysis, self.path)
        if not self.analysis.image.may_be(sha256=sha256_of(image)):
            raise OsteolineError(f"{self.path}: {image} is not the image that was analyzed")
        return image

    @cached_property
    def radiograph(self) -> Radiograph:
        return read_compact(self.image)


class BatchVisits:
    """Subjects and visits, from the tables that a batch left above its analysis files."""

    def __init__(self) -> None:
        self._in = cache(_visits_in)

    def of(self, source: Source) -> dict[str, str]:
        image = source.path.with_name(PurePosixPath(source.name).name)
        for folder in image.parents:
            cell = str(as_text(image.relative_to(folder).as_posix())).encode(errors="replace")
            if visit := self._in(folder).get(cell.decode()):
                return visit
        return {}


def _visits_in(folder: Path) -> dict[str, dict[str, str]]:
    visits = {}
    for path in filter(Path.is_file, [folder / HANDS.file, folder / MEASURES.file]):
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            for row in csv.DictReader(file):
                visits[row.get("image", "")] = {c.name: row.get(c.name, "") for c in VISIT}
    return visits


def find(paths: Iterable[str | os.PathLike[str]]) -> dict[Path, str]:
    """Each analysis file among files and folders, once and in order, with its stem."""
    roots, files = [], []
    for path in (Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100
        roots.append(path if path.is_dir() else path.parent)
        files += _in_folder(path) if path.is_dir() else [_checked(path)]
    if len({root.drive for root in roots}) != 1:
        raise OsteolineError("give one or more analysis files or folders, all on one drive")
    root = os.path.commonpath(roots)
    return {
        file: file.relative_to(root).as_posix().removesuffix(analysis_file.SUFFIX) for file in files
    }


def _in_folder(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob(f"*{analysis_file.SUFFIX}"))
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise OsteolineError(f"{folder} holds no analysis files; `osteoline analyze` makes them")
    return files


def _checked(path: Path) -> Path:
    if not path.exists():
        raise OsteolineError(f"{path}: there is no such file or folder")
    if is_radiograph_file(path):
        raise OsteolineError(
            f"{path} is an image; give the file that `osteoline analyze` made of it"
        )
    return path
