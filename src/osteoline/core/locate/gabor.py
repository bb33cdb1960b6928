"""Gabor jets on square windows (Langs 2003, section 2.3)."""

import numpy as np

from osteoline.core.geometry import Array
from osteoline.core.view import View, grid

WINDOW_SAMPLES = 16
PAIRS = 3
FIXED_ANGLES = np.radians([0, 60, 120])

_PLACES = grid((WINDOW_SAMPLES, WINDOW_SAMPLES), 1 / WINDOW_SAMPLES).reshape(-1, 2)
# A window spans this many units of equation 2.1, in which a wave is two units long.
_SPAN = 2.6
_ENVELOPE = np.exp(-((_SPAN * _PLACES) ** 2).sum(axis=1))


def _normalized(values: Array) -> Array:
    """Centred and of norm 1, so that a dot product is the correlation coefficient."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-9)


def kernels(angles: Array) -> Array:
    """A complex Gabor kernel, flattened along a new last axis, for each angle."""
    along = np.stack([np.sin(angles), np.cos(angles)], axis=-1) @ _PLACES.T * _SPAN
    wave = _ENVELOPE * np.exp(1j * np.pi * along)
    return (_normalized(wave.real) + 1j * _normalized(wave.imag)).astype(np.complex64)


def windows(view: View, centres: Array, size: float) -> Array:
    """The normalized, flattened window around each of (..., 2) centres."""
    points = centres.reshape(-1, 1, 2) + size * _PLACES
    values = view.sample(points, size / WINDOW_SAMPLES)
    return _normalized(values).reshape(*centres.shape[:-1], -1)


def strongest_angles(examples: Array) -> Array:
    """For (examples, ..., samples) windows, the angles that answer most on average (eq. 2.22).

    Each is at least 35 degrees from a stronger one, so that a window with a
    single maximum still gets three different filters.
    """
    degrees = np.arange(180)
    bank = kernels(np.radians(degrees)).T
    strength = np.mean([np.abs(one @ bank) for one in examples], axis=0)
    chosen = []
    for _ in range(PAIRS):
        chosen.append(strength.argmax(axis=-1))
        strength[np.abs((degrees - chosen[-1][..., None] + 90) % 180 - 90) < 35] = -1
    return np.radians(np.stack(chosen, axis=-1))


def jets(patches: Array, filters: Array) -> Array:
    """The features of (..., windows, samples) patches under (..., windows, pairs, samples) filters.

    Each window gives the radius and angle of each pair's answer, and a Gaussian's answer.
    """
    pairs = (filters @ patches[..., None])[..., 0]
    gaussian = patches @ _normalized(_ENVELOPE).astype(np.float32)
    features = np.concatenate(
        [np.abs(pairs), np.angle(pairs) / np.pi, gaussian[..., None]], axis=-1
    )
    return features.reshape(*features.shape[:-2], -1)
