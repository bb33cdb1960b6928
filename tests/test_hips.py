import re
from pathlib import Path

import cv2
import numpy as np
import pytest

import osteoline
from osteoline import AnatomyNotFoundError, OsteolineError, Radiograph
from osteoline.cli.main import main
from osteoline.core.outline.polygon import distances
from osteoline.training.dataset import cases
from osteoline.training.hip.prosthesis import prosthesis_mask
from osteoline.training.scoring import outline_errors
from osteoline.training.trials.layouts import moved

SPACING = (0.32, 0.32)


def hips(pixels, **known):
    [part] = osteoline.analyze(Radiograph(pixels, SPACING, **known), anatomy="hip").parts
    return part


@pytest.fixture(scope="module")
def film(data):
    return osteoline.read(data / "pelvis" / "train" / "068.jpg").pixels


@pytest.fixture(scope="module")
def part(film):
    return hips(film)


def test_femurs_agree_with_the_reference_on_unseen_films(data):
    errors = []
    for case in cases(data / "pelvis" / "test"):
        found = hips(case.read().pixels)
        assert (found.side, found.laterality, len(found.bones)) == (None, None, 14)
        for name, bone in case.labels.parts[0].bones.items():
            errors.append(outline_errors(found.bones[name], bone, np.array(SPACING)).mean())
    assert np.mean(errors) < 0.6
    assert max(errors) < 1.5


@pytest.mark.parametrize(("degrees", "sign"), [(90, 1), (180, -1), (25, 1)])
def test_a_turned_or_negative_film_measures_the_same(film, part, degrees, sign):
    turned = hips(sign * moved(film, degrees)[0])
    for name, measure in part.measures.items():
        assert turned.measures[name].value == pytest.approx(measure.value, abs=2), name


def test_sides_follow_the_header_and_otherwise_the_convention(film, part):
    assert part.landmarks["HEAD_L"].point[1] > part.landmarks["HEAD_R"].point[1]
    assert "convention" in part.measures["head_diameter_L"].note
    told = hips(film[:, ::-1], patient_left=(0, -1))
    assert told.landmarks["HEAD_L"].point[1] < told.landmarks["HEAD_R"].point[1]
    assert "PatientOrientation" in told.measures["head_diameter_L"].note
    assert all(bone.reliable for bone in told.bones.values())
    for name, measure in part.measures.items():
        assert told.measures[name].value == pytest.approx(measure.value, abs=2), name
    with pytest.raises(OsteolineError, match="shows both sides"):
        osteoline.analyze(Radiograph(film), anatomy="hip", laterality="left")


@pytest.mark.parametrize("size", [0.7, 1.2])
def test_a_prosthesis_is_flagged_and_not_outlined(film, part, size):
    marks = part.landmark_array(["HEAD_L", "TROCHANTER_L", "LESSER_TROCHANTER_L"])
    found = hips(film + prosthesis_mask(film.shape, marks, size) * (film.max() - film))
    assert "prosthesis" in found.bones["FEMUR_L"].reason
    assert len(found.bones["FEMUR_L"].outline) == 2
    assert all(one.value is None for name, one in found.measures.items() if name[-1] != "R")
    assert found.measures["head_diameter_R"].value == pytest.approx(
        part.measures["head_diameter_R"].value, abs=0.5
    )


@pytest.mark.parametrize("beyond_head", [0, 60])
def test_a_femur_off_the_film_is_flagged(film, part, beyond_head):
    found = hips(film[:, : round(part.landmarks["HEAD_L"].point[1]) + beyond_head])
    assert "off the image" in found.bones["FEMUR_L"].reason
    assert found.measures["head_diameter_L"].value is None
    assert found.bones["FEMUR_R"].reliable


def test_a_pin_moves_an_open_outline_and_voids_the_measures(film):
    radiograph = Radiograph(film, SPACING)
    analysis = osteoline.analyze(radiograph, anatomy="hip")
    bone = analysis.parts[0].bones["FEMUR_L"]
    pin = np.array(max(bone.outline, key=lambda point: point[1])) + np.array([0, 8])
    bone.pins = [tuple(pin)]
    [part] = osteoline.fit_outlines(radiograph, analysis, anatomy="hip", bones=["FEMUR_L"]).parts
    assert distances(pin[None], np.array(part.bones["FEMUR_L"].outline), False) < 0.3
    assert not part.measures


def test_a_hand_is_refused(sample):
    with pytest.raises(AnatomyNotFoundError, match="AP view of the pelvis"):
        osteoline.analyze(sample, anatomy="hip")


@pytest.mark.parametrize("name", ["RG2_JPLL", "RG1_J2KI", "RG3_J2KI", "hand"])
def test_a_single_hip_and_other_views_are_refused(data, name):
    with pytest.raises(AnatomyNotFoundError, match="AP view of the pelvis with both hips"):
        osteoline.analyze(osteoline.read(data / "dicom" / f"{name}.dcm"), anatomy="hip")


def test_a_view_in_which_no_femur_fits_is_refused_by_compare_too(film, part):
    noise, pixels = np.random.default_rng(0), film.copy()
    for side in "RL":
        marks = part.landmark_array([f"TROCHANTER_{side}", f"LESSER_TROCHANTER_{side}"])
        (top, left), (_, right) = marks.min(axis=0).astype(int), marks.max(axis=0).astype(int)
        femur = pixels[top:, max(left - 60, 0) : right + 20]
        femur[:] = cv2.GaussianBlur(noise.normal(film.mean(), 250, femur.shape), (0, 0), 6)
    for run in (
        osteoline.analyze,
        lambda one, anatomy: osteoline.compare(one, one, anatomy=anatomy),
    ):
        with pytest.raises(AnatomyNotFoundError, match="no femur fits"):
            run(Radiograph(pixels, SPACING), anatomy="hip")


def test_the_manuals_examples(data, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parent.parent / "docs" / "hips.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    Path("pelvis.jpg").write_bytes((data / "pelvis" / "train" / "068.jpg").read_bytes())
    [command] = re.findall(r"^osteoline (analyze .*)", page, re.M)
    assert main(command.split()) == 0
    assert osteoline.load("results/pelvis.osteoline.json").parts[0].measures
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    assert "neck_shaft_angle_L" in capsys.readouterr().out
