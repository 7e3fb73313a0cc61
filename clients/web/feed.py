"""A plain subscriber that keeps the latest of every canvas, for all the walls."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast

from inkbus.clients.web.daemon_socket import DaemonSocket
from inkbus.protocol.replies import Closed, Ink, Update
from inkbus.protocol.topics import topic

QUIET_SECONDS = 30.0
"""A canvas that has been silent for this long is asked for again, and dropped if that brings nothing."""


@dataclass
class LiveCanvas:
    epoch: str
    updates: dict[type, Update] = field(default_factory=dict)
    """The latest of each type."""
    heard: float = 0.0

    @property
    def ink(self) -> Ink | None:
        return cast(Ink | None, self.updates.get(Ink))


class Feed:
    def __init__(self, link: DaemonSocket, changed: Callable[[], None]) -> None:
        self.link = link
        self.canvases: dict[str, LiveCanvas] = {}
        self._changed = changed
        self._retrieving = False
        for kind in "closed", "ink", "recognition":
            link.socket.subscribe(topic(kind))

    def want_retrieval(self, wanted: bool) -> None:
        """Only when it is shown, since subscribing makes the daemon search for every canvas."""
        if wanted != self._retrieving:
            self._retrieving = wanted
            (self.link.socket.subscribe if wanted else self.link.socket.unsubscribe)(topic("retrieval"))

    async def listen(self) -> None:
        while True:
            update = await self.link.receive()
            assert isinstance(update, Update)
            self._take(update)
            self._changed()
            await asyncio.sleep(0)  # A receive that finds a message waiting gives no other task a turn.

    async def follow_daemon(self) -> None:
        """A daemon that is killed publishes no `closed`."""
        async for up in self.link.changes():
            if not up:
                self.canvases.clear()
            self._changed()

    async def sweep(self) -> None:
        """Nor does a `closed` come from a daemon that dies behind a proxy, or when a full queue drops it."""
        while True:
            asked = time.monotonic()
            quiet = [name for name, live in self.canvases.items() if live.heard < asked - QUIET_SECONDS]
            for name in quiet:
                self.link.socket.subscribe(topic("ink", name))
            await asyncio.sleep(QUIET_SECONDS / 3)
            for name in quiet:
                self.link.socket.unsubscribe(topic("ink", name))
                if name in self.canvases and self.canvases[name].heard < asked:
                    del self.canvases[name]
                    self._changed()

    def _take(self, update: Update) -> None:
        assert update.canvas is not None
        assert update.epoch is not None
        live = self.canvases.get(update.canvas)
        if isinstance(update, Closed):
            if live is not None and live.epoch == update.epoch:
                del self.canvases[update.canvas]
            return
        if live is None or live.epoch != update.epoch:
            live = self.canvases[update.canvas] = LiveCanvas(update.epoch)
        live.updates[type(update)], live.heard = update, time.monotonic()
