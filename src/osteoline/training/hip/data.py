"""The labelled pelvises that the hip model learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from osteoline.core import geometry
from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import MIRROR, Array, lengths
from osteoline.core.locate.frames import upright
from osteoline.core.record import Landmark, Part, as_array, as_points
from osteoline.core.view import View
from osteoline.io.analysis_file import load
from osteoline.training.dataset import Case, analysis_files, cases, packed_cases
from osteoline.training.hip import femur_shafts
from osteoline.training.hip.femurs import Reference, reference

# Each left contour's landmarks in the labels' order, the number of steps between them, and
# whether it must be reversed for its normals to point out of the bone.
_CONTOURS = {
    "ILIUM": (("ROOF_OUTER", "ILIAC_OUTER", "ILIAC_CREST"), (20, 14), False),
    "BRIM": (("SACROILIAC", "PUBIS_TOP"), (28,), False),
    "ROOF": (("ROOF_OUTER", "ROOF_INNER"), (12,), True),
    "TEARDROP": (("TEARDROP_OUTER", "TEARDROP_TIP", "TEARDROP_INNER"), (8, 8), True),
    "FORAMEN": (("FORAMEN_OUTER", "FORAMEN_INNER", "FORAMEN_OUTER"), (14, 18), False),
    "ISCHIUM": (("ISCHIUM_TOP", "TUBEROSITY", "PUBIS_BOTTOM"), (14, 14), True),
}
VALIDATION = ("038", "063", "067", "085", "096", "166", "322")
"""The films of `train/` on which settings are chosen and the confidence is calibrated."""


@dataclass(frozen=True)
class Contour:
    curve: Array
    shape: Array
    """Its corresponding points, then its anchors."""
    reliable: bool


@dataclass(frozen=True)
class Pelvis:
    """A labelled pelvis, upright and of adult size, with the contours of its left side."""

    case: str
    view: View
    points: Array
    sure: Array
    """Which landmarks could be seen."""
    contours: dict[str, Contour]

    @classmethod
    def of(cls, case: Case, film: View, anatomy: Anatomy, mirrored: bool) -> Self:
        """In mirror image, the right side serves as a further left one."""
        part = case.labels.parts[0]
        own = anatomy.twin if mirrored else str
        names = [own(name) for name in anatomy.names]
        seen = film.through(MIRROR if mirrored else np.eye(2))
        view, points = upright(seen, seen.from_pixels(part.landmark_array(names)), anatomy)
        marks, contours = dict(zip(anatomy.names, points, strict=True)), {}
        for name, spec in anatomy.bones.items():
            if name.endswith("_L"):
                bone = part.bones[own(name)]
                curve = view.from_pixels(as_array(bone.outline))
                if name == "FEMUR_L":
                    curve, shape = femur_shafts.lengthened(reference(curve), view)
                else:
                    curve, shape = _corresponding(name, curve, bone.closed, marks)
                anchors = points[anatomy.indices(spec.anchors)]
                contours[name] = Contour(curve, np.concatenate([shape, anchors]), bone.reliable)
        sure = np.array([part.landmarks[name].reliable for name in names])
        return cls(case.name, view, points, sure, contours)


def _corresponding(
    name: str, curve: Array, closed: bool, marks: dict[str, Array]
) -> tuple[Array, Array]:
    names, counts, backwards = _CONTOURS[name.removesuffix("_L")]
    curve = geometry.resample(geometry.close(curve) if closed else curve, 0.3, False)
    between = [int(lengths(curve - marks[f"{mark}_L"]).argmin()) for mark in names[1:-1]]
    shape = femur_shafts.spread(curve, np.array([0, *between, len(curve) - 1]), counts)
    order = slice(None, -1 if closed else None, -1 if backwards else 1)
    return curve[order], shape[order]


@dataclass(frozen=True)
class HipData:
    root: Path
    labels: Path

    @cached_property
    def cases(self) -> list[Case]:
        """`pelvis/train`, with the project's pelvis labels and the femurs' landmarks."""
        text = (self.labels / "lesser_trochanters.json").read_bytes()
        lesser = TypeAdapter(dict[str, dict[str, Landmark]]).validate_json(text)
        merged = self.merged("train", "pelvis.jsonl.gz")
        for case in merged:
            case.labels.parts[0].landmarks |= lesser[case.image.name]
        return merged

    def merged(self, split: str, pack: str) -> list[Case]:
        """A split's femurs with the landmarks that they imply, and the pack's pelvis labels."""
        own = {
            case.name: case.labels.parts[0] for case in packed_cases(self.labels / pack, self.root)
        }
        merged = []
        for case in cases(self.root / "pelvis" / split):
            part = Part(landmarks=own[case.name].landmarks, bones=own[case.name].bones)
            for name, bone in case.labels.parts[0].bones.items():
                femur = reference(as_array(bone.outline))
                head, tip = as_points(np.array([femur.centre, femur.outline[femur.anchors[1]]]))
                part.bones[name] = bone
                part.landmarks[f"HEAD{name[-2:]}"] = Landmark(point=head)
                part.landmarks[f"TROCHANTER{name[-2:]}"] = Landmark(point=tip)
            merged.append(replace(case, labels=case.labels.model_copy(update={"parts": [part]})))
        return merged

    def pelvises(self, anatomy: Anatomy) -> list[Pelvis]:
        """Each film as it is, and in mirror image."""
        films = [(case, case.read().view) for case in self.cases]
        return [Pelvis.of(*film, anatomy, mirrored) for film in films for mirrored in (False, True)]

    def bare_femurs(self) -> list[Reference]:
        """The outlines that have no image, each as a left one."""
        return [
            reference(as_array(bone.outline) @ (MIRROR if name == "FEMUR_R" else np.eye(2)))
            for path in analysis_files(self.root / "pelvis" / "shapes_only")
            for name, bone in load(path).parts[0].bones.items()
        ]

    def other_films(self) -> list[View]:
        """Radiographs without a pelvis."""
        every = {"hand_landmarks": 5, "hand_keypoints": 6, "metacarpals": 6, "mcp_joints": 100}
        return [
            case.read().view
            for folder, step in every.items()
            for case in cases(self.root / folder / "train")[::step]
        ]
