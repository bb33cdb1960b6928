from dataclasses import replace

import cv2
import numpy as np
import pytest

import osteoline
from osteoline import AnatomyNotFoundError, Radiograph
from osteoline.core.geometry import lengths, rotation
from osteoline.core.locate import layouts
from osteoline.core.locate.heatmap_locator import read_with_prior
from osteoline.core.locate.prior import LandmarkPrior
from osteoline.core.view import grid
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import cases
from osteoline.training.scoring import score
from osteoline.training.trials.layouts import moved, side_by_side


def locate(pixels):
    return osteoline.locate_joints(Radiograph(pixels)).parts


def test_the_sample(analysis, truth, anatomy):
    [part] = analysis.parts
    errors = 0.14 * lengths(
        part.landmark_array(anatomy.names) - truth.landmark_array(anatomy.names)
    )
    assert (part.side, part.laterality, part.inverted) == ("left", None, False)
    assert errors.mean() < 0.8


@pytest.mark.parametrize(
    ("degrees", "mirrored", "inverted", "margin"),
    [(90, False, False, 0), (180, True, False, 0), (217, False, True, 0), (35, True, True, 900)],
)
def test_any_way_round(sample, analysis, anatomy, degrees, mirrored, inverted, margin):
    pixels, carry = moved(sample.pixels, degrees, mirrored, margin)
    [part] = locate(-pixels if inverted else pixels)
    shift = part.landmark_array(anatomy.names) - carry(
        analysis.parts[0].landmark_array(anatomy.names)
    )
    assert (part.side, part.inverted) == ("right" if mirrored else "left", inverted)
    assert np.percentile(0.14 * lengths(shift), 90) < 0.7


def test_two_hands_are_listed_from_left_to_right_without_a_laterality(sample):
    both = Radiograph(side_by_side(sample.pixels, sample.pixels[:, ::-1]), laterality="left")
    parts = osteoline.locate_joints(both).parts
    assert [(part.side, part.laterality) for part in parts] == [("left", None), ("right", None)]


@pytest.mark.parametrize("width", [0.35, 0.7])
def test_a_turned_hand_beside_the_pa_view_is_left_out(sample, width):
    turned = cv2.resize(sample.pixels, None, fx=width, fy=1, interpolation=cv2.INTER_AREA)
    [part] = locate(side_by_side(turned, sample.pixels))
    assert part.centre[1] > turned.shape[1]


def test_cut_off_fingertips_are_flagged(sample, truth):
    [part] = locate(sample.pixels[290:])
    assert not any(part.landmarks[name].reliable for name in ("TIP2", "TIP3", "TIP4"))
    expected = np.subtract(truth.landmarks["PIP3"].point, (290, 0))
    assert 0.14 * lengths(part.landmarks["PIP3"].point - expected) < 1


def test_the_prior_repairs_a_stray_point(anatomy):
    places = grid((56, 48), layouts.COARSE_CELL_MM)
    maps = np.exp(-0.5 * (lengths(places - anatomy.template[:, None, None]) / 3) ** 2)
    tip = anatomy.names.index("TIP4")
    maps[tip] = 0.05 * maps[tip] + np.exp(-0.5 * (lengths(places - (60, 90)) / 3) ** 2)
    maps /= maps.sum(axis=(1, 2), keepdims=True)
    points, mass, _ = read_with_prior(maps, load_model().arrays("prior", LandmarkPrior))
    assert lengths(points - anatomy.template).max() < 1
    assert mass.argmin() == tip


def test_the_prior_accepts_a_slightly_turned_hand(anatomy):
    prior = load_model().arrays("prior", LandmarkPrior)
    assert not prior.strays(1.05 * anatomy.template @ rotation(0.1) + 6).any()


@pytest.mark.parametrize("kind", ["blank", "noise", "ramp"])
def test_an_empty_image_is_refused(rng, kind):
    pixels = {
        "blank": np.zeros((900, 700)),
        "noise": rng.random((900, 700)),
        "ramp": np.indices((90, 700))[1],
    }
    with pytest.raises(AnatomyNotFoundError, match="no hand found"):
        locate(pixels[kind])


def test_other_body_parts_are_refused(data):
    others = [
        data / "dicom" / f"{name}.dcm" for name in ("RG1_J2KI", "RG2_JPLL", "RG3_J2KI", "dx_image")
    ]
    for path in others + sorted(data.glob("pelvis/test/*.jpg")):
        with pytest.raises(AnatomyNotFoundError):
            osteoline.locate_joints(osteoline.read(path))


def test_every_real_film_gives_its_number_of_hands(data):
    counts = {
        path.name: len(locate(osteoline.read(path).pixels)) for path in data.glob("hands/*/*")
    }
    assert counts == {name: 2 if name.startswith("both") else 1 for name in counts}
    assert len(counts) == 57


def test_hidden_joints_of_flexed_fingers_are_flagged(data):
    [part] = locate(osteoline.read(data / "hands" / "ra" / "wikimedia_advanced.jpg").pixels)
    assert part.side == "right"
    assert not any(part.landmarks[name].reliable for name in ("DIP3", "TIP3", "DIP4", "TIP4"))
    assert all(part.landmarks[name].reliable for name in ("MCP3", "MCP4", "PIP2"))


def test_accuracy_on_unseen_hands(data):
    held_out = cases(data / "hand_landmarks" / "test")
    figures = score(held_out, lambda film, _: osteoline.locate_joints(film)).figures()["landmarks"]
    assert figures["missing"] == 0
    assert figures["mean_mm"] < 0.63
    assert figures["within_2_mm"] > 0.95


def test_a_film_that_its_header_calls_oblique_is_refused_unless_it_is_given_a_start(sample):
    oblique = replace(sample, projection="oblique")
    for run in (osteoline.analyze, lambda film: osteoline.compare(sample, film)):
        with pytest.raises(osteoline.AnatomyNotFoundError, match="header calls the view oblique"):
            run(oblique)
    assert osteoline.analyze(oblique, start=osteoline.locate_joints(oblique)).parts[0].joints
