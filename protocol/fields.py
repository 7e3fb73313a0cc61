"""The values that messages are made of. Their annotations are the validation."""

import sys
from typing import Annotated

from msgspec import Meta, Struct

from inkbus.protocol import limits

Number = Annotated[int, Meta(ge=0, le=limits.MAX_INTEGER)]
Text = Annotated[str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH)]
Name = Annotated[
    str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH, pattern=r"\A[^/\x00-\x1f\x7f-\x9f]*\Z")
]
"""A canvas's name: no slash, which ends its topics, and no control characters."""
Coordinate = Annotated[float, Meta(ge=-limits.MAX_COORDINATE, le=limits.MAX_COORDINATE)]
Time = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class Point(Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    """`[x, y]` or `[x, y, t]`, in any unit, y down."""

    x: Coordinate
    y: Coordinate
    t: Time | None = None


Points = Annotated[list[Point], Meta(max_length=limits.MAX_POINTS)]
History = Annotated[list[Number], Meta(max_length=limits.MAX_HISTORY)]


class HeldStroke(Struct, omit_defaults=True):
    """A stroke as `sync` restores it."""

    stroke: Number
    points: Points
    done: bool = True
    hidden: bool = False
    """Erased or undone, and kept only for the history."""


class DrawnStroke(Struct):
    """A stroke as subscribers see it."""

    stroke: int
    points: list[tuple[float, float]]
    done: bool


class Guess(Struct, frozen=True):
    label: str
    probability: float
    """Among the labels that the options allow."""


class Target(Struct, frozen=True):
    """How well the drawing shows the label that a game asked for."""

    label: str
    rank: int
    """Among all the model's labels; 1 is the best."""
    probability: float
    """Among all the model's labels."""
    percentile: float
    """From 0 to 100, among held-out drawings of this label."""
