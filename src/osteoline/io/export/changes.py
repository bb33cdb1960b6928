"""Writing the tables of one series of visits."""

from pathlib import Path

from osteoline.core.record.change import Change
from osteoline.io.export.change_tables import CHANGE_TABLES, with_images
from osteoline.io.export.results import write_dictionary
from osteoline.io.radiographs.inputs import named


def write_change_tables(folder: Path, change: Change) -> None:
    files = [Path(visit.image.file) if visit.image.file else None for visit in change.visits]
    found = named((file, Path(file.name)) for file in files if file)
    names = {one.path: one.name.as_posix() for one in found}
    change = with_images(change, [names.get(file, file.name) if file else None for file in files])
    for table in CHANGE_TABLES:
        table.write(table.claim(folder), table.rows(change))
    write_dictionary(folder)
