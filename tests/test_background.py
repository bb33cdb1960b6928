"""The plugin's work away from the GUI thread."""

import os
import time

import numpy as np
import pytest
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QWidget

from osteoline import OsteolineError
from osteoline.io.radiographs.samples import SYNTHETIC_HAND
from osteoline.plugin.state import decoding
from osteoline.plugin.state.tasks import Tasks, waited_for


def test_a_decoder_that_crashes_spares_the_viewer_and_the_next_film(sample, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(decoding, "read", lambda path: os._exit(1))
        with pytest.raises(OsteolineError, match="crashes its decoder"):
            decoding.read_film(SYNTHETIC_HAND)
    film = decoding.read_film(SYNTHETIC_HAND)
    np.testing.assert_array_equal(film.pixels, sample.pixels)
    assert (film.path, film.sha256, film.spacing_mm) == (sample.path, sample.sha256, (0.14, 0.14))


def test_a_compressed_file_that_is_cut_short_gets_its_usual_error(tmp_path):
    (tmp_path / "a.dcm").write_bytes(SYNTHETIC_HAND.read_bytes()[:9000])
    with pytest.raises(OsteolineError, match=r"a\.dcm: .*cut short"):
        decoding.read_film(tmp_path / "a.dcm")


def test_the_window_lives_on_while_a_reader_is_waited_for(viewer):
    ticks = []

    def work():
        deadline = time.monotonic() + 30
        while not ticks and time.monotonic() < deadline:
            time.sleep(0.01)
        return list(ticks)

    QTimer.singleShot(0, lambda: ticks.append("tick"))
    assert waited_for(work) == ["tick"]


def test_a_widget_that_was_closed_gets_no_result(viewer, qtbot):
    class Listener(QWidget):
        def hear(self, result):
            heard.append(result)

    heard, tasks, closed, open_ = [], Tasks(threads=1), Listener(), Listener()
    with qtbot.waitSignal(closed.destroyed):
        closed.deleteLater()
    tasks.run(lambda: "closed", closed.hear, print)
    tasks.run(lambda: "open", open_.hear, print)
    qtbot.waitUntil(lambda: not tasks.running)
    assert heard == ["open"]
