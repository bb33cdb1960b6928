import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from osteoline.core import geometry
from osteoline.core.outline import polygon
from osteoline.core.outline.strip import Strip, StripLayout
from osteoline.core.view import Pyramid, View, grid

angles, scales, seeds = st.floats(-3.1, 3.1), st.floats(0.3, 4), st.integers(0, 10_000)


def circle(radius, count=200):
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius * np.stack([np.cos(turn), np.sin(turn)], axis=1)


@given(angles, scales, seeds)
def test_a_similarity_is_recovered(angle, scale, seed):
    points = np.random.default_rng(seed).normal(size=(6, 2))
    matrix = scale * geometry.rotation(angle)
    found, offset = geometry.fit_similarity(points, points @ matrix.T + (3, -8))
    np.testing.assert_allclose(found, matrix, atol=1e-9)
    np.testing.assert_allclose(offset, (3, -8), atol=1e-9)


@given(st.booleans(), scales)
def test_normals_point_outwards_in_either_order(reverse, radius):
    curve = geometry.oriented(circle(radius)[:: -1 if reverse else 1])
    np.testing.assert_allclose(geometry.normals(curve, True), curve / radius, atol=1e-6)


@given(st.floats(2, 9))
def test_crossings_measure_the_way_to_the_outline(radius):
    inner = circle(5, 37)
    offsets = geometry.crossings(inner, inner / 5, circle(radius, 500), True)
    np.testing.assert_allclose(offsets, radius - 5, atol=1e-3)


@given(seeds)
def test_a_spline_passes_through_its_points_in_even_steps(seed):
    points = circle(10, 24) + np.random.default_rng(seed).normal(0, 0.2, (24, 2))
    curve, knots = geometry.spline(points, 0.1)
    np.testing.assert_allclose(geometry.lengths(np.diff(curve, axis=0)), 0.1, rtol=0.05)
    assert geometry.lengths(curve[np.round(knots).astype(int) % len(curve)] - points).max() < 0.06


@given(seeds, st.floats(0, 6))
def test_stored_outlines_never_cross_themselves(seed, noise):
    tangle = circle(10, 60) + np.random.default_rng(seed).normal(0, noise, (60, 2))
    assert shapely.LinearRing(polygon.simplified(polygon.untangled(tangle), True, 0.3)).is_simple


def test_the_visible_part_is_one_stretch():
    on_image = np.array([1, 1, 0, 0, 0, 1, 0, 1], bool)
    assert polygon.visible_part(on_image).tolist() == [5, 6, 7, 0, 1]


@given(angles, scales, st.booleans())
def test_every_pyramid_level_keeps_pixel_centres(angle, scale, mirrored):
    rows, columns = np.indices((301, 260))
    matrix = scale * geometry.rotation(angle) @ (geometry.MIRROR if mirrored else np.eye(2))
    view = View(Pyramid(rows + 2.0 * columns), matrix, np.array([150.0, 130.0]))
    points = grid((5, 6), 2.0)
    expected = view.to_pixels(points) @ (1, 2)
    np.testing.assert_allclose(view.crop((5, 6), 2.0), expected, atol=0.4)
    # Cubic interpolation bends a ramp by a twentieth of a (level's) pixel.
    np.testing.assert_allclose(view.sample(points, 2.0), expected, atol=0.2 * max(2 * scale, 1))


def test_a_strip_straightens_a_disc():
    radius = geometry.lengths(grid((201, 201), 0.1))
    view = View(Pyramid(np.clip(0.5 + (6 - radius) / 0.4, 0, 1)), 10 * np.eye(2), np.full(2, 100.0))
    strip = Strip(view, StripLayout(21, 0.1, 0.2, 0.5), circle(5), np.array([1, 0]))
    assert strip.layout.offsets[15] == pytest.approx(1)
    np.testing.assert_allclose(strip.values[15], 0.5, atol=0.05)


@given(st.integers(16, 700), st.integers(16, 40), st.sampled_from(["u1", ">u2", "i2", "f8"]))
def test_a_pyramid_made_band_by_band_is_opencvs(rows, columns, kind):
    pixels = np.random.default_rng(rows).integers(0, 250, (rows, columns)).astype(kind)
    expected = cv2.pyrDown(pixels.astype(np.float32))
    np.testing.assert_array_equal(Pyramid(pixels).level(1), expected)
