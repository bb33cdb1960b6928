"""Time and memory through the library, the command and the widget. The widget needs a display."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from commands import cold
from harness import data_folder, median_seconds, table
from peers import REFERENCE_SNAKE, skimage_snakes

import osteoline
from osteoline.core.stages.space import measure_spaces
from osteoline.io.model.folder import load_model

data = data_folder(__doc__)


def widget_seconds(path):
    import napari
    from qtpy.QtTest import QTest

    viewer = napari.Viewer()
    viewer.open(path, plugin="osteoline")
    widget = viewer.window.add_plugin_dock_widget("osteoline", "Analyze hand")[1]

    def click():
        widget["run"].native.click()
        while widget.busy:
            QTest.qWait(1)
            time.sleep(0.005)

    seconds = median_seconds(click, 3)
    viewer.close()
    return seconds


def row(name, path, folder):
    film = osteoline.read(path)
    located = osteoline.locate_joints(film)
    outlined = osteoline.fit_outlines(film, located)
    # A fresh radiograph each time, so that its pyramid is part of the cost.
    ours = partial(median_seconds, lambda: osteoline.analyze(replace(film)), 5)
    theirs = partial(median_seconds, partial(skimage_snakes, film, outlined, **REFERENCE_SNAKE), 1)
    # In turns, each warm, so that a machine whose speed drifts favours neither.
    whole, peer = np.median([(ours(), theirs()) for _ in range(3)], axis=0).tolist()
    return [
        f"{name}, {film.pixels.size / 1e6:.1f} MP",
        median_seconds(partial(osteoline.read, path), 2),
        median_seconds(lambda: osteoline.locate_joints(replace(film))),
        median_seconds(partial(osteoline.fit_outlines, film, located)),
        median_seconds(partial(osteoline.classify_erosions, film, outlined)),
        median_seconds(partial(measure_spaces, film, outlined, load_model().anatomy)),
        whole,
        peer,
        f"{whole / peer:.2f}",
        cold(path, folder),
        widget_seconds(path),
    ]


with tempfile.TemporaryDirectory() as scratch:
    films = {"`hand.dcm`": data / "dicom" / "hand.dcm"}
    films["Both hands"] = data / "hands" / "ra" / "both_sharp_028.jpg"
    pixels = osteoline.read(films["`hand.dcm`"]).pixels
    for name, zoom in {"Coarse": 0.44, "Uncompressed": 1, "Fine": 3.12}.items():
        films[name] = Path(scratch) / f"{len(films)}.tif"
        resized = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        cv2.imwrite(films[name], resized.astype("uint16"), [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    stages = [
        "Decode",
        "Locate",
        "Outline",
        "Erosions",
        "Spaces",
        "Whole",
        "`active_contour`",
        "Ratio",
    ]
    table(
        "Seconds for a film",
        ["Film", *stages, "Command, cold", "Widget"],
        [row(*one, scratch) for one in films.items()],
    )
