"""The radiograph, analysis and undo history behind a group of layers."""

import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from napari.layers import Image

from osteoline.api import ModelChoice
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.radiograph import Radiograph, check_shape
from osteoline.core.record import ESTIMATED, USER, Analysis, ImageInfo, Spacing
from osteoline.io.model.folder import Model, bundled_anatomy, load_model
from osteoline.plugin.state.decoding import read_film

STUDY, ROLE = "osteoline", "osteoline_role"

_UNDO_STEPS = 200


class Study:
    """Shared, through their metadata, by an image layer and the layers made from it."""

    def __init__(
        self,
        radiograph: Radiograph | Callable[[], Radiograph],
        analysis: Analysis | None = None,
        name: str = "film",
        file: Path | None = None,
    ) -> None:
        self.source = radiograph
        """The radiograph, or how to get it when some work first needs it."""
        self.analysis = analysis or Analysis()
        self.name, self.id = name, uuid.uuid4().hex
        self.file = file
        """The analysis file that it was read from or saved to."""
        self.saved = self.analysis
        """The analysis as it was last read or saved."""
        self.digest = ""
        """Of `file` as it was then, to notice if anyone else writes to it."""
        self.saves_itself = False
        self.blank = False
        """It only stands in for a film that could not be opened, and takes no work."""
        self.model_choice: ModelChoice | None = None
        self.recovered: Path | None = None
        """Unsaved work on the same image that an earlier run left, and that awaits a decision."""
        self.shown: Any = None
        """The image layer's data, to notice when it is replaced."""
        self.sets_scale = False
        """Whether the image layer is Osteoline's own, whose scale follows the spacing."""
        self.dismissed: set[str] = set()
        """The roles of the layers that the user deleted, and that stay away."""
        self.revision = 0
        """Counts what a reader did, to tell whether a run started from the present state."""
        self.adjusted = False
        """A reader set its threshold or spacing, which the record cannot tell from a run's."""
        self.past: deque[tuple[str, Analysis]] = deque(maxlen=_UNDO_STEPS)
        self.future: list[tuple[str, Analysis]] = []

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # A duplicated layer still belongs to this study.

    @property
    def radiograph(self) -> Radiograph:
        source = self.source
        if not isinstance(source, Radiograph):
            self.source = source = source()
        return source

    @property
    def model(self) -> Model:
        name = self.analysis.anatomy
        if self.model_choice is None and not (bundled_anatomy(name) and self.is_covered_by(name)):
            raise OsteolineError(f"choose the model folder of this {name} as the anatomy")
        return load_model(self.model_choice or name)

    def suits(self, choice: ModelChoice) -> bool:
        return not self.analysis.parts or load_model(choice).anatomy.name == self.analysis.anatomy

    def is_covered_by(self, choice: ModelChoice) -> bool:
        """Whether that model could refit every bone that a model has outlined here."""
        parts = self.analysis.parts if "model" in self.analysis.methods else []
        fitted = {name for part in parts for name, bone in part.bones.items() if not bone.edited}
        return self.suits(choice) and fitted <= load_model(choice).anatomy.bones.keys()

    @property
    def unsaved(self) -> bool:
        """Whether closing it now would lose a reader's work, or the undoing of some."""
        worked_on = self.adjusted or self.analysis.edited or self.saved.edited
        return worked_on and self.analysis is not self.saved

    @property
    def measured_spacing(self) -> Spacing | None:
        """The spacing unless it is an estimate, which a scale bar could not show as one."""
        image = self.analysis.image
        if image.spacing_mm and image.spacing_source != ESTIMATED:
            return image.spacing_mm
        return None if image.spacing_note else self.radiograph.spacing_mm

    def record(self, analysis: Analysis, label: str, merge: bool = False) -> None:
        if not (merge and self.past and not self.future and self.past[-1][0] == label):
            self.past.append((label, self.analysis))
        if analysis.parts and self.analysis.parts:
            self.adjusted |= _settings(analysis) != _settings(self.analysis)
        self.analysis, self.future = analysis, []
        self.revision += 1

    def step(self, back: bool) -> str | None:
        """Undo or redo; gives the step's label, or None if there was none."""
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if not source:
            return None
        label, analysis = source.pop()
        target.append((label, self.analysis))
        self.analysis = analysis
        self.revision += 1
        return label


def _settings(analysis: Analysis) -> tuple[float, Spacing | None]:
    image = analysis.image
    return analysis.erosion_threshold, image.spacing_mm if image.spacing_source == USER else None


def study_of(image: Image) -> Study:
    """The image layer's study. It gets a new one if it has none, or pixels of another size."""
    study: Study | None = image.metadata.get(STUDY)
    if study is None or study.shown is not image.data:
        source = partial(_radiograph, image.data, image.multiscale, image.rgb, image.source.path)
        if study is None or study.shown.shape != image.data.shape:
            spacing = layer_spacing(image)
            info = ImageInfo(spacing_mm=spacing, spacing_source=spacing and USER)
            study = image.metadata[STUDY] = Study(source, Analysis(image=info), image.name)
        study.source, study.shown = source, image.data
    return study


def _radiograph(data: Any, multiscale: bool, rgb: bool, path: str | None) -> Radiograph:
    data = data[0] if multiscale else data
    check_shape(data.shape[:-1] if rgb else data.shape)
    pixels = np.asarray(data, np.float32)
    radiograph = Radiograph(pixels[..., :3].mean(axis=-1) if rgb else pixels)
    if path:
        # Another reader opened the file, and may have dropped its spacing.
        with suppress(OsteolineError):
            original = read_film(Path(path))
            if _same_picture(original.pixels, radiograph.pixels):
                return original
    return radiograph


def _same_picture(first: Array, second: Array) -> bool:
    if first.shape != second.shape or not (np.ptp(first[::7, ::7]) and np.ptp(second[::7, ::7])):
        return False
    return bool(abs(np.corrcoef(first[::7, ::7].ravel(), second[::7, ::7].ravel())[0, 1]) > 0.999)


def layer_spacing(image: Image) -> Spacing | None:
    """The layer's scale in millimetres. A scale without units is taken as millimetres."""
    scale, units = np.abs(image.scale)[-2:], image.units[-2:]
    if all(unit.dimensionality == {"[length]": 1} for unit in units):
        scale = scale * [(1.0 * unit).to("mm").magnitude for unit in units]
    elif scale[1] == 1:
        return None
    return float(scale[0]), float(scale[1])
