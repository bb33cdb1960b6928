"""The analysis record: results, a reader's corrections and training labels alike.

Points are (row, column) in pixels of the image as it is read, with (0, 0) the
centre of the first pixel.
"""

from osteoline.core.record.analysis import Analysis, Bone, ImageInfo, Joint, Landmark, Part
from osteoline.core.record.base import (
    ESTIMATED,
    USER,
    Point,
    Record,
    Side,
    Spacing,
    as_array,
    as_points,
)
from osteoline.core.record.erosions import Erosion, Margin
from osteoline.core.record.measures import Measure
from osteoline.core.record.reading import Calibration, Grades, Reading
from osteoline.core.record.space import Space

__all__ = [
    "ESTIMATED",
    "USER",
    "Analysis",
    "Bone",
    "Calibration",
    "Erosion",
    "Grades",
    "ImageInfo",
    "Joint",
    "Landmark",
    "Margin",
    "Measure",
    "Part",
    "Point",
    "Reading",
    "Record",
    "Side",
    "Space",
    "Spacing",
    "as_array",
    "as_points",
]
