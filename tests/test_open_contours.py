import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from osteoline.core.geometry import MIRROR, lengths, normals
from osteoline.core.outline.learned import EDGE_LAYOUT
from osteoline.core.outline.polygon import distances
from osteoline.core.outline.search import fit_to_outline
from osteoline.core.outline.snake import Snake, column_probabilities, run_snakes
from osteoline.core.outline.strip import Strip
from osteoline.core.shape.model import ShapeModel
from osteoline.core.view import Pyramid, View
from osteoline.io.model.arrays import load_arrays, save_arrays
from osteoline.io.model.folder import load_model

BLANK = View(Pyramid(np.zeros((16, 16))))


@given(radius=st.floats(5, 60), turn=st.floats(0.3, 4.5), count=st.integers(10, 60))
def test_an_open_strip_runs_along_an_arc_from_end_to_end(radius, turn, count):
    angles = np.linspace(0, turn, count)
    points = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    strip = Strip.around(BLANK, EDGE_LAYOUT, np.vstack([points, points[[0, -1]]]), closed=False)
    assert np.abs(lengths(strip.curve) - radius).max() < 0.015 * radius
    assert lengths(strip.at_knots(strip.curve) - points).max() < 0.05


def test_an_open_snakes_ends_do_not_pull_on_each_other():
    edge = np.linspace(-2.5, 2, 80)
    chances = column_probabilities(-np.abs(EDGE_LAYOUT.offsets[:, None] - edge) / 0.3)
    [path] = run_snakes({"": chances}, EDGE_LAYOUT, [Snake(16, 1)], open_ended=[""])[""]
    assert np.abs(path - edge).max() < 0.3


def test_a_mirrored_model_still_faces_outwards():
    left = load_model("hip").shapes["FEMUR_L"]
    outwards, mirrored = (normals(m.mean[:-3], False) for m in (left, left.mirrored()))
    assert np.allclose(mirrored[::-1], outwards @ MIRROR)


def test_a_model_fits_an_open_outline_with_an_anchor_missing(rng):
    model = load_model("hip").shapes["FEMUR_L"]
    shape = 400 * model.shape(rng.normal(size=len(model.modes)))
    anchors = np.vstack([[np.nan, np.nan], shape[-2:]])
    fit = fit_to_outline(model, shape[:-3], False, anchors)
    assert np.median(distances(fit.outline, shape[:-3], False)) < 0.2


def test_a_shape_file_without_the_newer_fields_opens_as_closed(tmp_path):
    model = load_model("hip").shapes["FEMUR_L"]
    save_arrays(tmp_path / "new.npz", model)
    save_arrays(tmp_path / "old.npz", {"mean": model.mean, "modes": model.modes})
    new, old = (load_arrays(tmp_path / f"{name}.npz", ShapeModel) for name in ("new", "old"))
    assert (new.closed, new.anchors, old.closed, old.anchors) == (False, 3, True, 2)
