from qtpy.QtCore import QPoint
from viewing import dock, part_of, settle

from osteoline.plugin.state.study import Study
from osteoline.plugin.state.workspace import workspace_of


def inspector(viewer, qtbot, sample, analysis):
    workspace = workspace_of(viewer)
    workspace.open(Study(sample, analysis, name="sample"))
    widget = dock(viewer, "Inspect joint")
    workspace.select(0, "MCP2")
    settle(qtbot, viewer)
    return widget


def test_a_selected_joint_shows_its_eroded_bone(viewer, qtbot, sample, analysis):
    widget = inspector(viewer, qtbot, sample, analysis)
    plot = widget.bones.currentWidget()
    assert (widget.bones.count(), plot.inspection.bone) == (2, "MC2")
    assert "MC2 radial" in widget.verdict.text()
    assert plot.inspection.features.shape == (14, len(plot.eroded))
    picture, band = plot.grab().toImage(), plot.panels()[1]
    row = [picture.pixelColor(QPoint(x, int(band.bottom()) - 6)) for x in range(picture.width())]
    marked = sum(colour.name() == "#d55e00" for colour in row) / band.width()
    assert abs(marked - plot.eroded.mean()) < 0.04 < marked


def test_the_slider_marks_anew_at_once_and_is_one_undo_step(viewer, qtbot, sample, analysis):
    widget = inspector(viewer, qtbot, sample, analysis)
    extent = part_of(viewer).joints["MCP2"].erosion_extent
    for percent in (30, 1):
        widget.threshold.setValue(percent)
    assert part_of(viewer).joints["MCP2"].erosion_extent > extent
    widget.workspace.undo()
    assert widget.threshold.value() == 50
    assert part_of(viewer).joints["MCP2"].erosion_extent == extent


def test_a_blinded_reader_sees_nothing(viewer, qtbot, sample, analysis):
    widget = inspector(viewer, qtbot, sample, analysis)
    widget.workspace.blind(True)
    assert (widget.bones.count(), widget.joints.count(), widget.totals.text()) == (0, 0, "")
