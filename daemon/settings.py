"""The daemon's settings, as a TOML file gives them."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from inkbus.protocol import addresses, limits


class StartupError(ValueError):
    """Why the daemon cannot start."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    listen: str | None = None
    """Where pens connect."""
    publish: str | None = None
    """Where subscribers connect."""
    metrics: str | None = None
    """HOST:PORT for Prometheus; off by default."""
    state: str | None = None
    """A folder that this daemon alone may use."""
    model: str | None = None
    idle_seconds: Annotated[float, Meta(gt=0, le=1e9)] = 600.0
    """A canvas expires after this long without a message."""
    max_canvases: Annotated[int, Meta(ge=1)] = 1000
    max_total_points: Annotated[int, Meta(ge=limits.MAX_POINTS)] = 2_000_000
    """In all canvases together."""

    @classmethod
    def read(cls, path: Path) -> "Settings":
        try:
            return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise StartupError(f"{path}: {error}") from None

    def addresses(self) -> tuple[str, str]:
        return self.listen or addresses.default_listen(), self.publish or addresses.default_publish()
