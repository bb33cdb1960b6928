"""A radiograph as the engine sees it."""

import datetime
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from osteoline.core.errors import AnatomyNotFoundError, OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.record import USER, Analysis, Side
from osteoline.core.view import Pyramid, View

MAX_SIDE = 32_000
MAX_PIXELS = 100_000_000
MIN_SIDE = 16

Projection = Literal["frontal", "oblique", "lateral"]


class NotARadiographError(OsteolineError):
    """A sound file of another kind, such as a CT slice or a dose report."""

    def __init__(self, message: str, is_image: bool = True) -> None:
        super().__init__(message)
        self.is_image = is_image


class OtherViewError(NotARadiographError, AnatomyNotFoundError):
    """A film that is said to be an oblique or a side view."""


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse anything but a single picture of a workable size."""
    size = " x ".join(map(str, shape))
    if len(shape) != 2:
        raise OsteolineError(f"expected one two-dimensional image, but the data is {size}")
    if max(shape) > MAX_SIDE or shape[0] * shape[1] > MAX_PIXELS:
        raise OsteolineError(
            f"the image is {size} pixels; the limit is {MAX_PIXELS // 10**6} megapixels"
            f" and {MAX_SIDE} a side"
        )
    if min(shape) < MIN_SIDE:
        raise OsteolineError(f"the image is {size} pixels; it needs at least {MIN_SIDE} a side")


@dataclass(frozen=True, eq=False)
class Radiograph:
    """Grey values with what is known of their size.

    Attributes
    ----------
    pixels : (rows, columns) array
        Grey values in any range. Treat them as read-only.
    spacing_mm : (float, float), optional
        Millimetres between rows and between columns.
    spacing_source : str, optional
        A DICOM tag's name, ``"user"`` (the default for a given spacing) or ``"estimated"``.
    laterality : {"left", "right"}, optional
        The patient's side, where the file states it.
    aspect : float
        A pixel's height over its width; counts only where there is no spacing.
    patient_left : (int, int), optional
        The step in (row, column) towards the patient's left, where the file states it.
    patient, date : optional
        From a DICOM header, to guard and order visits. They are never written anywhere.
    projection : {"frontal", "oblique", "lateral"}, optional
        The view, where the file states it.
    """

    pixels: Array
    spacing_mm: tuple[float, float] | None = None
    spacing_source: str | None = None
    laterality: Side | None = None
    path: Path | None = None
    sha256: str | None = None
    aspect: float = 1.0
    patient_left: tuple[int, int] | None = None
    patient: str | None = field(default=None, repr=False)
    date: datetime.date | None = field(default=None, repr=False)
    projection: Projection | None = None

    def __post_init__(self) -> None:
        check_shape(self.pixels.shape)
        whole = self.pixels.dtype.kind in "iu"
        if not whole and not np.isfinite([self.pixels.min(), self.pixels.max()]).all():
            raise OsteolineError("the image holds values that are not numbers (NaN or infinity)")
        if self.spacing_mm is not None:
            if not all(0 < value < np.inf for value in self.spacing_mm):
                raise OsteolineError(f"the spacing must be positive, not {self.spacing_mm}")
            object.__setattr__(self, "spacing_source", self.spacing_source or USER)
            object.__setattr__(self, "aspect", self.spacing_mm[0] / self.spacing_mm[1])

    def is_that_of(self, analysis: Analysis) -> bool:
        """Whether the analysis was made on this image, as far as the two can tell."""
        return analysis.image.may_be(self.pixels.shape, self.sha256)

    @cached_property
    def view(self) -> View:
        """The image in square units as wide as a pixel."""
        return View(Pyramid(self.pixels), np.diag([1 / self.aspect, 1.0]))
