"""The client's own copy of a canvas, which is the one that counts. It does no I/O."""

import secrets
from collections.abc import Mapping
from typing import Any

from inkbus.protocol.codec import validated
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.ledger import Ledger
from inkbus.protocol.replies import Error, Recognition, Retrieval
from inkbus.protocol.requests import OPTIONS, Change, Configure, Open, Sync, WithOptions


class Mirror:
    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self.name = name
        self.epoch = secrets.token_hex(8)
        self.seq = 0
        self.ledger = Ledger()
        self.closed = False
        self.opening = validated(Open(canvas=name, epoch=self.epoch, **options))[1]
        self.options: WithOptions = self.opening
        self.result = Recognition(canvas=name, epoch=self.epoch, seq=0, sure=False, labels=[])
        self.result.objects = None if self.options.mode == "object" else []
        """The latest that the daemon sent; likewise `retrieval`."""
        self.retrieval = Retrieval(canvas=name, epoch=self.epoch, seq=0, results=[])
        self._accepted: WithOptions = self.options
        """The last options that the daemon is known to have taken."""
        self._rejection: ProtocolError | None = None
        """Why the canvas went back to those."""
        self._refusal: ProtocolError | None = None
        """An error that sending the ink again cannot mend."""
        self._failed_search: Error | None = None
        self._last_sync = 0
        """The `id` of the last `sync`. It mends whatever went wrong with the requests before it."""

    def change(self, id: int, kind: type[Change] | type[Configure], fields: Mapping[str, Any]) -> bytes:
        """Make a change, under the daemon's own rules, and return the frame that announces it."""
        if self.closed:
            raise self._gone()
        made: Change | Configure = kind(id=id, canvas=self.name, epoch=self.epoch, seq=self.seq + 1, **fields)
        frame, change = validated(made)
        if isinstance(change, Change):
            self.ledger.apply(change)
        else:
            self.options = change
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
            **{name: getattr(self.options, name) for name in OPTIONS},
        )

    def take(self, reply: Recognition | Retrieval | Error) -> bool:
        """Take in a reply about this canvas. Returns whether the daemon needs a `sync`."""
        if isinstance(reply, Error) and reply.code == Code.SEARCH_FAILED:
            self._failed_search = reply
            return False
        if isinstance(reply, Error):
            return (reply.id or 0) >= self._last_sync and self._take_error(reply)
        seq, search = reply.seq or 0, isinstance(reply, Retrieval)
        if reply.epoch != self.epoch or not self._answered(search) <= seq <= self.seq:
            return False
        if isinstance(reply, Retrieval):
            self.retrieval = reply
        else:
            self.result, reply.id = reply, None
            if isinstance(self.options, Configure) and seq >= self.options.seq:
                self._accepted = self.options
        return False

    def settled(self, seq: int, search: bool) -> bool:
        """Whether there is no more to wait for: the change `seq` has its answer, or will get none."""
        failure = self._refusal or (search and self._search_failure(seq))
        return self._answered(search) >= seq or bool(failure) or self.closed

    def conclude(self, seq: int, search: bool) -> None:
        """Once `settled`, raises what went wrong, if anything did."""
        error, self._rejection = self._rejection, None
        refusal, self._refusal = self._refusal, None
        if error is None and self._answered(search) < seq:
            error = refusal or self._search_failure(seq) or self._gone()
            self._failed_search = None  # So that the next call searches again.
        if error is not None:
            raise error

    def _search_failure(self, seq: int) -> ProtocolError | None:
        failed = self._failed_search
        return failed.exception() if failed is not None and (failed.seq or 0) >= seq else None

    def _answered(self, search: bool) -> int:
        return (self.retrieval if search else self.result).seq or 0

    def _take_error(self, error: Error) -> bool:
        if error.field in OPTIONS and self.options is not self._accepted:
            self.options, self._rejection = self._accepted, error.exception()
        elif error.code not in (Code.UNKNOWN_CANVAS, Code.OUT_OF_SYNC):
            self._refusal = error.exception()
            return False
        return True

    def _gone(self) -> ProtocolError:
        message = f"canvas: {self.name!r} was closed or opened anew"
        return ProtocolError(Code.UNKNOWN_CANVAS, message, "canvas")
