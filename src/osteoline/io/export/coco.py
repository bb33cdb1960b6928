"""Outlines and landmarks in the COCO format, written one film at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from osteoline.core.geometry import Array, signed_area
from osteoline.core.record import Analysis, Part
from osteoline.core.version import VERSION
from osteoline.io.export.columns import claim
from osteoline.io.export.regions import regions, shape_of
from osteoline.io.files import open_atomically
from osteoline.io.model.folder import bundled_anatomy

FILE = "coco.json"


class Coco:
    """Annotations go straight to the file; only the list of images is held."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._annotations = file, 0
        self.images: list[dict[str, Any]] = []
        self.categories: dict[tuple[str, ...], dict[str, Any]] = {}

    def add(self, analysis: Analysis, image: str) -> None:
        height, width = shape_of(analysis)
        facts = analysis.image.model_dump(include={"spacing_mm", "spacing_source", "spacing_error"})
        number = len(self.images) + 1
        self.images.append(
            {"id": number, "file_name": image, "height": height, "width": width, **facts}
        )
        anatomy = bundled_anatomy(analysis.anatomy)
        # A bundled anatomy's categories have the same ids in every export.
        for name in [*anatomy.bones, "erosion"] if anatomy else []:
            self._category("erosion" if name == "erosion" else "bone", name)
        for region in regions(analysis):
            name = region.name if region.kind == "bone" else region.kind
            self._write(
                self._category(region.kind, name),
                region.outline,
                segmentation=[_xy(region.outline).ravel().tolist()],
                area=round(abs(signed_area(region.outline)), 2),
                attributes={"part": region.part, "name": region.name, "edited": region.edited},
            )
        for number, part in enumerate(analysis.parts, 1):
            names = anatomy.names if anatomy else list(part.landmarks)
            self._add_landmarks(analysis.anatomy, number, part, names)

    def _add_landmarks(self, anatomy: str, number: int, part: Part, names: list[str]) -> None:
        points = part.landmark_array(names)
        known = np.array(
            [name in part.landmarks and part.landmarks[name].reliable for name in names]
        )
        if not known.any():
            return
        keypoints = np.where(known[:, None], np.column_stack([_xy(points), 2 * known]), 0)
        self._write(
            self._category("landmarks", anatomy, *names),
            points[known],
            keypoints=keypoints.ravel().tolist(),
            num_keypoints=int(known.sum()),
            area=round(float(np.ptp(points[known], axis=0).prod()), 2),
            attributes={"part": number, "side": part.side, "laterality": part.laterality},
        )

    def _category(self, kind: str, name: str, *keypoints: str) -> int:
        category = {"id": len(self.categories) + 1, "name": name, "supercategory": kind}
        if keypoints:
            category |= {"keypoints": keypoints, "skeleton": []}
        return self.categories.setdefault((kind, name, *keypoints), category)["id"]

    def _write(self, category: int, points: Array, **fields: Any) -> None:
        self._annotations += 1
        places = _xy(points)
        annotation = {
            "id": self._annotations,
            "image_id": len(self.images),
            "category_id": category,
            "iscrowd": 0,
            "bbox": np.round([*places.min(axis=0), *np.ptp(places, axis=0)], 2).tolist(),
        }
        self._file.write(b"," * (self._annotations > 1) + _json(annotation | fields))


@contextmanager
def open_coco(path: Path) -> Iterator[Coco]:
    info = {"description": "Osteoline's outlines and landmarks", "version": VERSION}
    with open_atomically(claim(path, '{"info":{"description":"Osteoline')) as file:
        file.write(b'{"info":%b,"licenses":[],"annotations":[' % _json(info))
        yield (coco := Coco(file))
        categories = list(coco.categories.values())
        file.write(b'],"images":%b,"categories":%b}' % (_json(coco.images), _json(categories)))


def _xy(points: Array) -> Array:
    """COCO counts (x, y) from the corner of the first pixel."""
    return np.round(points[:, ::-1] + 0.5, 2)


def _json(content: object) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode()
