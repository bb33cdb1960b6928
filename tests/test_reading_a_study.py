"""The Read a study widget, driven by its buttons, the keys and the mouse."""

import shutil

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("napari")

from viewing import click, dock, drag, found, move_point, part_of, press, settle, status

import osteoline
from osteoline import OsteolineError
from osteoline.core.corrections.film import with_grades, with_laterality
from osteoline.core.corrections.parts import is_stale
from osteoline.core.erosion.marking import with_threshold
from osteoline.core.grading import total
from osteoline.core.outline.polygon import distances
from osteoline.io.analysis_file import SUFFIX, sealed
from osteoline.io.radiographs.samples import SYNTHETIC_HAND
from osteoline.plugin.layers.figures import EROSIONS, JOINTS, MARGINS, MEASURES, OUTLINES, RULER
from osteoline.plugin.reading.cases import find_cases
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.workspace import workspace_of


@pytest.fixture
def workspace(viewer):
    return workspace_of(viewer)


@pytest.fixture
def widget(viewer):
    widget = dock(viewer, "Read a study")
    widget.reader.setText("AB")
    return widget


@pytest.fixture
def on_screen(viewer, widget, qtbot):
    """The keys and the mouse need a window."""
    viewer.window.resize(1366, 740)
    viewer.show()
    widget.activateWindow()
    qtbot.waitUntil(widget.isActiveWindow)


@pytest.fixture
def do(qtbot, viewer):
    def do(action, *arguments):
        action(*arguments)
        settle(qtbot, viewer)

    return do


@pytest.fixture
def shown(workspace, widget, do, sample, analysis):
    do(workspace.open, Study(sample, analysis, "hand"))
    return analysis.parts[0]


@pytest.fixture
def folder(tmp_path, analysis):
    """A case with a batch's result, one without, a film of no hand and a damaged file."""
    folder = tmp_path / "study"
    folder.mkdir()
    for name in ("week00", "week26"):
        shutil.copy(SYNTHETIC_HAND, folder / f"{name}.dcm")
    analysis.image.file = str(folder / "week00.dcm")
    osteoline.save(sealed(analysis), folder / f"week00{SUFFIX}")
    Image.new("L", (300, 300)).save(folder / "week52.png")
    (folder / "week78.png").write_text("no picture")
    return folder


def choose_file(monkeypatch, path):
    monkeypatch.setattr("qtpy.QtWidgets.QFileDialog.getSaveFileName", lambda *_: (str(path), ""))


@pytest.mark.usefixtures("on_screen")
def test_a_folder_is_read_by_key(viewer, workspace, widget, do, folder, monkeypatch):
    monkeypatch.setattr("qtpy.QtWidgets.QFileDialog.getExistingDirectory", lambda *_: str(folder))
    do(widget.cases.open.click)
    assert widget.title.text() == "week00"
    assert widget.window().height() <= 768
    assert widget.width() < 450

    do(press, viewer, "J")
    first = workspace.selection.erosion
    np.testing.assert_allclose(viewer.scene.camera.center[-2:], np.multiply(first.point, 0.14))
    do(press, viewer, "N", "Y")
    widget.note.textEdited.emit(widget.note.setText("=old fracture") or "")
    press(viewer, "M")
    assert widget.title.text() == "week26"  # At once, since it was computed ahead.
    do(lambda: None)
    saved = osteoline.load(folder / f"week00{SUFFIX}")
    verdicts = {one.point: one.verdict for one in saved.parts[0].erosions}
    assert verdicts.pop(first.point) == "rejected"
    assert list(verdicts.values()).count("accepted") == 1
    assert (saved.readings["AB"].read, saved.readings["AB"].note) == (True, "=old fracture")
    assert widget.cases.list.item(0).text() == "week00 · read"
    assert not (folder / f"week26{SUFFIX}").exists()

    do(press, viewer, "PgDown")
    assert "no hand found" in status(widget)
    assert len(found(viewer, OUTLINES).data) == 0
    np.testing.assert_allclose(viewer.scene.camera.center[-2:], (150, 150), atol=1)
    do(widget.score.rest.click)
    assert len(osteoline.load(folder / f"week52{SUFFIX}").parts[0].grades["AB"].erosion) == 16
    do(press, viewer, "PgDown")
    assert "week78.png: not a DICOM" in status(widget)
    do(press, viewer, "M")
    assert not (folder / f"week78{SUFFIX}").exists()

    do(widget.cases.open.click)
    assert widget.title.text() == "week26"  # The first that is not read.
    assert "1 of 4" in widget.cases.count.text()


