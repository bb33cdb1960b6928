"""Datasets: folders of images with analysis files beside them."""

import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.io.analysis_file import SUFFIX, image_of, load, save
from osteoline.io.radiographs.reading import read


@dataclass(frozen=True)
class Case:
    """A labelled image."""

    image: Path
    labels: Analysis
    source: Path | None = None
    """The file that the labels came from."""

    @property
    def name(self) -> str:
        return self.image.stem

    def read(self) -> Radiograph:
        """The image, with the labels' spacing."""
        return read(self.image, self.labels.image.spacing_mm)


def analysis_files(folder: Path) -> list[Path]:
    files = sorted(folder.rglob(f"*{SUFFIX}"))
    if not files:
        raise OsteolineError(f"{folder}: no {SUFFIX} files found")
    return files


def cases(folder: Path) -> list[Case]:
    """The labelled images in a folder. Labels that come without an image are passed over."""
    found = []
    for path in analysis_files(folder):
        labels = load(path)
        try:
            found.append(Case(image_of(labels, path), labels, path))
        except OsteolineError:
            continue
    return found


def packed_cases(pack: Path, data: Path) -> Iterator[Case]:
    """The cases of a gzipped file with one analysis a line, whose images lie under `data`."""
    for line in gzip.decompress(pack.read_bytes()).splitlines():
        labels = Analysis.model_validate_json(line)
        yield Case(data / str(labels.image.file), labels)


def write_pack(pack: Path, data: Path, packed: list[Case]) -> None:
    lines = []
    for case in packed:
        labels = case.labels.model_copy(deep=True)
        labels.image.file = case.image.resolve().relative_to(data.resolve()).as_posix()
        lines.append(labels.model_dump_json(exclude_none=True, exclude_defaults=True))
    pack.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def unpack(pack: Path, data: Path, folder: Path) -> None:
    """Make a dataset of a pack: an analysis file for each case, which names its image in `data`."""
    for case in packed_cases(pack, data):
        case.labels.image.file = str(case.image)
        if not (path := folder / f"{case.name}{SUFFIX}").exists():
            save(case.labels, path)
