"""The analysis record: results, a reader's corrections and training labels alike.

Points are (row, column) in pixels of the image as it is read, with (0, 0) the
centre of the first pixel.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from osteoline.core.geometry import Array

Side = Literal["left", "right"]
Point = tuple[float, float]
Probability = Annotated[float, Field(ge=0, le=1)]
Spacing = tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]]

ESTIMATED = "estimated"
USER = "user"


def as_points(points: Array) -> list[Point]:
    """An (n, 2) array as the record stores it, to a hundredth of a pixel."""
    return list(map(tuple, np.round(points.astype(float), 2).tolist()))


class Record(BaseModel):
    # Fields that other programs add survive a round trip.
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)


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
    sha256: str | None = Field(default=None, description="Of the image file.")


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
    steps: dict[str, list[Point]] = Field(
        default_factory=dict,
        description="The shape model's fit (s1) and each snake (s2 to s4), point for point.",
    )


class Joint(Record):
    """A joint's measurements; null, with a reason, where there are none."""

    space_mm: float | None = None
    erosion_probability: Probability | None = None
    erosion_extent: Probability | None = Field(
        default=None, description="Eroded share of the margins."
    )
    reason: str | None = None


class Margin(Record):
    """The classified contour points of one bone near one joint."""

    bone: str
    joint: str
    points: list[Point]
    probability: list[Probability]
    eroded: list[bool]


class Erosion(Record):
    """One stretch of eroded contour."""

    bone: str | None = None
    joint: str | None = None
    point: Point
    length_mm: float | None = None
    depth_mm: float | None = None
    area_mm2: float | None = None
    probability: Probability | None = None
    reason: str | None = Field(default=None, description="Why depth and area are null.")


class Part(Record):
    """One hand."""

    side: Side | None = Field(default=None, description="How the hand appears, taken as a PA view.")
    laterality: Side | None = Field(default=None, description="The patient's side; never guessed.")
    inverted: bool = Field(default=False, description="The image is a negative: bone is dark.")
    landmarks: dict[str, Landmark] = Field(default_factory=dict)
    bones: dict[str, Bone] = Field(default_factory=dict)
    joints: dict[str, Joint] = Field(default_factory=dict)
    margins: list[Margin] = Field(default_factory=list)
    erosions: list[Erosion] = Field(default_factory=list)

    @property
    def edited(self) -> bool:
        """Whether a reader changed a landmark or an outline."""
        return any(mark.edited for mark in self.landmarks.values()) or any(
            bone.edited for bone in self.bones.values()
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
    views_left_out: int = Field(default=0, description="Oblique or side views beside the parts.")
    checksum: str | None = Field(
        default=None,
        description="Set by a batch run; a file that no longer matches it is a reader's.",
    )
