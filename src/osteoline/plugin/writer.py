"""Saving a study, with the reader's edits, through napari's File menu."""

from pathlib import Path

import napari

from osteoline.core.errors import OsteolineError
from osteoline.plugin.layers.filling import LayerData
from osteoline.plugin.state import keeping
from osteoline.plugin.state.study import STUDY
from osteoline.plugin.state.workspace import workspace_of


def write_layers(path: str, layers: list[LayerData]) -> list[str]:
    """napari's File > Save Selected Layers. Any layer of a study saves all of it."""
    studies = {attributes["metadata"].get(STUDY) for _, attributes, _ in layers} - {None}
    if len(studies) != 1:
        raise OsteolineError("select the Osteoline layers of one image")
    study, workspace = studies.pop(), workspace_of(napari.current_viewer())
    workspace.take_edits(study)
    if not study.analysis.parts and not study.analysis.edited:
        raise OsteolineError("there is nothing to save yet; run Analyze hand first")
    saved = keeping.save(study, keeping.full_name(Path(path)))
    workspace.changed.emit()
    return [str(saved)]
