"""Snakes that move only up and down a strip, solved exactly by dynamic programming."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from osteoline.core.geometry import Array, smooth
from osteoline.core.outline.strip import Strip, StripLayout

_WRAP = 16
_MOST_CELLS = 400_000
"""Of the strips that are solved together; more would only fill memory."""
_AROUND = np.arange(-2, 3)[:, None]


@dataclass(frozen=True)
class Snake:
    rigidity: float
    """The energy of moving one millimetre up or down between columns."""
    smoothing: float
    """In columns."""


SNAKES = {"s2": Snake(70, 4.0), "s3": Snake(16, 1.5), "s4": Snake(5, 0.7)}


def column_probabilities(scores: Array) -> Array:
    """A softmax down each column."""
    weights = np.exp(np.maximum(scores - scores.max(axis=0), -10))
    return weights / weights.sum(axis=0)


def run_snakes(
    evidence: dict[str, Array],
    layout: StripLayout,
    snakes: list[Snake],
    open_ended: Collection[str] = (),
) -> dict[str, Array]:
    """For each strip's (rows, columns) probabilities, the (snakes, columns) offsets.

    Strips are closed unless named as `open_ended`.
    The forward-backward recursion sums over all paths, so there is no start to
    depend on, and the mean around the best row is finer than a row.
    """
    jumps = np.abs(layout.offsets[:, None] - layout.offsets)
    # The cap keeps products clear of underflow, which is slow and would cut off paths.
    transitions = np.array([np.exp(-np.minimum(s.rigidity * jumps, 150)) for s in snakes])
    paths: dict[str, Array] = {}
    names = sorted(evidence, key=lambda name: -evidence[name].shape[1])
    while names:
        count = max(_MOST_CELLS // (evidence[names[0]].size * len(snakes)), 1)
        group, names = {name: evidence[name] for name in names[:count]}, names[count:]
        for name, marginals in _marginals(group, transitions, open_ended):
            found = zip(peak_offsets(marginals, layout).T, snakes, strict=True)
            paths[name] = np.array(
                [smooth(p, s.smoothing, name not in open_ended) for p, s in found]
            )
    return {name: paths[name] for name in evidence}


def _marginals(
    evidence: dict[str, Array], transitions: Array, open_ended: Collection[str]
) -> Iterator[tuple[str, Array]]:
    """Each strip's (columns, snakes, rows) weights over all paths. The longest must come first."""
    names, rows = list(evidence), transitions.shape[-1]
    counts = np.array([evidence[name].shape[1] for name in names]) + _WRAP
    columns = np.empty((counts[0], len(names), 2, rows))
    for index, (name, count) in enumerate(zip(names, counts, strict=True)):
        for way, chances in enumerate((evidence[name].T, evidence[name].T[::-1])):
            lead_in = np.take(chances, np.arange(-_WRAP, 0), axis=0, mode="wrap")
            columns[:_WRAP, index, way] = 1 if name in open_ended else lead_in
            columns[_WRAP:count, index, way] = chances
    messages = _messages(columns.reshape(counts[0], -1, rows), np.repeat(counts, 2), transitions)
    for index, name in enumerate(names):
        own = np.s_[_WRAP : counts[index]]
        marginals = messages[own, :, 2 * index] * messages[own, :, 2 * index + 1][::-1]
        marginals *= columns[own, index, :1]
        yield name, marginals


def open_names(strips: dict[str, Strip]) -> set[str]:
    return {name for name, strip in strips.items() if not strip.closed}


def _messages(columns: Array, counts: Array, transitions: Array) -> Array:
    """What all earlier columns say about each row: (columns, snakes, strips, rows)."""
    messages = np.empty((len(columns), len(transitions), *columns.shape[1:]))
    messages[0] = 1
    total = np.ones((columns.shape[-1], 1))
    running = (counts > np.arange(1, len(columns))[:, None]).sum(axis=1)
    for step, strips in enumerate(running.tolist()):
        belief = messages[step, :, :strips] * columns[step, :strips]
        # Four steps are too few to underflow.
        if step % 4 == 0:
            belief /= belief @ total
        np.matmul(belief, transitions, out=messages[step + 1, :, :strips])
    return messages


def peak_offsets(weights: Array, layout: StripLayout) -> Array:
    """The mean offset around the heaviest row, with rows along the last axis."""
    flat = weights.reshape(-1, layout.rows)
    rows = np.minimum(np.maximum(flat.argmax(axis=1) + _AROUND, 0), layout.rows - 1)
    near = flat[np.arange(len(flat)), rows]
    return ((near * layout.offsets[rows]).sum(axis=0) / near.sum(axis=0)).reshape(
        weights.shape[:-1]
    )


def support(chances: Array, offsets: Array, layout: StripLayout, within: float) -> Array:
    """In each column, the probability that the boundary lies `within` mm of the offset."""
    return (chances * (np.abs(layout.offsets[:, None] - offsets) <= within)).sum(axis=0)
