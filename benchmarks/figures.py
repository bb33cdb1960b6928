"""Draw the pictures in docs/images from the synthetic hand. Needs a display."""

import time
from pathlib import Path

import matplotlib.pyplot as plt
import napari
import numpy as np
from harness import data_folder
from PIL import Image
from qtpy.QtTest import QTest

import osteoline
from osteoline.core.geometry import close
from osteoline.core.locate.frames import pointing
from osteoline.core.outline.search import boundary_chances
from osteoline.core.stages.setup import working_view
from osteoline.io.model.folder import load_model
from osteoline.io.radiographs.samples import SYNTHETIC_HAND

IMAGES = Path(__file__).parent.parent / "docs" / "images"
model = load_model()


def modes():
    figure, axes = plt.subplots(1, 12, figsize=(11, 3.4), layout="constrained")
    panels = [(name, mode) for name in ("MC2", "PP3", "MP3", "DP3") for mode in range(3)]
    for axis, (name, mode) in zip(axes, panels, strict=True):
        bone = model.shapes[name]
        upright = pointing(bone.mean[-1] - bone.mean[-2])
        for weight, colour in ((-2.5, "tab:blue"), (0, "0.6"), (2.5, "tab:orange")):
            rows, columns = (close((bone.mean + weight * bone.modes[mode])[:-2]) @ upright).T
            axis.plot(columns, -rows, color=colour, linewidth=1)
        share = (bone.modes[mode] ** 2).sum() / (bone.modes**2).sum()
        axis.set(title=f"{name}\nmode {mode + 1}\n{share:.0%}", aspect="equal", anchor="N")
        axis.axis("off")
    figure.savefig(IMAGES / "modes.png", dpi=90)


def strip():
    film = osteoline.read(SYNTHETIC_HAND)
    [part] = osteoline.locate_joints(film).parts
    view, outliner = working_view(film.view, part, model.anatomy), model.outliner("learned")
    trace = outliner(view, {"MC2": view.from_pixels(part.landmark_array(["CMC2", "MCP2"]))})["MC2"]
    layout, columns = trace.strip.layout, np.arange(-70, 70)
    chances = boundary_chances(outliner.judge, {"MC2": trace.strip})["MC2"]
    along = columns * layout.column_step
    figure, axes = plt.subplots(2, figsize=(10, 4.2), layout="constrained", sharex=True)
    for axis, picture in zip(axes, (trace.strip.values, np.sqrt(chances)), strict=True):
        extent = (*along[[0, -1]], *layout.offsets[[0, -1]])
        axis.imshow(picture[:, columns], cmap="gray", origin="lower", extent=extent)
        axis.set(ylabel="mm outwards")
    for name, offsets in zip(trace.steps, [0 * trace.snakes[0], *trace.snakes], strict=True):
        axes[0].plot(along, offsets[columns], label=name, linewidth=1.2)
    axes[0].legend(ncols=4, loc="upper right")
    axes[0].set(title="The head of MC2 in the synthetic hand, straightened, with a planted erosion")
    axes[1].set(title="The boundary evidence", xlabel="mm along the outline from its distal tip")
    figure.savefig(IMAGES / "strip.png", dpi=90)


def save(viewer, name):
    picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False))
    picture.convert("RGB").save(IMAGES / name, optimize=True)


def screenshot():
    viewer = napari.Viewer(title="Osteoline")
    viewer.window.resize(1500, 950)
    viewer.open_sample("osteoline", "synthetic_hand")
    widget = viewer.window.add_plugin_dock_widget("osteoline", "Analyze hand")[1]
    viewer.canvas.overlays.scale_bar.visible = True
    widget["run"].native.click()
    while widget.busy:
        QTest.qWait(10)
        time.sleep(0.01)
    viewer.scene.camera.center, viewer.scene.camera.zoom = (92, 88), 5.0
    QTest.qWait(500)
    save(viewer, "napari.png")
    widget = viewer.window.add_plugin_dock_widget("osteoline", "Inspect joint")[1]
    viewer.window.resize(1366, 768)
    QTest.qWait(300)
    widget.workspace.select(0, "MCP2")
    for _ in range(50):
        QTest.qWait(20)
        time.sleep(0.01)
    save(viewer, "inspector.png")
    viewer.close()


data_folder(__doc__)
plt.switch_backend("agg")
IMAGES.mkdir(exist_ok=True)
modes()
strip()
screenshot()
