"""Saving a study, with the reader's edits, as an analysis file."""

from pathlib import Path

import napari
from napari.components import ViewerModel

from osteoline.core.errors import OsteolineError
from osteoline.core.record import Analysis
from osteoline.io import analysis_file
from osteoline.io.model_folder import load_model
from osteoline.plugin.layers import LayerData, own_edits
from osteoline.plugin.study import STUDY, Study


def current_analysis(viewer: ViewerModel, study: Study) -> Analysis:
    """The study's analysis with whatever its layers hold now."""
    return own_edits(viewer, study).onto(study.analysis, load_model().anatomy)


def save_study(viewer: ViewerModel, study: Study, path: Path) -> Path:
    if not study.analysis.parts:
        raise OsteolineError("there is nothing to save yet; run Analyze hand first")
    if not path.name.endswith(analysis_file.SUFFIX):
        path = path.with_name(path.name.removesuffix(".json") + analysis_file.SUFFIX)
        # The file dialog asked about another name, so nobody agreed to replace this one.
        if path.exists():
            raise OsteolineError(f"{path} exists; choose it by its full name to replace it")
    analysis_file.save(current_analysis(viewer, study), path)
    return path


def write_layers(path: str, layers: list[LayerData]) -> list[str]:
    """napari's File > Save Selected Layers. Any layer of a study saves all of it."""
    studies = {attributes["metadata"].get(STUDY) for _, attributes, _ in layers} - {None}
    if len(studies) != 1:
        raise OsteolineError("select the Osteoline layers of one image")
    return [str(save_study(napari.current_viewer(), studies.pop(), Path(path)))]
