"""What the daemon sends, to a pen or to subscribers."""

from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.fields import (
    DrawnObject,
    DrawnStroke,
    Example,
    Guess,
    IndexState,
    ItemKind,
    Line,
    Result,
    Status,
    Target,
    TaughtLabel,
)
from inkbus.protocol.requests import Message


class Opened(Message, kw_only=True):
    canvas: str
    epoch: str
    seq: int


class Recognition(Message, kw_only=True):
    canvas: str | None = None
    epoch: str | None = None
    seq: int | None = None
    """Every change up to this one is answered."""
    sure: bool
    """Whether the first label is safe to act on."""
    labels: list[Guess]
    """The best first. Empty when there is no ink."""
    target: Target | None = None
    objects: list[DrawnObject] | None = None
    """In a scene or a diagram. `sure`, `labels` and `target` are then those of the object last drawn on."""


class Retrieval(Message, kw_only=True):
    canvas: str | None = None
    epoch: str | None = None
    seq: int | None = None
    """The state of the canvas that was searched for."""
    results: list[Result]
    """Index by index, the best first. Empty when there is no ink."""
    error: str | None = None
    """For subscribers: why the search failed. A pen gets an `Error` instead."""


class Item(Message, kw_only=True):
    """A photo's `thumbnail` and `size`, a sketch's `strokes`, or an icon's `strokes` and `svg`."""

    index: str
    item: str
    kind: ItemKind
    name: str
    label: str | None = None
    thumbnail: bytes | None = None
    """JPEG."""
    size: tuple[int, int] | None = None
    """Of the whole photo, upright."""
    strokes: list[Line] | None = None
    svg: str | None = None
    title: str | None = None


class Tidied(Message, kw_only=True):
    document: str


class Taught(Message, kw_only=True):
    """The example is on the disk."""

    label: str
    example: str
    examples: int
    """How many the label has now."""
    new: bool
    """False when the same ink was there already."""


class Forgotten(Message, kw_only=True):
    label: str
    removed: int
    """How many examples. None to remove is no error, so that the request can be repeated."""


class Listing(Message, kw_only=True):
    taught: list[TaughtLabel]


class Examples(Message, kw_only=True):
    examples: list[Example]
    next: int | None = None
    """The `after` of the next page, if there may be one."""


class Ink(Message, kw_only=True):
    """All that is visible on a canvas."""

    canvas: str
    epoch: str
    seq: int
    strokes: list[DrawnStroke]


class Closed(Message, kw_only=True):
    canvas: str
    epoch: str | None = None
    reason: str | None = None
    """For subscribers: `closed`, `expired`, `replaced` or `stopped`; from `Subscriber`, also `lost`."""


class Description(Message, kw_only=True):
    protocol: int
    labels: list[str]
    limits: dict[str, float]
    canvases: int
    """How many are open now."""
    indexes: tuple[IndexState, ...] = ()
    taught: tuple[TaughtLabel, ...] = ()
    status: Status | None = None
    modes: tuple[str, ...] = ()
    """The values of the option `mode`. An older daemon lists none, and takes all ink for one subject."""


class Error(Message, kw_only=True):
    code: str
    message: str
    field: str | None = None
    """The request's field that is at fault."""
    canvas: str | None = None
    seq: int | None = None
    """The state of the canvas whose search failed."""

    def exception(self) -> ProtocolError:
        return ProtocolError(self.code, self.message, self.field)


Update = Recognition | Retrieval | Ink | Closed
Reply = Update | Opened | Item | Tidied | Taught | Forgotten | Listing | Examples | Description | Error
