import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import osteoline
from osteoline import OsteolineError, Radiograph
from osteoline.core.erosion.cleanup import cleaned
from osteoline.core.erosion.paper import PAPER_FORMS
from osteoline.core.geometry import lengths
from osteoline.core.record import Erosion
from osteoline.options import METHODS


def flags(text):
    return np.array([mark == "x" for mark in text])


def marked(part):
    return {name for name, joint in part.joints.items() if joint.erosion_extent}


def test_cleaning_closes_short_gaps_and_then_drops_short_runs():
    np.testing.assert_array_equal(
        cleaned(flags(".x..x...xxx....x....xx"), 0.3), flags(".xxxx...xxx...........")
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40), st.floats(0, 1))
def test_cleaning_probabilities_is_cleaning_labels_at_every_threshold(values, threshold):
    values = np.array(values)
    np.testing.assert_array_equal(
        cleaned(values, 0.3) > threshold, cleaned(values > threshold, 0.3)
    )


@pytest.mark.parametrize("outliner", ["learned", "drawn"])
def test_planted_erosions_are_found_and_no_others(sample, analysis, truth, outliner):
    if outliner == "drawn":
        analysis.parts[0].bones = truth.bones
        analysis = osteoline.classify_erosions(sample, analysis)
    [part] = analysis.parts
    planted = {erosion.joint: erosion for erosion in truth.erosions}
    assert marked(part) == set(planted)
    for erosion in part.erosions:
        assert 0.14 * lengths(np.subtract(erosion.point, planted[erosion.joint].point)) < 1.5
        assert 0.8 < erosion.depth_mm < 2.6
        assert 0.4 < erosion.area_mm2 / (erosion.length_mm * erosion.depth_mm) < 1
    assert str(osteoline.totals(part)) == "3 erosions in 3 of 14 joints"


def test_sides_are_the_bones_own_in_either_hand(sample, analysis):
    mirrored = osteoline.analyze(Radiograph(sample.pixels[:, ::-1], sample.spacing_mm))
    for [part] in (analysis.parts, mirrored.parts):
        sides = {erosion.bone: erosion.side for erosion in part.erosions}
        assert sides == {"MC2": "radial", "PP3": "ulnar", "PP5": "ulnar"}


def test_millimetres_follow_the_spacing_and_extents_do_not(sample, analysis):
    [larger] = osteoline.analyze(Radiograph(sample.pixels, (0.168, 0.168))).parts
    [part] = analysis.parts
    assert larger.joints["MCP2"].erosion_extent == part.joints["MCP2"].erosion_extent
    for name, factor in {"length_mm": 1.2, "depth_mm": 1.2, "area_mm2": 1.44}.items():
        expected = factor * getattr(part.erosions[0], name)
        assert getattr(larger.erosions[0], name) == pytest.approx(expected, abs=0.02)


def test_a_saved_analysis_measures_the_same(sample, analysis, tmp_path):
    osteoline.save(analysis, tmp_path / "a.json")
    assert osteoline.measure(sample, osteoline.load(tmp_path / "a.json")).parts == analysis.parts


@pytest.mark.parametrize("threshold", [0.002, 0.5, 0.9999])
def test_a_joint_is_marked_when_its_probability_passes_the_threshold(analysis, threshold):
    changed = osteoline.with_threshold(analysis, threshold)
    [part] = changed.parts
    assert marked(part) == {n for n, j in part.joints.items() if j.erosion_probability > threshold}
    assert marked(part) == {erosion.joint for erosion in part.erosions}
    assert osteoline.with_threshold(changed, 0.5) == analysis


def test_a_readers_verdicts_outlast_a_rerun(sample, analysis):
    [part] = analysis.parts
    next(erosion for erosion in part.erosions if erosion.joint == "MCP2").verdict = "rejected"
    margin = next(margin for margin in part.margins if margin.joint == "MCP4")
    part.erosions.append(
        Erosion(bone=margin.bone, joint="MCP4", point=margin.points[20], length_mm=3, edited=True)
    )
    [again] = osteoline.analyze(sample, start=analysis).parts
    assert marked(again) == {"PIP3", "MCP4", "MCP5"}
    assert [e.verdict for e in again.erosions if e.joint == "MCP2"] == ["rejected"]
    assert osteoline.totals(again).erosions == 3


def test_a_destroyed_joint_goes_to_review_and_is_left_out_of_the_totals(sample, analysis):
    analysis.parts[0].bones["MC3"].reliable = False
    [part] = osteoline.classify_erosions(sample, analysis).parts
    assert part.joints["MCP3"].erosion_probability is None
    assert part.joints["MCP3"].reason.startswith("not measurable, review")
    assert osteoline.totals(part).joints_measured == 13


@pytest.mark.parametrize("name", ["features", *PAPER_FORMS])
def test_each_classifier_of_the_14_features_sees_the_largest_erosion(sample, analysis, name):
    assert name in METHODS["classifier"].names
    result = osteoline.classify_erosions(sample, analysis, classifier=name)
    joints = result.parts[0].joints
    assert result.methods["classifier"] == name
    assert joints["MCP2"].erosion_probability > joints["MCP3"].erosion_probability


def test_classifying_again_keeps_the_joint_spaces(sample, analysis):
    assert osteoline.classify_erosions(sample, analysis).parts == analysis.parts


def test_outlines_come_first(sample):
    with pytest.raises(OsteolineError, match="no outlines"):
        osteoline.classify_erosions(sample, osteoline.locate_joints(sample))
