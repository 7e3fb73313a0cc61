"""The values that messages are made of. Their annotations are the validation."""

import sys
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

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
Group = Annotated[list[Number], Meta(max_length=limits.MAX_STROKES)]
"""The numbers of strokes that belong together."""
Mode = Literal["object", "scene", "diagram"]
Prior = Literal["everyday", "even"]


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


class Geometry(Struct, frozen=True, omit_defaults=True):
    """The clean geometry of an object in a diagram: `points`, or else `centre`, `radii` and `angle`."""

    points: Line | None = None
    """Corners, or a line's bends with an arrow's tip last."""
    centre: tuple[float, float] | None = None
    radii: tuple[float, float] | None = None
    angle: float | None = None
    """In radians, clockwise."""
    heads: int | None = None
    """2 for an arrow with a head at its first point too."""


class DrawnObject(Struct, frozen=True, omit_defaults=True):
    """One of the things in a scene or a diagram."""

    id: int
    """The lowest of its strokes' numbers."""
    strokes: list[int]
    box: tuple[float, float, float, float]
    """x1, y1, x2, y2."""
    sure: bool
    labels: list[Guess]
    target: Target | None = None
    shape: Geometry | None = None
    from_: int | None = field(default=None, name="from")
    """The object at which a line or an arrow begins; likewise `to`, at which it ends."""
    to: int | None = None
    inside: int | None = None
    """The shape that writing lies in."""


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
    sure: bool | None = None
    """Whether it is likely to show what was drawn. Older daemons do not say."""
    title: str | None = None
    """A caption for it, where `name` is its file's."""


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
