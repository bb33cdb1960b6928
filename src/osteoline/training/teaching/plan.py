"""What a dataset can teach: its bones, their anatomy, and what a bundled model lends to it."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from osteoline.api import locate_joints
from osteoline.core.errors import AnatomyNotFoundError, OsteolineError
from osteoline.core.geometry import lengths
from osteoline.core.record import Part
from osteoline.io.model.folder import Model, bundled_names, load_model
from osteoline.training.teaching.correspondence import TaughtBone, known_bone, new_bone
from osteoline.training.teaching.examples import (
    LEAST_CASES,
    Example,
    evenly,
    images,
    require_enough,
)

Progress = Callable[[str, int, int], object]
"""Is told what is being done, and how many of how many steps of it are behind."""


@dataclass(frozen=True)
class Plan:
    name: str
    examples: list[Example]
    bones: list[TaughtBone]
    base: Model
    extends: bool
    """Whether the model keeps the base's bones, joints and measures."""
    located: bool
    """Whether the base finds its anatomy on the training images."""

    def is_known(self, name: str) -> bool:
        """Whether the base brings this bone or landmark."""
        anatomy = self.base.anatomy
        return self.extends and (name in anatomy.bones or name in anatomy.landmarks)


def plan(examples: list[Example], name: str | None, notes: list[str], progress: Progress) -> Plan:
    by_bone = defaultdict(list)
    for example in examples:
        for bone in example.part.bones:
            by_bone[bone].append(example)
    base = load_model(name if name in bundled_names() else "hand")
    if base.has("places.npz") and set(by_bone) - set(base.anatomy.bones):
        # That evidence is tied to its own contours.
        base = load_model("hand")
    anatomy, probes = base.anatomy, evenly(examples, LEAST_CASES)
    progress("Looking for a bundled anatomy", 0, 1)
    located = np.mean([_locate(example, base) for example in probes]) > 0.5
    sized = all(anatomy.relative_size(e.part.landmark_array(anatomy.names)) for e in examples)
    extends = bool(name in (None, anatomy.name) and (located or sized))
    known = set(anatomy.bones) if extends else set()
    for bone in list(by_bone):
        is_rare = images(by_bone[bone]) < LEAST_CASES <= max(map(images, by_bone.values()))
        if bone in known and is_rare:
            notes.append(f"{bone} stays as bundled: it has under {LEAST_CASES} outlines.")
            del by_bone[bone]
        else:
            require_enough(by_bone[bone], f"an outline of {bone}")
    for index, example in enumerate(examples if located else []):
        progress("Locating the bundled landmarks", index, len(examples))
        _borrow_landmarks(example, base, known, example in probes)
    bones = []
    for index, (bone, own) in enumerate(by_bone.items()):
        progress("Finding corresponding points", index, len(by_bone))
        if bone in known:
            bones.append(known_bone(bone, own, anatomy, base.shapes[bone]))
        else:
            bones.append(new_bone(bone, own, may_mirror=len(by_bone) == 1))
    if not bones and not extends and max(len(e.part.landmarks) for e in examples) < 3:
        raise OsteolineError(f"{examples[0].file}: training needs outlines, or three landmarks")
    name = anatomy.name if extends else name or "_".join(by_bone).lower()[:40]
    return Plan(name, examples, bones, base, extends, bool(located))


def _locate(example: Example, base: Model) -> bool:
    """Let the bundled model find the part that the labels lie on."""
    with suppress(AnatomyNotFoundError):
        parts = locate_joints(example.case.read(), anatomy=base).parts
        example.found = min(parts, key=lambda part: _apart(part, example.part))
        marks = example.found.landmarks.values()
        if np.mean([mark.reliable for mark in marks]) < 0.5:
            example.found = None
    return example.found is not None


def _apart(found: Part, labelled: Part) -> float:
    return float(lengths(found.landmark_array(list(found.landmarks)) - labelled.centre).min())


def _borrow_landmarks(example: Example, base: Model, known: set[str], is_probed: bool) -> None:
    """Locate the part, if its labels lack a side or landmarks, or have something new to place."""
    part, anatomy = example.part, base.anatomy
    needed = {mark for bone in known & set(part.bones) for mark in anatomy.bones[bone].anchors}
    is_new = set(part.bones) - known or set(part.landmarks) - set(anatomy.landmarks)
    lacks_side = not part.side and not anatomy.symmetric
    if not is_probed and (is_new or lacks_side or needed - set(part.landmarks)):
        _locate(example, base)
    if found := example.found:
        part.side, part.inverted = part.side or found.side, part.inverted or found.inverted
        part.landmarks = {n: m for n, m in found.landmarks.items() if n in needed} | part.landmarks
