"""A page's WebSocket: JSON messages, within limits on size, rate and patience."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import msgspec
from aiohttp import WSMsgType, web

from inkbus.clients.web.messages import Fields, id_of
from inkbus.clients.web.rate_limit import RateLimit
from inkbus.protocol import limits
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Error
from inkbus.protocol.requests import Message

STALL_SECONDS = 10.0
"""A page that takes nothing in for this long is dropped."""
HEARTBEAT_SECONDS = 10.0


class PageSocket:
    def __init__(self) -> None:
        self.socket = web.WebSocketResponse(
            max_msg_size=limits.MAX_MESSAGE_BYTES, heartbeat=HEARTBEAT_SECONDS, compress=False, timeout=1
        )
        self.dismissal: asyncio.Future[int] = asyncio.Future()
        """The code to hang up with, once the gateway wants to."""
        self._rate = RateLimit()

    @property
    def descriptor(self) -> int:
        """That of its connection."""
        connection = self.socket.get_extra_info("socket")
        return -1 if connection is None else int(connection.fileno())

    async def send(self, message: Message) -> None:
        """Waits while the socket's buffer is full, so nothing queues up here."""
        async with asyncio.timeout(STALL_SECONDS):
            await self.socket.send_str(msgspec.json.encode(message).decode())

    async def reply(self, request: Fields, message: Message) -> None:
        await self.send(msgspec.structs.replace(message, id=id_of(request)))

    async def receive(self) -> Fields:
        """Raises `ConnectionError` when the page has gone. A page that sends too fast is read more slowly."""
        await self._rate.wait()
        frame = await self.socket.receive()
        if frame.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
            raise ConnectionError
        self._rate.charge(len(frame.data))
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
                canvas = request.get("canvas")
                canvas = canvas[: limits.MAX_NAME_LENGTH] if isinstance(canvas, str) else None
                await self.reply(
                    request, Error(code=error.code, message=str(error), field=error.field, canvas=canvas)
                )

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
