"""Cross-validation: each case is outlined by a model that was taught without it."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from osteoline import api
from osteoline.core.errors import AnatomyNotFoundError
from osteoline.core.geometry import Array, lengths
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Part
from osteoline.core.stages.setup import working_view
from osteoline.io.model.folder import Model
from osteoline.io.radiographs.reading import read
from osteoline.training.scoring import Tally, outline_errors
from osteoline.training.teaching.examples import FOLDS, Example, evenly
from osteoline.training.teaching.learner import Learner, write_anatomy
from osteoline.training.teaching.plan import Progress
from osteoline.training.teaching.report import Errors, Validation

_MOST_SCORED = 30
_DOUBT_MARGIN, _DEPARTURE_MARGIN = 0.08, 0.2
LANDMARKS = "landmarks"


def cross_validate(learner: Learner, scratch: Path, progress: Progress) -> Validation:
    """The errors on held-out cases. Also sets how much doubt flags each new bone."""
    plan = learner.plan
    wanted = [*(bone.examples for bone in plan.bones), *(g.examples for g in learner.groups)]
    chosen = {example for some in wanted for example in evenly(some, _MOST_SCORED)}
    folders = {f: scratch / f"fold{f}" for f in range(FOLDS) if learner.can_leave_out(f)}
    examples = [e for e in plan.examples if e in chosen and e.fold in folders]
    for fold, folder in folders.items():
        progress("Training for cross-validation", fold, FOLDS)
        learner.write(folder, fold)
    _limit_doubt(learner, examples, {f: Model(path) for f, path in folders.items()}, progress)
    for folder in folders.values():
        write_anatomy(folder, learner.anatomy)
    models = {fold: Model(folder) for fold, folder in folders.items()}
    in_mm = all(example.case.labels.image.spacing_mm for example in examples)
    started, bare = _Scorer(learner, in_mm), _Scorer(learner, in_mm)
    for index, example in enumerate(examples):
        progress("Cross-validating", index, len(examples))
        radiograph, model = read(example.case.image), models[example.fold]
        # Ends that training derived from the outline itself would flatter the model.
        labelled = min(example.case.labels.parts, key=lambda p: _apart(p, example.part))
        if names := [b.name for b in plan.bones if set(b.ends) <= set(labelled.landmarks)]:
            start = Part(
                side=labelled.side, inverted=labelled.inverted, landmarks=labelled.landmarks
            )
            started.add(example, names, _outlined(radiograph, example, start, names, model))
        if plan.located or learner.groups:
            found = _located(radiograph, example, model)
            names = list(example.shapes)
            bare.add(example, names, _outlined(radiograph, example, found, names, model))
            bare.add_landmarks(example, found)
    worst = max([bare, started], key=lambda scorer: len(scorer.cases)).cases
    return Validation(
        unit="mm" if in_mm else "pixels",
        cases=len(examples),
        from_landmarks=started.errors(),
        from_image=bare.errors(),
        worst={
            str(file): round(worst[file], 3) for file in sorted(worst, key=lambda f: -worst[f])[:3]
        },
    )


def _limit_doubt(
    learner: Learner, examples: list[Example], models: dict[int, Model], progress: Progress
) -> None:
    """A new bone is flagged if it is far less clear or usual than the held-out ones."""
    anatomy, doubts = learner.anatomy, defaultdict(list)
    for index, example in enumerate(examples):
        if names := [name for name in example.shapes if not learner.plan.is_known(name)]:
            progress("Learning when to flag an outline", index, len(examples))
            view = working_view(example.film(read(example.case.image)), example.part, anatomy)
            assert view
            ends = {name: view.from_pixels(example.shapes[name][-2:]) for name in names}
            for name, trace in models[example.fold].outliner()(view, ends).items():
                if (seen := trace.strip.on_image).any():
                    doubts[name].append((1 - trace.support[seen].mean(), trace.departure))
    for name, own in doubts.items():
        usual, high = np.percentile(own, [50, 85], axis=0)
        limits = usual + np.maximum(3 * (high - usual), (_DOUBT_MARGIN, _DEPARTURE_MARGIN))
        bone = anatomy.bones[name]
        bone.most_doubt, bone.most_departure = np.round(limits, 3).tolist()


def _apart(first: Part, second: Part) -> float:
    points = first.landmark_array(list(first.landmarks)) if first.landmarks else first.centre
    return float(lengths(points - second.centre).min())


def _located(radiograph: Radiograph, example: Example, model: Model) -> Part:
    try:
        parts = api.locate_joints(radiograph, anatomy=model).parts
    except AnatomyNotFoundError:
        return Part()
    return min(parts, key=lambda part: _apart(part, example.part))


def _outlined(
    radiograph: Radiograph, example: Example, part: Part, names: list[str], model: Model
) -> Part:
    bones = model.anatomy.bones
    if not any(set(bones[name].ends) <= set(part.landmarks) for name in names):
        return Part()
    image = example.case.labels.image.model_copy(update={"spacing_source": "estimated"})
    start = Analysis(anatomy=model.anatomy.name, image=image, parts=[part])
    return api.fit_outlines(radiograph, start, anatomy=model, bones=names).parts[0]


class _Scorer:
    def __init__(self, learner: Learner, in_mm: bool) -> None:
        self._plan, self._in_mm = learner.plan, in_mm
        self._tallies: dict[str, Tally] = defaultdict(Tally)
        self._own = [name for name in learner.anatomy.names if not self._is_lent(name)]
        self.cases: dict[Path, float] = {}

    def add(self, example: Example, names: list[str], found: Part) -> None:
        for name in names:
            if (label := example.part.bones.get(name)) and (bone := found.bones.get(name)):
                errors = outline_errors(bone, label, self._spacing(example))
                self._tallies[name].add(errors, bone.reliable)
                self.cases[example.file] = max(errors.mean(), self.cases.get(example.file, 0))
            elif label:
                self._tallies[name].add(None)

    def add_landmarks(self, example: Example, found: Part) -> None:
        """Only where there are no outlines to judge by."""
        for name in self._own if not self._plan.bones else ():
            if (label := example.part.landmarks.get(name)) and (mark := found.landmarks.get(name)):
                away = np.subtract([mark.point], label.point) * self._spacing(example)
                self._tallies[LANDMARKS].add(lengths(away), mark.reliable)
            elif label:
                self._tallies[LANDMARKS].add(None)

    def errors(self) -> dict[str, Errors]:
        tallies = dict(self._tallies)
        if len(each := list(tallies.values())) > 1:
            tallies["all bones"] = Tally(
                [errors for one in each for errors in one.errors],
                sum(one.flagged for one in each),
                sum(one.missing for one in each),
            )
        return {name: Errors.of(tally) for name, tally in tallies.items()}

    def _is_lent(self, name: str) -> bool:
        return self._plan.located and name in self._plan.base.anatomy.landmarks

    def _spacing(self, example: Example) -> Array:
        return np.array(example.case.labels.image.spacing_mm if self._in_mm else (1, 1))
