"""The default classifier: a network that reads a deep strip beside the snake's path."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import tee

import numpy as np

from osteoline.core.erosion.paper import Discriminant
from osteoline.core.erosion.stretch import Findings, Stretch
from osteoline.core.geometry import Array, cross, smooth
from osteoline.core.network import Network, logistic
from osteoline.core.outline.learned import strip_channels
from osteoline.core.outline.snake import column_probabilities, peak_offsets
from osteoline.core.outline.strip import Strip, StripLayout

DEEP_LAYOUT = StripLayout(rows=48, row_step=0.16, column_step=0.3, inward=5.84)
CHANNELS = 6
MAPS = ("lesion", "surface", "roof", "floor")

_CONTEXT_COLUMNS = 12
_NETWORK_STRIDE = 8
_SUSPICIOUS = -2.0
_THINNEST_ROOF_MM = 0.35


def deep_strip(strip: Strip, columns: Array) -> Strip:
    """Some columns of a strip, reaching far enough into the bone for a large erosion."""
    return replace(strip, layout=DEEP_LAYOUT, curve=strip.curve[columns], closed=False)


def texture_channels(strip: Strip, values: Array, snake: Array, span_mm: float) -> Array:
    """The network's input: texture, the gap to the snake, and where on which bone it is."""
    channels = np.empty((CHANNELS, *values.shape), np.float32)
    channels[:3] = strip_channels(values, strip.normals @ strip.axis)
    channels[3] = np.clip(DEEP_LAYOUT.offsets[:, None] - snake, -1, 1)
    channels[4] = 5 * smooth(cross(strip.normals, np.gradient(strip.normals, axis=0)), 2, False)
    channels[5] = np.log(span_mm / 35)
    return channels


@dataclass(frozen=True)
class Look:
    """What the network makes of one stretch."""

    maps: Array
    """(4, rows, columns) scores, in the order of `MAPS`."""
    hidden: Array
    """Its last hidden layer, as (channels, rows / 2, more columns)."""
    kept: Array
    """Which of those columns are the stretch's."""

    @cached_property
    def log_odds(self) -> Array:
        peak = self.maps[0].max(axis=0)
        return peak + np.log(np.exp(self.maps[0] - peak).sum(axis=0))

    @property
    def offsets(self) -> Array:
        """Of the surface, the roof and the floor."""
        chances = column_probabilities(self.maps[1:].transpose(1, 2, 0))
        return smooth(peak_offsets(chances.transpose(1, 2, 0), DEEP_LAYOUT), 0.7, False).T

    @property
    def features(self) -> Array:
        """For each column, what a classifier of the user's own labels learns from."""
        bands = [band.mean(axis=1) for band in np.split(self.hidden[..., self.kept], 4, axis=1)]
        return np.vstack([self.log_odds, *bands]).T


def looks(networks: tuple[Network, Network], stretches: list[Stretch]) -> list[Look]:
    """The first network reads each stretch. The second reads a suspicious one, with more of its
    surroundings and from right to left."""
    found = list(_read(networks[0], (_input(one, _CONTEXT_COLUMNS) for one in stretches)))
    again = [index for index, look in enumerate(found) if look.log_odds.max() > _SUSPICIOUS]
    wider = (_input(stretches[index], 2 * _CONTEXT_COLUMNS) for index in again)
    backwards = ((channels[..., ::-1], channels.shape[2] - 1 - kept) for channels, kept in wider)
    for look, index in zip(_read(networks[1], backwards), again, strict=True):
        found[index] = replace(found[index], maps=(found[index].maps + look.maps) / 2)
    return found


def _input(stretch: Stretch, context: int) -> tuple[Array, Array]:
    """The channels of the stretch and its surroundings, and which columns are its own."""
    count = len(stretch.strip.curve)
    kept = (stretch.columns - stretch.columns[0]) % count + context
    width = kept[-1] + 1 + context
    width += -width % _NETWORK_STRIDE
    columns = (stretch.columns[0] - context + np.arange(width)) % count
    strip = deep_strip(stretch.strip, columns)
    return texture_channels(strip, strip.values, stretch.snakes[-1, columns], stretch.span_mm), kept


def _read(network: Network, inputs: Iterable[tuple[Array, Array]]) -> Iterator[Look]:
    """A pass for each input, so that no joint sways another."""
    inputs, again = tee(inputs)
    outputs = network.each(channels[None] for channels, _ in inputs)
    for [output], (_, kept) in zip(outputs, again, strict=True):
        # The network works at half height and puts each pair of rows in two channels.
        maps = output[: 2 * len(MAPS), :, kept].reshape(len(MAPS), 2, -1, len(kept)).swapaxes(1, 2)
        yield Look(maps.reshape(len(MAPS), DEEP_LAYOUT.rows, -1), output[2 * len(MAPS) :], kept)


@dataclass(frozen=True)
class TextureClassifier:
    networks: tuple[Network, Network]
    adapted: Discriminant | None = None
    """Learned from a user's labels; it then gives the probabilities."""

    def __call__(self, stretches: list[Stretch]) -> list[Findings]:
        return [self._findings(look) for look in looks(self.networks, stretches)]

    def _findings(self, look: Look) -> Findings:
        log_odds = self.adapted(look.features) if self.adapted else look.log_odds
        surface, roof, floor = look.offsets
        roof = np.where(roof < surface - _THINNEST_ROOF_MM, roof, surface)
        return Findings(logistic(log_odds), surface, roof, np.minimum(floor, roof))
