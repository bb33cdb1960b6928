"""Synthetic erosions, planted in real bones."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from osteoline.core.geometry import Array, as_complex, lengths, normals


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
    lobes: Array = field(default_factory=lambda: np.empty((0, 3)))
    """The row, column and radius of further circles that belong to it."""
    edge_mm: float = 0.4
    """How wide its blurred edge is."""
    taper: float = 0.0
    """0 for a hole punched through the bone; 1 for a ball, which takes least at its edge."""

    def depth(self, points: Array) -> Array:
        """How far inside the blob each point lies; negative outside."""
        away = as_complex(points - self.centre)
        distance = np.abs(away)
        direction = away / np.maximum(distance, 1e-9)
        ripple = (direction**2 * np.polyval(self.ripples[::-1], direction)).real
        depth = self.radius * (1 + ripple) - distance
        for *centre, radius in self.lobes:
            depth = np.maximum(depth, radius - lengths(points - centre))
        return depth

    @property
    def reach(self) -> float:
        """How far from the centre it may extend."""
        lobes = lengths(self.lobes[:, :2] - self.centre) + self.lobes[:, 2]
        return float(np.max(lobes, initial=1.5 * self.radius))


@dataclass(frozen=True)
class Patch:
    """A square of an image around some point of a bone. `pixels` is a view, not a copy."""

    pixels: Array
    points: Array
    inside_mm: Array
    """How far inside the bone each pixel lies; negative outside."""

    @classmethod
    def around(
        cls, pixels: Array, outline: Array, centre: Array, reach: float, pixel_mm: float
    ) -> "Patch | None":
        start, stop = (np.maximum(centre + way * reach, 0).astype(int) for way in (-1, 1))
        window = pixels[tuple(map(slice, start, stop))]
        if min(window.shape) < 3:
            return None
        bone = np.zeros(window.shape, np.uint8)
        cv2.fillPoly(bone, [np.round(outline - start)[:, ::-1].astype(np.int32)], 1)
        inside, outside = (cv2.distanceTransform(m, cv2.DIST_L2, 3) for m in (bone, 1 - bone))
        points = np.indices(window.shape).transpose(1, 2, 0) + start
        return cls(window, points, np.clip((inside - outside) * pixel_mm, -20, 20))


def texture(rng: np.random.Generator, shape: tuple[int, ...], sigma: float) -> Array:
    """Noise of unit SD, blurred over `sigma` pixels."""
    noise = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), max(sigma, 0.3))
    return noise / noise.std()


def plant(
    pixels: Array,
    outline: Array,
    lesion: Lesion,
    pixel_mm: float,
    rng: np.random.Generator | None = None,
) -> None:
    """Fade the lesion's bone towards the soft tissue beside it, in place.

    What is left of the bone keeps its trabeculae, and the noise is kept. With `rng`, the
    loss is mottled, the rim is broken and the noise is kept in one of several ways, so that
    no trace of the method marks a lesion.
    """
    buried = lengths(outline - lesion.centre).min()
    reach = max(lesion.reach, buried) + 1.5 / pixel_mm
    if not (patch := Patch.around(pixels, outline, lesion.centre, reach, pixel_mm)):
        return
    window, outside = patch.pixels, -patch.inside_mm
    depth = lesion.depth(patch.points) * pixel_mm
    beside = (outside > 0.25) & (outside < 1.1)
    if not beside.any():
        return
    beside &= depth > min(depth[beside].max() - 0.5, -0.5)
    soft = np.percentile(window[beside], 40)
    rim_mm, grain_mm, mottle, broken = 0.22, 0.13, np.ones(1), np.ones(1)
    if rng:
        rim_mm, grain_mm = rng.uniform(0.18, 0.6), rng.uniform(0.08, 0.22)
        depth += rng.uniform(0, 0.13) * texture(rng, window.shape, 0.25 / pixel_mm)
        mottle = 1 + rng.uniform(0, 0.2) * texture(rng, window.shape, 0.25 / pixel_mm)
        broken = np.maximum(1 + 0.5 * texture(rng, window.shape, 0.6 / pixel_mm), 0)
        if rng.random() < 0.6:
            soft = _soft_tissue(window, beside, soft, pixel_mm)
        if (depth > 0).any():  # What lies beside may be another, brighter bone.
            soft = np.minimum(soft, np.percentile(window[depth > 0], 40))
    chord = np.sqrt(1 - (1 - np.clip(depth / (lesion.radius * pixel_mm), 0, 1)) ** 2)
    # Near its silhouette the bone is thin, and even a shallow cavity takes all of it.
    chord = np.minimum(chord + np.exp(-np.maximum(patch.inside_mm, 0) / 0.7), 1)
    lost = lesion.loss * np.clip(0.5 + depth / lesion.edge_mm, 0, 1) * mottle
    lost = np.minimum(lost * (1 - lesion.taper + lesion.taper * chord), 1)
    gained = lesion.rim * broken * np.exp(-(((depth + 1.35 * rim_mm) / rim_mm) ** 2))
    in_bone = np.clip(2 - outside / 0.2, 0, 1)
    density = cv2.GaussianBlur(window, (0, 0), max(grain_mm / pixel_mm, 0.6))
    bulk = cv2.GaussianBlur(window, (0, 0), rng.uniform(0.15, 0.6) / pixel_mm) if rng else density
    change = (bulk - soft) * gained - (density - soft) * lost
    if rng and rng.random() < 0.5:
        # The fine grain goes with the bone, and grain as faint as soft tissue's takes its place.
        grain = window - density
        borrowed = (grain / np.sqrt(cv2.blur(grain**2, (7, 7)) + 1e-12))[::-1, ::-1]
        level = 1.48 * np.median(np.abs(grain[beside])) * rng.uniform(0.9, 1.5)
        change += level * borrowed * np.sqrt(np.maximum(1 - (1 - lost) ** 2, 0)) - lost * grain
    window += change * in_bone


def _soft_tissue(window: Array, beside: Array, level: float, pixel_mm: float) -> Array:
    """The grey of the soft tissue beside the bone, carried smoothly over the window."""
    known = (beside & (window <= np.percentile(window[beside], 75))).astype(np.float32)
    size = (int(3 / pixel_mm) | 1,) * 2
    total, weight = (cv2.blur(cv2.blur(one, size), size) for one in (known * window, known))
    return (total + 0.003 * level) / (weight + 0.003)


def push(pixels: Array, outline: Array, index: int, height: float, width: float) -> Array:
    """Warp the image outwards around a point of the outline, in place. Returns the new outline."""
    outwards = outwards_at(outline, index)
    centre = outline[index] + height / 2 * outwards
    # The warp fades slowly enough along the normal never to fold.
    widths = np.array([max(width, abs(height)), width])
    axes = np.column_stack([outwards, outwards[::-1] * (1, -1)]) / widths

    def moved(points: Array) -> Array:
        return np.exp(-0.5 * lengths((points - centre) @ axes) ** 2)[..., None] * height * outwards

    if patch := Patch.around(pixels, outline, centre, 3.5 * widths[0], 1):
        source = (patch.points - moved(patch.points))[..., ::-1].astype(np.float32)
        patch.pixels[:] = cv2.remap(
            pixels, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
    pushed = outline
    for _ in range(6):
        pushed = outline + moved(pushed)
    return pushed


def notched(outline: Array, closed: bool, lesion: Lesion) -> Array:
    """A densely sampled, `oriented` outline, led along the floor of the lesion."""
    inside = lesion.depth(outline) > 0
    steps = np.linspace(0, 2.5 * lesion.radius, 60)[:, None, None]
    inwards = outline[inside] - steps * normals(outline, closed, 4)[inside]
    floor = np.argmax(lesion.depth(inwards) <= 0, axis=0)
    result = outline.copy()
    result[inside] = inwards[floor, np.arange(len(floor))]
    return result


def outwards_at(outline: Array, index: int) -> Array:
    """The normal of a densely sampled, `oriented` outline at one of its points."""
    return normals(outline[max(index - 6, 0) : index + 7], False, 3)[min(index, 6)]


def random_ripples(rng: np.random.Generator) -> Array:
    return rng.normal(0, (0.12, 0.07, 0.04)) * np.exp(2j * np.pi * rng.random(3))


def random_lesion(
    rng: np.random.Generator, outline: Array, index: int, radius: float, least_loss: float = 0.45
) -> Lesion:
    """A plain bite out of a densely sampled, `oriented` outline at its point `index`."""
    return Lesion(
        centre=outline[index] + outwards_at(outline, index) * radius * rng.uniform(-0.4, 0.35),
        radius=radius,
        ripples=random_ripples(rng),
        loss=rng.uniform(least_loss, 1),
        rim=rng.uniform(0.1, 0.5) * (rng.random() < 0.35),
    )
