"""Synthetic erosions, planted in real bones."""

from dataclasses import dataclass

import cv2
import numpy as np

from osteoline.core.geometry import Array, lengths, normals


@dataclass(frozen=True)
class Lesion:
    """An irregular blob of lost bone, in pixels."""

    centre: Array
    radius: float
    ripples: Array
    """Complex amplitudes of the blob's second to fourth harmonics."""
    loss: float
    """The share of the bone's density that is gone."""
    rim: float
    """The extra density of a sclerotic rim, as a share of the bone's."""

    def depth(self, points: Array) -> Array:
        """How far inside the blob each point lies; negative outside."""
        away = points - self.centre
        direction = np.exp(1j * np.arctan2(away[..., 1], away[..., 0]))
        ripple = (direction[..., None] ** np.arange(2, 5) @ self.ripples).real
        return self.radius * (1 + ripple) - lengths(away)


def random_lesion(
    rng: np.random.Generator, outline: Array, index: int, radius: float, least_loss: float = 0.45
) -> Lesion:
    """A lesion that breaks a densely sampled, `oriented` outline at its point `index`."""
    outwards = normals(outline[max(index - 6, 0) : index + 7], False, 3)[min(index, 6)]
    return Lesion(
        centre=outline[index] + outwards * radius * rng.uniform(-0.4, 0.35),
        radius=radius,
        ripples=rng.normal(0, (0.12, 0.07, 0.04)) * np.exp(2j * np.pi * rng.random(3)),
        loss=rng.uniform(least_loss, 1),
        rim=rng.uniform(0.1, 0.5) * (rng.random() < 0.35),
    )


def plant(pixels: Array, outline: Array, lesion: Lesion, pixel_mm: float) -> None:
    """Fade the lesion's bone towards the soft tissue beside it, in place, keeping the noise."""
    reach = 1.5 * lesion.radius + 1.5 / pixel_mm
    start = np.maximum(lesion.centre - reach, 0).astype(int)
    window = pixels[tuple(map(slice, start, np.maximum(lesion.centre + reach, 0).astype(int)))]
    if min(window.shape) < 3:
        return
    bone = np.zeros(window.shape, np.uint8)
    cv2.fillPoly(bone, [np.round(outline - start)[:, ::-1].astype(np.int32)], 1)
    from_bone = cv2.distanceTransform(1 - bone, cv2.DIST_L2, 3) * pixel_mm
    depth = lesion.depth(np.indices(window.shape).transpose(1, 2, 0) + start) * pixel_mm
    beside = (from_bone > 0.25) & (from_bone < 1.1) & (depth > -0.5)
    if not beside.any():
        return
    density = cv2.GaussianBlur(window, (0, 0), max(0.13 / pixel_mm, 0.6))
    excess = (density - np.percentile(window[beside], 40)) * np.clip(2 - from_bone / 0.2, 0, 1)
    lost = lesion.loss * np.clip(0.5 + depth / 0.4, 0, 1)
    gained = lesion.rim * np.exp(-(((depth + 0.3) / 0.22) ** 2))
    window += excess * (gained - lost)


def notched(outline: Array, closed: bool, lesion: Lesion) -> Array:
    """A densely sampled, `oriented` outline, led along the floor of the lesion."""
    inside = lesion.depth(outline) > 0
    steps = np.linspace(0, 2.5 * lesion.radius, 60)[:, None, None]
    inwards = outline[inside] - steps * normals(outline, closed, 4)[inside]
    floor = np.argmax(lesion.depth(inwards) <= 0, axis=0)
    result = outline.copy()
    result[inside] = inwards[floor, np.arange(len(floor))]
    return result
