"""The values that messages are made of. Their annotations are the validation."""

import sys
from typing import Annotated, Literal

from msgspec import Meta, Struct

from inkbus.protocol import limits

Number = Annotated[int, Meta(ge=0, le=limits.MAX_INTEGER)]
Text = Annotated[str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH)]
Name = Annotated[
    str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH, pattern=r"\A[^/\x00-\x1f\x7f-\x9f]*\Z")
]
"""A canvas's name: no slash, which ends its topics, and no control characters."""
Label = Annotated[
    str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH, pattern=r"\A[^\x00-\x1f\x7f-\x9f]*\Z")
]
"""A label to teach: no control characters."""
Coordinate = Annotated[float, Meta(ge=-limits.MAX_COORDINATE, le=limits.MAX_COORDINATE)]
Time = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class Point(Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    """`[x, y]` or `[x, y, t]`, in any unit, y down."""

    x: Coordinate
    y: Coordinate
    t: Time | None = None


Points = Annotated[list[Point], Meta(max_length=limits.MAX_POINTS)]
Strokes = Annotated[list[Points], Meta(max_length=limits.MAX_STROKES)]
Line = list[tuple[float, float]]
"""Points as the daemon sends them: x and y."""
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
    points: Line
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


ItemKind = Literal["photo", "sketch", "icon"]


class Result(Struct, frozen=True, omit_defaults=True):
    """Something in an index that looks like the drawing."""

    index: str
    item: str
    """What `fetch` knows it by."""
    kind: ItemKind
    name: str
    score: float
    """Higher is more alike. Scores compare within one index only."""
    label: str | None = None
    size: tuple[int, int] | None = None
    """Of a photo, upright: width and height. `box` and `outline` are in its pixels."""
    box: tuple[float, float, float, float] | None = None
    """x1, y1, x2, y2."""
    outline: Line | None = None


class IndexState(Struct, frozen=True, omit_defaults=True):
    name: str
    state: Literal["idle", "loading", "ready", "failed"]
    """`idle` until somebody wants results."""
    items: int | None = None
    """Unknown for a built-in index until it has been loaded; likewise `kinds`."""
    kinds: tuple[str, ...] = ()


class TaughtLabel(Struct, frozen=True):
    label: str
    examples: int
    """How many."""


class Example(Struct, frozen=True):
    example: str
    """What `forget` knows it by."""
    label: str
    strokes: list[Line]


class Status(Struct, frozen=True):
    """A daemon's health and load."""

    version: str
    model: str
    """The name of its folder."""
    uptime: float
    """In seconds."""
    points: int
    """Held in all canvases."""
    events_per_second: float
    """Over the last minute or so; likewise `busy` and `p99`."""
    busy: float
    """The share of the time that the event loop was at work."""
    p99: float
    """Seconds within which 99% of the events were answered, rounded up."""
    problems: list[str]
    """Empty when it is well."""
