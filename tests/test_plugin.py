import threading
from dataclasses import replace

import numpy as np
import pytest

from osteoline.plugin.state.study import Study

pytest.importorskip("napari")

from drawn_bones import club, write_cases
from qtpy.QtGui import QOpenGLContext
from viewing import canvas_of, click, dock, drag, found, move_point, part_of, settle, status

import osteoline
from osteoline import OsteolineError, api
from osteoline.cli.main import main
from osteoline.core.corrections.parts import is_stale
from osteoline.io.radiographs import samples
from osteoline.plugin.controls.basic import AnatomyChoice, Discard
from osteoline.plugin.controls.joint_table import JointTable
from osteoline.plugin.layers import figures
from osteoline.plugin.layers.selection import selection_at
from osteoline.plugin.reader import read_layers
from osteoline.plugin.state.workspace import workspace_of


@pytest.fixture
def opened(viewer):
    viewer.open_sample("osteoline", "synthetic_hand")
    return viewer


@pytest.fixture
def gate(monkeypatch):
    """Holds the outline stage, on whatever thread runs it, until released."""
    reached, release, fit = threading.Event(), threading.Event(), api.fit_outlines

    def held(*arguments, **options):
        assert threading.current_thread() is not threading.main_thread()
        reached.set()
        release.wait(30)
        return fit(*arguments, **options)

    monkeypatch.setattr(api, "fit_outlines", held)
    return reached, release


@pytest.mark.parametrize("name", ["dicom/hand.dcm", "hands/ra/serial_baseline.png"])
def test_one_click_on_a_real_film_matches_the_library(viewer, qtbot, data, name):
    [image] = viewer.open(data / name, plugin="osteoline")
    widget = dock(viewer, "Analyze hand")
    click(qtbot, widget)
    assert part_of(viewer) == osteoline.analyze(osteoline.read(data / name)).parts[0]
    assert (len(found(viewer, figures.JOINTS).data), len(found(viewer, figures.OUTLINES).data)) == (
        37,
        19,
    )
    assert widget.native.findChild(JointTable).topLevelItemCount() == 14
    assert str(image.units[0]) == ("millimeter" if name.endswith("dcm") else "pixel")
    assert all(tuple(layer.scale) == tuple(image.scale) for layer in viewer.layers)
    assert all(layer.units == image.units for layer in viewer.layers)


def test_each_stage_takes_the_edits_before_it(opened, qtbot):
    locate, fit, classify = (
        dock(opened, n) for n in ("Locate joints", "Fit bone outlines", "Classify erosions")
    )
    assert "no joints yet" in click(qtbot, fit)
    click(qtbot, locate)
    move_point(opened, "TIP2", (60, 170))
    click(qtbot, fit)
    assert part_of(opened).landmarks["TIP2"].edited
    assert not part_of(opened).bones["DP2"].reliable

    shapes = found(opened, figures.OUTLINES)
    shapes.selected_data = {list(shapes.features["name"]).index("MC2")}
    shapes.remove_selected()
    shapes.add_polygons(np.array(part_of(opened).bones["MC2"].steps["s1"])[::3])
    click(qtbot, classify)
    joints = part_of(opened).joints
    assert part_of(opened).bones["MC2"].edited
    assert joints["MCP2"].erosion_extent is not None
    assert joints["DIP2"].erosion_extent is None
    assert joints["MCP5"].erosion_extent > 0
    assert found(opened, figures.MARGINS).features["eroded"].any()
    assert sorted(shapes.features["name"]) == sorted(part_of(opened).bones)
    assert shapes.edge_color[list(shapes.features["name"]).index("MC2")].tolist() == [1, 1, 1, 1]

    before = part_of(opened)
    click(qtbot, dock(opened, "Analyze hand"))
    assert part_of(opened).bones["MC2"] == before.bones["MC2"]
    assert part_of(opened).landmarks == before.landmarks

    move_point(opened, "TIP2", (-60, -170))
    click(qtbot, dock(opened, "Analyze hand"))
    # DIP2, in a widget that did not run.
    assert classify.native.findChild(JointTable).topLevelItem(4).text(2).endswith("%")

    count = len(opened.layers)
    opened.layers.remove(shapes)
    click(qtbot, locate)
    assert part_of(opened).bones["MC2"].edited
    assert len(opened.layers) == count


