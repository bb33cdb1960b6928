import json
import shutil
from pathlib import Path

import pytest

import osteoline
from osteoline.io.model.folder import BUNDLED

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def folder(tmp_path):
    """A hand folder as 0.1.0 wrote it; its large files are still the bundled ones."""
    newer = shutil.ignore_patterns("texture*", "paper_classifiers.npz")
    folder = shutil.copytree(BUNDLED / "hand", tmp_path / "model", ignore=newer)
    for name in ("anatomy.json", "erosion.npz"):
        shutil.copy(FORMATS / f"1.{name}", folder / name)
    return folder


def test_it_runs_with_its_own_classifier(folder, sample):
    analysis = osteoline.analyze(sample, anatomy=folder)
    assert analysis.methods["classifier"] == "features"
    assert {erosion.joint for erosion in analysis.parts[0].erosions} == {"MCP2", "PIP3", "MCP5"}


def test_the_changelogs_upgrade_step_gives_the_default_classifier(folder, sample, analysis):
    anatomy = json.loads((folder / "anatomy.json").read_bytes())
    anatomy |= {"base": "hand", "methods": {"classifier": ["texture"]}}
    (folder / "anatomy.json").write_text(json.dumps(anatomy))
    assert osteoline.analyze(sample, anatomy=folder).parts == analysis.parts
