"""Strips and snakes for an outline that already exists: stored, imported or drawn."""

import numpy as np

from osteoline.core.geometry import Array, crossings, oriented, unit
from osteoline.core.outline.learned import EDGE_LAYOUT
from osteoline.core.outline.search import fit_to_outline
from osteoline.core.outline.snake import SNAKES, column_probabilities, run_snakes
from osteoline.core.outline.strip import Strip
from osteoline.core.shape.model import ShapeModel
from osteoline.core.view import View


def from_steps(view: View, steps: dict[str, Array], ends: Array) -> tuple[Strip, Array]:
    """The strip and the snakes' offsets that stored steps came from."""
    strip = Strip(view, EDGE_LAYOUT, steps["s1"], unit(ends[1] - ends[0]))
    return strip, np.array([((steps[s] - strip.curve) * strip.normals).sum(axis=1) for s in SNAKES])


def from_outline(
    view: View, model: ShapeModel, outline: Array, closed: bool, ends: Array
) -> tuple[Strip, Array]:
    """The shape model fitted to an outline, and snakes for which that outline is the evidence."""
    outline = oriented(outline)
    strip = Strip.around(view, EDGE_LAYOUT, fit_to_outline(model, outline, closed, ends).points)
    offsets = crossings(strip.curve, strip.normals, outline, closed)
    offsets = np.clip(np.where(np.abs(offsets) < 6, offsets, 0), *EDGE_LAYOUT.offsets[[0, -1]])
    scores = -np.abs(EDGE_LAYOUT.offsets[:, None] - offsets) / 0.1
    chances = {"": column_probabilities(scores)}
    return strip, run_snakes(chances, EDGE_LAYOUT, list(SNAKES.values()))[""]
