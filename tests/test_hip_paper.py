"""Boukala's method: its parts on known cases, and the whole on real films."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from conftest import PROJECT
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import osteoline
from osteoline.core.errors import AnatomyNotFoundError
from osteoline.core.geometry import lengths, rotation
from osteoline.core.locate.shape_context import ShapeContexts, median_level
from osteoline.core.outline.appearance import PROFILE_KINDS
from osteoline.core.shape.articulated import turned
from osteoline.core.shape.skeleton import Skeleton
from osteoline.core.view import Pyramid, View
from osteoline.io.model.folder import BUNDLED, load_model
from osteoline.training.hip import class_densities
from osteoline.training.hip import paper as hip_paper
from osteoline.training.hip.data import HipData
from osteoline.training.scoring import outline_errors

PAPER = {"anatomy": "hip", "locator": "shape_context", "outliner": "ica"}
turns = st.floats(-0.4, 0.4)


@pytest.fixture(scope="module")
def skeleton():
    return load_model("hip").arrays("skeleton", Skeleton)


@pytest.fixture(scope="module")
def film(data):
    return osteoline.read(data / "pelvis/test/184.jpg", 0.32)


@pytest.fixture(scope="module")
def found(film):
    return osteoline.analyze(film, **PAPER)


def femur_error(analysis, data):
    truth = osteoline.load(data / "pelvis/test/184.osteoline.json").parts[0].bones
    bones = analysis.parts[0].bones
    return max(outline_errors(bones[name], truth[name], 0.32).mean() for name in truth)


@given(turns, turns, st.floats(-3, 3), st.floats(0.5, 2))
def test_both_updates_recover_turned_femurs(skeleton, left, right, angle, size):
    model = skeleton.model
    mean = model.shape.place(skeleton.template).points
    bent = turned(mean, model.limbs, model.pivots, np.exp(1j * np.array([left, right])))
    assert np.allclose(bent[model.pivots], mean[model.pivots])
    targets = size * bent @ rotation(angle).T + (40, -15)
    assert lengths(model.projected(targets).points - targets).max() < 1e-3
    fit, axes = skeleton.placed(targets[-model.shape.anchors :]), np.tile([1, 0], (len(mean), 1))
    for _ in range(4):
        fit = model.fit(fit, targets, axes, np.full(targets.shape, 100))
    assert lengths(fit.points - targets).max() < 0.02


def test_the_angle_of_the_femurs_is_kept_out_of_the_modes(skeleton, rng):
    model, anatomy = skeleton.model, load_model("hip").anatomy
    mean = model.shape.place(skeleton.template).points
    factors = np.exp(1j * rng.normal(0, 0.15, (12, 2)))
    shapes = np.array([turned(mean, model.limbs, model.pivots, one) for one in factors])
    shapes += rng.normal(0, 0.01, shapes.shape)
    plain, jointed = (hip_paper.learn_skeleton(shapes, anatomy, on) for on in (False, True))
    assert np.sum(jointed.model.shape.modes**2) < 0.01 * np.sum(plain.model.shape.modes**2)


@given(st.integers(0, 2**16))
def test_a_shape_context_counts_each_edge_within_reach_once(seed):
    edges = (np.random.default_rng(seed).random((41, 45)) < 0.2).astype(np.uint8)
    counts = ShapeContexts.of_edges(edges, 1).counts
    away = lengths(np.argwhere(edges) - (12, 30))
    assert len(counts) == 100
    assert counts[:, 12, 30].sum() == np.sum((away > 0) & (away <= 17))


def test_the_median_pyramid_drops_specks_and_keeps_a_step():
    pixels = np.zeros((81, 81))
    pixels[:, 42:] = 1
    pixels[8::8, 8:32:8] = 50
    level = median_level(View(Pyramid(pixels), offset=np.array([40, 40])), (80, 80), 4)
    assert np.array_equal(level, np.tile(np.arange(21) > 10, (21, 1)))


def test_the_density_of_gaussian_samples_is_the_true_one(rng):
    axes = np.linalg.qr(rng.normal(size=(8, 8)))[0]
    true = multivariate_normal(np.arange(8), axes * [9, 6, 4, 2, 0.1, 0.1, 0.1, 0.1] @ axes.T)
    samples = true.rvs(4000, rng)
    density = class_densities.learn_densities([samples], lambda x: class_densities.fast_ica(x, 4))
    assert np.abs(density(samples[:300])[0] - true.logpdf(samples[:300])).mean() < 0.2


def test_sparse_coding_finds_the_parts_that_made_the_samples(rng):
    parts = np.kron(np.eye(5), np.full(4, 0.5))
    samples = (rng.random((500, 5)) < 0.3) * rng.uniform(1, 3, (500, 5)) @ parts
    basis = class_densities.sparse_basis(samples, 5)
    assert basis.min() >= 0
    assert (parts @ basis.T).max(axis=1).min() > 0.98


def test_mixtures_find_two_separate_peaks(rng):
    values = rng.choice([-0.95, 0.95], (1, 3000)) + rng.normal(0, 0.3, (1, 3000))
    density = class_densities.fit_mixtures(values).shares(np.array([-0.95, 0, 0.95])).sum(axis=1)
    assert density[0] == pytest.approx([0.66, 0, 0.66], abs=0.1)


def test_the_method_outlines_an_unseen_pelvis(found, data):
    assert set(found.parts[0].bones) == set(load_model("hip").anatomy.bones)
    assert femur_error(found, data) < 2.5


@pytest.mark.parametrize("kind", PROFILE_KINDS)
def test_each_kind_of_profile_refines_it(film, found, data, kind):
    refined = osteoline.fit_outlines(film, found, anatomy="hip", outliner=kind)
    assert refined.methods["outliner"] == kind
    assert refined.parts[0].bones["FEMUR_L"].outline != found.parts[0].bones["FEMUR_L"].outline
    assert femur_error(refined, data) < 2.5


def test_a_negative_is_outlined_as_well(film, data):
    negative = osteoline.analyze(replace(film, pixels=film.pixels.max() - film.pixels), **PAPER)
    assert negative.parts[0].inverted
    assert femur_error(negative, data) < 2.5


def test_images_without_an_upright_pelvis_are_refused(film, sample, rng):
    half = film.pixels[:, : film.pixels.shape[1] // 2]
    for pixels in (sample.pixels, film.pixels[::-1], half, rng.random((300, 300))):
        with pytest.raises(AnatomyNotFoundError, match="both hips"):
            osteoline.analyze(replace(film, pixels=pixels, spacing_mm=None), **PAPER)


def test_models_learned_from_six_films_find_another(data, film, tmp_path):
    folder = shutil.copytree(BUNDLED / "hip", tmp_path / "model")
    hips, anatomy = HipData(data, PROJECT / "labels"), load_model("hip").anatomy
    hips.cases[:] = [c for c in hips.cases if c.name in ("016", "033", "068", "097", "123", "226")]
    hip_paper.write_models(hips.pelvises(anatomy), anatomy, folder)
    assert femur_error(osteoline.analyze(film, **(PAPER | {"anatomy": folder})), data) < 4


def test_the_documented_command_runs_without_torch(data, tmp_path):
    page = (PROJECT / "docs/accuracy/hip-paper.md").read_text("utf-8")
    arguments = re.search(r"^    osteoline (.*)", page, re.MULTILINE)[1].split()
    arguments[1] = str(data / "pelvis/test/184.jpg")
    program = "import sys; sys.modules['torch'] = None; import osteoline.cli.main as m; m.main()"
    subprocess.run([sys.executable, "-c", program, *arguments], cwd=tmp_path, check=True)
    assert osteoline.load(tmp_path / "results/184.osteoline.json").methods["outliner"] == "ica"
