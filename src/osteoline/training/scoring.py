"""Scoring analyses against reference labels. Flagged and missing results are always counted."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from osteoline.core.errors import AnatomyNotFoundError
from osteoline.core.geometry import Array, lengths, resample
from osteoline.core.outline.polygon import distances
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Bone, Part, as_array
from osteoline.training.dataset import Case
from osteoline.training.erosion.scoring import ErosionTally

Figures = dict[str, float | int]


def outline_errors(found: Bone, reference: Bone, spacing: Array) -> Array:
    """Millimetres from the reference, every 0.1 mm, to the outline; and back if it is closed."""
    truth, outline = (as_array(bone.outline) * spacing for bone in (reference, found))
    errors = [distances(resample(truth, 0.1, reference.closed), outline, found.closed)]
    if reference.closed:
        errors.append(distances(resample(outline, 0.1, found.closed), truth, True))
    return np.concatenate(errors)


def summary(errors: Array, corridors: tuple[float, ...]) -> Figures:
    if not len(errors):
        return {}
    return {
        "mean_mm": float(errors.mean()),
        "median_mm": float(np.median(errors)),
        "max_mm": float(errors.max()),
        **{f"within_{limit:g}_mm": float(np.mean(errors <= limit)) for limit in corridors},
    }


@dataclass
class Tally:
    errors: list[Array] = field(default_factory=list)
    flagged: int = 0
    missing: int = 0

    def add(self, errors: Array | None, reliable: bool = True) -> None:
        if errors is None:
            self.missing += 1
        else:
            self.errors.append(errors)
            self.flagged += not reliable

    def figures(self, corridors: tuple[float, ...]) -> Figures:
        counts = {
            "count": len(self.errors) + self.missing,
            "flagged": self.flagged,
            "missing": self.missing,
        }
        return {**counts, **summary(np.concatenate([[], *self.errors]), corridors)}


@dataclass
class Scores:
    images: int = 0
    refused: int = 0
    landmarks: Tally = field(default_factory=Tally)
    outlines: Tally = field(default_factory=Tally)
    erosions: ErosionTally = field(default_factory=ErosionTally)

    def add(self, found: Analysis, labels: Analysis, located: bool) -> None:
        self.images += 1
        self.refused += not found.parts
        self.erosions.add(found, labels)
        spacing = np.array(labels.image.spacing_mm or found.image.spacing_mm or (1, 1))
        for truth in labels.parts:
            part = min(found.parts, key=lambda p: lengths(p.centre - truth.centre), default=Part())
            for name, reference in truth.landmarks.items() if located else ():
                if mark := part.landmarks.get(name):
                    away = np.subtract([mark.point], reference.point) * spacing
                    self.landmarks.add(lengths(away), mark.reliable)
                else:
                    self.landmarks.add(None)
            for name, outline in truth.bones.items():
                if bone := part.bones.get(name):
                    self.outlines.add(outline_errors(bone, outline, spacing), bone.reliable)
                else:
                    self.outlines.add(None)

    def figures(self) -> dict[str, Figures]:
        groups: dict[str, Figures] = {
            "images": {"count": self.images, "refused": self.refused},
            "landmarks": self.landmarks.figures((2, 4, 10)),
            "outlines": self.outlines.figures((0.1, 0.25, 0.5)),
            "erosions": self.erosions.figures(),
        }
        return {name: group for name, group in groups.items() if group["count"]}


def _is_crop(part: Part) -> bool:
    labelled = part.bones or part.joints or "erosions" in part.model_fields_set
    return bool(labelled and 0 < len(part.landmarks) < 10)


def start_of(labels: Analysis) -> Analysis | None:
    """For a crop, which has outlines but only a few landmarks, those landmarks alone."""
    if not all(_is_crop(part) for part in labels.parts):
        return None
    parts = [Part(side=p.side, inverted=p.inverted, landmarks=p.landmarks) for p in labels.parts]
    return Analysis(anatomy=labels.anatomy, image=labels.image, parts=parts)


def score(
    cases: Iterable[Case], analyze: Callable[[Radiograph, Analysis | None], Analysis]
) -> Scores:
    """Crops start from their landmarks; everything else from the bare image."""
    scores = Scores()
    for case in cases:
        start = start_of(case.labels)
        try:
            found = analyze(case.read(), start)
        except AnatomyNotFoundError:
            found = Analysis()
        scores.add(found, case.labels, located=start is None)
    return scores
