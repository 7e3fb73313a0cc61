"""What the operator has chosen for the wall. It is stored, so that a restart shows nothing again."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from inkbus.clients.web import state
from inkbus.clients.web.messages import Moderate
from inkbus.protocol.errors import Code, ProtocolError

MAX_HIDDEN = 1000
"""Past this, the oldest are forgotten."""


class Choices(Struct, frozen=True):
    format: Literal[1]
    icons: bool = False
    hidden: dict[str, str] = {}
    """The epoch that is hidden, by canvas. The next opening, such as a kiosk's next visitor, shows again."""

    @classmethod
    def read(cls, path: Path) -> "Choices":
        return state.read(path, cls) or cls(1)

    def write(self, path: Path) -> None:
        try:
            state.write(path, msgspec.json.encode(self))
        except OSError as error:
            message = f"this holds only until the gateway restarts, as it cannot be stored: {error.strerror}"
            raise ProtocolError(Code.STORAGE, message) from None

    def after(self, request: Moderate) -> "Choices":
        hidden = [(canvas, epoch) for canvas, epoch in self.hidden.items() if canvas != request.canvas]
        if request.canvas is not None and request.hide:
            if request.epoch is None:
                raise ProtocolError(Code.BAD_FIELD, "epoch: hiding a canvas needs its epoch", "epoch")
            hidden.append((request.canvas, request.epoch))
        return Choices(1, self.icons if request.icons is None else request.icons, dict(hidden[-MAX_HIDDEN:]))
