"""Driving the plugin as a user does."""

import numpy as np
from qtpy.QtCore import QPoint, Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtTest import QTest

from osteoline.plugin.controls.basic import Status
from osteoline.plugin.layers.canvas import layer_of
from osteoline.plugin.layers.figures import JOINTS
from osteoline.plugin.state.workspace import workspace_of


def dock(viewer, name):
    return viewer.window.add_plugin_dock_widget("osteoline", name)[1]


def settle(qtbot, viewer):
    qtbot.waitUntil(lambda: not workspace_of(viewer).busy, timeout=60_000)


def status(widget):
    return getattr(widget, "native", widget).findChild(Status).text()


def click(qtbot, widget):
    widget["run"].native.click()
    qtbot.waitUntil(lambda: not widget.busy, timeout=60_000)
    return status(widget)


def found(viewer, role):
    return layer_of(viewer, workspace_of(viewer).study, role)


def part_of(viewer):
    return workspace_of(viewer).analysis.parts[0]


def move_point(viewer, name, shift):
    points = found(viewer, JOINTS)
    data = points.data.copy()
    data[list(points.features["name"]).index(name)] += shift
    points.data = data


def canvas_of(viewer):
    return viewer.window._qt_viewer.canvas.native


def on_canvas(viewer, pixel):
    """Where a pixel of the current image is on the canvas."""
    world = np.array(workspace_of(viewer).image.data_to_world(pixel))
    camera, canvas = viewer.scene.camera, canvas_of(viewer)
    down, across = (world - camera.center[-2:]) * camera.zoom
    return QPoint(round(canvas.width() / 2 + across), round(canvas.height() / 2 + down))


def drag(viewer, *pixels):
    """Press the mouse at the first of these pixels of the image, and release it at the last."""
    canvas, places = canvas_of(viewer), [on_canvas(viewer, pixel) for pixel in pixels]
    QTest.mouseMove(canvas, places[0])
    QTest.mousePress(canvas, Qt.LeftButton, pos=places[0])
    for place in places[1:]:
        QTest.qWait(25)  # The canvas drops moves that come faster.
        QTest.mouseMove(canvas, place)
    QTest.qWait(25)
    QTest.mouseRelease(canvas, Qt.LeftButton, pos=places[-1])


def press(viewer, *keys):
    for key in keys:
        QTest.keySequence(canvas_of(viewer), QKeySequence(key))
