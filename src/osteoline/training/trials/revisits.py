"""Synthetic later visits, made from one film, whose true change is known."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from osteoline.core.anatomy import Anatomy
from osteoline.core.compare.seen import Seen
from osteoline.core.geometry import rotation
from osteoline.core.measure.margins import find_margins
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis

_WINDOW_MM = 22


def with_joint_moved(
    film: Radiograph,
    analysis: Analysis,
    joint: str,
    anatomy: Anatomy,
    narrowing_mm: float = 0,
    spread_degrees: float = 0,
) -> Radiograph:
    """The film with a joint's distal bone moved towards the head, or swung around it.

    The picture is stretched within the joint space, and far from the joint.
    """
    seen = Seen(film, analysis, 0, anatomy)
    site = seen.patch(joint).site
    margins, view = find_margins(site), site.view
    reach = _WINDOW_MM * view.pixels_per_unit
    start, stop = (
        np.clip(view.offset + r, 0, film.pixels.shape).astype(int) for r in (-reach, reach)
    )
    window = tuple(map(slice, start, stop))
    points = view.from_pixels(np.moveaxis(np.mgrid[window], 0, -1))
    rows, columns = points[..., 0], points[..., 1]
    across = np.linspace(-0.35, 0.35, 30) * site.breadth
    above = rows - np.interp(columns, across, site.head(across))
    share = np.clip((above / np.mean(margins.line - margins.head) - 0.3) / 0.4, 0, 1)
    share *= np.clip((19 - rows) / 6, 0, 1) * np.clip((site.breadth - np.abs(columns)) / 4, 0, 1)
    bow = np.polyfit(margins.columns, margins.head, 2)
    centre = np.array([bow[2] + 0.5 / bow[0], -0.5 * bow[1] / bow[0]]) * bool(spread_degrees)
    source = (points - centre) @ rotation(np.radians(spread_degrees)).T + centre
    source[..., 0] += narrowing_mm / (seen.unit_mm or 1)
    places = view.to_pixels(points + share[..., None] * (source - points)) - start
    pixels = film.pixels.astype(np.float32)
    pixels[window] = map_coordinates(pixels[window], np.moveaxis(places, -1, 0), mode="nearest")
    return replace(film, pixels=pixels, path=None, sha256=None)


def retaken(
    film: Radiograph,
    rng: np.random.Generator,
    zoom: float = 1,
    gamma: float = 1,
    blur_pixels: float = 0,
    noise: float = 0,
) -> Radiograph:
    """The film as another machine might give it, without a spacing. Noise is a share of white."""
    pixels = cv2.normalize(film.pixels.astype(np.float32), None, 0, 1, cv2.NORM_MINMAX)
    if blur_pixels:
        pixels = cv2.GaussianBlur(pixels, (0, 0), blur_pixels)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    pixels = cv2.resize(pixels.clip(0) ** gamma, None, fx=zoom, fy=zoom, interpolation=method)
    return Radiograph(pixels + noise * rng.standard_normal(pixels.shape, np.float32))
