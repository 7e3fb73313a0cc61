"""What the daemon sends, to a pen or to subscribers."""

from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.fields import DrawnStroke, Guess, Target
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
    """For subscribers: `closed`, `expired`, `replaced` or `stopped`."""


class Description(Message, kw_only=True):
    protocol: int
    labels: list[str]
    limits: dict[str, float]
    canvases: int
    """How many are open now."""


class Error(Message, kw_only=True):
    code: str
    message: str
    field: str | None = None
    """The request's field that is at fault."""
    canvas: str | None = None

    def exception(self) -> ProtocolError:
        return ProtocolError(self.code, self.message, self.field)


Update = Recognition | Ink | Closed
Reply = Opened | Recognition | Ink | Closed | Description | Error
