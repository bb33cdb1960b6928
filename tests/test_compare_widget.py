import pytest
from qtpy.QtWidgets import QFileDialog
from viewing import dock, settle

import osteoline
from osteoline.core.corrections.parts import with_part
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.workspace import workspace_of
from osteoline.training.trials.revisits import with_joint_moved


def test_open_films_are_compared_shown_and_saved(
    viewer, qtbot, sample, analysis, anatomy, tmp_path, monkeypatch
):
    widget, workspace = dock(viewer, "Compare visits"), workspace_of(viewer)
    widget.run.click()
    assert "at least two films" in widget.status.text()
    later = Study(with_joint_moved(sample, analysis, "MCP4", anatomy, 0.2), name="later")
    workspace.open(Study(sample, analysis, "first"))
    workspace.open(later)
    widget.run.click()
    settle(qtbot, viewer)
    assert widget.change.parts[0].joints["MCP4"].space_change_mm == pytest.approx(-0.2, abs=0.01)
    assert "MCP4 -0.20 mm" in widget.status.text()
    assert later.analysis.parts

    results = widget.results
    row = results.table.topLevelItem(list(anatomy.joints).index("MCP4"))
    results.table.setCurrentItem(row)
    results.table.itemClicked.emit(row, 0)
    assert workspace.selection.joint == "MCP4"
    assert results.subtraction.pixels.any()
    assert results.plot.renderer().isValid()
    viewer.window._qt_window.show()
    qtbot.waitUntil(lambda: results.caption.text() == "later")

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    widget.save.click()
    settle(qtbot, viewer)
    assert osteoline.load_change(tmp_path / "change.json").parts == widget.change.parts

    part = later.analysis.parts[0].model_copy(deep=True)
    part.bones["MC4"].reliable = False
    workspace.commit(with_part(later.analysis, 0, part), "Flag a bone")
    settle(qtbot, viewer)
    assert "MC4 is flagged" in results.note.text()

    workspace.blind(True)
    assert widget.change is None
    assert results.table.topLevelItemCount() == 0
    assert results.subtraction.pixels is None
