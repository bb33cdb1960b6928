"""All joints of a hand on one sheet: their subtractions, and a flicker between the visits."""

import io
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from osteoline.core.geometry import Array
from osteoline.core.radiograph import Radiograph
from osteoline.core.record.change import Change
from osteoline.io.change.pictures import LEGEND, SHAPE, CloseUp, subtracted
from osteoline.io.change.words import describe_difference, describe_scale

_LINE = 18
_TILES_ACROSS = 5
_FRAME_MS = 600
_PLAIN, _MARKED = (255, 255, 255), (255, 194, 10)


class Sheets:
    def __init__(self, change: Change, radiographs: Sequence[Radiograph], part: int) -> None:
        self.change, self.joints = change, change.parts[part].joints
        self.close_ups = {
            name: [CloseUp(change, radiographs, part, name, bone) for bone in joint.alignments]
            for name, joint in self.joints.items()
        }

    def subtractions(self) -> Array:
        """The last visit against the first, with each joint's numbers."""
        tiles = []
        for name, joint in self.joints.items():
            close_ups, last = self.close_ups[name], len(self.change.visits) - 1
            picture = subtracted(close_ups, last) if close_ups else _blank()
            space = describe_difference(joint.series[-1]).replace("±", "+/-")
            erosions = f"erosions: {joint.erosion_status or 'not compared'}"
            if close_ups and joint.space_change_mm is None and not joint.erosion_status:
                erosions = "the colours are unreliable"
            worse = joint.erosion_status in ("new", "grown")
            lines = [(f"{name} {space}", bool(joint.detected)), (erosions, worse)]
            tiles.append(_captioned(picture, lines))
        notes = [LEGEND, "Yellow: a detectable change.", describe_scale(self.change)]
        return _sheet(tiles, notes, _TILES_ACROSS)

    def flicker_gif(self) -> bytes:
        """A frame for each visit, and in it a tile for each bone, which stays still."""
        close_ups = [one for both in self.close_ups.values() for one in both]
        pictures = [one.aligned() for one in close_ups]
        frames = []
        for visit in range(len(self.change.visits)):
            tiles = [
                _captioned(
                    _blank() if (picture := own[visit]) is None else picture,
                    [(f"{one.joint}, on {one.bone}", False)],
                )
                for one, own in zip(close_ups, pictures, strict=True)
            ]
            sheet = _sheet(tiles, [f"Visit {visit + 1} of {len(self.change.visits)}"], 8)
            frames.append(Image.fromarray(sheet[..., 0]))
        file = io.BytesIO()
        frames[0].save(
            file, "GIF", save_all=True, append_images=frames[1:], duration=_FRAME_MS, loop=0
        )
        return file.getvalue()


def _blank() -> Array:
    return np.zeros((*SHAPE, 3), np.uint8)


def _captioned(picture: Array, lines: list[tuple[str, bool]]) -> Array:
    tile = np.pad(picture, [(len(lines) * _LINE + 6, 0), (2, 2), (0, 0)])
    for number, (text, marked) in enumerate(lines, 1):
        place, colour = (4, number * _LINE), _MARKED if marked else _PLAIN
        cv2.putText(tile, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.42, colour, 1, cv2.LINE_AA)
    return tile


def _sheet(tiles: list[Array], notes: list[str], across: int) -> Array:
    across = min(across, max(len(tiles), 3))
    tiles = tiles + [np.zeros_like(tiles[0])] * (-len(tiles) % across)
    rows = [np.hstack(tiles[start : start + across]) for start in range(0, len(tiles), across)]
    footer = _captioned(
        np.zeros((0, rows[0].shape[1] - 4, 3), np.uint8), [(n, False) for n in notes]
    )
    return np.vstack([*rows, footer])
