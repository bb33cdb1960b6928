import cv2
import numpy as np
import pytest
import shapely

import osteoline
from osteoline import Analysis, Bone, Landmark, OsteolineError, Part, Radiograph
from osteoline.core.geometry import unit
from osteoline.core.outline.polygon import distances
from osteoline.training.hand.data import HandData
from osteoline.training.scoring import outline_errors, score

SPACING = np.array([0.14, 0.14])


def start_from(part, carry=lambda point: point):
    marks = {
        name: Landmark(point=tuple(carry(np.array(m.point)))) for name, m in part.landmarks.items()
    }
    return Analysis(parts=[Part(landmarks=marks)])


def mean_error(part, truth, carry=lambda points: points):
    found = {
        name: Bone(outline=carry(np.array(b.outline)).tolist()) for name, b in part.bones.items()
    }
    return np.concatenate(
        [outline_errors(found[n], bone, SPACING) for n, bone in truth.bones.items()]
    ).mean()


@pytest.mark.parametrize(("outliner", "limit"), [("learned", 0.12), ("gvf", 0.25), ("asm", 0.25)])
def test_every_outliner_gives_19_simple_outlines(sample, truth, outliner, limit):
    [part] = osteoline.fit_outlines(sample, start_from(truth), outliner=outliner).parts
    assert mean_error(part, truth) < limit
    assert all(b.closed and shapely.LinearRing(b.outline).is_simple for b in part.bones.values())


def test_starts_two_millimetres_off(sample, truth, rng):
    start = start_from(truth, lambda point: point + unit(rng.normal(size=2)) * 2 / 0.14)
    [part] = osteoline.fit_outlines(sample, start).parts
    assert mean_error(part, truth) < 0.12
    assert all(bone.reliable for bone in part.bones.values())


@pytest.mark.parametrize("spacing", [(0.05, 0.05), (0.3, 0.3), (0.1, 0.25)])
def test_any_pixel_size(sample, truth, spacing):
    size = np.round(SPACING / spacing * sample.pixels.shape).astype(int)
    zoom = size / sample.pixels.shape
    method = cv2.INTER_CUBIC if zoom.min() > 1 else cv2.INTER_AREA
    film = Radiograph(cv2.resize(sample.pixels, size[::-1], interpolation=method), spacing)
    [part] = osteoline.analyze(film).parts
    assert mean_error(part, truth, lambda points: (points + 0.5) / zoom - 0.5) < 0.13


def test_a_mirrored_negative_gives_the_same_outlines(sample, truth):
    def mirror(points):
        return points * (1, -1) + (0, sample.pixels.shape[1] - 1)

    [part] = osteoline.analyze(Radiograph(-sample.pixels[:, ::-1])).parts
    assert mean_error(part, truth, mirror) < 0.12


def test_a_bone_that_runs_off_the_image_is_open_and_its_far_joint_has_no_number(sample, truth):
    corner = np.round(truth.landmarks["MCP3"].point).astype(int) - (90, 80)
    crop = Radiograph(sample.pixels[corner[0] : corner[0] + 200, corner[1] : corner[1] + 160])
    start = start_from(truth, lambda point: point - corner)
    [part] = osteoline.analyze(crop, start=start).parts
    for name in ("MC3", "PP3"):
        bone = part.bones[name]
        assert bone.reliable
        assert not bone.closed
        away = distances(np.array(bone.outline) + corner, np.array(truth.bones[name].outline), True)
        assert 0.14 * away.mean() < 0.15
    assert not part.bones["DP5"].reliable
    assert part.joints["MCP3"].erosion_extent == 0
    assert part.joints["PIP3"].erosion_extent is None


def test_the_snake_follows_a_notch_that_the_shape_model_bridges(analysis, truth):
    lesion = next(erosion for erosion in truth.erosions if erosion.bone == "MC2")
    steps = analysis.parts[0].bones["MC2"].steps
    away = {
        name: 0.14 * distances(np.array([lesion.point]), np.array(steps[name]), True)[0]
        for name in steps
    }
    assert away["s1"] < 0.4
    assert away["s4"] > 1


@pytest.mark.parametrize("shift", [(-80, 200), (0, 90), None])
def test_a_bone_that_is_not_there_is_flagged_and_gives_no_numbers(sample, truth, shift):
    start = start_from(truth)
    marks = start.parts[0].landmarks
    for name in ("DIP2", "TIP2"):
        marks[name].point = (
            tuple(np.add(marks[name].point, shift)) if shift else marks["PIP2"].point
        )
    [part] = osteoline.analyze(sample, start=start).parts
    assert not part.bones["DP2"].reliable
    assert part.joints["DIP2"].erosion_probability is None
    assert "flagged" in part.joints["DIP2"].reason
    assert part.bones["MC2"].reliable


def test_a_ring_does_not_bend_the_outline(sample, truth):
    pixels = sample.pixels.copy()
    row, column = np.mean(truth.bones["PP4"].outline, axis=0).astype(int).tolist()
    cv2.ellipse(pixels, (column, row), (75, 18), -5, 0, 360, 255.0, -1)
    [part] = osteoline.fit_outlines(Radiograph(pixels), start_from(truth)).parts
    assert outline_errors(part.bones["PP4"], truth.bones["PP4"], SPACING).max() < 0.8


def test_a_start_must_fit_the_image(sample, analysis):
    with pytest.raises(OsteolineError, match="no bone has both"):
        osteoline.fit_outlines(
            sample, Analysis(parts=[Part(landmarks={"MCP2": Landmark(point=(1, 1))})])
        )
    with pytest.raises(OsteolineError, match="this one has"):
        osteoline.fit_outlines(Radiograph(sample.pixels[1:]), analysis)


def test_flexed_fingers_are_flagged(data):
    [part] = osteoline.analyze(
        osteoline.read(data / "hands" / "ra" / "wikimedia_advanced.jpg")
    ).parts
    assert not any(
        part.bones[f"{bone}{ray}"].reliable for bone in ("MP", "DP") for ray in (3, 4, 5)
    )


def test_accuracy_on_joints_held_out_of_training(data):
    figures = score(HandData(data, None).joint_validation, osteoline.fit_outlines).figures()[
        "outlines"
    ]
    assert figures["missing"] == 0
    assert figures["flagged"] <= 0.04 * figures["count"]
    assert figures["mean_mm"] < 0.085
