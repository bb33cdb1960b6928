"""Masks as labels.

An image's mask is `<stem>_mask.png` beside it, or `<stem>.png` in a folder `masks` or `labels`
beside it or beside its folder. `<stem>_mask_<BONE>.png` and `masks/<BONE>/<stem>.png` name a bone.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, normals, oriented, runs, smooth
from osteoline.core.outline.polygon import simplified
from osteoline.core.record import Analysis, Bone, ImageInfo, Part, as_points
from osteoline.io.radiographs.reading import PICTURE_SUFFIXES, is_radiograph_file, read
from osteoline.training.dataset import Case

DEFAULT_BONE = "BONE"

_MASK_STEM = re.compile(r"(?P<stem>.+)[_.-]mask(?:[_.-](?P<bone>.+))?", re.IGNORECASE)
_MASK_FOLDERS = ("masks", "labels")
_MOST_BONES = 40
_LEAST_PIXELS = 50


def mask_cases(folder: Path, names: list[str]) -> Iterator[Case]:
    """The images in a folder that have masks. `names` are the bones of the values 1, 2, ..."""
    images, masks = defaultdict(list), []
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder).parts
        if not path.is_file() or any(part.startswith(".") for part in inside):
            continue
        if path.suffix.lower() in PICTURE_SUFFIXES and (meaning := _meaning(path, inside)):
            masks.append((path, *meaning))
        elif is_radiograph_file(path):
            images[path.stem].append(path)
    by_image = defaultdict(list)
    for path, home, stem, bone in masks:
        beside = [image for image in images[stem] if image.parent == home]
        near = beside or [image for image in images[stem] if image.parent.parent == home]
        if len(near) != 1:
            raise OsteolineError(
                f"{path}: {len(near) or 'no'} images named {stem} go with this mask"
            )
        by_image[near[0]].append((path, bone))
    for image, own in by_image.items():
        bones: dict[str, Bone] = {}
        shapes = set()
        for path, bone in own:
            labels = _values(path)
            bones |= _bones(path, labels, [bone] if bone else names)
            shapes.add(labels.shape)
        if len(shapes) > 1:
            raise OsteolineError(f"{image}: its masks differ in size")
        analysis = Analysis(image=ImageInfo(shape=shapes.pop()), parts=[Part(bones=bones)])
        yield Case(image, analysis, own[0][0])


def outline_of(mask: Array) -> Bone:
    """The largest region's outline, which is open where the region runs off the image."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    pixels = oriented(max(contours, key=cv2.contourArea)[:, 0, ::-1].astype(float))
    at_border = ((pixels == 0) | (pixels == np.array(mask.shape) - 1)).any(axis=1)
    closed = bool(at_border.mean() < 0.03 or at_border.all())
    if not closed:
        order = np.roll(np.arange(len(pixels)), -int(at_border.argmin()))
        cut = max(runs(at_border[order]), key=lambda run: run.stop - run.start)
        pixels = pixels[np.concatenate([order[cut.stop - 1 :], order[: cut.start + 1]])]
    curve = smooth(pixels, 1.5, closed)
    # This gives back what smoothing took from the bends.
    curve += smooth(pixels - curve, 1.5, closed)
    # The traced pixels lie just inside the edge.
    outwards = normals(curve, closed)
    curve += 0.5 * outwards * np.abs(outwards).max(axis=1, keepdims=True)
    return Bone(outline=as_points(simplified(curve, closed, 0.1)), closed=closed)


def _meaning(path: Path, inside: tuple[str, ...]) -> tuple[Path, str, str | None] | None:
    """For a mask: the folder of its image or of the image's folder, the stem, and the bone."""
    named = _MASK_STEM.fullmatch(path.stem)
    stem, bone = (named["stem"], named["bone"]) if named else (path.stem, None)
    for up, folder in enumerate(inside[-2:-4:-1]):
        if folder.lower() in _MASK_FOLDERS:
            return path.parents[up + 1], stem, path.parent.name if up else bone
    return (path.parent, stem, bone) if named else None


def _values(path: Path) -> Array:
    values = read(path).pixels
    with Image.open(path) as picture:
        if picture.mode == "P":
            return np.asarray(picture)
    # Smoothed edges and lossy files give a plain mask many greys.
    blurred = values.max() > _MOST_BONES and len(np.unique(values[::3])) > 8
    return values > values.max() / 2 if blurred else values


def _bones(path: Path, labels: Array, names: list[str]) -> dict[str, Bone]:
    values = np.unique(labels[labels != 0]).tolist()
    if not values or labels.all():
        raise OsteolineError(f"{path}: the mask needs a bone on a background of zeros")
    if len(values) == 1 and len(names) < 2:
        named = {names[0] if names else DEFAULT_BONE: values[0]}
    elif not names:
        named = {f"{DEFAULT_BONE}{value:g}": value for value in values}
    elif set(values) <= set(range(1, len(names) + 1)):
        named = {names[int(value) - 1]: value for value in values}
    else:
        raise OsteolineError(
            f"{path}: its values are not 1 to {len(names)}, one for each bone name"
        )
    bones = {}
    for name, value in named.items():
        mask = (labels == value).astype(np.uint8)
        areas = np.sort(cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA])
        if areas[-1] < _LEAST_PIXELS:
            raise OsteolineError(f"{path}: {name} covers only {areas[-1]} pixels")
        if areas[:-1].sum() > 0.2 * areas[-1]:
            raise OsteolineError(
                f"{path}: {name} is in several pieces; give each bone its own value"
            )
        bones[name] = outline_of(mask)
    return bones
