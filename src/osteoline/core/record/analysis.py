"""An analysis: an image, its parts, and their landmarks, bones and joints."""

from typing import Literal

import numpy as np
from pydantic import Field

from osteoline.core.geometry import Array
from osteoline.core.record.base import Point, Probability, Record, Side, Spacing
from osteoline.core.record.erosions import Erosion, Margin
from osteoline.core.record.measures import Measure
from osteoline.core.record.reading import Calibration, Grades, Reading
from osteoline.core.record.space import Space


class ImageInfo(Record):
    """The image that the points refer to."""

    file: str | None = Field(default=None, description="On disk, relative to the analysis file.")
    shape: tuple[int, int] | None = None
    spacing_mm: Spacing | None = Field(
        default=None, description="Between rows, then between columns."
    )
    spacing_source: str | None = Field(
        default=None, description="A DICOM tag, 'user' or 'estimated'."
    )
    spacing_error: float | None = Field(
        default=None, description="Relative SD of an estimated spacing."
    )
    spacing_note: str | None = Field(default=None, description="Why a stated spacing was not used.")
    calibration: Calibration | None = None
    sha256: str | None = Field(default=None, description="Of the image file.")

    def may_be(self, shape: tuple[int, ...] | None = None, sha256: str | None = None) -> bool:
        """Whether this may be that image. What either leaves unstated does not count."""
        return len({self.shape, shape} - {None}) < 2 and len({self.sha256, sha256} - {None}) < 2


class Landmark(Record):
    """A named point on the skeleton."""

    point: Point
    confidence: Probability | None = Field(default=None, description="Chance of lying within 2 mm.")
    reliable: bool = True
    reason: str | None = None
    edited: bool = Field(default=False, description="A reader placed or moved it.")


class Bone(Record):
    """A bone's outline; open where the bone runs off the image."""

    outline: list[Point]
    closed: bool = True
    reliable: bool = True
    reason: str | None = None
    edited: bool = Field(default=False, description="A reader drew or changed it.")
    pins: list[Point] = Field(
        default_factory=list, description="A reader's points that the outline must pass through."
    )
    stale: bool = Field(
        default=False, description="Its landmarks or pins changed after it was fitted."
    )
    steps: dict[str, list[Point]] = Field(
        default_factory=dict,
        description="The shape model's fit (s1) and each snake (s2 to s4), point for point.",
    )

    @property
    def by_reader(self) -> bool:
        """Whether a reader drew, changed or pinned it."""
        return self.edited or bool(self.pins)


class Joint(Record):
    """A joint's measurements; null, with a reason, where there are none."""

    space_mm: float | None = Field(default=None, description="The mean joint space width.")
    space: Space | None = None
    erosion_probability: Probability | None = None
    erosion_extent: Probability | None = Field(
        default=None, description="Eroded share of the margins."
    )
    reason: str | None = Field(default=None, description="Why the erosion figures are null.")
    stale: bool = Field(
        default=False, description="A correction voided its numbers; it awaits measuring again."
    )


class Part(Record):
    """One hand, or one pelvis with its femurs."""

    side: Side | None = Field(default=None, description="How the hand appears, taken as a PA view.")
    laterality: Side | None = Field(default=None, description="The patient's side; never guessed.")
    laterality_edited: bool = Field(default=False, description="A reader set the laterality.")
    inverted: bool = Field(default=False, description="The image is a negative: bone is dark.")
    landmarks: dict[str, Landmark] = Field(default_factory=dict)
    bones: dict[str, Bone] = Field(default_factory=dict)
    joints: dict[str, Joint] = Field(default_factory=dict)
    margins: list[Margin] = Field(default_factory=list)
    erosions: list[Erosion] = Field(default_factory=list)
    measures: dict[str, Measure] = Field(default_factory=dict)
    grades: dict[str, Grades] = Field(default_factory=dict, description="By reader id.")
    automatic: "Part | None" = Field(
        default=None, description="The part as it was before a reader first corrected it."
    )

    @property
    def edited(self) -> bool:
        """Whether it holds any work of a reader's, so that no re-run may replace it."""
        return self.corrected or self.laterality_edited or bool(self.grades)

    @property
    def corrected(self) -> bool:
        """Whether a reader changed a landmark, an outline or an erosion."""
        return (
            self.automatic is not None
            or any(mark.edited for mark in self.landmarks.values())
            or any(bone.by_reader for bone in self.bones.values())
            or any(erosion.by_reader for erosion in self.erosions)
        )

    @property
    def centre(self) -> Array:
        """The mean of the landmarks or, without any, of the outlines."""
        points = [mark.point for mark in self.landmarks.values()]
        points = points or [point for bone in self.bones.values() for point in bone.outline]
        return np.mean(points or [(0.0, 0.0)], axis=0)

    def landmark_array(self, names: list[str]) -> Array:
        """The named landmarks as an (n, 2) array, with NaN for missing ones."""
        missing = (np.nan, np.nan)
        points = [self.landmarks[n].point if n in self.landmarks else missing for n in names]
        return np.array(points, float).reshape(-1, 2)


class Analysis(Record):
    """Everything known about one radiograph."""

    format: Literal[1] = 1
    anatomy: str = "hand"
    origin: str | None = Field(default=None, description="Who or what made it.")
    methods: dict[str, str] = Field(
        default_factory=dict, description="The model's version and each stage's method."
    )
    image: ImageInfo = Field(default_factory=ImageInfo)
    parts: list[Part] = Field(default_factory=list)
    erosion_threshold: Probability = Field(
        default=0.5, description="The probability from which a contour point counts as eroded."
    )
    views_left_out: int = Field(default=0, description="Oblique or side views beside the parts.")
    readings: dict[str, Reading] = Field(default_factory=dict, description="By reader id.")
    checksum: str | None = Field(
        default=None,
        description="Set by a batch run; a file that no longer matches it is a reader's.",
    )

    @property
    def edited(self) -> bool:
        """Whether it holds any work of a reader's."""
        return bool(self.readings or self.image.calibration) or any(p.edited for p in self.parts)