def test_the_users_own_layers_with_their_own_scales(viewer, qtbot, sample, truth):
    image = viewer.add_image(sample.pixels, scale=(150, 150), translate=(9000, 0), units="um")
    names = ["CMC2", "MCP2", "PIP2"]
    world = np.array([image.data_to_world(point) for point in truth.landmark_array(names)])
    viewer.add_points(world, features={"name": names}, units="um")
    assert "0.15 mm a pixel (user)" in click(qtbot, dock(viewer, "Fit bone outlines"))
    np.testing.assert_allclose(
        part_of(viewer).landmark_array(names), truth.landmark_array(names), atol=0.02
    )
    assert list(part_of(viewer).bones) == ["MC2", "PP2"]
    np.testing.assert_allclose(
        found(viewer, figures.OUTLINES).data_to_world((5, 7)), image.data_to_world((5, 7))
    )


def test_outlines_drawn_on_a_bare_image_are_named_and_classified(viewer, qtbot, sample, truth):
    viewer.add_image(np.dstack([sample.pixels.astype(np.uint8)] * 3))
    viewer.add_shapes(
        [np.array(truth.bones[name].outline) for name in ("PP2", "MC2")], shape_type="polygon"
    )
    click(qtbot, dock(viewer, "Classify erosions"))
    assert set(part_of(viewer).bones) == {"MC2", "PP2"}
    assert part_of(viewer).joints["MCP2"].erosion_extent > 0


def test_a_layer_of_the_users_own_replaces_only_its_bones(opened, qtbot):
    click(qtbot, dock(opened, "Analyze hand"))
    crossed = np.array(part_of(opened).bones["MC2"].outline)[::4] * 0.14
    crossed[[5, -5]] = crossed[[-5, 5]]
    widget = dock(opened, "Classify erosions")
    widget["inputs"]["shapes"].value = opened.add_shapes(crossed, shape_type="polygon", units="mm")
    click(qtbot, widget)
    assert len(part_of(opened).bones) == 19
    assert (
        part_of(opened).joints["MCP2"].reason.endswith("MC2 is flagged: the outline crosses itself")
    )


def test_a_closed_widget_leaves_the_viewer_working(opened, qtbot):
    closed, _ = opened.window.add_plugin_dock_widget("osteoline", "Classify erosions")
    closed.destroyOnClose()
    qtbot.wait(50)
    click(qtbot, dock(opened, "Analyze hand"))
    assert len(found(opened, figures.OUTLINES).data) == 19


def test_a_layer_is_freed_in_the_canvass_own_opengl_context(opened, qtbot):
    """In any other, the next paint can crash."""
    opened.show()
    canvas, contexts = canvas_of(opened), []
    qtbot.waitUntil(canvas.isValid)
    canvas.doneCurrent()
    opened.layers.events.removed.connect(
        lambda _: contexts.append(QOpenGLContext.currentContext()), position="first"
    )
    opened.layers.pop()
    assert contexts == [canvas.context()]


def test_cancel_changes_nothing(opened, qtbot, gate):
    widget = dock(opened, "Analyze hand")
    widget["run"].native.click()
    qtbot.waitUntil(lambda: gate[0].is_set() and widget["progress"].value == 1, timeout=60_000)
    widget["cancel"].native.click()
    gate[1].set()
    qtbot.waitUntil(lambda: not widget.busy, timeout=60_000)
    assert len(opened.layers) == 1
    assert "Cancelled" in status(widget)
    assert widget["run"].enabled


