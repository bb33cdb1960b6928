"""The films of a batch: those found under its paths, joined with those of its manifest."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from osteoline.cohort.manifest import Entry, read_manifest
from osteoline.core.errors import OsteolineError
from osteoline.io.radiographs.inputs import Input, folded, gather, named, stem_of


@dataclass(frozen=True)
class Film(Input):
    entry: Entry | None = None


def films_of(
    paths: list[Path],
    manifest: Path | None = None,
    date_order: str | None = None,
    leave_out: Path | None = None,
) -> tuple[list[Film], list[Path]]:
    """The films, and the folders that hold none."""
    entries = read_manifest(manifest, date_order) if manifest else []
    inputs, empty = gather(paths, leave_out)
    listed: dict[str, Entry] = {}
    if manifest:
        by_ending, found = _by_ending(inputs), [(one.path, one.name) for one in inputs]
        try:
            for entry in entries:
                file = _file_of(entry, manifest.parent, by_ending)
                real = os.path.realpath(file)
                listed[real] = _merged(listed.get(real, entry), entry)
                found.append((file, _name(file, manifest.parent)))
        except OsteolineError as error:
            raise OsteolineError(f"{manifest}: {error}") from error
        if not any(map(os.path.exists, listed)):
            raise OsteolineError(
                f"{manifest}: none of its files was found, such as {entries[0].file!r}; give their"
                " folder too, or write their paths from the manifest's folder"
            )
        inputs = named(found)
    films = [Film(**vars(one), entry=listed.get(os.path.realpath(one.path))) for one in inputs]
    return films, empty


def _by_ending(inputs: list[Input]) -> dict[str, list[Input]]:
    """The inputs under each ending of their paths, with and without the suffix."""
    index = defaultdict(list)
    for one in inputs:
        parts = Path(os.path.abspath(one.path)).parts  # noqa: PTH100 (links keep their names)
        for start in range(len(parts)):
            ending = Path(*parts[start:])
            for key in {folded(ending.as_posix()), folded(stem_of(ending))}:
                index[key].append(one)
    return index


def _file_of(entry: Entry, folder: Path, by_ending: dict[str, list[Input]]) -> Path:
    file = Path(entry.file)
    matches = by_ending.get(folded(file.as_posix()), [])
    if len(matches) > 1:
        exact = [one for one in matches if one.name == file or one.path == folder / file]
        if len(exact) != 1:
            raise OsteolineError(
                f"line {entry.line}: {entry.file!r} may be {matches[0].path} or {matches[1].path};"
                " write its folder too"
            )
        matches = exact
    return matches[0].path if matches else folder / file


def _name(file: Path, folder: Path) -> Path:
    path, root = (Path(os.path.abspath(one)) for one in (file, folder))  # noqa: PTH100
    return path.relative_to(root) if root in path.parents else Path(path.name)


def _merged(first: Entry, second: Entry) -> Entry:
    """A film of both hands may have a row for each."""
    if replace(second, line=first.line, file=first.file, side=first.side) != first:
        raise OsteolineError(
            f"line {second.line}: {second.file!r} is also on line {first.line}, with other values"
        )
    return first if first.side == second.side else replace(first, side=None)
