"""Exporting saved analyses, with whatever readers have corrected in them."""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from osteoline.core.errors import OsteolineError
from osteoline.io.export import DEFAULT_FORMATS, FORMATS, coco, masks
from osteoline.io.export.results import Results, summarize, write_dictionary
from osteoline.io.export.sources import BatchVisits, Source, find
from osteoline.io.export.tables import JOINTS
from osteoline.io.files import open_atomically
from osteoline.io.pictures import overlay
from osteoline.io.radiographs.reading import is_dicom
from osteoline.io.report.case import write_report
from osteoline.io.report.cohort import REPORT_SUFFIX

PathLike = str | os.PathLike[str]
Step = Callable[[Source], None]


@dataclass
class Export:
    """Each method readies one format, and gives what is then done with each source."""

    folder: Path
    whole_film: bool
    files: ExitStack = field(default_factory=ExitStack)
    visits: BatchVisits = field(default_factory=BatchVisits)

    def _path(self, source: Source, suffix: str = "") -> Path:
        return self.folder / (source.stem + suffix)

    def csv(self) -> Step:
        results = self.files.enter_context(Results(self.folder))

        def add(source: Source) -> None:
            try:
                summary = summarize(source.analysis)
            except OsteolineError as error:
                results.add_failure(source.stem, _cause(source, error))
                raise
            results.add(summary, image=source.name, stem=source.stem, **self.visits.of(source))

        return add

    def overlay(self) -> Step:
        return lambda source: overlay.write_pictures(
            self._path(source), source.radiograph, source.analysis, self.whole_film
        )

    def report(self) -> Step:
        return lambda source: self.write_report(source, self._path(source, REPORT_SUFFIX))

    def write_report(self, source: Source, path: Path) -> None:
        write_report(
            path,
            [(source.radiograph, source.analysis)],
            names=[source.name],
            subject=", ".join(filter(None, self.visits.of(source).values())),
            whole_film=self.whole_film,
        )

    def masks(self) -> Step:
        table = self.files.enter_context(open_atomically(masks.LABELS.claim(self.folder)))
        table.write(masks.LABELS.encode([]))
        write_dictionary(self.folder)

        def add(source: Source) -> None:
            masks.write_masks(self._path(source), source.analysis)
            rows = [row | {"image": source.name} for row in masks.LABELS.rows(source.analysis)]
            table.write(masks.LABELS.encode(rows, header=False))

        return add

    def coco(self) -> Step:
        file = self.files.enter_context(coco.open_coco(self.folder / coco.FILE))
        return lambda source: file.add(source.analysis, source.name)

    def sr(self) -> Step:
        from osteoline.io.export.structured_report import structured_report

        return self._dicom(".sr.dcm", structured_report)

    def seg(self) -> Step:
        from osteoline.io.export.segmentation import segmentation

        return self._dicom(".seg.dcm", segmentation)

    def _dicom(self, suffix: str, build: Callable) -> Step:
        from osteoline.io.export.dicom_objects import write_object

        def write(source: Source) -> None:
            if not is_dicom(source.image):
                raise OsteolineError("the film is no DICOM file, so it can have no SR or SEG")
            write_object(self._path(source, suffix), source.image, source.analysis, build)

        return write


def export(
    paths: PathLike | Iterable[PathLike],
    folder: PathLike,
    formats: str | Collection[str] = DEFAULT_FORMATS,
    *,
    whole_film: bool = False,
    progress: Callable[[Collection], Iterable] = iter,
) -> list[str]:
    """Write saved analyses in other formats. One bad file does not stop the rest.

    Parameters
    ----------
    paths : path or paths
        Analysis files, or folders of them.
    folder : path
        Where to write; subfolders are mirrored.
    formats : str or collection of str
        Any of ``csv``, ``overlay``, ``report``, ``masks``, ``coco``, ``sr`` and ``seg``.
    whole_film : bool
        Show all of each film in pictures, with any name that is burned into it.
    progress : callable, optional
        Wraps the list of files, as ``tqdm`` does.

    Returns
    -------
    list of str
        What could not be written, each with its file and cause; empty if all was.
    """
    formats = formats.split(",") if isinstance(formats, str) else formats
    if unknown := [name for name in formats if name not in FORMATS]:
        raise OsteolineError(f"there is no format {unknown[0]!r}; choose from {', '.join(FORMATS)}")
    folder, stems = Path(folder), find([paths] if isinstance(paths, str | os.PathLike) else paths)
    if "csv" in formats:
        _spare_a_batch(folder, stems)
    job, failures = Export(folder, whole_film), []
    with job.files:
        steps = [getattr(job, name)() for name in FORMATS if name in formats]
        for path in progress(stems):
            failures += [f"{path}: {cause}" for cause in _causes(Source(path, stems[path]), steps)]
    return failures


def _causes(source: Source, steps: list[Step]) -> list[str]:
    causes = []
    for step in steps:
        try:
            step(source)
        except OsteolineError as error:
            causes.append(_cause(source, error))
    return list(dict.fromkeys(causes))


def _cause(source: Source, error: OsteolineError) -> str:
    return str(error).removeprefix(f"{source.path}: ")


def _spare_a_batch(folder: Path, files: Iterable[Path]) -> None:
    """A batch's tables hold its failures and changes, which an export cannot redo."""
    home = folder.resolve()
    if (folder / JOINTS.file).exists() and any(f.resolve().is_relative_to(home) for f in files):
        raise OsteolineError(
            f"{folder} holds the tables of a batch; run `osteoline analyze` again to bring them"
            " up to date, or export to another folder"
        )
