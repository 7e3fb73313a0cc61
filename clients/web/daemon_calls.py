"""Single requests to the daemon, many at a time over one socket. For HTTP and the gateway's own questions."""

import asyncio
import itertools
from contextlib import suppress
from typing import TypeVar

from inkbus.clients.web.daemon_socket import DaemonSocket
from inkbus.clients.web.messages import Fields
from inkbus.clients.web.rights import frame_of
from inkbus.protocol import limits
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Description, Error, Reply

R = TypeVar("R", bound=Reply)

UNAVAILABLE = "unavailable"
"""The gateway's own error code, for a daemon that is away or silent."""
_CONNECT_SECONDS = 1.0
_DESCRIBE_SECONDS = 3.0


class DaemonCalls:
    def __init__(self, daemon: DaemonSocket) -> None:
        self.up = asyncio.Event()
        self._daemon = daemon
        self._ids = itertools.count(1)
        self._waiting: dict[int | None, asyncio.Queue[Reply]] = {}

    async def run(self) -> None:
        await asyncio.gather(self._take_replies(), self._follow_daemon())

    async def ask(self, request: Fields, kind: type[R], seconds: float) -> R:
        """The first reply of that `kind`. Raises `ProtocolError` for a refusal or a silence."""
        id = next(self._ids)
        frame = frame_of(request | {"id": id})
        if len(frame) > limits.MAX_MESSAGE_BYTES:
            message = f"the message has {len(frame)} bytes; the limit is {limits.MAX_MESSAGE_BYTES}"
            raise ProtocolError(Code.TOO_LARGE, message)
        replies = self._waiting[id] = asyncio.Queue()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_CONNECT_SECONDS):
                    await self.up.wait()
                await self._daemon.send(frame)
                async with asyncio.timeout(seconds):
                    while not isinstance(reply := await replies.get(), kind):
                        if isinstance(reply, Error):
                            raise reply.exception()
                    return reply
            raise ProtocolError(UNAVAILABLE, "the daemon does not answer")
        finally:
            del self._waiting[id]

    async def describe(self) -> Description:
        return await self.ask({"type": "describe"}, Description, _DESCRIBE_SECONDS)

    async def _take_replies(self) -> None:
        while True:
            reply = await self._daemon.receive()
            if reply.id in self._waiting:
                self._waiting[reply.id].put_nowait(reply)

    async def _follow_daemon(self) -> None:
        async for up in self._daemon.changes():
            if up:
                self.up.set()
                continue
            self.up.clear()
            for replies in self._waiting.values():
                replies.put_nowait(Error(code=UNAVAILABLE, message="the daemon has gone; try again"))
