"""The seam for erosion classifiers: stretches of contour in, findings out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array
from osteoline.core.outline.given import from_outline, from_steps
from osteoline.core.outline.polygon import distances, visible_part
from osteoline.core.outline.strip import Strip
from osteoline.core.record import Bone, Part, as_array
from osteoline.core.shape.model import ShapeModel
from osteoline.core.view import View

REVIEW = "not measurable, review"

_LEAST_VISIBLE_MARGIN = 0.6


@dataclass(frozen=True)
class Stretch:
    """One bone's contour near one joint."""

    bone: str
    joint: str
    strip: Strip
    """Along the whole of the shape model's fit."""
    snakes: Array
    columns: Array
    """Those of the strip that belong to the stretch, in contour order."""
    span_mm: float
    """The bone's usual length."""
    distal: bool

    def points(self, offsets: Array) -> Array:
        """The points that lie these offsets outside the fit, one for each of `columns`."""
        return self.strip.curve[self.columns] + offsets[:, None] * self.strip.normals[self.columns]


@dataclass(frozen=True)
class Findings:
    """For each column of a stretch. The offsets are millimetres outside the shape model's fit."""

    probability: Array
    surface: Array
    """The offset of the bone's surface as it was before any erosion."""
    roof: Array
    """Where a lesion in this column would begin: at the surface, unless it is enclosed."""
    floor: Array
    """Where it would end."""


Classifier = Callable[[list[Stretch]], list[Findings]]


def stretch_of(bone: str, joint: str, strip: Strip, snakes: Array, anatomy: Anatomy) -> Stretch:
    spec = anatomy.bones[bone]
    along = strip.curve @ strip.axis * (1 if spec.distal == joint else -1)
    columns = visible_part(along > along.max() - anatomy.joints[joint].margins_mm[bone])
    return Stretch(bone, joint, strip, snakes, columns, spec.span_mm, spec.distal == joint)


class Stretches:
    """The stretches of one part's joints."""

    def __init__(
        self,
        view: View | None,
        part: Part,
        anatomy: Anatomy,
        shapes: dict[str, ShapeModel],
        own_steps: bool,
    ) -> None:
        self.view, self.part, self.anatomy, self.shapes = view, part, anatomy, shapes
        self.own_steps = own_steps
        self._traced: dict[str, tuple[Strip, Array]] = {}

    def at(self, joint: str) -> list[Stretch] | str:
        """A stretch for each of the joint's bones, or the reason why it cannot be read."""
        names, stretches = self.anatomy.joints[joint].margins_mm, []
        for name in names:
            bone = self.part.bones.get(name)
            ends = self.part.landmark_array(self.anatomy.bones[name].ends)
            if bone is None:
                return f"{name} has no outline"
            if not bone.reliable:
                return f"{REVIEW}: {name} is flagged: {bone.reason or 'unreliable'}"
            if self.view is None or len(bone.outline) < 4 or np.isnan(ends).any():
                return f"{name} needs both end landmarks and an outline of four points or more"
            if name not in self._traced:
                self._traced[name] = self._trace(self.view, name, bone, self.view.from_pixels(ends))
            stretch = stretch_of(name, joint, *self._traced[name], self.anatomy)
            visible = stretch.strip.on_image[stretch.columns]
            if visible.mean() < _LEAST_VISIBLE_MARGIN:
                return f"{name} is off the image at this joint"
            stretches.append(replace(stretch, columns=stretch.columns[visible]))
        return stretches

    def _trace(self, view: View, name: str, bone: Bone, ends: Array) -> tuple[Strip, Array]:
        if self.own_steps and _is_last_snake(bone):
            steps = {key: view.from_pixels(as_array(points)) for key, points in bone.steps.items()}
            return from_steps(view, steps, ends)
        outline = view.from_pixels(as_array(bone.outline))
        return from_outline(view, self.shapes[name], outline, bone.closed, ends)


def _is_last_snake(bone: Bone) -> bool:
    """An outline may have been changed without `edited` being set."""
    if bone.edited or not {"s1", "s2", "s3", "s4"} <= set(bone.steps):
        return False
    others = set(map(tuple, bone.outline)) - set(map(tuple, bone.steps["s4"]))
    return (
        not others or distances(np.array([*others]), np.array(bone.steps["s4"]), True).max() < 0.1
    )
