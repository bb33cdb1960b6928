"""A model folder from elsewhere is read safely, or refused with the cause."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from osteoline import OsteolineError
from osteoline.io.model import files as model_files
from osteoline.io.model.folder import load_model


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(model_files.BUNDLED / "hand", tmp_path / "model"))


def open_all(folder):
    model = load_model(folder)
    return model.version, model.shapes, model.finder


@pytest.mark.parametrize("name", ["anatomy.json", "shapes.npz", "finder.onnx"])
def test_a_file_that_is_cut_short_or_missing(folder, tmp_path, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:999])
    with pytest.raises(OsteolineError, match=f"{name}: damaged"):
        open_all(folder)
    (folder / name).unlink()
    with pytest.raises(OsteolineError, match=f"has no {name}"):
        open_all(folder.rename(tmp_path / "second"))


@pytest.mark.parametrize("name", ["anatomy.json", "shapes.npz", "finder.onnx"])
def test_a_file_that_lies_elsewhere(folder, tmp_path, name, links):
    (folder / name).symlink_to((folder / name).rename(tmp_path / name))
    with pytest.raises(OsteolineError, match=f"{name}: leads outside"):
        open_all(folder)


def test_a_newer_format(folder):
    content = json.loads((folder / "anatomy.json").read_text()) | {"format": 99}
    (folder / "anatomy.json").write_text(json.dumps(content))
    with pytest.raises(OsteolineError, match="format 99 needs a newer Osteoline"):
        load_model(folder)


def test_a_pickle_is_never_loaded(folder, tmp_path):
    class Trace:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.savez(folder / "shapes.npz", mean=np.array([Trace()]))
    with pytest.raises(OsteolineError, match=r"shapes\.npz: damaged"):
        open_all(folder)
    assert not (tmp_path / "ran").exists()


def test_arrays_that_unpack_past_the_limit(folder, monkeypatch):
    monkeypatch.setattr(model_files, "MAX_BYTES", 10**6)
    np.savez_compressed(folder / "shapes.npz", mean=np.zeros(10**6))
    with pytest.raises(OsteolineError, match="over the limit of 1 MB"):
        _ = load_model(folder).shapes


def test_a_network_with_its_weights_in_another_file(folder):
    onnx = pytest.importorskip("onnx")
    network = onnx.load(folder / "finder.onnx")
    onnx.save(network, folder / "finder.onnx", save_as_external_data=True, location="weights")
    with pytest.raises(OsteolineError, match="without external data"):
        open_all(folder)
