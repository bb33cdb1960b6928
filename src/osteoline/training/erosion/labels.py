"""Users' erosion labels: finding them, and matching them to the joints of an analysis."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from osteoline.core.erosion.stretch import REVIEW
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, lengths
from osteoline.core.record import Analysis, Erosion, Part
from osteoline.io.analysis_file import is_readers_work
from osteoline.io.coco_erosions import DOUBTFUL, read_coco_erosions
from osteoline.training.dataset import Case

_FARTHEST_FROM_MARGIN_MM = 6
_FARTHEST_FROM_JOINT_MM = 14


def coco_cases(folders: Iterable[Path], coco: Path, names: Mapping[str, str]) -> list[Case]:
    """The images of one COCO file, or of each file of that name within the folders."""
    folders, cases = list(folders), []
    files = [coco] if coco.is_file() else [f for d in folders for f in sorted(d.rglob(coco.name))]
    if not files:
        raise OsteolineError(f"{coco}: there is no such COCO file, in the dataset or beside it")
    for file in files:
        for labels in read_coco_erosions(file, names):
            name = str(labels.image.file).replace("\\", "/")
            places = [folder / name for folder in (file.parent, *folders)]
            if not (image := next(filter(Path.is_file, places), None)):
                raise OsteolineError(f"{file}: its image {name} was not found")
            cases.append(Case(image, labels))
    return cases


def _is_read(labels: Analysis) -> bool:
    """Whether its erosions are more than automatic marks that nobody has looked at."""
    return (
        "classifier" not in labels.methods
        or any(reading.read for reading in labels.readings.values())
        or any(erosion.by_reader for part in labels.parts for erosion in part.erosions)
    )


def erosion_cases(cases: Iterable[Case]) -> list[Case]:
    """The cases to learn erosions from, clean ones included; none if no case places one."""
    cases = [case for case in cases if _is_read(case.labels)]
    return cases if any(p.erosions for case in cases for p in case.labels.parts) else []


@dataclass(frozen=True)
class LabelledJoint:
    part: Part
    """The found one."""
    name: str
    eroded: bool
    lesions: list[Erosion]


def labelled_joints(found: Analysis, labels: Analysis) -> Iterator[LabelledJoint]:
    """Each joint whose state the labels give.

    A labelled part speaks of the joints that it lists with a probability. If it lists none but
    has a list of erosions, even an empty one, it speaks of all.
    """
    if not is_readers_work(labels):
        return
    spacing = np.array(found.image.spacing_mm or (1.0, 1.0))
    for truth in labels.parts:
        parts = found.parts
        if truth.landmarks or truth.bones:
            parts = [min(parts, key=lambda p: lengths(p.centre - truth.centre), default=Part())]
        stated = {n: j.erosion_probability for n, j in truth.joints.items()}
        stated = {name: value for name, value in stated.items() if value is not None}
        whole = not stated and "erosions" in truth.model_fields_set
        lesions = [(one, _home(one, parts, spacing)) for one in truth.erosions if one.counts]
        for index, part in enumerate(parts):
            present = [
                name for name in part.joints if name in part.landmarks and _in_view(part, name)
            ]
            for name in present if whole else stated:
                own = [lesion for lesion, home in lesions if home == (index, name)]
                certain = [lesion for lesion in own if lesion.reason != DOUBTFUL]
                # A reader who rejected every mark has called the joint clean.
                rejected = any(one.joint == name for one in truth.erosions)
                graded = stated.get(name) == 1 and not rejected
                if certain or not own:
                    yield LabelledJoint(part, name, bool(certain) or graded, certain)


def _in_view(part: Part, joint: str) -> bool:
    reason = part.joints[joint].reason or ""
    return not reason or reason.startswith(REVIEW)


def _home(lesion: Erosion, parts: list[Part], spacing: Array) -> tuple[int, str] | None:
    """The part and joint that a label belongs to; None for one elsewhere, as in the wrist."""
    if lesion.joint and len(parts) == 1:
        return 0, lesion.joint
    homes = {}
    for index, part in enumerate(parts):
        for name in part.joints.keys() & part.landmarks.keys():
            contour = [point for m in part.margins if m.joint == name for point in m.points]
            limit = _FARTHEST_FROM_MARGIN_MM if contour else _FARTHEST_FROM_JOINT_MM
            points = np.array(contour or [part.landmarks[name].point])
            homes[index, name] = lengths((points - lesion.point) * spacing).min() / limit
    nearest = min(homes, key=lambda home: homes[home], default=None)
    return nearest if nearest and homes[nearest] <= 1 else None
