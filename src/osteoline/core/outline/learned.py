"""Boundary evidence from a network that reads strips."""

from dataclasses import dataclass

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
        return {name: self._scores(name, strip) for name, strip in strips.items()}

    def _scores(self, name: str, strip: Strip) -> Array:
        """One strip at a time stays in the processor's cache, and no bone sways another."""
        count = len(strip.curve)
        index = strip.extended(WRAP_COLUMNS, WRAP_COLUMNS + -count % _NETWORK_STRIDE)
        channels = strip_channels(strip.values[:, index], strip.normals[index] @ strip.axis)
        if self.places:
            channels = with_places(channels, self.places[name], strip.knots, index)
        if self.both_ways:
            forwards, backwards = self.network(np.stack([channels, channels[..., ::-1]]))
            scores = (forwards + backwards[..., ::-1]) / 2
        else:
            [scores] = self.network(channels[None])
        # The network works at half height and puts each pair of rows in two channels.
        kept = scores[..., WRAP_COLUMNS : WRAP_COLUMNS + count]
        return kept.transpose(1, 0, 2).reshape(self.layout.rows, -1)
