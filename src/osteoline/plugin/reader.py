"""Opening radiographs, analysis files and samples in napari."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import napari

from osteoline.io.radiographs import samples
from osteoline.plugin.layers.filling import LayerData, study_layers
from osteoline.plugin.state.decoding import read_film
from osteoline.plugin.state.keeping import open_study
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.tasks import waited_for
from osteoline.plugin.state.workspace import workspace_of


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    # Radiographs are not slices of a stack.
    return None if isinstance(path, list) and len(path) != 1 else read_layers


def read_study(file: Path) -> Study:
    return (
        open_study(file)
        if file.suffix.lower() == ".json"
        else Study(read_film(file), name=file.stem)
    )


def read_layers(path: str | list[str]) -> list[LayerData]:
    return _layers(partial(read_study, Path(path[0] if isinstance(path, list) else path)))


def synthetic_hand() -> list[LayerData]:
    return _layers(lambda: Study(read_film(samples.SYNTHETIC_HAND), name="synthetic hand"))


def adult_hand() -> list[LayerData]:
    return _remote(samples.ADULT_HAND, "adult hand")


def advanced_ra() -> list[LayerData]:
    return _remote(samples.ADVANCED_RA, "advanced RA")


def _remote(sample: samples.RemoteSample, name: str) -> list[LayerData]:
    layers = _layers(lambda: Study(sample.read(), name=name))
    layers[0][1]["metadata"]["credit"] = sample.credit
    return layers


def _layers(study: Callable[[], Study]) -> list[LayerData]:
    # Corrections then count, and are kept safe, even while no widget is open.
    if viewer := napari.current_viewer():
        workspace_of(viewer)
    return study_layers(waited_for(study))
