"""The bones and erosions that enclose an area, and the pixels inside them."""

from dataclasses import dataclass

import numpy as np

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, arc_positions, lengths
from osteoline.core.radiograph import check_shape
from osteoline.core.record import Analysis, Bone, as_array
from osteoline.io.export import items
from osteoline.io.model.folder import bundled_anatomy

# Of an open outline's length. A shaft that was cut off is narrower, and a mere arc is wider.
_WIDEST_OPENING = 0.4


@dataclass(frozen=True)
class Region:
    part: int
    kind: str
    """Either `bone` or `erosion`."""
    number: int
    """A bone's place in the anatomy, or an erosion's as in `lesions.csv`; from 1."""
    name: str
    outline: Array
    edited: bool

    @property
    def title(self) -> str:
        return f"{self.name}, part {self.part}"

    def paint(self, picture: Array, value: int) -> None:
        """Set the pixels whose centres lie inside the outline."""
        corner, mask = self.mask(picture.shape)
        picture[corner[0] :, corner[1] :][: mask.shape[0], : mask.shape[1]][mask] = value

    def mask(self, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """The top left pixel of a box around the region, and the mask of that box."""
        low = np.clip(np.ceil(self.outline.min(axis=0)), 0, shape).astype(int)
        rows, columns = np.clip(np.ceil(self.outline.max(axis=0)), 0, shape).astype(int) - low
        start = self.outline - low
        end = np.roll(start, -1, axis=0)
        row = np.arange(rows)[:, None]
        row, edge = np.nonzero((start[:, 0] <= row) != (end[:, 0] <= row))
        along = (end - start)[edge]
        column = start[edge, 1] + (row - start[edge, 0]) * along[:, 1] / along[:, 0]
        # A pixel is inside if an odd number of edges cross its row to its left.
        crossed = np.zeros((rows, columns + 1), bool)
        np.logical_xor.at(crossed, (row, np.clip(np.ceil(column), 0, columns).astype(int)), True)
        return low, np.logical_xor.accumulate(crossed, axis=1)[:, :-1]


def trusted(bone: Bone) -> bool:
    return bone.reliable and not bone.stale and len(bone.outline) > 1


def encloses(bone: Bone) -> bool:
    """Whether the outline bounds an area, once any opening is closed by a straight line."""
    outline = as_array(bone.outline)
    return len(outline) > 2 and bool(
        bone.closed
        or lengths(outline[0] - outline[-1]) < _WIDEST_OPENING * arc_positions(outline)[-1]
    )


def erosion_name(item: items.LesionItem) -> str:
    return f"erosion {item.index}" + (f" of {item.erosion.bone}" if item.erosion.bone else "")


def regions(analysis: Analysis) -> list[Region]:
    """Without flagged bones, rejected erosions and erosions that have no outline."""
    anatomy = bundled_anatomy(analysis.anatomy)
    found = []
    for number, part in enumerate(analysis.parts, 1):
        order = dict.fromkeys([*(anatomy.bones if anatomy else []), *part.bones])
        for index, name in enumerate(order, 1):
            if (bone := part.bones.get(name)) and trusted(bone) and encloses(bone):
                edited = bone.by_reader
                found.append(Region(number, "bone", index, name, as_array(bone.outline), edited))
    for item in items.lesions(analysis):
        if len(outline := np.array(item.erosion.outline)) > 2:
            own = (item.index, erosion_name(item), outline, item.erosion.edited)
            found.append(Region(item.number or 1, "erosion", *own))
    return found


def shape_of(analysis: Analysis) -> tuple[int, int]:
    if not analysis.image.shape:
        raise OsteolineError("the analysis does not state the size of its image")
    check_shape(analysis.image.shape)
    return analysis.image.shape
