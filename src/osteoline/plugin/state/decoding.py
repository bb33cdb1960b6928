"""Reading a film without holding the window."""

from concurrent.futures import BrokenExecutor
from pathlib import Path

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.io.radiographs.reading import is_compressed_dicom, read

_IDLE_SECONDS = 600


def read_film(path: Path) -> Radiograph:
    """As `read`. DICOM's decoders keep Python's lock, and may crash, so they get a process."""
    if not is_compressed_dicom(path):
        return read(path)
    import loky

    try:
        return (
            loky.get_reusable_executor(1, timeout=_IDLE_SECONDS)
            .submit(read, path.absolute())
            .result()
        )
    except BrokenExecutor as error:
        raise OsteolineError(f"{path}: the file crashes its decoder, or memory ran out") from error
