"""What a page and the gateway say to each other, beside the daemon's messages."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Annotated

from msgspec import Meta

from inkbus.clients.web.access import Role
from inkbus.protocol.fields import Name, Text
from inkbus.protocol.requests import Message


class Hangup(IntEnum):
    """The gateway's own codes for closing a WebSocket."""

    REFUSED = 4401
    REPLACED = 4409


class Hello(Message, kw_only=True):
    """A page's first message."""

    page: Role
    token: str = ""
    secret: Annotated[str, Meta(min_length=16)] | None = None
    """A pad's random string. Its canvas is named by a hash of it, which lets it come back to the same one."""


class Welcome(Message, kw_only=True):
    teach: bool
    pause: float | None
    """On a kiosk, the seconds after which the pad clears."""
    names: Mapping[str, str]


class Daemon(Message, kw_only=True):
    """Sent when it changes, and now and then as a sign of life."""

    up: bool


class Moderate(Message, kw_only=True):
    """The operator hides or shows one opening of a canvas, or sets `icons`."""

    canvas: Name | None = None
    epoch: Text | None = None
    hide: bool = True
    icons: bool | None = None


class Moderation(Message, kw_only=True):
    icons: bool
    """Whether the wall shows icons in place of ink."""
    hidden: list[tuple[str, str]]
    """Canvas and epoch. Only the operator is told."""
