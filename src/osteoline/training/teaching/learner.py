"""Reading the training images once, and writing a model from all of them or all but a fold."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array
from osteoline.core.outline.profiles import PROFILE_LAYOUT, ProfileModel, knot_profiles
from osteoline.core.outline.strip import Strip
from osteoline.core.stages.setup import working_view
from osteoline.core.view import View
from osteoline.io.files import write_atomically
from osteoline.io.model.arrays import save_arrays
from osteoline.io.model.methods import edge_evidence
from osteoline.io.radiographs.reading import read
from osteoline.options import METHODS
from osteoline.training.teaching.anatomy import anatomy_of
from osteoline.training.teaching.correspondence import TaughtBone
from osteoline.training.teaching.examples import Example, evenly
from osteoline.training.teaching.filters import FilterExamples
from osteoline.training.teaching.locating import group_lessons
from osteoline.training.teaching.plan import Plan, Progress

# Linear filters gain nothing from more; the shape models learn from every outline.
_MOST_IMAGES_OF_A_BONE = 60
_LEAST_TO_LEARN_FROM = 3


class Learner:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.anatomy = plan, anatomy_of(plan)
        self.groups = group_lessons(plan, self.anatomy)
        self.anatomy.methods = self._methods()
        if plan.bones and not plan.located and not self.groups:
            self.anatomy.expects = f"of a whole {plan.name}, or a crop with its landmarks (--start)"
        self._seen = {b.name: evenly(b.examples, _MOST_IMAGES_OF_A_BONE) for b in plan.bones}
        self._filters = {
            kind: {
                bone.name: FilterExamples(
                    bone.name, bone.prior, evidence, len(self._seen[bone.name])
                )
                for bone in plan.bones
            }
            for kind, evidence in zip(("search", "edge"), edge_evidence(plan.base), strict=True)
        }
        self._profiles: dict[str, list[Array]] = {
            bone.name: [] for bone in plan.bones if not plan.is_known(bone.name)
        }

    def study(self, progress: Progress) -> None:
        """Gather what the images show."""
        wanted = [*self._seen.values(), *(group.examples for group in self.groups)]
        examples = [e for e in self.plan.examples if any(e in some for some in wanted)]
        image = lru_cache(maxsize=1)(read)
        for index, example in enumerate(examples):
            progress("Learning from the images", index, len(examples))
            film = example.film(image(example.case.image))
            for group in self.groups:
                if example in group.examples:
                    group.add(example, film)
            for bone in self.plan.bones:
                if example in self._seen[bone.name]:
                    self._study_bone(bone, example, film)

    def can_leave_out(self, fold: int) -> bool:
        wanted = [*self._seen.values(), *(group.examples for group in self.groups)]
        return all(sum(e.fold != fold for e in some) >= _LEAST_TO_LEARN_FROM for some in wanted)

    def write(self, folder: Path, without_fold: int | None = None) -> None:
        write_anatomy(folder, self.anatomy)
        if bones := self.plan.bones:
            shapes = {
                b.name: b.model([e for e in b.examples if e.fold != without_fold]) for b in bones
            }
            save_arrays(folder / "shapes.npz", shapes)
            filters = {
                kind: {name: examples.learn(without_fold) for name, examples in by_bone.items()}
                for kind, by_bone in self._filters.items()
            }
            save_arrays(folder / "filters.npz", filters)
        if self._profiles and without_fold is None:
            profiles = {name: ProfileModel.of(np.array(p)) for name, p in self._profiles.items()}
            save_arrays(folder / "profiles.npz", profiles)
        if self.groups:
            save_arrays(folder / "points.npz", [g.group(without_fold) for g in self.groups])
            if template := self.groups[0].template(without_fold):
                save_arrays(folder / "template.npz", template)

    def _study_bone(self, bone: TaughtBone, example: Example, film: View) -> None:
        view, label = working_view(film, example.part, self.anatomy), example.part.bones[bone.name]
        assert view
        shape = view.from_pixels(example.shapes[bone.name])
        outline = view.from_pixels(np.array(label.outline))
        for by_bone in self._filters.values():
            by_bone[bone.name].add(view, shape, outline, label.closed, example.fold)
        if bone.name in self._profiles:
            strip = Strip.around(view, PROFILE_LAYOUT, shape, bone.prior.closed)
            self._profiles[bone.name].append(knot_profiles(strip))

    def _methods(self) -> dict[str, list[str]]:
        plan = self.plan
        methods = {kind: list(plan.base.methods(kind)) if plan.extends else [] for kind in METHODS}
        is_renamed = plan.located and not plan.extends
        if is_renamed or (plan.extends and self.anatomy.names != plan.base.anatomy.names):
            methods["locator"] = ["anchored"]
        if self.groups and not plan.located:
            methods["locator"].insert(0, "template")
        if not methods["locator"]:
            raise plan.examples[0].fault("too few of the other images show the same bones")
        if plan.bones:
            methods["outliner"] = ["taught", *(methods["outliner"] or ["learned", "gvf", "asm"])]
        return methods


def write_anatomy(folder: Path, anatomy: Anatomy) -> None:
    text = anatomy.model_dump_json(indent=1, exclude_defaults=True)
    write_atomically(folder / "anatomy.json", text.encode())
