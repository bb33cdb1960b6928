"""The examples of the pages on cohorts and on the command."""

import re
import shutil
from pathlib import Path

import numpy as np
from cohorts import SPACING, rows, write_film
from PIL import Image
from test_reading import write_dicom

import osteoline
from osteoline.cli.main import main
from osteoline.io.radiographs.samples import SYNTHETIC_HAND

DOCS = Path(__file__).parent.parent / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_cohort_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pixels = np.asarray(Image.open(write_film(Path("films/b/scan.png"))), np.uint16)
    Path("films/a").mkdir()
    for shift, name in enumerate(["baseline", "year1"]):
        moved = np.roll(pixels, 5 * shift, axis=1)
        write_dicom(f"films/a/{name}.dcm", moved, PixelSpacing=[SPACING] * 2, PatientID="SECRET")
    Path("visits.csv").write_text(blocks("cohorts.md", "csv")[0])
    [command] = re.findall(
        r"osteoline (analyze films --manifest .*)", (DOCS / "cohorts.md").read_text("utf-8")
    )
    assert main(command.split()) == 0
    changes = rows(Path("results/changes.csv"))
    assert {(row["subject"], row["laterality"]) for row in changes} == {("S01", "left")}
    assert Path("results/changes/S01/report.html").exists()
    written = b"".join(path.read_bytes() for path in Path("results").rglob("*") if path.is_file())
    assert b"SECRET" not in written + "".join(capsys.readouterr()).encode()

    exec(blocks("cohorts.md", "python")[0], names := {})
    assert [outcome.name for outcome in names["outcomes"] if outcome.status == "unchanged"] == [
        "a/baseline.dcm",
        "a/year1.dcm",
        "b/scan.png",
        "the visits of S01",
    ]


def test_the_library_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SYNTHETIC_HAND, "hand.dcm")
    exec("".join(blocks("command.md", "python")), names := {})
    assert len(osteoline.load("hand.osteoline.json").parts[0].joints) == 14
    assert names["analysis"].parts[0].landmarks["MCP2"].edited
