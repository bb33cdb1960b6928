"""Bringing up to date only what a correction left stale."""

from collections.abc import Callable

from osteoline import api
from osteoline.core.corrections.parts import (
    is_stale,
    stale_bones,
    stale_joints,
    stale_measures,
    with_part,
)
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Joint, Part
from osteoline.io.model.folder import Model
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.tasks import Callback, Tasks


class Refitter:
    """Refits and measures in the background. That is part of the correction, so no undo step."""

    def __init__(
        self, tasks: Tasks, changed: Callable[[Study, Analysis], None], failed: Callback
    ) -> None:
        self._tasks, self._changed, self._failed = tasks, changed, failed
        self.running: set[Study] = set()

    def refresh(self, study: Study) -> None:
        stale = study.analysis
        if study in self.running or not is_stale(stale):
            return

        def end(outcome: Analysis | Exception) -> None:
            self.running.discard(study)
            if study.analysis is not stale:
                self.refresh(study)
            elif isinstance(outcome, Exception):
                self._failed(outcome)
            elif outcome != stale:
                study.analysis = outcome
                self._changed(study, stale)

        self.running.add(study)
        self._tasks.run(lambda: refreshed(study.radiograph, stale, study.model), end, end)


def refreshed(radiograph: Radiograph, analysis: Analysis, model: Model) -> Analysis:
    """One step towards an analysis that is not stale: the outlines first, then the numbers."""
    fresh = _step(radiograph, analysis, model)
    # What is not done again still comes from the earlier model, so the record names both.
    earlier = analysis.methods.get("model", model.version).split("+")
    models = "+".join(dict.fromkeys([*earlier, model.version]))
    return fresh.model_copy(update={"methods": fresh.methods | {"model": models}})


def _step(radiograph: Radiograph, analysis: Analysis, model: Model) -> Analysis:
    for index, part in enumerate(analysis.parts):
        if names := stale_bones(part):
            fitted = api.fit_outlines(
                radiograph, analysis, anatomy=model, bones=names, parts=[index]
            )
            bones = fitted.parts[index].bones
            fresh = {name: bone.model_copy(update={"stale": False}) for name, bone in bones.items()}
            return with_part(fitted, index, part.model_copy(update={"bones": fresh}))
    for index, part in enumerate(analysis.parts):
        if stale_joints(part) or stale_measures(part):
            analysis = with_part(analysis, index, _measured(radiograph, analysis, part, model))
    return analysis


def _measured(radiograph: Radiograph, analysis: Analysis, part: Part, model: Model) -> Part:
    stale = stale_joints(part)
    specs = [spec for name, spec in model.anatomy.joints.items() if name in stale]
    needed = {bone for spec in specs for bone in spec.margins_mm}
    bones = {name: bone for name, bone in part.bones.items() if name in needed}
    few = part.model_copy(update={"bones": part.bones if part.measures or not bones else bones})
    alone = analysis.model_copy(update={"parts": [few]})
    classifier = analysis.methods.get("classifier")
    [new] = api.measure(radiograph, alone, anatomy=model, classifier=classifier).parts
    unknown = Joint(reason="this model does not measure it")
    order = list(part.joints)
    margins = part.margins + [margin for margin in new.margins if margin.joint in stale]
    erosions = [one for one in part.erosions if one.joint not in stale]
    erosions += [one for one in new.erosions if one.joint in stale]
    return part.model_copy(
        update={
            "joints": part.joints | {name: new.joints.get(name, unknown) for name in stale},
            "margins": sorted(margins, key=lambda margin: order.index(margin.joint)),
            "erosions": erosions,
            "measures": new.measures,
        }
    )
