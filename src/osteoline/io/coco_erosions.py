"""Erosion labels from COCO files, as masks (RLE) or polygons."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args

import cv2
import numpy as np
from pycocotools import mask as rle
from pydantic import BaseModel, ValidationError

from osteoline.core.errors import OsteolineError, first_fault
from osteoline.core.geometry import Array
from osteoline.core.radiograph import check_shape
from osteoline.core.record import Analysis, Erosion, ImageInfo, Part, as_points

Meaning = Literal["erosion", "doubtful", "other"]
MEANINGS = get_args(Meaning)
DOUBTFUL = "doubtful"
"""The `reason` of a label whose joint is neither learned from nor scored."""


class _Image(BaseModel):
    id: int | str
    file_name: str
    height: int
    width: int


class _Category(BaseModel):
    id: int | str
    name: str


class _Runs(BaseModel):
    size: tuple[int, int]
    counts: str | list[int]


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    segmentation: _Runs | list[list[float]]


class _Coco(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def read_coco_erosions(path: Path, names: Mapping[str, str]) -> list[Analysis]:
    """An analysis for each image of the file, with `image.file` as the file states it.

    `names` says what each category means: one of `MEANINGS`. A category that is called
    "erosion", or is the only one in use, needs no entry.
    """
    try:
        coco = _Coco.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise OsteolineError(f"{path}: not COCO with outlines ({first_fault(error)})") from error
    except (ValueError, RecursionError) as error:
        raise OsteolineError(f"{path}: not valid JSON ({error})") from error
    meanings = _meanings(path, coco, names)
    images = {image.id: image for image in coco.images}
    erosions: dict[int | str, list[Erosion]] = defaultdict(list)
    for label in coco.annotations:
        if label.image_id not in images or label.category_id not in meanings:
            raise OsteolineError(f"{path}: an annotation names an image or category it lacks")
        if (meaning := meanings[label.category_id]) != "other":
            reason = DOUBTFUL if meaning == "doubtful" else None
            erosions[label.image_id] += [
                Erosion(point=outline.mean(axis=0), outline=as_points(outline), reason=reason)
                for outline in _outlines(path, label.segmentation, images[label.image_id])
            ]
    return [
        Analysis(
            origin=path.name,
            image=ImageInfo(file=image.file_name, shape=(image.height, image.width)),
            parts=[Part(erosions=erosions[image.id])],
        )
        for image in coco.images
    ]


def _meanings(path: Path, coco: _Coco, names: Mapping[str, str]) -> dict[int | str, str]:
    if wrong := set(names.values()) - set(MEANINGS):
        raise OsteolineError(f"a category can mean {', '.join(MEANINGS)}, but not {min(wrong)!r}")
    ids = {label.category_id for label in coco.annotations}
    used = {category.id: category.name for category in coco.categories if category.id in ids}
    implied = {
        name: "erosion"
        for name in used.values()
        if name.lower() in ("erosion", "erosions") or (len(used) == 1 and not names)
    }
    known = implied | dict(names)
    if unknown := sorted(set(used.values()) - set(known)):
        raise OsteolineError(
            f"{path}: say what the categories {', '.join(map(repr, unknown))} mean, as in"
            f" --names '{unknown[0]}=erosion'; the meanings are {', '.join(MEANINGS)}"
        )
    return {number: known[name] for number, name in used.items()}


def _outlines(path: Path, shape: _Runs | list[list[float]], image: _Image) -> list[Array]:
    if isinstance(shape, list):
        if not shape or any(len(polygon) < 6 or len(polygon) % 2 for polygon in shape):
            raise OsteolineError(f"{path}: a label of {image.file_name} is no polygon")
        # COCO counts (x, y) from the corner of the first pixel.
        return [np.reshape(polygon, (-1, 2))[:, ::-1] - 0.5 for polygon in shape]
    if shape.size != (image.height, image.width):
        raise OsteolineError(f"{path}: a mask of {image.file_name} is not of the image's size")
    check_shape(shape.size)
    runs = {"size": list(shape.size), "counts": shape.counts}
    try:
        mask = rle.decode(
            runs if isinstance(shape.counts, str) else rle.frPyObjects(runs, *shape.size)
        )
    except (ValueError, OverflowError) as error:
        raise OsteolineError(f"{path}: a mask of {image.file_name} is damaged") from error
    contours = cv2.findContours(mask.T, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [contour[:, 0].astype(float) for contour in contours]