@pytest.mark.usefixtures("on_screen")
def test_two_readers_score_blind_and_are_compared(viewer, workspace, widget, do, folder):
    for path in folder.glob("*.png"):
        path.unlink()
    do(widget.cases.open_folder, folder)
    do(widget.cases.hide_results.click)
    do(widget.cases.hide_order.click)
    assert not any(len(found(viewer, role).data) for role in (JOINTS, OUTLINES, MARGINS, EROSIONS))
    assert widget.review.table.topLevelItemCount() == 0
    texts = [one.name for one in viewer.layers] + [widget.cases.list.item(0).text(), status(widget)]
    assert not any("week" in text or "eroded" in text for text in texts)

    widget.tabs.setCurrentIndex(3)
    do(press, viewer, "J", "3", "5")
    assert "from 0 to 4" in status(widget)
    do(press, viewer, "2", "0", "X")
    assert "Erosion: 3 (partial: 2 of 16 sites)" in widget.score.totals.text()
    assert workspace.selection.joint == "MCP3"

    # Meanwhile another reader, on another computer, scores the same case.
    file = workspace.study.file
    theirs = {"MCP1": 2, "MCP2": 0, "MCP3": 4}
    osteoline.save(with_grades(osteoline.load(file), 0, "CD", "erosion", theirs), file)
    do(press, viewer, "4")
    do(press, viewer, "1")
    grades = osteoline.load(file).parts[0].grades
    assert (grades["AB"].erosion, grades["CD"].erosion) == (theirs | {"MCP1": 3}, theirs)
    assert grades["AB"].narrowing == {"MCP1": 2, "MCP2": None, "MCP3": 1}
    assert grades["AB"].blinded
    do(widget.score.compare.click)
    assert "AB and CD, erosion: weighted kappa 0.94" in widget.score.agreement.text()

    # What both changed cannot be joined, and neither is lost.
    osteoline.save(with_laterality(osteoline.load(file), 0, "left"), file)
    do(workspace.commit, with_laterality(workspace.analysis, 0, "right"), "Set the side")
    assert "is not saved: someone else has changed" in widget.keeping.warning.text()
    assert osteoline.load(file).parts[0].laterality == "left"
    [spare] = folder.parent.glob(f"recovery/*{SUFFIX}")
    assert osteoline.load(spare).parts[0].laterality == "right"


@pytest.mark.usefixtures("on_screen")
def test_a_dragged_landmark_refits_only_its_bones(viewer, workspace, widget, do, shown, sample):
    place = np.array(shown.landmarks["PIP3"].point)
    do(drag, viewer, place)
    assert workspace.selection.joint == "PIP3"
    assert workspace.selection.joint == widget.review.table.currentItem().text(0)

    widget.correct.landmark.click()
    drag(viewer, place, place + 3, place + 8)
    workspace.take_edits()
    assert part_of(viewer).joints["PIP3"].stale
    assert part_of(viewer).joints["PIP3"].space_mm is None
    do(lambda: None)
    part = part_of(viewer)
    np.testing.assert_allclose(part.landmarks["PIP3"].point, place + 8, atol=1)
    assert [name for name in part.bones if part.bones[name] != shown.bones[name]] == ["PP3", "MP3"]
    whole = osteoline.measure(sample, workspace.analysis).parts[0]
    for name in ("MCP3", "PIP3", "DIP3"):
        assert part.joints[name] == whole.joints[name]
    assert part.automatic.landmarks == shown.landmarks

    do(press, viewer, "Ctrl+Z")
    assert part_of(viewer) == shown
    assert place.tolist() in found(viewer, JOINTS).data.tolist()
    do(press, viewer, "Ctrl+Shift+Z")
    assert part_of(viewer) == part

    head = np.array(part.bones["PP3"].outline)
    edge = head[np.argmin(np.hypot(*(head - place - (60, -40)).T))] + (0, 5)
    widget.correct.pin.click()
    do(drag, viewer, edge)
    bone = part_of(viewer).bones["PP3"]
    np.testing.assert_allclose(bone.pins, [edge], atol=1)
    assert distances(np.array(bone.pins), np.array(bone.outline), True)[0] < 1

    do(widget.correct.discard.click)
    assert not part_of(viewer).edited
    assert part_of(viewer).landmarks == shown.landmarks
    assert part_of(viewer).joints["PIP3"].space_mm == pytest.approx(
        shown.joints["PIP3"].space_mm, abs=0.02
    )


