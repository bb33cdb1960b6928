"""What the plugin needs of napari's Qt window."""

from collections.abc import Callable

from napari import Viewer
from qtpy.QtWidgets import QOpenGLWidget


def when_closed(viewer: Viewer, action: Callable[[], None]) -> None:
    viewer.window.main_menu.destroyed.connect(action)


def make_removing_layers_safe(viewer: Viewer) -> None:
    """napari 0.10 frees a removed layer's OpenGL objects in whichever context is current.

    Once Qt has painted the window that is not the canvas's, and the next paint can crash.
    """
    canvas = viewer.window.main_menu.window().centralWidget().findChild(QOpenGLWidget)
    viewer.layers.events.removing.connect(lambda _: canvas.makeCurrent())
