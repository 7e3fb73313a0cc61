"""Carries a page's requests to the daemon, as far as its rights go, and the replies back."""

import asyncio
import hashlib
import math
import time
from collections.abc import Callable
from typing import Any, get_args

import msgspec

from inkbus.clients.web.curation import Curation
from inkbus.clients.web.messages import Daemon
from inkbus.clients.web.page import HEARTBEAT_SECONDS, Fields, Page
from inkbus.clients.web.uplink import Uplink
from inkbus.protocol import requests
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.limits import MAX_NAME_LENGTH


def _types(union: Any) -> frozenset[str]:
    return frozenset(kind.__struct_config__.tag for kind in get_args(union))


WATCHING = frozenset({"fetch"})
DRAWING = _types(requests.Drawing) | WATCHING
TEACHING = _types(requests.Request)


def canvas_name(secret: str) -> str:
    return f"pad-{hashlib.sha256(secret.encode()).hexdigest()[:16]}"


class Relay:
    def __init__(
        self, page: Page, link: Uplink, allowed: frozenset[str], canvas: str, curation: Callable[[], Curation]
    ) -> None:
        self._page = page
        self._link = link
        self._allowed = allowed
        self._canvas = canvas
        self._curation = curation
        self._last_drawn = math.inf

    async def forward(self, request: Fields) -> None:
        """The daemon validates the rest. Whatever canvas a request names, it goes to the page's own."""
        kind = request.get("type")
        if not isinstance(kind, str) or kind not in TEACHING:
            raise ProtocolError(Code.UNKNOWN_TYPE, "type: it is absent or unknown", "type")
        if kind not in self._allowed:
            raise ProtocolError(Code.FORBIDDEN, f"type: this page may not send `{kind}`", "type")
        label = request.get("label")
        if kind == "teach" and isinstance(label, str) and not self._curation().shows(label[:MAX_NAME_LENGTH]):
            message = "label: no page would show it, since it is on the list of unfit words; see --unfit"
            raise ProtocolError(Code.FORBIDDEN, message, "label")
        try:
            frame = msgspec.msgpack.encode(request | {"canvas": self._canvas})
        except (OverflowError, RecursionError) as error:
            raise ProtocolError(Code.BAD_MESSAGE, f"the message cannot be sent on: {error}") from None
        if kind not in WATCHING:
            self._last_drawn = time.monotonic()
        await self._link.send(frame)

    async def pass_replies(self) -> None:
        while True:
            reply = await self._link.receive()
            await self._page.send(self._curation().apply(reply))

    async def pass_changes(self) -> None:
        async for up in self._link.changes():
            await self._page.send(Daemon(up=up))

    async def beat(self) -> None:
        await asyncio.sleep(0.5)  # Time to connect, so that a page does not flash a warning as it opens.
        while True:
            await self._page.send(Daemon(up=self._link.up))
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def close_after(self, pause: float) -> None:
        """Take an abandoned drawing off the wall, even if its page is frozen or does not clear."""
        while True:
            await asyncio.sleep(min(pause, self._last_drawn + pause - time.monotonic()))
            if time.monotonic() >= self._last_drawn + pause:
                self._last_drawn = math.inf
                await self.close()

    async def close(self) -> None:
        await self._link.send(encode(requests.Close(canvas=self._canvas)))
