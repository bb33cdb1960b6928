"""The radiograph and analysis behind a group of layers."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from napari.layers import Image

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.radiograph import Radiograph, check_shape
from osteoline.core.record import ESTIMATED, USER, Analysis
from osteoline.io.images import read

STUDY, ROLE = "osteoline", "osteoline_role"


@dataclass(eq=False)
class Study:
    """Shared, through their metadata, by an image layer and the layers made from it."""

    radiograph: Radiograph
    analysis: Analysis = field(default_factory=Analysis)
    shown: Any = None
    """The image layer's data, to notice when it is replaced."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # A duplicated layer still belongs to this study.

    @property
    def measured_spacing(self) -> tuple[float, float] | None:
        """The spacing unless it is an estimate, which a scale bar could not show as one."""
        image = self.analysis.image
        if image.spacing_note:
            return None
        if image.spacing_mm and image.spacing_source != ESTIMATED:
            return image.spacing_mm
        return self.radiograph.spacing_mm


def study_of(image: Image) -> Study:
    """The image layer's study, brought up to date with its pixels and scale."""
    study: Study | None = image.metadata.get(STUDY)
    if study is None or study.shown is not image.data:
        radiograph = _radiograph(image)
        if study is None or study.radiograph.pixels.shape != radiograph.pixels.shape:
            study = image.metadata[STUDY] = Study(radiograph)
        study.radiograph, study.shown = radiograph, image.data
    spacing = _layer_spacing(image)
    known = [study.radiograph.spacing_mm, study.analysis.image.spacing_mm]
    current = known[0] if study.radiograph.spacing_source == USER else known[1] or known[0]
    ignored_tag = (
        study.analysis.image.spacing_note and known[0] and np.allclose(spacing or 0, known[0])
    )
    if spacing and not ignored_tag and not np.allclose(spacing, current or 0):
        study.radiograph = replace(study.radiograph, spacing_mm=spacing, spacing_source=USER)
    return study


def _radiograph(image: Image) -> Radiograph:
    data = image.data[0] if image.multiscale else image.data
    check_shape(data.shape[:-1] if image.rgb else data.shape)
    pixels = np.asarray(data, np.float32)
    radiograph = Radiograph(pixels[..., :3].mean(axis=-1) if image.rgb else pixels)
    if image.source.path:
        # Another reader opened the file, and may have dropped its spacing.
        with suppress(OsteolineError):
            original = read(image.source.path)
            if _same_picture(original.pixels, radiograph.pixels):
                return original
    return radiograph


def _same_picture(first: Array, second: Array) -> bool:
    if first.shape != second.shape or not (np.ptp(first[::7, ::7]) and np.ptp(second[::7, ::7])):
        return False
    return bool(abs(np.corrcoef(first[::7, ::7].ravel(), second[::7, ::7].ravel())[0, 1]) > 0.999)


def _layer_spacing(image: Image) -> tuple[float, float] | None:
    """The layer's scale in millimetres. A scale without units is taken as millimetres."""
    scale = np.abs(image.scale)
    if all(unit.dimensionality == {"[length]": 1} for unit in image.units):
        scale = scale * [(1.0 * unit).to("mm").magnitude for unit in image.units]
    elif scale[1] == 1:
        return None
    return float(scale[0]), float(scale[1])
