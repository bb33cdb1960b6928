"""Opening radiographs, analysis files and samples in napari."""

from collections.abc import Callable
from pathlib import Path

from osteoline.core.stages.setup import begin
from osteoline.io import samples
from osteoline.io.analysis_file import SUFFIX, read_case
from osteoline.io.images import read
from osteoline.io.model_folder import load_model
from osteoline.plugin.layers import LayerData, study_layers
from osteoline.plugin.study import Study


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    # Radiographs are not slices of a stack.
    return None if isinstance(path, list) and len(path) != 1 else read_layers


def read_layers(path: str | list[str]) -> list[LayerData]:
    file = Path(path[0] if isinstance(path, list) else path)
    if file.suffix.lower() != ".json":
        return study_layers(Study(read(file)), file.stem)
    radiograph, analysis = read_case(file)
    analysis = begin(radiograph, analysis, load_model(analysis.anatomy).anatomy)
    return study_layers(Study(radiograph, analysis), file.name.removesuffix(SUFFIX))


def synthetic_hand() -> list[LayerData]:
    return study_layers(Study(read(samples.SYNTHETIC_HAND)), "synthetic hand")


def adult_hand() -> list[LayerData]:
    return _remote(samples.ADULT_HAND, "adult hand")


def advanced_ra() -> list[LayerData]:
    return _remote(samples.ADVANCED_RA, "advanced RA")


def _remote(sample: samples.RemoteSample, name: str) -> list[LayerData]:
    layers = study_layers(Study(sample.read()), name)
    layers[0][1]["metadata"]["credit"] = sample.credit
    return layers
