import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image

import osteoline
from osteoline.cli.main import main
from osteoline.io.radiographs.samples import SYNTHETIC_HAND


def run(*arguments):
    return main([str(argument) for argument in arguments])


def table(folder):
    with (folder / "joints.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def film(tmp_path):
    return Path(shutil.copy(SYNTHETIC_HAND, tmp_path / "hand.dcm"))


def test_a_real_hand(data, tmp_path):
    assert run("analyze", data / "dicom" / "hand.dcm", "-o", tmp_path) == 0
    [part] = osteoline.load(tmp_path / "hand.osteoline.json").parts
    assert (part.side, part.laterality) == ("right", None)
    assert [bone.reliable for bone in part.bones.values()] == [True] * 19
    rows = table(tmp_path)
    assert len(rows) == 14
    assert all(row["erosion_extent"] and row["spacing_source"] == "PixelSpacing" for row in rows)
    assert np.ptp(np.asarray(Image.open(tmp_path / "hand.overlay.png")), axis=2).max() > 150


def test_the_demo_loads_no_viewer_and_no_torch(tmp_path):
    program = (
        "import sys; from osteoline.cli.main import main; assert main(['demo']) == 0;"
        "assert not {'napari', 'qtpy', 'torch', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "19 of 19 outlines reliable" in done.stdout
    assert len(table(tmp_path / "osteoline-demo")) == 14


def test_a_batch_mirrors_folders_and_carries_on_past_bad_files(tmp_path, film, capsys):
    (tmp_path / "visit 2").mkdir()
    shutil.copy(film, tmp_path / "visit 2" / "1.2.840.5")
    (tmp_path / "broken.png").write_text("no image")
    (tmp_path / "notes.txt").write_text("not meant as one")
    (tmp_path / "._hand.dcm").write_text("a Mac's leftover")
    Image.new("L", (300, 300)).save(tmp_path / "blank.png")
    for _ in range(2):  # The second run must not take the first one's overlays for films.
        assert run("analyze", tmp_path, "-o", tmp_path / "out", "--workers", "0") == 1
        blank, broken = capsys.readouterr().err.splitlines()
        assert blank.endswith("blank.png: no hand found")
        assert "broken.png: not a DICOM" in broken
        assert {row["image"] for row in table(tmp_path / "out")} == {
            "hand.dcm",
            "visit 2/1.2.840.5",
        }
    assert (tmp_path / "out" / "visit 2" / "1.2.840.5.osteoline.json").exists()


def test_a_readers_work_is_never_overwritten(tmp_path, film, capsys):
    out, result = tmp_path / "out", tmp_path / "out" / "hand.osteoline.json"
    run("analyze", film, "-o", out)
    assert run("analyze", film, "-o", out, "--laterality", "right") == 0
    assert (table(out)[0]["side"], table(out)[0]["laterality"]) == ("left", "right")
    content = json.loads(result.read_text())
    content["parts"][0]["joints"]["MCP1"]["erosion_extent"] = 0.5
    for text, status in ((json.dumps(content), 0), ('{"format": 1, "half', 1)):
        result.write_text(text)
        assert run("analyze", film, "-o", out) == status
        assert result.read_text() == text
    assert table(out)[0]["erosion_extent"] == "0.5"
    assert "kept a reader's work" in capsys.readouterr().out


def test_start_gives_spacing_and_landmarks(tmp_path, film, truth, capsys):
    marks = {name: {"point": truth.landmarks[name].point} for name in ("CMC2", "MCP2", "PIP2")}
    start = {
        "format": 1,
        "image": {"spacing_mm": [0.15, 0.15]},
        "parts": [{"side": "left", "landmarks": marks}],
    }
    assert run("analyze", film, "-o", tmp_path / "out", "--start", tmp_path) == 1
    assert "to start from" in capsys.readouterr().err
    (tmp_path / "hand.osteoline.json").write_text(json.dumps(start))
    assert run("analyze", film, "-o", tmp_path / "out", "--start", tmp_path) == 0
    result = osteoline.load(tmp_path / "out" / "hand.osteoline.json")
    assert (list(result.parts[0].bones), result.image.spacing_mm) == (["MC2", "PP2"], (0.15, 0.15))
    unmeasured = table(tmp_path / "out")[0]
    assert (unmeasured["erosion_extent"], unmeasured["erosions"]) == ("", "")
    assert unmeasured["reason"] == "MC1 has no outline"


def test_no_identifier_leaves_the_header(tmp_path, film, capfd):
    dataset = pydicom.dcmread(film)
    dataset.PatientName = dataset.PatientID = dataset.InstitutionName = "SECRET"
    dataset.save_as(film)
    assert run("analyze", film, "-o", tmp_path / "out") == 0
    written = b"".join(path.read_bytes() for path in (tmp_path / "out").iterdir())
    for secret in ("SECRET", dataset.SOPInstanceUID):
        assert secret.encode() not in written + "".join(capfd.readouterr()).encode()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--locator", "choose from heatmap, llm"),
        ("--outliner", "learned, gvf"),
        ("--anatomy", "no model folder"),
    ],
)
def test_an_unknown_method(tmp_path, film, capsys, option, cause):
    assert run("analyze", film, "-o", tmp_path, option, "nope") == 1
    assert cause in capsys.readouterr().err


def test_evaluate(capsys):
    assert run("evaluate", SYNTHETIC_HAND.parent, "--json") == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["landmarks"]["count"], figures["outlines"]["count"]) == (37, 19)
    assert figures["outlines"]["mean_mm"] < 0.12
    assert figures["erosions"]["auroc"] == 1


def test_help_loads_no_heavy_library():
    program = (
        "import sys; from osteoline.cli.main import main\n"
        "try: main(['analyze', '--help'])\n"
        "except SystemExit: sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0
