"""Every command that takes a film, from cold, on films of 1 to 50 megapixels."""

import tempfile
from pathlib import Path

import pydicom
from commands import cost, resized_dicom, two_visits
from harness import data_folder, table

import osteoline
from osteoline.io.export import FORMATS

data = data_folder(__doc__)
FILMS = [
    ("one hand", "dicom/hand.dcm", 1),
    ("one hand", "dicom/hand.dcm", 10),
    ("one hand", "dicom/hand.dcm", 50),
    ("two hands", "hands/ra/both_sharp_028.jpg", 10),
    ("two hands", "hands/ra/both_sharp_028.jpg", 50),
]


def costs(source, megapixels, folder):
    first, second = two_visits(data, source, megapixels, folder)
    pelvis = osteoline.read(data / "pelvis" / "test" / "184.jpg").pixels
    hips = resized_dicom(pydicom.dcmread(first), pelvis, megapixels, folder / "hips.dcm")
    result = folder / "analyze" / "0.osteoline.json"
    commands = {
        "analyze": ["analyze", first],
        "compare": ["compare", first, second],
        **{f"export --format {kind}": ["export", result, "--format", kind] for kind in FORMATS},
    }
    if "both" not in source:
        commands["analyze --anatomy hip"] = ["analyze", hips, "--anatomy", "hip"]
    return {name: cost(*words, "-o", folder / name) for name, words in commands.items()}


columns = {}
for hands, source, megapixels in FILMS:
    with tempfile.TemporaryDirectory() as scratch:
        columns[f"{megapixels} MP, {hands}"] = costs(source, megapixels, Path(scratch))
names = next(iter(columns.values()))
rows = [[f"`{name}`", *(one.get(name, "") for one in columns.values())] for name in names]
table("Commands by size of film", ["Command", *columns], rows)
