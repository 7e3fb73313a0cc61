"""The daemon's settings, as a TOML file gives them."""

import difflib
import re
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from inkbus.protocol import addresses, limits

S = TypeVar("S", bound=Struct)
Place = Annotated[str, Meta(min_length=1)]


class StartupError(ValueError):
    """Why the daemon cannot start."""


def read_toml(path: Path, kind: type[S]) -> S:
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        unknown = re.search(r"unknown field `(.*)`$", str(error))
        close = difflib.get_close_matches(unknown[1], kind.__struct_fields__, n=1) if unknown else []
        raise StartupError(f"{path}: {error}" + (f"; did you mean `{close[0]}`?" if close else "")) from None


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    listen: str | None = None
    """Where pens connect."""
    publish: str | None = None
    """Where subscribers connect."""
    group: Place | None = None
    """Whose members may open the ipc sockets."""
    keys: Place | None = None
    """A key ring. With one, both sockets speak CURVE."""
    metrics: str | None = None
    """HOST:PORT for Prometheus; off by default."""
    state: str | None = None
    """A folder that this daemon alone may use, for what it is taught."""
    model: str | None = None
    indexes: Annotated[tuple[Place, ...], Meta(max_length=limits.MAX_INDEXES)] | None = None
    """Folders, or `builtin:NAME`; by default, all that are built in."""
    preload: bool = False
    """Whether to open the indexes at the start, and not when somebody first wants results."""
    idle_seconds: Annotated[float, Meta(gt=0, le=1e9)] = 600.0
    """A canvas expires after this long without a message."""
    max_canvases: Annotated[int, Meta(ge=1, le=10**8)] = 1000
    max_total_points: Annotated[int, Meta(ge=limits.MAX_POINTS)] = 2_000_000
    """In all canvases together."""

    @classmethod
    def read(cls, path: Path) -> "Settings":
        return read_toml(path, cls)

    def addresses(self) -> tuple[str, str]:
        return self.listen or addresses.default_listen(), self.publish or addresses.default_publish()
