import numpy as np
import pytest
from conftest import PROJECT
from drawn_bones import club, write_masks
from hypothesis import given, settings
from hypothesis import strategies as st
from viewing import click, dock, drag, part_of, settle, status

import osteoline
from osteoline import Analysis, OsteolineError, Radiograph
from osteoline.core.annotation.suggestion import Annotation
from osteoline.core.geometry import lengths, resample
from osteoline.core.outline.polygon import distances
from osteoline.io.model.folder import load_model
from osteoline.io.model.methods import edge_evidence
from osteoline.plugin.state.workspace import workspace_of
from osteoline.training.dataset import packed_cases

PICTURE, OUTLINE, _, _ = club(0)
_PLACES = [(-68, -28), (-98, 5), (-62, 52), (88, -26), (97, 0), (88, 26)]
CLICKS = OUTLINE[
    lengths(OUTLINE - OUTLINE.mean(axis=0) - np.array(_PLACES)[:, None]).argmin(axis=1)
]


def suggested(pixels, closed=True, picture=PICTURE):
    return Annotation.suggest(Radiograph(picture).view, pixels, closed, edge_evidence(load_model()))


@settings(max_examples=12)
@given(st.permutations(range(3)), st.permutations(range(3, 6)), st.booleans(), st.booleans())
def test_six_clicks_give_the_outline_in_any_order_and_direction(head, base, head_first, turned):
    clicks = CLICKS[head + base if head_first else base + head]
    flip = slice(None, None, -1 if turned else 1)
    found = suggested(clicks[:, flip], picture=PICTURE.T if turned else PICTURE).pixels[:, flip]
    assert distances(OUTLINE, found, True).mean() < 0.5


def test_the_papers_candidates_alone_lie_on_the_edge():
    annotation = Annotation.suggest(Radiograph(PICTURE).view, CLICKS, True, [])
    points = annotation.grid.view.to_pixels(annotation.outline)
    assert np.median(distances(points, OUTLINE, True)) < 0.5


def test_the_outline_passes_through_the_later_of_two_nudges():
    edge = OUTLINE[lengths(OUTLINE - (170, 130)).argmin()]
    first, second = edge + np.array([(0, 9), (0, -5)])
    outline = suggested(np.vstack([CLICKS, first, second])).pixels
    assert np.allclose(distances(np.array([second]), outline, True), 0, atol=0.5)
    assert distances(np.array([first]), outline, True) > 5


@pytest.mark.parametrize(
    ("clicks", "cause"),
    [
        (CLICKS[:4], "6 clicks"),
        (CLICKS[[0, 3, 1, 4, 2, 5]], "one end first"),
        (CLICKS * 0 + 9, "one end first"),
        (CLICKS + 400, "off the image"),
        (np.vstack([CLICKS, (5, 5)]), "too far"),
    ],
)
def test_bad_clicks(clicks, cause):
    with pytest.raises(OsteolineError, match=cause):
        suggested(clicks)


def test_a_second_bone_of_one_name_elsewhere_is_another_part(anatomy):
    both, analysis = np.hstack([PICTURE, PICTURE]), Analysis()
    for shift in (0, 240, 1):
        annotation = suggested(CLICKS + np.array([0, shift]), picture=both)
        analysis = annotation.onto(analysis, "CLUB", anatomy)
    assert [list(part.landmarks) for part in analysis.parts] == [
        ["CLUB_PROXIMAL", "CLUB_DISTAL"]
    ] * 2


def test_the_tutorials_clicks_give_its_outlines(data):
    for case in packed_cases(PROJECT / "labels" / "radius_test.jsonl.gz", data):
        radius = case.labels.parts[0].bones["RADIUS"]
        found = suggested(np.array(radius.pins), False, case.read().pixels).pixels
        misses = distances(resample(np.array(radius.outline), 2, False), found, False)
        assert misses.mean() * case.labels.image.spacing_mm[0] < 0.1


def test_annotating_with_the_mouse(viewer, qtbot):
    viewer.show()
    widget = dock(viewer, "Annotate a bone")
    widget.start.click()
    assert "open a radiograph" in status(widget)
    viewer.add_image(PICTURE, scale=(0.3, 0.3), translate=(20, -7))
    widget.name.setText("CLUB")
    widget.start.click()
    viewer.reset_view()
    for place in [(5, 5), *CLICKS]:
        drag(viewer, place)
        if place[0] == 5:
            widget.back.click()
    settle(qtbot, viewer)
    assert widget.keep.isEnabled()
    names = [layer.name for layer in viewer.layers[1:]]
    assert names == ["grid and outline", "edge candidates", "your points"]
    widget.keep.click()
    settle(qtbot, viewer)
    assert distances(OUTLINE, np.array(part_of(viewer).bones["CLUB"].outline), True).mean() < 1
    assert "your points" not in viewer.layers
    workspace_of(viewer).undo()
    assert not workspace_of(viewer).analysis.parts


def test_an_outline_is_kept_when_another_film_is_opened(viewer, qtbot):
    widget = dock(viewer, "Annotate a bone")
    viewer.add_image(PICTURE)
    study = workspace_of(viewer).study
    widget.name.setText("CLUB")
    widget.open_ended.setChecked(True)
    widget.start.click()
    widget.layers.points.add(CLICKS[[0, 1, 2, 3, 5]])
    settle(qtbot, viewer)
    viewer.add_image(club(1)[0])
    settle(qtbot, viewer)
    assert not study.analysis.parts[0].bones["CLUB"].closed
    assert not workspace_of(viewer).analysis.parts


def test_training_from_masks_in_the_widget(viewer, qtbot, tmp_path):
    widget = dock(viewer, "Train a model")
    widget.datasets.addItem(str(write_masks(tmp_path / "data", range(7))))
    widget.bones.setText("CLUB")
    widget.output.setText(str(tmp_path / "model"))
    widget.start.click()
    widget.cancel.click()
    settle(qtbot, viewer)
    assert "cancelled" in widget.report.toPlainText()
    assert not (tmp_path / "model").exists()
    widget.start.click()
    settle(qtbot, viewer)
    assert "Cross-validated error in pixels" in widget.report.toPlainText()
    assert widget.modes.bone.currentText() == "CLUB"
    widget.modes.slider.setValue(20)
    mean, moved = widget.modes.drawing.curves
    assert lengths(moved - mean).max() > 1e-3

    picture, outline, _, _ = club(50, mirrored=True)
    viewer.add_image(picture)
    click(qtbot, dock(viewer, "Analyze hand"))
    assert distances(outline, np.array(part_of(viewer).bones["CLUB"].outline), True).mean() < 0.6
    assert workspace_of(viewer).analysis.image.spacing_mm is None
    assert osteoline.analyze(Radiograph(picture), anatomy=tmp_path / "model").anatomy == "club"