@pytest.mark.usefixtures("on_screen")
def test_erosions_are_added_resized_and_kept(
    viewer, workspace, widget, do, shown, tmp_path, monkeypatch
):
    assert len(found(viewer, MEASURES).data) > 14 * 2
    margin = next(one for one in shown.margins if (one.joint, one.bone) == ("MCP4", "MC4"))
    angles = np.linspace(0, 7, 12)  # The hand runs on past the start.
    do(workspace.select, 0, "MCP4")
    widget.review.add.click()
    do(drag, viewer, *(margin.points[10] + 10 * np.column_stack([np.sin(angles), np.cos(angles)])))
    [added] = [one for one in part_of(viewer).erosions if one.edited]
    assert (added.bone, added.joint) == ("MC4", "MCP4")
    assert added.area_mm2 == pytest.approx(np.pi * 1.4**2, rel=0.2)
    assert part_of(viewer).joints["MCP4"].erosion_extent > 0

    do(workspace.select, 0, "MCP4", added)
    widget.review.reshape.click()
    low, high = np.min(added.outline, axis=0), np.max(added.outline, axis=0)
    do(drag, viewer, high, high + 2, 2 * high - low)
    larger = workspace.selection.erosion
    assert larger.area_mm2 == pytest.approx(4 * added.area_mm2, rel=0.3)

    do(workspace.select, 0, shown.erosions[0].joint, shown.erosions[0])
    widget.review.reshape.click()
    do(found(viewer, EROSIONS).remove_selected)
    assert workspace.selection.erosion.verdict == "rejected"

    do(workspace.zoom_to, (600, 500), 80)
    widget.correct.ruler.click()
    do(drag, viewer, (500, 400), (500, 500), (500, 600))
    widget.correct.length.setValue(2000)
    do(widget.correct.calibrate.click)
    assert "times an adult's size" in status(widget)
    widget.correct.length.setValue(35)
    do(widget.correct.calibrate.click)
    widget.window().hide()  # Painting is slow without a graphics card.
    ratio = workspace.image.scale[1] / 0.14
    assert ratio == pytest.approx(1.25, rel=0.02)
    assert part_of(viewer).joints["MCP3"].space_mm == pytest.approx(
        ratio * shown.joints["MCP3"].space_mm, abs=0.01
    )
    assert workspace.selection.erosion.length_mm == pytest.approx(
        ratio * shown.erosions[0].length_mm, abs=0.01
    )
    widget.correct.laterality.setCurrentText("right")
    do(widget.correct.laterality.activated.emit, 2)
    assert (part_of(viewer).side, part_of(viewer).laterality) == ("left", "right")

    choose_file(monkeypatch, tmp_path / "report.html")
    do(widget.keeping.report.click)
    assert "MCP4" in (tmp_path / "report.html").read_text("utf-8")
    before, path = workspace.analysis, tmp_path / f"a{SUFFIX}"
    viewer.layers.save(str(path), plugin="osteoline")
    do(lambda: viewer.open(path, plugin="osteoline"))
    assert workspace.study.name == "a"
    assert workspace.analysis == before
    assert part_of(viewer).automatic.erosions == shown.erosions
    assert not list(tmp_path.glob("recovery/*"))


@pytest.mark.usefixtures("on_screen")
def test_a_polygon_counts_when_it_ends_and_stays_on_its_film(
    viewer, workspace, widget, do, shown, sample
):
    do(workspace.select, 0, "MCP4")
    widget.review.add.click()
    found(viewer, EROSIONS).mode = "add_polygon"
    for corner in [(30, 30), (30, 50), (50, 50), (50, 30)]:
        drag(viewer, np.add(shown.landmarks["MCP4"].point, corner))
        workspace.take_edits()
    assert not part_of(viewer).edited
    first = workspace.study
    do(workspace.open, Study(sample), first)
    assert not found(viewer, EROSIONS).data
    [added] = [one for one in first.analysis.parts[0].erosions if one.edited]
    assert added.area_mm2 == pytest.approx((20 * 0.14) ** 2, rel=0.1)


def test_a_ruler_outlasts_a_zoom_but_not_its_film(viewer, workspace, widget, do, shown, sample):
    for end in (700, 900):
        widget.correct.ruler.click()
        found(viewer, RULER).add_lines(np.array([(500, 400), (500, end)]))
        do(workspace.zoom_to, (500, 500), end / 4 if end == 900 else 5)
        widget.correct.length.setValue((end - 400) * 0.15)
        do(widget.correct.calibrate.click)
        assert workspace.analysis.image.spacing_mm == pytest.approx((0.15, 0.15))
    found(viewer, RULER).add_lines(np.array([(0, 0), (50, 50)]))
    do(workspace.open, Study(sample), workspace.study)
    assert not found(viewer, RULER).data


def test_the_overlay_is_put_aside_and_comes_back_as_it_was(viewer, workspace, widget, do, shown):
    found(viewer, MEASURES).visible = False
    do(widget.review.table.step, 1)
    assert "mm long" in widget.review.note.text()
    do(widget.overlay.click)
    assert [one.name for one in viewer.layers if one.visible] == ["hand", "hand selection"]
    do(widget.correct.landmark.click)
    assert widget.overlay.isChecked()
    assert [one.name for one in viewer.layers if not one.visible] == ["hand measures"]
    assert found(viewer, JOINTS).mode == "select"


