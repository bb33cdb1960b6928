"""Writing files so that a crash leaves the old one whole."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` once the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            # Windows lets nothing replace a table that is open in Excel.
            locked = isinstance(error, PermissionError) and error.filename2
            cause = f"{error.strerror}{'; close it if another program has it open' * bool(locked)}"
            raise OSError(error.errno, cause, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with open_atomically(path) as file:
        file.write(content)


def relative_to(file: str, record: Path) -> str:
    """The path by which the file `record` names another."""
    path, folder = Path(file).absolute(), record.resolve().parent
    # Windows has no relative path from one drive to another.
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def remove_partial_files(folder: Path, before: float) -> None:
    """Remove what killed writers left in `folder` before the given time."""
    for partial in folder.glob(f".{'[0-9a-f]' * 32}.partial"):
        with suppress(OSError):
            if partial.stat().st_mtime < before:
                partial.unlink()
