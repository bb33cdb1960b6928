"""The image around each model point: ICA patches and profiles (Boukala, sections 2.4 and 3)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from osteoline.core.geometry import Array
from osteoline.core.outline.articulated_search import Scorer, either_side
from osteoline.core.outline.densities import ContourClasses
from osteoline.core.outline.profiles import ProfileModel
from osteoline.core.outline.strip import StripLayout
from osteoline.core.view import View

STEP = 0.5
"""The size of a patch's or a profile's pixels, in working units."""
SEARCH_REACH = 5
PATCH_SIZE, PROFILE_SIZE = 16, 21
PROFILE_KINDS = ("intensity", "normalized_intensity", "gradient", "normalized_gradient")


def patches(view: View, points: Array, normals: Array, reach: int) -> Array:
    """The (points, candidates, pixels) patches across a contour, with zero mean and unit SD."""
    rows = PATCH_SIZE + 2 * reach
    across = (
        StripLayout(rows, STEP, STEP, STEP * (rows - 1) / 2).across(points, normals).swapaxes(0, 1)
    )
    along = STEP * (np.arange(PATCH_SIZE) - (PATCH_SIZE - 1) / 2)
    places = across[:, :, None] + along[:, None] * (normals[:, ::-1] * (-1, 1))[:, None, None]
    values = view.sample(places.reshape(len(points), -1, 2), STEP)
    return _standardized(sliding_window_view(values, PATCH_SIZE**2, axis=1)[:, ::PATCH_SIZE])


def profiles(view: View, points: Array, normals: Array, reach: int, kind: str) -> Array:
    """The (points, candidates, pixels) profiles along the normals, of one of `PROFILE_KINDS`."""
    layout = either_side(PROFILE_SIZE // 2 + reach + 1, STEP)
    values = view.sample(layout.across(points, normals), STEP).T
    # Files differ in bit depth, so even plain intensity is a share of the part's range.
    low, high = np.percentile(view.crop((48, 48), 4), (1, 99))
    values = (values - low) / max(high - low, 1e-12)
    if kind.endswith("gradient"):
        values = np.gradient(values, axis=1)
    windows = sliding_window_view(values[:, 1:-1], PROFILE_SIZE, axis=1)
    if kind == "normalized_gradient":
        return windows / np.maximum(np.abs(windows).sum(axis=2, keepdims=True), 1e-12)
    return _standardized(windows) if kind == "normalized_intensity" else windows


def _standardized(values: Array) -> Array:
    values = values - values.mean(axis=-1, keepdims=True)
    return values / np.sqrt(np.vecdot(values, values) / values.shape[-1] + 1e-20)[..., None]


@dataclass(frozen=True)
class PatchEvidence:
    classes: ContourClasses

    @property
    def layout(self) -> StripLayout:
        return either_side(SEARCH_REACH, STEP)

    def __call__(self, view: View) -> Scorer:
        def scores(points: Array, normals: Array) -> Array:
            return self.classes.of_points(patches(view, points, normals, SEARCH_REACH))

        return scores


@dataclass(frozen=True)
class PointProfileEvidence:
    """Minus half the squared Mahalanobis distance to each point's own profile."""

    model: ProfileModel
    kind: str

    @property
    def layout(self) -> StripLayout:
        return either_side(SEARCH_REACH, STEP)

    def __call__(self, view: View) -> Scorer:
        def scores(points: Array, normals: Array) -> Array:
            found = profiles(view, points, normals, SEARCH_REACH, self.kind)
            errors = (found - self.model.mean[:, None]) @ self.model.whitening
            return -np.vecdot(errors, errors) / 2

        return scores
