"""How the gateway is set up."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from inkbus.clients.web.lists import DEFAULT_UNFIT
from inkbus.protocol.keys import Key

ReadDrawing = Callable[[bytes], Awaitable[msgspec.Raw]]
"""Gives the strokes of a drawing file as msgpack, or raises `ProtocolError`."""


@dataclass(frozen=True, kw_only=True)
class GameSettings:
    prompts: Path
    rounds: int
    seconds: float
    """For one round."""
    collect: Path | None = None
    """Where the drawings of visitors who consent are appended."""


@dataclass(frozen=True, kw_only=True)
class GatewaySettings:
    listen: str
    """Where the daemon listens for pens."""
    publish: str
    key: Key | None = None
    read_drawing: ReadDrawing
    descriptors: int = 1024
    """How many files the process may have open."""
    state: Path
    port: int
    any_port: bool = False
    """Whether a free port will do when `port` is taken."""
    reloads: bool = True
    """Whether SIGHUP means to read the lists again. Otherwise it means that the terminal has gone."""
    network: str | None = None
    """The name or address by which other machines reach this one. None keeps to loopback."""
    origins: frozenset[str] = frozenset()
    """Other sites whose pages may use the gateway."""
    certificate: Path | None = None
    metrics: str | None = None
    pause: float | None = None
    """Makes it a kiosk, whose pads clear after this many seconds."""
    unfit: Path = DEFAULT_UNFIT
    names: Path | None = None
    game: GameSettings | None = None
