"""`osteoline view`: napari with the plugin docked."""

import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from osteoline.cli.arguments import add_anatomy
from osteoline.core.errors import OsteolineError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="an image, an analysis file or a folder"
    )
    add_anatomy(parser)
    parser.add_argument("--reader", default="", metavar="ID", help="your reader id")
    parser.add_argument(
        "--blind", action="store_true", help="hide automatic results, names and visit order"
    )


def spare_the_window() -> None:
    """Do at the start what would else hold the window later."""
    import numpy as np
    from napari.layers import Image, Shapes

    # napari loads its units, and several libraries, when it makes its first layers.
    Image(np.eye(2))
    Shapes([np.eye(3, 2)], shape_type="polygon")
    # Python's collector would else go through all of napari, for 0.2 s, every so often.
    gc.freeze()


def run(options: Namespace) -> int:
    if not find_spec("napari"):
        raise OsteolineError(
            'the viewer is not installed; in the project folder, run: pip install ".[viewer]"'
        )
    # Qt would abort the process instead of raising.
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & set(
        os.environ
    ):
        raise OsteolineError("the viewer needs a display, and DISPLAY is not set")
    import napari

    from osteoline.io.model.folder import load_model
    from osteoline.plugin.reader import read_study
    from osteoline.plugin.reading.cases import find_cases
    from osteoline.plugin.state.workspace import workspace_of

    # Bad input is refused before a window opens.
    load_model(options.anatomy)
    cases = options.path and options.path.is_dir() and find_cases(options.path)
    study = read_study(options.path) if options.path and not cases else None
    viewer = napari.Viewer(title="Osteoline")
    workspace = workspace_of(viewer)
    workspace.use_model(options.anatomy)
    _, reading = viewer.window.add_plugin_dock_widget("osteoline", "Read a study")
    if not cases:
        viewer.window.add_plugin_dock_widget("osteoline", "Analyze hand")
    reading.reader.setText(options.reader)
    reading.cases.hide_results.setChecked(options.blind)
    reading.cases.hide_order.setChecked(options.blind)
    spare_the_window()
    if study:
        workspace.open(study)
    elif cases:
        reading.cases.open_folder(options.path)
    viewer.canvas.overlays.scale_bar.visible = True
    napari.run()
    return 0
