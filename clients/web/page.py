"""A page's WebSocket: JSON messages, within limits on size, rate and patience."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import msgspec
from aiohttp import WSMsgType, web

from inkbus.protocol import limits
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Error
from inkbus.protocol.requests import Message

M = TypeVar("M", bound=Message)
Fields = dict[str, Any]

BYTES_PER_SECOND = 1024 * 1024
LEAST_BYTES = 2048
"""What a small message counts for, which makes 512 a second."""
BURST_SECONDS = 2.0
STALL_SECONDS = 10.0
"""A page that takes nothing in for this long is dropped."""
HEARTBEAT_SECONDS = 10.0


class Page:
    def __init__(self) -> None:
        self.socket = web.WebSocketResponse(
            max_msg_size=limits.MAX_MESSAGE_BYTES, heartbeat=HEARTBEAT_SECONDS, compress=False, timeout=1
        )
        self.dismissal: asyncio.Future[int] = asyncio.Future()
        """The code to hang up with, once the gateway wants to."""
        self._paid_until = 0.0

    async def send(self, message: Message) -> None:
        """Waits while the socket's buffer is full, so nothing queues up here."""
        async with asyncio.timeout(STALL_SECONDS):
            await self.socket.send_str(msgspec.json.encode(message).decode())

    async def receive(self) -> Fields:
        """Raises `ConnectionError` when the page has gone. A page that sends too fast is read more slowly."""
        await asyncio.sleep(max(0.0, self._paid_until - time.monotonic() - BURST_SECONDS))
        frame = await self.socket.receive()
        if frame.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
            raise ConnectionError
        cost = max(len(frame.data), LEAST_BYTES) / BYTES_PER_SECOND
        self._paid_until = max(self._paid_until, time.monotonic()) + cost
        try:
            return msgspec.json.decode(frame.data, type=Fields)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ProtocolError(Code.BAD_MESSAGE, f"the message is not a JSON object: {error}") from None

    async def answer(self, handle: Callable[[Fields], Awaitable[None]]) -> None:
        """Hand each request to `handle`, and tell the page what that refuses."""
        while True:
            request: Fields = {}
            try:
                request = await self.receive()
                await handle(request)
            except ProtocolError as error:
                id = request.get("id")
                id = id if type(id) is int and 0 <= id <= limits.MAX_INTEGER else None
                await self.send(Error(id=id, code=error.code, message=str(error), field=error.field))

    async def run(self, *jobs: Coroutine[Any, Any, None]) -> None:
        """Run endless jobs until the page is dismissed, or one of them raises."""
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            watched: list[asyncio.Future[Any]] = [self.dismissal, *tasks]
            await asyncio.wait(watched, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            ends = await asyncio.gather(*tasks, return_exceptions=True)
        for end in ends:
            if isinstance(end, Exception):
                raise end

    def dismiss(self, code: int) -> None:
        if not self.dismissal.done():
            self.dismissal.set_result(code)


def parsed(request: Fields, kind: type[M]) -> M:
    try:
        return msgspec.convert(request, kind)
    except msgspec.ValidationError as error:
        raise ProtocolError(Code.BAD_FIELD, str(error)[:200]) from None
