import numpy as np
import pytest

import osteoline
from osteoline.core.geometry import lengths
from osteoline.core.locate import gabor
from osteoline.core.locate.llm import LlmNets
from osteoline.core.view import Pyramid, View, grid
from osteoline.training.dataset import cases
from osteoline.training.hand import scenes
from osteoline.training.llm_training import LlmSettings, neighbour_table, train_llm


def test_two_units_fit_what_one_linear_map_cannot(rng):
    features = rng.uniform(-1, 1, (400, 1, 1))
    targets = np.abs(features).repeat(2, axis=2)
    errors = []
    for units in (1, 2):
        nets = LlmNets.learn(features, targets, units, rng, steps=3000)
        errors.append(np.abs(np.array([nets(one) for one in features]) - targets).mean())
    assert errors[0] > 0.2
    assert errors[1] < 0.03


@pytest.mark.parametrize("degrees", [20, 75, 140])
def test_the_strongest_gabor_orientation_is_that_of_the_stripes(degrees):
    across = grid((64, 64), 1) @ (np.sin(np.radians(degrees)), np.cos(np.radians(degrees)))
    view = View(Pyramid(np.sin(2 * np.pi * across / 12)), offset=np.full(2, 31.5))
    angles = gabor.strongest_angles(gabor.windows(view, np.zeros((1, 1, 2)), 16))
    assert np.degrees(angles[0, 0]) == pytest.approx(degrees, abs=4)


def test_neighbours_come_from_the_given_graph_or_the_triangulation(anatomy):
    tip = anatomy.names.index("TIP3")
    given, triangulated = (set(neighbour_table(anatomy, way)[tip]) - {tip} for way in (False, True))
    assert given == {anatomy.names.index("DIP3")}
    assert triangulated > given


def test_the_bundled_locator_finds_the_sample(sample, truth, anatomy):
    [part] = osteoline.locate_joints(sample, locator="llm").parts
    errors = lengths(part.landmark_array(anatomy.names) - truth.landmark_array(anatomy.names))
    assert np.median(errors) * sample.spacing_mm[0] < 1.5


def test_each_step_improves_on_unseen_hands(data, anatomy):
    hands = list(scenes.hands(cases(data / "hand_landmarks" / "train")[:36], anatomy, 0.5))
    locator = train_llm(
        hands[:30], anatomy, LlmSettings(examples=300, iterations=((34, 6), (22, 3)))
    )
    errors = [
        [lengths(found - hand.points) for found in locator.estimates(hand.view)]
        for hand in hands[30:]
    ]
    medians = np.median(errors, axis=(0, 2))
    assert medians[0] > medians[1] > medians[2]
    assert medians[2] < 2.77
