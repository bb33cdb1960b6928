import numpy as np

from osteoline.core.outline import gvf
from osteoline.core.outline.learned import EDGE_LAYOUT
from osteoline.core.outline.snake import SNAKES, column_probabilities, run_snakes


def ridge(path):
    return column_probabilities(-0.5 * ((EDGE_LAYOUT.offsets[:, None] - path) / 0.1) ** 2)


def snakes(**evidence):
    return run_snakes(evidence, EDGE_LAYOUT, list(SNAKES.values()))


def test_snakes_are_finer_than_a_row():
    path = 0.4 * np.sin(np.linspace(0, 2 * np.pi, 200, endpoint=False)) + 0.03
    assert np.abs(snakes(bone=ridge(path))["bone"][-1] - path).max() < 0.02


def test_the_stiff_snake_bridges_a_notch_that_the_loose_one_follows():
    path = np.zeros(150)
    path[70:78] = -1.5
    stiff, _, loose = snakes(bone=ridge(path))["bone"]
    assert stiff.min() > -0.3
    assert loose.min() < -1.4


def test_a_snake_closes_across_columns_without_evidence():
    evidence = ridge(np.full(100, 0.5))
    evidence[:, :3] = evidence[:, -3:] = 1 / EDGE_LAYOUT.rows
    assert np.abs(snakes(bone=evidence)["bone"] - 0.5).max() < 0.06


def test_a_bone_does_not_depend_on_the_others(rng):
    short, long = (ridge(rng.normal(0, 0.2, count)) for count in (40, 300))
    np.testing.assert_allclose(snakes(a=short, b=long)["a"], snakes(a=short)["a"], atol=1e-5)


def test_gradient_vector_flow_draws_a_snake_from_afar():
    edges = np.zeros((48, 64), np.float32)
    edges[20] = 1
    rows = gvf.settle(np.full(64, 26.0), gvf.vertical_flow(edges), rigidity=0.8)
    np.testing.assert_allclose(rows, 20, atol=0.1)


def test_the_edge_map_favours_edges_that_cross_the_last_estimate():
    edges = np.zeros((20, 10), int)
    edges[[5, 14]] = 2
    weights = gvf.edge_map(edges, np.full((20, 10), 0.5), np.full(10, 5.0), gvf.GVF_SNAKES["s2"])
    np.testing.assert_allclose(weights[[5, 14, 9], 0], [1, (2 + 25) / (2 + 25 + 70), 0], atol=1e-6)
