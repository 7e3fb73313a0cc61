"""How the gateway is set up."""

from dataclasses import dataclass
from pathlib import Path

from inkbus.clients.web.lists import DEFAULT_UNFIT
from inkbus.protocol.keys import Key


@dataclass(frozen=True, kw_only=True)
class Settings:
    listen: str
    """Where the daemon listens for pens."""
    publish: str
    key: Key | None = None
    state: Path
    port: int
    any_port: bool = False
    """Whether a free port will do when `port` is taken."""
    reloads: bool = True
    """Whether SIGHUP means to read the lists again. Otherwise it means that the terminal has gone."""
    network: str | None = None
    """The name or address by which other machines reach this one. None keeps to loopback."""
    certificate: Path | None = None
    pause: float | None = None
    """Makes it a kiosk, whose pads clear after this many seconds."""
    unfit: Path = DEFAULT_UNFIT
    names: Path | None = None
