"""The widgets that run the analysis: all of it, or one stage."""

from functools import partial

from osteoline import api
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.core.stages.hips import check_view
from osteoline.io.model.folder import Model
from osteoline.plugin.layers.edits import Held, with_picked
from osteoline.plugin.layers.figures import JOINTS, OUTLINES
from osteoline.plugin.stages.base import StageWidget, Step


def _take(model: Model, role: str, picked: list[Held]) -> Step:
    def take(radiograph: Radiograph, analysis: Analysis) -> Analysis:
        if picked and role == OUTLINES and not analysis.parts:
            # Outlines drawn on a bare image are named after the bones that they lie on.
            analysis = api.locate_joints(radiograph, analysis, anatomy=model)
        return with_picked(analysis, role, picked, model.anatomy)

    return "Reading the layers", take


def _locate(model: Model, methods: dict[str, str]) -> Step:
    return "Locating joints", partial(api.locate_joints, anatomy=model, locator=methods["locator"])


def _outline(model: Model, methods: dict[str, str]) -> Step:
    return "Fitting outlines", partial(
        api.fit_outlines, anatomy=model, outliner=methods["outliner"]
    )


def _measure(model: Model, methods: dict[str, str]) -> Step:
    return "Measuring", partial(api.measure, anatomy=model, classifier=methods["classifier"])


class LocateJoints(StageWidget):
    title = "Locate joints"
    kinds = ("locator",)

    def steps(self, model: Model, methods: dict[str, str], picked: list[Held]) -> list[Step]:
        return [_locate(model, methods)]


class FitOutlines(StageWidget):
    title = "Fit bone outlines"
    kinds = ("outliner",)
    takes = JOINTS

    def steps(self, model: Model, methods: dict[str, str], picked: list[Held]) -> list[Step]:
        return [_take(model, JOINTS, picked), _outline(model, methods)]


class ClassifyErosions(StageWidget):
    title = "Classify erosions"
    kinds = ("classifier",)
    takes = OUTLINES
    has_table = True

    def steps(self, model: Model, methods: dict[str, str], picked: list[Held]) -> list[Step]:
        return [_take(model, OUTLINES, picked), _measure(model, methods)]


class AnalyzeHand(StageWidget):
    title = "Analyze"
    kinds = ("locator", "outliner", "classifier")
    has_table = True

    def steps(self, model: Model, methods: dict[str, str], picked: list[Held]) -> list[Step]:
        """As `api.analyze`, which refuses a wrong view where the single stages do not."""
        (locating, locate), (outlining, outline) = _locate(model, methods), _outline(model, methods)

        def located(radiograph: Radiograph, analysis: Analysis) -> Analysis:
            if not analysis.parts:
                api.check_projection(radiograph.projection, model)
            return locate(radiograph, analysis)

        def outlined(radiograph: Radiograph, analysis: Analysis) -> Analysis:
            check_view(analysis := outline(radiograph, analysis), model.anatomy)
            return analysis

        return [(locating, located), (outlining, outlined), _measure(model, methods)]
