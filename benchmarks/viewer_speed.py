"""How long the plugin holds the GUI thread, and how soon a dragged landmark's bones are refitted.

Needs a display. Painting is napari's work and the graphics card's, so its time is left out.
"""

import os
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import napari
import numpy as np
from harness import data_folder, table
from holds import Watch

import osteoline
from osteoline.cli.view import spare_the_window
from osteoline.core.corrections.parts import stale_bones
from osteoline.plugin.layers.canvas import layer_of
from osteoline.plugin.layers.figures import DIMMED, JOINTS, OUTLINES
from osteoline.plugin.layers.filling import DRAWN
from osteoline.plugin.state.workspace import workspace_of


def drag(watch, name):
    workspace = workspace_of(watch.viewer)
    points, shapes = (layer_of(workspace.viewer, workspace.study, r) for r in (JOINTS, OUTLINES))
    data, before = points.data.copy(), workspace.analysis.parts[0]
    data[list(points.features["name"]).index(name)] += 1 / workspace.analysis.image.spacing_mm[1]

    def refitted():
        part, drawn = workspace.analysis.parts[0], shapes.metadata[DRAWN]
        fresh = part is not before and not stale_bones(part)
        return fresh and all(
            any(f.points == b.outline and f.colour != DIMMED for f in drawn)
            for b in part.bones.values()
        )

    return watch(lambda: setattr(points, "data", data), refitted)


def read_one(watch, widget, analyze):
    """Each action's longest hold, and the median times after a drag."""
    workspace = workspace_of(watch.viewer)
    holds = {"Next case": watch(widget.next.click)[0]}
    holds["Analyze"] = watch(analyze["run"].native.click)[0]
    holds["Next joint"] = max(watch(lambda: widget.review.table.step(1))[0] for _ in range(3))
    drags = np.array([drag(watch, name) for name in ("MCP2", "PIP3", "MCP4")])
    holds["Drag a landmark"] = float(drags[:, 0].max())
    holds["Undo"] = watch(workspace.undo)[0]
    holds["Give grades"] = watch(widget.score.rest.click)[0]
    holds["Hide or show results"] = max(watch(widget.cases.hide_results.click)[0] for _ in range(2))
    return holds, np.median(drags[:, 1:], axis=0).tolist()


def films(data, folder):
    one, two = data / "hands/ra/serial_baseline.png", min(data.glob("hands/ra/both_*"))
    for name, source in (("0", data / "dicom/hand.dcm"), ("1", one), ("2", two)):
        shutil.copy(source, folder / (name + source.suffix))
    pixels = cv2.imread(str(one), cv2.IMREAD_GRAYSCALE)
    zoom = (50e6 / pixels.size) ** 0.5
    cv2.imwrite(str(folder / "3.bmp"), cv2.resize(pixels, None, fx=zoom, fy=zoom))


def napari_alone(data):
    """The longest hold while a fresh napari, without the plugin, adds layers like a hand's."""
    viewer, rng = napari.Viewer(), np.random.default_rng(0)
    viewer.window.resize(1366, 740)
    watch, pixels = Watch(viewer, lambda: False), osteoline.read(data / "dicom/hand.dcm").pixels
    spare_the_window()
    watch(lambda: None)
    holds = [
        watch(lambda: viewer.add_image(pixels, interpolation2d="linear")),
        watch(lambda: viewer.add_points(rng.uniform(0, 2000, (2200, 2)))),
    ]
    viewer.close()
    return max(hold for hold, _, _ in holds)


def main(data, folder):
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        plain = fresh.submit(napari_alone, data).result()
    os.environ["OSTEOLINE_RECOVERY"] = str(folder / ".recovery")
    films(data, folder)
    viewer = napari.Viewer()
    viewer.window.resize(1366, 740)
    analyze, widget = (
        viewer.window.add_plugin_dock_widget("osteoline", name)[1]
        for name in ("Analyze hand", "Read a study")
    )
    watch = Watch(viewer, lambda: workspace_of(viewer).busy)
    watch(lambda: widget.reader.setText("A"))
    spare_the_window()
    first = watch(lambda: widget.cases.open_folder(folder))[0]
    first = max(first, watch(lambda: widget.review.table.step(1))[0])
    results = {}
    for _ in range(3):
        result, workspace = read_one(watch, widget, analyze), workspace_of(watch.viewer)
        hands = ["one hand", "two hands"][len(workspace.analysis.parts) - 1]
        results[f"{workspace.radiograph.pixels.size / 1e6:.1f} MP, {hands}"] = result
    viewer.close()
    holds = [one for one, _ in results.values()]
    rows = [[action, *(one[action] for one in holds)] for action in holds[0]]
    rows.append(["The first case, for which napari makes the layers", first, "", ""])
    rows.append(["napari alone, making such layers", plain, "", ""])
    table("Longest hold of the GUI thread (s)", ["Action", *results], rows)
    rows = [[film, *times] for film, (_, times) in results.items()]
    table(
        "After a landmark is dropped (s)",
        ["Film", "Outlines drawn", "Numbers updated and saved"],
        rows,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(data_folder(__doc__), Path(temporary))
