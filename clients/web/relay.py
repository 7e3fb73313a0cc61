"""Carries a page's requests to the daemon, as far as its rights go, and the replies back.

A page reaches only its own canvases. At the daemon, its unnamed one has the pad's name, and each other one
has the pad's name, a dot, and the page's name for it.
"""

import asyncio
import hashlib
import math
import re
import time
from typing import Annotated

import msgspec
from msgspec.structs import replace

from inkbus.clients.web.daemon_socket import DaemonSocket
from inkbus.clients.web.messages import DaemonState, Fields, parsed
from inkbus.clients.web.page import HEARTBEAT_SECONDS, PageSocket
from inkbus.clients.web.rights import REQUESTS, WATCHING, Rights, frame_of
from inkbus.protocol import requests
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError

MAX_CANVASES = 16
MAX_OWN_NAME = 100


class _Addressed(msgspec.Struct):
    canvas: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_OWN_NAME)] | None = None


def pad_name(secret: str) -> str:
    return f"pad-{hashlib.sha256(secret.encode()).hexdigest()[:16]}"


def owner(canvas: str) -> str:
    """The pad that a canvas belongs to. Any other pen is known only by its canvas's name."""
    found = re.match(r"pad-[0-9a-f]{16}(?=\.)", canvas)
    return found[0] if found else canvas


class PageRelay:
    def __init__(self, page: PageSocket, daemon: DaemonSocket, rights: Rights, pad: str = "") -> None:
        self.page = page
        self.canvases: set[str] = set()
        """Those that the page has opened and not closed, under the daemon's names."""
        self._daemon = daemon
        self._rights = rights
        self._pad = pad
        self._last_active = math.inf

    async def forward(self, request: Fields) -> None:
        kind = self._rights.check(request)
        canvas = self._canvas(request) if "canvas" in REQUESTS[kind].__struct_fields__ else None
        frame = frame_of(request | {"canvas": canvas})
        if kind in ("open", "sync") and canvas is not None:
            if len(self.canvases | {canvas}) > MAX_CANVASES:
                message = f"canvas: a socket holds {MAX_CANVASES} canvases; close one first"
                raise ProtocolError(Code.FULL, message, "canvas")
            self.canvases.add(canvas)
        elif kind == "close":
            self.canvases.discard(canvas)
        if kind not in WATCHING:
            self.note_activity()
        await self._daemon.send(frame)

    def note_activity(self) -> None:
        self._last_active = time.monotonic()

    async def pass_replies(self) -> None:
        prefix = f"{self._pad}."
        while True:
            reply = self._rights.shown(await self._daemon.receive())
            if (canvas := getattr(reply, "canvas", None)) and canvas.startswith(prefix):
                reply = replace(reply, canvas=canvas.removeprefix(prefix))
            await self.page.send(reply)

    async def pass_changes(self) -> None:
        async for up in self._daemon.changes():
            await self.page.send(DaemonState(up=up))

    async def beat(self) -> None:
        await asyncio.sleep(0.5)  # Time to connect, so that a page does not flash a warning as it opens.
        while True:
            await self.page.send(DaemonState(up=self._daemon.up))
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def close_after(self, pause: float) -> None:
        """Take an abandoned drawing off the wall, even if its page is frozen or does not clear."""
        if self.canvases:
            self.note_activity()
        while True:
            await asyncio.sleep(min(pause, self._last_active + pause - time.monotonic()))
            if time.monotonic() >= self._last_active + pause:
                self._last_active = math.inf
                await self.close_canvases()

    async def close_canvases(self) -> None:
        closing, self.canvases = self.canvases, set()
        for canvas in closing:
            await self._daemon.send(encode(requests.Close(canvas=canvas)))

    def _canvas(self, request: Fields) -> str:
        own = parsed(request, _Addressed).canvas
        return self._pad if own in (None, self._pad) else f"{self._pad}.{own}"