def test_an_edit_during_a_run_is_not_lost(opened, qtbot, gate):
    click(qtbot, dock(opened, "Locate joints"))
    widget = dock(opened, "Fit bone outlines")
    widget["run"].native.click()
    move_point(opened, "TIP2", (3, 3))
    edited = found(opened, figures.JOINTS).data.copy()
    gate[1].set()
    qtbot.waitUntil(lambda: not widget.busy, timeout=60_000)
    np.testing.assert_array_equal(found(opened, figures.JOINTS).data, edited)
    assert "run it again" in status(widget)


def test_a_file_whose_ignored_tag_was_replaced_opens_in_millimetres(analysis, tmp_path):
    analysis.image.spacing_note = "PixelSpacing was ignored"
    analysis.image.spacing_source = "user"
    osteoline.save(analysis, tmp_path / "a.osteoline.json")
    attributes = read_layers(str(tmp_path / "a.osteoline.json"))[0][1]
    assert (attributes["scale"], attributes["units"]) == ((0.14, 0.14), ("mm", "mm"))


@pytest.mark.parametrize(
    ("shape", "cause"), [((300, 300), "no hand found"), ((5, 40, 40), "two-dimensional")]
)
def test_a_refusal_shows_in_the_widget(viewer, qtbot, shape, cause):
    viewer.add_image(np.zeros(shape))
    assert cause in click(qtbot, dock(viewer, "Analyze hand"))


