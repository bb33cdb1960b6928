"""The widgets beside Read a study: the longest hold and the whole time of each action.

Needs a display.
"""

import os
import tempfile
from pathlib import Path

import napari
import numpy as np
from commands import two_visits
from harness import data_folder, table
from holds import Watch

from osteoline.cli.view import spare_the_window
from osteoline.core.geometry import unit
from osteoline.core.record import as_array
from osteoline.plugin.reader import read_layers, read_study
from osteoline.plugin.state.workspace import workspace_of

NAMES = ["Analyze hand", "Inspect joint", "Compare visits", "Annotate a bone", "Train a model"]


def clicks_around(part, name, ends):
    """The two corners and the tip of each end of a bone, the distal end first."""
    outline, (start, stop) = as_array(part.bones[name].outline), part.landmark_array(ends)
    clicks = []
    for axis in (unit(stop - start), unit(start - stop)):
        along, across = outline @ axis, outline @ (axis[1], -axis[0])
        end = along > along.max() - 0.2 * np.ptp(along)
        clicks += [
            outline[np.argmax(np.where(end, key, -np.inf))] for key in (across, along, -across)
        ]
    return np.array(clicks)


def actions(data, paths, folder):
    viewer = napari.Viewer()
    viewer.window.resize(1366, 740)
    analyze, inspector, compare, annotate, train = (
        viewer.window.add_plugin_dock_widget("osteoline", name)[1] for name in NAMES
    )
    workspace = workspace_of(viewer)
    watch, times = Watch(viewer, lambda: workspace.busy), {}
    spare_the_window()
    watch(lambda: None)
    times["Read a dropped file"] = watch(lambda: read_layers(str(paths[0])))
    # The first analysis of each film makes its layers, which the other page covers.
    for path in paths[::-1]:
        study = read_study(path)
        watch(lambda study=study: workspace.open(study))
        watch(analyze["run"].native.click)
    watch(lambda: workspace.select(0, "MCP3"))
    times["Analyze"] = watch(analyze["run"].native.click)
    times["Inspect a joint"] = watch(lambda: workspace.select(0, "MCP2"))
    times["Move the threshold"] = watch(lambda: inspector.threshold.setValue(40))
    times["Compare two visits"] = watch(compare.run.click)
    rows = compare.results.table
    times["Show a joint's change"] = watch(lambda: rows.setCurrentItem(rows.topLevelItem(3)))
    annotate.name.setText("BONE")
    watch(annotate.start.click)
    clicks = clicks_around(workspace.analysis.parts[0], "MC3", ["CMC3", "MCP3"])
    times["Suggest an outline"] = watch(lambda: annotate.layers.points.add(clicks))
    assert annotate.annotation and compare.change
    times["Keep it"] = watch(annotate.keep.click)
    train.datasets.addItem(str(data / "metacarpals" / "train"))
    train.output.setText(str(folder / "model"))
    times["Train on 30 metacarpals"] = watch(train.start.click)
    viewer.close()
    return {name: f"{hold:.2f} / {whole:.1f}" for name, (hold, _, whole) in times.items()}


if __name__ == "__main__":
    data, columns = data_folder(__doc__), {}
    for title, source, megapixels in [
        ("1 MP, one hand", "dicom/hand.dcm", 1),
        ("10 MP, two hands", "hands/ra/both_sharp_028.jpg", 10),
        ("50 MP, one hand", "dicom/hand.dcm", 50),
    ]:
        with tempfile.TemporaryDirectory() as name:
            os.environ["OSTEOLINE_RECOVERY"] = str(Path(name, ".recovery"))
            columns[title] = actions(
                data, two_visits(data, source, megapixels, Path(name)), Path(name)
            )
    rows = [[name, *(one[name] for one in columns.values())] for name in columns[title]]
    table("The other widgets: longest hold / whole time (s)", ["Action", *columns], rows)
