"""Scoring erosion marks against labels, by joint and by lesion."""

from dataclasses import dataclass, field

import numpy as np

from osteoline.core.erosion.marking import region
from osteoline.core.geometry import Array
from osteoline.core.record import Analysis, Joint
from osteoline.training.erosion.labels import labelled_joints

_TOUCHING_MM = 0.5


def auroc(eroded: Array, clean: Array) -> float:
    """The chance that an eroded joint scores above a clean one, with ties as halves."""
    ordered = np.sort(clean)
    below = np.searchsorted(ordered, eroded, "left") + np.searchsorted(ordered, eroded, "right")
    return float(below.mean() / (2 * len(clean)))


def auroc_interval(eroded: Array, clean: Array) -> tuple[float, float]:
    """The 95% bootstrap interval over joints."""
    rng = np.random.default_rng(0)
    draws = [auroc(*(rng.choice(one, len(one)) for one in (eroded, clean))) for _ in range(1000)]
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)


@dataclass
class ErosionTally:
    eroded: list[bool] = field(default_factory=list)
    joints: list[Joint] = field(default_factory=list)
    lesions_found: list[bool] = field(default_factory=list)
    depth_errors: list[float] = field(default_factory=list)
    false_marks: int = 0

    def add(self, found: Analysis, labels: Analysis) -> None:
        spacing = np.array(found.image.spacing_mm or (1.0, 1.0))
        for joint in labelled_joints(found, labels):
            self.eroded.append(joint.eroded)
            self.joints.append(joint.part.joints.get(joint.name, Joint()))
            marks = [mark for mark in joint.part.erosions if mark.joint == joint.name]
            used = set()
            for lesion in joint.lesions:
                area = region(lesion, spacing).buffer(_TOUCHING_MM)
                hits = [i for i, mark in enumerate(marks) if area.intersects(region(mark, spacing))]
                self.lesions_found.append(bool(hits))
                used.update(hits)
                if lesion.depth_mm and (depths := [marks[i].depth_mm or 0 for i in hits]):
                    self.depth_errors.append(max(depths) - lesion.depth_mm)
            if joint.lesions or not joint.eroded:
                self.false_marks += len(marks) - len(used)

    def figures(self) -> dict[str, float | int]:
        """Empty without an eroded joint, since files that list no erosion may be unread."""
        eroded = np.array(self.eroded, bool)
        if not eroded.any():
            return {"count": 0}
        stated = [joint.erosion_probability for joint in self.joints]
        marked = np.array([bool(joint.erosion_extent) for joint in self.joints])
        figures: dict[str, float | int] = {
            "count": len(eroded),
            "eroded": int(eroded.sum()),
            "not_measured": stated.count(None),
            "sensitivity": float(marked[eroded].mean()),
        }
        if not eroded.all():
            # A joint sent to review counts as eroded.
            ranked = np.array([1.0 if value is None else value for value in stated])
            figures["specificity"] = float(1 - marked[~eroded].mean())
            figures["auroc"] = auroc(ranked[eroded], ranked[~eroded])
            interval = auroc_interval(ranked[eroded], ranked[~eroded])
            figures["auroc_low"], figures["auroc_high"] = interval
        if self.lesions_found:
            figures["lesions"] = len(self.lesions_found)
            figures["lesions_found"] = sum(self.lesions_found)
            figures["false_marks"] = self.false_marks
        if self.depth_errors:
            figures["depth_error_mm"] = float(np.mean(np.abs(self.depth_errors)))
        return figures
