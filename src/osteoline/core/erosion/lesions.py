"""From per-point probabilities to margins and lesions (Langs 2003, section 4.2.5)."""

import numpy as np

from osteoline.core.geometry import Array, runs
from osteoline.core.outline.polygon import visible_part
from osteoline.core.outline.strip import Strip

_WIDEST_GAP_MM = 0.7
_SHORTEST_LESION_MM = 1.0


def margin_columns(strip: Strip, distal: bool, reach_mm: float) -> Array:
    """In contour order, the columns within `reach_mm` of one end of the bone."""
    along = strip.curve @ strip.axis * (1 if distal else -1)
    return visible_part(along > along.max() - reach_mm)


def cleaned(eroded: Array, step_mm: float) -> Array:
    """Labels along a contour with short gaps closed and lone points dropped."""
    result = eroded.copy()
    for gap in runs(~eroded):
        inner = gap.start > 0 and gap.stop < len(eroded)
        if inner and (gap.stop - gap.start) * step_mm <= _WIDEST_GAP_MM:
            result[gap] = True
    for run in runs(result):
        if (run.stop - run.start) * step_mm < _SHORTEST_LESION_MM:
            result[run] = False
    return result


def depths(offsets: Array, lesion: slice) -> Array:
    """How far the contour lies below the line between the lesion's two rims."""
    rims = [max(lesion.start - 1, 0), min(lesion.stop, len(offsets) - 1)]
    bridge = np.interp(np.arange(lesion.start, lesion.stop), rims, offsets[rims])
    return np.maximum(bridge - offsets[lesion], 0)