def test_a_real_sample_says_when_it_is_offline(monkeypatch, tmp_path):
    def offline(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
    monkeypatch.setattr("pooch.HTTPDownloader.__call__", offline)
    with pytest.raises(OsteolineError, match="offline"):
        samples.ADULT_HAND.read()


@pytest.mark.parametrize("sample_name", ["ADULT_HAND", "ADVANCED_RA"])
def test_a_download_is_checked(monkeypatch, tmp_path, data, sample_name):
    remote = getattr(samples, sample_name)
    content = [b"another file", next(data.glob(f"hands/*/{remote.file}")).read_bytes()]

    def download(self, url, output, *arguments):
        tmp_path.joinpath(output).write_bytes(content.pop(0))

    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
    monkeypatch.setattr("pooch.HTTPDownloader.__call__", download)
    with pytest.raises(OsteolineError, match="checksum"):
        remote.read()
    assert remote.read().sha256 == remote.sha256


def test_the_view_command_opens_a_folder(viewer, qtbot, monkeypatch, tmp_path, analysis):
    osteoline.save(analysis, tmp_path / "out" / "a.osteoline.json")
    monkeypatch.setattr("napari.Viewer", lambda **_: viewer)
    monkeypatch.setattr("napari.run", lambda: settle(qtbot, viewer))
    monkeypatch.setattr("gc.freeze", lambda: None)
    assert main(["view", str(tmp_path / "out")]) == 0
    assert part_of(viewer) == analysis.parts[0]


def test_a_blind_start_never_shows_a_result(viewer, qtbot, monkeypatch, tmp_path, analysis):
    osteoline.save(analysis, tmp_path / "out" / "week26.osteoline.json")
    monkeypatch.setattr("napari.Viewer", lambda **_: viewer)
    monkeypatch.setattr("napari.run", lambda: settle(qtbot, viewer))
    monkeypatch.setattr("gc.freeze", lambda: None)
    assert main(["view", str(tmp_path / "out"), "--blind", "--reader", "AB"]) == 0
    assert [layer.name for layer in viewer.layers] == ["Case 1"]
    dock(viewer, "Read a study").score.rest.click()
    settle(qtbot, viewer)
    assert part_of(viewer).grades["AB"].blinded


def test_a_click_zooms_to_a_joint_with_only_the_inspector_open(viewer, qtbot, tmp_path, analysis):
    osteoline.save(analysis, tmp_path / "a.osteoline.json")
    viewer.show()
    inspector = dock(viewer, "Inspect joint")
    [image, *_] = viewer.open(tmp_path / "a.osteoline.json", plugin="osteoline")
    settle(qtbot, viewer)
    place, zoom = analysis.parts[0].landmarks["PIP4"].point, viewer.scene.camera.zoom
    drag(viewer, place)
    settle(qtbot, viewer)
    assert inspector.joints.currentText() == "PIP4"
    np.testing.assert_allclose(viewer.scene.camera.center[-2:], image.data_to_world(place))
    assert viewer.scene.camera.zoom > 3 * zoom


def test_a_hip_is_measured_and_corrected_in_the_same_widgets(viewer, qtbot, data):
    viewer.open(data / "pelvis/train/068.jpg", plugin="osteoline")
    widget = dock(viewer, "Analyze hand")
    choice = widget.native.findChild(AnatomyChoice)
    choice.setCurrentText("hip")
    choice.activated.emit(choice.currentIndex())
    click(qtbot, widget)
    before = part_of(viewer)
    assert widget.native.findChild(JointTable).topLevelItemCount() == len(before.measures) > 0
    assert "neck_shaft_angle_R" in set(found(viewer, figures.MEASURES).features["name"])
    move_point(viewer, "ROOF_OUTER_R", (0, -8))
    settle(qtbot, viewer)
    after = part_of(viewer)
    assert not is_stale(workspace_of(viewer).analysis)
    assert (
        after.measures["centre_edge_angle_R"].value != before.measures["centre_edge_angle_R"].value
    )
    assert after.bones["FEMUR_L"] == before.bones["FEMUR_L"]
    rim = np.array(after.measures["head_diameter_L"].lines[0][3])
    assert selection_at(workspace_of(viewer).analysis, rim, False).joint == "head_diameter_L"
    assert selection_at(workspace_of(viewer).analysis, rim, True) is None

    widget.native.findChild(Discard).click()
    settle(qtbot, viewer)
    assert part_of(viewer).landmarks == before.landmarks


def test_a_trained_folder_gives_what_the_library_gives(viewer, qtbot, tmp_path):
    model = tmp_path / "model"
    assert main(["train", str(write_cases(tmp_path / "cases", range(7))), "-o", str(model)]) == 0
    picture = club(50)[0]
    viewer.add_image(picture)
    widget = dock(viewer, "Analyze hand")
    workspace_of(viewer).use_model(model)
    click(qtbot, widget)
    expected = osteoline.analyze(osteoline.Radiograph(picture), anatomy=model)
    assert workspace_of(viewer).analysis.methods == expected.methods
    assert part_of(viewer) == expected.parts[0]

    move_point(viewer, next(iter(part_of(viewer).landmarks)), (1, 1))
    settle(qtbot, viewer)
    assert part_of(viewer).corrected
    assert not is_stale(workspace_of(viewer).analysis)


def test_another_models_results_are_not_passed_off_as_this_ones(viewer, qtbot, sample, analysis):
    workspace, widget = workspace_of(viewer), dock(viewer, "Analyze hand")
    own, analysis.methods["model"] = analysis.methods["model"], "hand earlier"
    analysis.parts[0].bones["RADIUS"] = analysis.parts[0].bones["MC1"]
    workspace.open(Study(sample, analysis))
    settle(qtbot, viewer)
    move_point(viewer, "TIP2", (3, 3))
    settle(qtbot, viewer)
    assert "choose the model folder" in status(widget)
    assert not part_of(viewer).edited

    workspace.use_model("hand")
    move_point(viewer, "TIP2", (3, 3))
    settle(qtbot, viewer)
    assert workspace.analysis.methods["model"] == f"hand earlier+{own}"
    assert "in part by another model" in status(widget)


def test_analyze_refuses_a_named_oblique_view_until_its_joints_are_located(viewer, qtbot, sample):
    workspace_of(viewer).open(Study(replace(sample, projection="oblique")))
    analyze = dock(viewer, "Analyze hand")
    assert "calls the view oblique" in click(qtbot, analyze)
    click(qtbot, dock(viewer, "Locate joints"))
    assert "14 of 14 joints measured" in click(qtbot, analyze)
