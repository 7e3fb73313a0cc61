"""What a page and the gateway say to each other, beside the daemon's messages."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from inkbus.clients.web.access import Role
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import Name, Strokes, Text
from inkbus.protocol.limits import MAX_INTEGER
from inkbus.protocol.requests import Message

S = TypeVar("S", bound=Struct)
Fields = dict[str, Any]
"""A request as it came, not yet validated."""


def parsed(request: Fields, kind: type[S], strict: bool = True) -> S:
    try:
        return msgspec.convert(request, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise ProtocolError(Code.BAD_FIELD, str(error)[:200]) from None


def id_of(request: Fields) -> int | None:
    """For the reply, if it is valid."""
    id = request.get("id")
    return id if type(id) is int and 0 <= id <= MAX_INTEGER else None


class Hangup(IntEnum):
    """The gateway's own codes for closing a WebSocket."""

    REFUSED = 4401
    REPLACED = 4409


class Hello(Message, kw_only=True):
    """A page's first message."""

    page: Role
    token: str = ""
    secret: Annotated[str, Meta(min_length=16)] | None = None
    """A pad's random string. The pad is named by a hash of it, which lets it come back to its canvases."""


class Welcome(Message, kw_only=True):
    teach: bool
    pause: float | None
    """On a kiosk, the seconds after which the pad clears."""
    names: Mapping[str, str]
    language: str


class DaemonState(Message, kw_only=True, tag="daemon"):
    """Sent when it changes, and now and then as a sign of life."""

    up: bool


class Moderate(Message, kw_only=True):
    """The operator hides or shows a canvas's drawing, blocks or unblocks its pad, or sets `icons`."""

    canvas: Name | None = None
    epoch: Text | None = None
    hide: bool = True
    block: bool | None = None
    """When it is given, `hide` is not looked at."""
    icons: bool | None = None


class Moderation(Message, kw_only=True):
    """Only the operator is told more than `icons`."""

    icons: bool
    """Whether the wall shows icons in place of ink."""
    hidden: list[tuple[str, str]]
    """Canvas and epoch."""
    blocked: list[str]
    """The canvases of blocked pads."""
    unfit: dict[str, list[str]]
    """By canvas, the unfit labels that the drawing or its objects are taken for."""


class Prompt(Struct, frozen=True):
    label: str
    name: str
    """What guesses call it."""


class GamePlan(Message, kw_only=True, tag="game"):
    """The answer to `play`."""

    prompts: list[Prompt]
    seconds: float
    """For each."""
    collect: bool
    """Whether to ask for consent."""


class Round(Message, kw_only=True):
    """A round of the game has ended."""

    label: Text
    won: bool
    sure: bool
    seconds: Annotated[float, Meta(ge=0, le=86400)]
    consent: bool = False
    strokes: Strokes = msgspec.field(default_factory=list)


class Recorded(Message, kw_only=True):
    kept: bool
    """Whether the drawing is on the disk."""
