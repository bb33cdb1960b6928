"""Boundary evidence from a network that reads strips."""

from dataclasses import dataclass
from itertools import starmap

import cv2
import numpy as np

from osteoline.core.geometry import Array, interpolate
from osteoline.core.network import Network
from osteoline.core.outline.strip import Strip, StripLayout

SEARCH_LAYOUT = StripLayout(rows=32, row_step=0.35, column_step=0.7, inward=5.425)
EDGE_LAYOUT = StripLayout(rows=48, row_step=0.125, column_step=0.3, inward=3.4375)

WRAP_COLUMNS = 12
_NETWORK_STRIDE = 8


def standardized(values: Array, columns: int = 31) -> Array:
    """Strip values less their local mean, over their local SD."""

    def local_mean(image: Array) -> Array:
        return cv2.blur(image.mean(axis=0, keepdims=True), (columns, 1))

    centred = values - local_mean(values)
    variance = local_mean(centred**2)
    return centred / np.sqrt(variance + 0.01 * variance.mean() + 1e-20)


def strip_channels(values: Array, facing: Array) -> Array:
    """The network's input. `facing` is 1 at a bone's distal end and -1 at its proximal end."""
    channels = np.empty((3, *values.shape), np.float32)
    channels[0] = standardized(values)
    channels[1] = 0.5 * cv2.Sobel(channels[0], -1, 0, 1, borderType=cv2.BORDER_REPLICATE)
    channels[2] = facing
    return channels


def with_places(channels: Array, places: Array, knots: Array, columns: Array) -> Array:
    """The channels, followed by the (knots, codes) `places` as interpolated at those columns."""
    codes = interpolate(places, knots, columns).T.astype(np.float32)
    return np.concatenate([channels, np.repeat(codes[:, None], channels.shape[1], axis=1)])


@dataclass(frozen=True)
class LearnedEvidence:
    network: Network
    layout: StripLayout
    both_ways: bool = False
    """Also read the strips from right to left, and average."""
    places: dict[str, Array] | None = None
    """For each point of each shape, further inputs that tell the network where on it it is."""

    def __call__(self, strips: dict[str, Strip]) -> dict[str, Array]:
        """For each strip pixel, the log-odds within its column that the boundary is there."""
        # A pass for each strip stays in the processor's cache, and lets no bone sway another.
        outputs = self.network.each(starmap(self._batch, strips.items()))
        return {
            name: self._scores(output, len(strip.curve))
            for output, (name, strip) in zip(outputs, strips.items(), strict=True)
        }

    def _batch(self, name: str, strip: Strip) -> Array:
        index = strip.extended(WRAP_COLUMNS, WRAP_COLUMNS + -len(strip.curve) % _NETWORK_STRIDE)
        channels = strip_channels(strip.values[:, index], strip.normals[index] @ strip.axis)
        if self.places:
            channels = with_places(channels, self.places[name], strip.knots, index)
        return np.array([channels, channels[..., ::-1]]) if self.both_ways else channels[None]

    def _scores(self, output: Array, columns: int) -> Array:
        scores = (output[0] + output[1, ..., ::-1]) / 2 if self.both_ways else output[0]
        # The network works at half height and puts each pair of rows in two channels.
        kept = scores[..., WRAP_COLUMNS : WRAP_COLUMNS + columns]
        return kept.transpose(1, 0, 2).reshape(self.layout.rows, -1)
