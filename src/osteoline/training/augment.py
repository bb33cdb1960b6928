"""Random changes that make one film look like many."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from osteoline.core.geometry import Array, rotation
from osteoline.core.view import grid


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_affine(rng: np.random.Generator, turn: float, scale: float, shear: float) -> Array:
    """A matrix near the identity; the arguments are SDs in radians and log units."""
    distortion = np.eye(2) + rng.normal(0, shear, (2, 2))
    return np.exp(rng.normal(0, scale)) * rotation(rng.normal(0, turn)) @ distortion


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cells: tuple[int, int]) -> Array:
    """A smooth field of about unit SD with `cells` independent values down and across."""
    coarse = rng.standard_normal((*cells, *shape[2:]), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def rescaled(image: Array) -> Array:
    """The image stretched to the range 0 to 1."""
    low, high = image.min(), image.max()
    return (image - low) / max(high - low, 1e-6)


def re_expose(image: Array, rng: np.random.Generator, strength: float = 1.0) -> Array:
    """Another machine's tone curve, sharpness, shading and noise."""
    image = (rescaled(image) + np.float32(rng.uniform(0.01, 0.3))) ** log_uniform(rng, 0.4, 2.5)
    image = rescaled(image)
    if rng.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), strength * rng.uniform(0.4, 1.2))
    if rng.random() < 0.45:
        blurred = cv2.blur(image, (int(rng.integers(1, 9)) * 2 + 1,) * 2)
        image = image + log_uniform(rng, 0.3, 2.5) * (image - blurred)
    if rng.random() < 0.5:
        image = image + rng.uniform(0, 0.12) * smooth_noise(rng, image.shape, (2, 3))
    if rng.random() < 0.5:
        noise = rng.random(image.shape, np.float32) - 0.5
        image = image + strength * log_uniform(rng, 0.01, 0.2) * noise
    if rng.random() < 0.12:
        image = np.maximum(image, np.float32(rng.uniform(0, 0.25)))
    if rng.random() < 0.08:
        image = np.minimum(image, np.float32(rng.uniform(0.75, 1)))
    return image


def add_ring(image: Array, rng: np.random.Generator, centre: Array, size: float) -> None:
    """Draw a metal band, `size` pixels long, over the image."""
    axes = (int(size * rng.uniform(0.45, 0.65)) + 1, int(size * rng.uniform(0.05, 0.2)) + 1)
    brightness = float(image.max() + np.ptp(image) * rng.uniform(0, 1))
    thickness = -1 if rng.random() < 0.6 else max(int(size * 0.1), 1)
    place = (int(centre[1]), int(centre[0]))
    cv2.ellipse(image, place, axes, rng.normal(0, 20), 0, 360, brightness, thickness)


def add_markers(image: Array, rng: np.random.Generator, count: int, size: float) -> None:
    """Draw lead letters and plates, about `size` pixels high, anywhere on the image."""
    brightness = float(image.max() + np.ptp(image) * rng.uniform(-0.2, 1.5))
    stencil = np.zeros(image.shape, np.uint8)
    for _ in range(count):
        place = rng.integers(0, image.shape[::-1])
        height = size * log_uniform(rng, 0.5, 1.6)
        corner = (int(place[0]), int(place[1]))
        if rng.random() < 0.65:
            text = "".join(rng.choice(list("LLRRPA01"), rng.integers(1, 4)))
            cv2.putText(stencil, text, corner, 0, height / 22, 255, int(rng.integers(1, 3)))
        elif rng.random() < 0.5:
            cv2.circle(stencil, corner, int(height / 2), 255, int(rng.choice([-1, 1, 2])))
        else:
            far = place + (height * rng.uniform(0.4, 1.6, 2)).astype(int)
            cv2.rectangle(stencil, corner, (int(far[0]), int(far[1])), 255, -1)
    image[stencil > 127] = brightness


def add_edge(image: Array, rng: np.random.Generator, nearest: float) -> None:
    """Cover the image beyond a straight line, at least `nearest` of the way from its centre."""
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.03, 0.4]))
    rows, columns = (np.linspace(-1, 1, size, dtype=np.float32) for size in image.shape)
    beyond = rows[:, None] * np.cos(angle) + columns * np.sin(angle) > rng.uniform(nearest, 1)
    image[beyond] = image.min() + np.ptp(image) * rng.choice([-0.3, 0, 0.1, 0.6, 1, 1.6])


def beside(first: Array, second: Array, between: Array, towards: Array, softness: float) -> Array:
    """One picture that shows `second` beyond the line through `between`, facing `towards`."""
    beyond = (grid(first.shape, 1) - between) @ towards / softness
    return first + np.clip(beyond + 0.5, 0, 1).astype(np.float32) * (second - first)


def cluttered(image: Array, mm_per_pixel: float, rng: np.random.Generator) -> Array:
    """The picture re-exposed, with side markers and collimator edges."""
    image = re_expose(image, rng, strength=0.6)
    if rng.random() < 0.5:
        add_markers(image, rng, int(rng.integers(1, 4)), 13 / mm_per_pixel)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 3])):
        add_edge(image, rng, nearest=0.6)
    return image


def shifts_of(
    warp: RBFInterpolator, matrix: Array, offset: Array, shape: tuple[int, int], most: float
) -> Array:
    """A smooth warp's shift at each pixel of a picture, worked out at every eighth."""
    sparse = grid((shape[0] // 8, shape[1] // 8), 8) @ matrix.T + offset
    shift = warp(sparse.reshape(-1, 2)).reshape(sparse.shape)
    return np.clip(cv2.resize(shift, shape[::-1]), -most, most)