def test_scoring_goes_on_to_the_second_hand_and_then_stops(workspace, widget, do, sample, analysis):
    analysis.parts *= 2
    do(workspace.open, Study(sample, analysis))
    widget.score.step(1)
    for grade in [1] * 31 + [2] * 31 + [3]:
        widget.score.grades[grade].click()
    assert [str(total(part.grades["AB"])) for part in workspace.analysis.parts] == ["31", "62"]
    # The side that is set is that of the hand in view.
    widget.correct.laterality.setCurrentText("right")
    do(widget.correct.laterality.activated.emit, 2)
    assert [part.laterality_edited for part in workspace.analysis.parts] == [False, True]


def test_a_threshold_and_a_scale_save_themselves_and_survive_a_refit(
    viewer, workspace, widget, do, folder, qtbot
):
    do(widget.cases.open_folder, folder)
    file, count = workspace.study.file, len(part_of(viewer).erosions)
    do(dock(viewer, "Inspect joint").threshold.setValue, 2)
    saved = osteoline.load(file)
    assert saved.erosion_threshold == 0.02
    assert len(saved.parts[0].erosions) > count

    do(setattr, workspace.image, "scale", (0.15, 0.15))
    saved = osteoline.load(file)
    assert saved.image.spacing_mm == (0.15, 0.15)
    assert not is_stale(saved)

    do(move_point, viewer, "MCP2", (3, 3))
    click(qtbot, dock(viewer, "Analyze hand"))
    saved = osteoline.load(file)
    assert saved.parts == with_threshold(saved, 0.02).parts != with_threshold(saved, 0.5).parts
    assert saved.erosion_threshold == 0.02


def test_layers_may_be_moved_renamed_copied_and_deleted(
    viewer, workspace, do, shown, sample, analysis
):
    first, points = workspace.image, found(viewer, JOINTS)
    first.translate = (30, -20)
    points.name = "mine"
    viewer.layers.insert(0, type(points).create(*points.as_layer_data_tuple()))
    viewer.layers.move(viewer.layers.index(points), len(viewer.layers))
    viewer.layers.remove(found(viewer, OUTLINES))
    do(workspace.open, Study(sample, analysis, "other"))
    assert tuple(points.translate) == (30, -20)
    assert (first.visible, points.visible) == (False, False)

    do(setattr, viewer.layers.selection, "active", points)
    assert (first.visible, points.visible, viewer.layers["other joints"].visible) == (
        True,
        True,
        False,
    )
    assert workspace.image is first
    assert found(viewer, JOINTS) is points
    points.selected_data = {list(points.features["name"]).index("TIP2")}
    do(points.remove_selected)
    assert "DP2" not in part_of(viewer).bones
    do(points.add, np.add(shown.landmarks["TIP2"].point, 2))
    assert part_of(viewer).landmarks["TIP2"].edited
    assert part_of(viewer).bones["DP2"].reliable
    assert found(viewer, OUTLINES) is None
    do(points.add, (5, 5))
    assert len(points.data) == 37
    assert [study.analysis.edited for study in workspace.studies] == [True, False]

    do(setattr, first, "scale", (0.2, 0.2))
    assert (workspace.analysis.image.spacing_source, tuple(points.scale)) == ("user", (0.2, 0.2))
    do(workspace.undo)
    assert tuple(first.scale) == tuple(points.scale) == (0.14, 0.14)


def test_unsaved_work_is_offered_when_the_film_is_next_opened(
    viewer, workspace, widget, do, shown, sample
):
    do(move_point, viewer, "TIP2", (3, 3))
    lost = workspace.study
    do(workspace.open, Study(sample), lost)
    assert not widget.keeping.offer.isHidden()
    do(widget.keeping.restore.click)
    assert workspace.analysis == lost.analysis
    assert widget.keeping.offer.isHidden()


def test_an_analysis_of_a_different_image_says_so(viewer, folder):
    with (folder / "week00.dcm").open("r+b") as file:
        file.seek(-1000, 2)
        file.write(b"other")
    with pytest.raises(OsteolineError, match="is of a different image"):
        viewer.open(folder / f"week00{SUFFIX}", plugin="osteoline")


def test_results_in_a_subfolder_stand_for_their_images(folder, analysis):
    analysis.image.file = str(folder / "week26.dcm")
    osteoline.save(analysis, folder / "out" / f"week26{SUFFIX}")
    names = [case.name for case in find_cases(folder)]
    assert names == ["out/week26", "week00", "week52", "week78"]
    assert [case.image for case in find_cases(folder / "out")] == [None]
