"""The client's own copy of a canvas, which is the one that counts. It does no I/O."""

import secrets
from typing import Any

from msgspec.structs import replace

from inkbus.protocol.codec import validated
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.ledger import Ledger
from inkbus.protocol.replies import Error, Recognition
from inkbus.protocol.requests import Change, Configure, Open, Sync, WithOptions


def _options(request: WithOptions) -> dict[str, Any]:
    return {name: getattr(request, name) for name in ("top", "labels", "exclude", "target")}


class Mirror:
    def __init__(self, name: str, options: dict[str, Any]) -> None:
        self.name = name
        self.epoch = secrets.token_hex(8)
        self.seq = 0
        self.ledger = Ledger()
        self.opening = validated(Open(canvas=name, epoch=self.epoch, **options))[1]
        self.options = _options(self.opening)
        self.result = Recognition(canvas=name, epoch=self.epoch, seq=0, sure=False, labels=[])
        """The latest that the daemon sent."""
        self.refusal: ProtocolError | None = None
        """An error that sending the ink again cannot mend."""
        self._last_sync = 0
        """The `id` of the last `sync`. It mends whatever went wrong with the requests before it."""

    @property
    def answered(self) -> bool:
        return self.result.seq == self.seq

    def change(self, id: int, kind: type[Change] | type[Configure], **fields: Any) -> bytes:
        """Make a change, under the daemon's own rules, and return the frame that announces it."""
        made: Change | Configure = kind(id=id, canvas=self.name, epoch=self.epoch, seq=self.seq + 1, **fields)
        frame, change = validated(made)
        if isinstance(change, Change):
            self.ledger.apply(change)
        else:
            self.options = _options(change)
        self.seq += 1
        return frame

    def sync(self, id: int) -> Sync:
        self._last_sync = id
        return Sync(
            id=id,
            canvas=self.name,
            epoch=self.epoch,
            seq=self.seq,
            strokes=self.ledger.held(),
            undo=list(self.ledger.undo),
            redo=self.ledger.redo,
            **self.options,
        )

    def take(self, reply: Recognition | Error) -> bool:
        """Take in a reply about this canvas. Returns whether the daemon needs a `sync`."""
        if isinstance(reply, Recognition):
            if reply.epoch == self.epoch and (self.result.seq or 0) <= (reply.seq or 0) <= self.seq:
                self.result = replace(reply, id=None)
        elif (reply.id or 0) >= self._last_sync:
            if reply.code in (Code.UNKNOWN_CANVAS, Code.OUT_OF_SYNC):
                return True
            self.refusal = reply.exception()
        return False
