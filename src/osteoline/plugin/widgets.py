"""The four widgets of the Plugins menu."""

from functools import partial

import napari

from osteoline import api
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.io.model_folder import LOCATORS, OUTLINERS, load_model
from osteoline.plugin.layers import JOINTS, OUTLINES, Edits
from osteoline.plugin.stage_widget import StageWidget, Step


def _take(edits: Edits) -> Step:
    def take(radiograph: Radiograph, analysis: Analysis) -> Analysis:
        if edits.drawings and not edits.marks and not analysis.parts:
            # Outlines drawn on a bare image are named after the bones that they lie on.
            analysis = api.locate_joints(radiograph, analysis)
        return edits.onto(analysis, load_model().anatomy)

    return "Reading the layers", take


def _locate(methods: dict[str, str]) -> Step:
    return "Locating joints", partial(api.locate_joints, locator=methods["locator"])


def _outline(methods: dict[str, str]) -> Step:
    return "Fitting outlines", partial(api.fit_outlines, outliner=methods["outliner"])


def _classify() -> Step:
    return "Classifying erosions", api.classify_erosions


class LocateJoints(StageWidget):
    title = "Locate joints"

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer, {"locator": list(LOCATORS)})

    def steps(self, edits: Edits, methods: dict[str, str]) -> list[Step]:
        return [_take(edits), _locate(methods)]


class FitOutlines(StageWidget):
    title = "Fit bone outlines"
    takes = JOINTS

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer, {"outliner": list(OUTLINERS)})

    def steps(self, edits: Edits, methods: dict[str, str]) -> list[Step]:
        return [_take(edits), _outline(methods)]


class ClassifyErosions(StageWidget):
    title = "Classify erosions"
    takes = OUTLINES
    has_table = True

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer, {})

    def steps(self, edits: Edits, methods: dict[str, str]) -> list[Step]:
        return [_take(edits), _classify()]


class AnalyzeHand(StageWidget):
    title = "Analyze hand"
    has_table = True

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer, {"locator": list(LOCATORS), "outliner": list(OUTLINERS)})

    def steps(self, edits: Edits, methods: dict[str, str]) -> list[Step]:
        return [_take(edits), _locate(methods), _outline(methods), _classify()]
