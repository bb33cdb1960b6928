import numpy as np
import pytest

import osteoline
from osteoline import OsteolineError, Radiograph
from osteoline.core.corrections import with_outlines
from osteoline.core.erosion.lesions import cleaned, depths
from osteoline.core.geometry import lengths


def flags(text):
    return np.array([mark == "x" for mark in text])


def test_cleaning_closes_gaps_and_drops_lone_points():
    np.testing.assert_array_equal(
        cleaned(flags(".xxx.xx....x....xx"), 0.3), flags(".xxxxxx...........")
    )


def test_depth_is_measured_from_the_line_between_the_rims():
    np.testing.assert_allclose(depths(np.array([0, -0.9, -1.8, 0.3]), slice(1, 3)), [1, 2])


@pytest.mark.parametrize("outliner", ["learned", "drawn"])
def test_planted_erosions_are_found_and_no_others(sample, analysis, truth, outliner):
    if outliner == "drawn":
        analysis.parts[0].bones = truth.bones
        analysis = osteoline.classify_erosions(sample, analysis)
    [part] = analysis.parts
    planted = {erosion.joint: erosion for erosion in truth.erosions}
    assert {name for name, joint in part.joints.items() if joint.erosion_extent} == set(planted)
    for erosion in part.erosions:
        assert 0.14 * lengths(np.subtract(erosion.point, planted[erosion.joint].point)) < 3
        assert 0.8 < erosion.depth_mm < 2.6


def test_millimetres_follow_the_spacing_and_extents_do_not(sample, analysis):
    [larger] = osteoline.analyze(Radiograph(sample.pixels, (0.168, 0.168))).parts
    assert larger.joints == analysis.parts[0].joints
    assert larger.erosions[0].length_mm == pytest.approx(
        1.2 * analysis.parts[0].erosions[0].length_mm, abs=0.02
    )


def test_a_saved_analysis_classifies_the_same(sample, analysis, tmp_path):
    osteoline.save(analysis, tmp_path / "a.json")
    again = osteoline.classify_erosions(sample, osteoline.load(tmp_path / "a.json"))
    assert again.parts == analysis.parts


def test_a_reader_can_draw_an_erosion_away(sample, analysis, anatomy):
    bones = analysis.parts[0].bones
    drawings = [
        (np.array(b.steps["s1"] if name == "MC2" else b.outline), True) for name, b in bones.items()
    ]
    edited = with_outlines(analysis, drawings, anatomy)
    assert edited.parts[0].joints["MCP2"].erosion_extent is None
    [part] = osteoline.analyze(sample, start=edited).parts
    assert part.bones["MC2"].outline == bones["MC2"].steps["s1"]
    assert part.joints["MCP2"].erosion_extent == 0
    assert part.joints["MCP5"].erosion_extent > 0


def test_outlines_come_first(sample):
    with pytest.raises(OsteolineError, match="no outlines"):
        osteoline.classify_erosions(sample, osteoline.locate_joints(sample))
