"""What every piece of the record is made of."""

from collections.abc import Iterable
from itertools import chain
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
    return list(zip(*points.astype(float).round(2).reshape(-1, 2).T.tolist(), strict=True))


def as_array(points: Iterable[Point]) -> Array:
    """The record's points as an (n, 2) array."""
    return np.fromiter(chain.from_iterable(points), float).reshape(-1, 2)


class Record(BaseModel):
    # Fields that other programs add survive a round trip.
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)
