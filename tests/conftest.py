import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import osteoline
from osteoline.io.analysis_file import SUFFIX
from osteoline.io.model.folder import load_model
from osteoline.io.radiographs.samples import SYNTHETIC_HAND

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

PROJECT = Path(__file__).parent.parent


def _unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("OSTEOLINE_DATA", PROJECT.parent / "shared" / "data"))
    if not folder.is_dir():
        _unavailable(f"the real radiographs are not in {folder}; set OSTEOLINE_DATA")
    return folder


@pytest.fixture
def viewer(request, monkeypatch, tmp_path):
    monkeypatch.setenv("OSTEOLINE_RECOVERY", str(tmp_path / "recovery"))
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        _unavailable("the viewer needs a display; install xvfb")
    return request.getfixturevalue("make_napari_viewer")()


@pytest.fixture
def links(tmp_path_factory):
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to(link.parent)
    if not link.is_symlink():
        pytest.skip("this account may not make symbolic links")


@pytest.fixture(scope="session")
def anatomy():
    return load_model().anatomy


@pytest.fixture(scope="session")
def sample():
    return osteoline.read(SYNTHETIC_HAND)


@pytest.fixture(scope="session")
def truth():
    return osteoline.load(SYNTHETIC_HAND.with_suffix(SUFFIX)).parts[0]


@pytest.fixture(scope="session")
def _analysis(sample):
    return osteoline.analyze(sample)


@pytest.fixture
def analysis(_analysis):
    return _analysis.model_copy(deep=True)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
