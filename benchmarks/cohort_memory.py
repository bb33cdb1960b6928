"""A batch's peak memory for 100 and 1,000 whole hands."""

import tempfile
from pathlib import Path

from commands import copies, cost, uncompressed
from harness import data_folder, table

data = data_folder(__doc__)


def row(count, film):
    films = copies(film, film.parent / str(count), count)
    found = cost("analyze", films, "-o", f"{films}-results", "--workers", 2)
    return [f"{count:,} hands", found.own_mb, found.worker_mb]


with tempfile.TemporaryDirectory() as name:
    plain = uncompressed(data / "dicom" / "hand.dcm", Path(name, "hand.dcm"))
    table(
        "Batch memory",
        ["Films", "The batch (MB)", "Its largest worker (MB)"],
        [row(count, plain) for count in (100, 1000)],
    )
