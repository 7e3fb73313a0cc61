"""The watcher's client."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Self

import zmq

from inkbus.clients.link import KeyFile, L, Link, Linked, Steps, call
from inkbus.protocol.addresses import default_publish
from inkbus.protocol.codec import decode_reply
from inkbus.protocol.replies import Closed, Update
from inkbus.protocol.topics import Kind, topic

GRACE_SECONDS = 2.0
"""After the connection breaks, a canvas that is not heard of again within this time is lost."""
_CHECK_SECONDS = 0.1


class BaseSubscriber(Linked[L]):
    _link_type: type[L]

    def __init__(
        self,
        address: str | None = None,
        *,
        canvas: str | None = None,
        kinds: Iterable[Kind] = ("recognition", "closed"),
        key: KeyFile = None,
    ) -> None:
        self._topics = [topic(kind, canvas) for kind in kinds]
        self._reports_closing = topic("closed", canvas) in self._topics
        self._updates: deque[Update] = deque()
        self._open: dict[str, str | None] = {}
        """The epoch of each canvas that was heard of, until it closes."""
        self._missing: dict[str, str | None] = {}
        """The same, for those that were not heard of since the connection broke."""
        self._next_check = self._deadline = 0.0
        self._link = self._link_type(zmq.SUB, address or default_publish(), key, self._take)
        self._subscribe()

    @call
    def receive(self, timeout: float | None = None) -> Steps[Update | None]:
        """The next update, or None if `timeout` seconds pass without one."""
        self._find_lost()
        seconds = math.inf if timeout is None else timeout
        yield from self._link.wait(lambda: bool(self._updates), seconds, self._find_lost)
        return self._updates.popleft() if self._updates else None

    def close(self) -> None:
        self._link.close()

    def _subscribe(self) -> None:
        """Each time, the daemon sends the latest updates of its open canvases."""
        for each in self._topics:
            self._link.socket.subscribe(each)

    def _take(self, frame: bytes) -> None:
        update = decode_reply(frame)
        assert isinstance(update, Update)
        self._updates.append(update)
        if self._reports_closing and update.canvas is not None:
            self._missing.pop(update.canvas, None)
            if isinstance(update, Closed):
                self._open.pop(update.canvas, None)
            else:
                self._open[update.canvas] = update.epoch

    def _find_lost(self) -> None:
        """A daemon that is killed publishes no `closed`, so they are made here."""
        if (now := time.monotonic()) < self._next_check:
            return
        self._next_check = now + _CHECK_SECONDS
        self._link.check()
        if self._link.was_cut_off:
            self._link.was_cut_off = False
            self._link.drain()  # It may be from before the break.
            if self._open:
                self._missing |= self._open
                self._open, self._deadline = {}, now + GRACE_SECONDS
                self._subscribe()
        if self._missing and now >= self._deadline:
            self._link.drain()
            self._updates += (Closed(canvas=c, epoch=e, reason="lost") for c, e in self._missing.items())
            self._missing = {}


class Subscriber(BaseSubscriber[Link]):
    """Updates on one canvas or on all, starting with the latest of each. It outlives daemon restarts."""

    _link_type = Link

    def __iter__(self) -> Iterator[Update]:
        return iter(self.receive, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
