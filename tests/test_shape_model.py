from dataclasses import replace

import numpy as np
import pytest

from osteoline.core import geometry
from osteoline.core.shape import modes
from osteoline.core.shape.model import ShapeModel, limited
from osteoline.core.shape.procrustes import align_shapes
from osteoline.core.shape.search import Targets, search_one

TURN = np.linspace(0, 2 * np.pi, 40, endpoint=False)


def blob(second, third):
    radius = 10 + second * np.cos(2 * TURN) + third * np.cos(3 * TURN)
    return radius[:, None] * np.stack([np.cos(TURN), np.sin(TURN)], axis=1)


@pytest.fixture
def shapes(rng):
    """Two true modes and a little noise, in random poses."""
    blobs = [blob(*rng.normal(0, (0.7, 0.55))) + rng.normal(0, 0.01, (40, 2)) for _ in range(40)]
    return np.array(
        [rng.uniform(0.5, 2) * b @ geometry.rotation(rng.uniform(0, 6)) + 5 for b in blobs]
    )


def test_aligned_shapes_lie_in_the_tangent_space(shapes):
    aligned = align_shapes(shapes)
    mean = aligned.mean(axis=0)
    np.testing.assert_allclose(((aligned - mean) * mean).sum(axis=(1, 2)), 0, atol=1e-4)
    plain = align_shapes(shapes, tangent=False)
    assert np.ptp((plain * mean).sum(axis=(1, 2))) > 1e-3


@pytest.mark.parametrize(
    "rule",
    [
        modes.by_variance(0.98),
        modes.by_noise(0.003),
        modes.by_reconstruction(0.0005),
        modes.by_reconstruction(0.0005, leave_one_out=True),
        modes.by_broken_stick,
    ],
)
def test_every_rule_finds_the_two_true_modes(shapes, rule):
    assert len(ShapeModel.learn(shapes, rule).modes) == 2


def test_an_unseen_shape_is_fitted_and_a_notch_is_not(shapes):
    model = ShapeModel.learn(shapes, modes.by_variance(0.98))
    intact = 1.5 * blob(0.8, -0.5) @ geometry.rotation(0.4) + 30
    notched = intact.copy()
    notched[10] += 0.3 * (30 - notched[10])
    for target, tolerance in ((intact, 0.02), (notched, 0.5)):
        fit = model.place(target[-2:])
        for _ in range(8):
            fit = model.fit(fit, target, np.tile([1.0, 0], (40, 1)), np.full((40, 2), 1e4), "box")
        assert geometry.lengths(fit.points - intact).max() < tolerance


def test_limits():
    weights = np.array([5.0, -4, 1])
    np.testing.assert_array_equal(limited(weights, "box"), [3, -3, 1])
    pulled = limited(weights, "ellipsoid")
    assert pulled @ pulled == pytest.approx(16.27, rel=0.02)  # chi-squared, 3 degrees, 99.9%
    np.testing.assert_allclose(pulled / pulled[2], weights)
    np.testing.assert_array_equal(limited(weights / 5, "ellipsoid"), weights / 5)


def test_a_search_lets_go_of_a_point_that_the_shape_cannot_reach(shapes):
    model, intact = ShapeModel.learn(shapes, modes.by_variance(0.98)), blob(0.8, -0.5)
    found = intact.copy()
    found[10] *= 0.3
    misses = []
    for strictness in (0, 25):
        targets = Targets.plain(found, np.full((40, 2), 100), 3, "box")
        targets = replace(targets, strictness=np.full((40, 2), strictness))
        fit = search_one(model, model.place(intact + 1), [targets] * 2, lambda _, seen: seen)
        misses.append(geometry.lengths(fit.points - intact).max())
    assert misses[0] > 0.3 > 0.03 > misses[1]
