"""One hand or pelvis as one visit shows it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.compare.patch import Patch
from osteoline.core.geometry import MIRROR
from osteoline.core.measure.site import site_of
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import ESTIMATED, Analysis, Part
from osteoline.core.stages.setup import film_view, has_learned_outlines, working_view
from osteoline.core.view import View


@dataclass(eq=False)
class Seen:
    radiograph: Radiograph
    analysis: Analysis
    index: int
    anatomy: Anatomy
    flipped: bool = False
    """It is taken as the mirror image of what its `side` says."""
    _patches: dict[str, Patch] = field(default_factory=dict, init=False)

    @property
    def part(self) -> Part:
        return self.analysis.parts[self.index]

    @cached_property
    def view(self) -> View | None:
        view = working_view(film_view(self.radiograph, self.analysis), self.part, self.anatomy)
        return view.through(MIRROR) if view and self.flipped else view

    @property
    def mirrored(self) -> bool:
        return bool(self.view and self.view.mirrored)

    @cached_property
    def other_way(self) -> "Seen":
        return replace(self, flipped=not self.flipped)

    @property
    def unit_mm(self) -> float | None:
        """Millimetres in a unit of the view, by this visit's own spacing."""
        spacing = self.analysis.image.spacing_mm
        if not spacing or not self.view:
            return None
        return self.view.pixels_per_unit * float(np.sqrt(np.prod(spacing)))

    @property
    def estimated(self) -> bool:
        return self.analysis.image.spacing_source in (None, ESTIMATED)

    @cached_property
    def fingerprint(self) -> tuple[object, ...]:
        """Orders two visits by their content alone."""
        outlines = [bone.outline for _, bone in sorted(self.part.bones.items())]
        pixels = self.radiograph.pixels
        return outlines, pixels.shape, pixels[::5, ::5].tobytes(), self.unit_mm or 0

    def is_learned(self, bone: str) -> bool:
        """Whether the bone's outline is the default outliner's own."""
        return has_learned_outlines(self.analysis) and not self.part.bones[bone].edited

    def patch(self, joint: str) -> Patch:
        if joint not in self._patches:
            site = site_of(self.view, self.part, self.anatomy, joint)
            head, base = (self.anatomy.joints[joint].margins_mm[bone] for bone in site.bones)
            # A long reach would cost time, and add nothing to what is measured at the joint.
            self._patches[joint] = Patch(site, (min(head, 15), min(base, 15)))
        return self._patches[joint]


def shared_unit_mm(visits: list[tuple[Seen, float]]) -> float | None:
    """Millimetres in one unit that is this many of each visit's. A stated spacing goes first."""
    sizes = [(seen.estimated, seen.unit_mm * units) for seen, units in visits if seen.unit_mm]
    best = [size for estimated, size in sizes if estimated == min(sizes)[0]]
    return float(np.exp(np.mean(np.log(best)))) if best else None
