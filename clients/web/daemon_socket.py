"""A socket to the daemon, for asyncio, that knows whether it is connected."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache

import zmq
import zmq.asyncio
from zmq.utils.monitor import parse_monitor_message

from inkbus.clients.link import connect, monitor
from inkbus.protocol.codec import decode_reply
from inkbus.protocol.keys import Key
from inkbus.protocol.replies import Reply

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
QUEUE = 256
"""Messages each way. Past it they are dropped, and the page mends that with `sync`."""
_OPTIONS = {
    zmq.SNDHWM: QUEUE,
    zmq.RCVHWM: QUEUE,
    # Nothing is kept for a daemon that is away: by its return, the ink may be the last visitor's.
    zmq.IMMEDIATE: 1,
}
_REFUSALS = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)


class DaemonSocket:
    def __init__(self, context: zmq.asyncio.Context, kind: int, address: str, key: Key | None) -> None:
        self.socket = context.socket(kind)
        self.up = False
        self._address = address
        for option, value in _OPTIONS.items():
            self.socket.setsockopt(option, value)
        self._monitor: zmq.asyncio.Socket = monitor(
            self.socket, zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | _REFUSALS
        )
        try:
            connect(self.socket, address, key)
        except ValueError:
            self.close()
            raise

    async def send(self, frame: bytes) -> None:
        with suppress(zmq.Again):
            await self.socket.send(frame, zmq.DONTWAIT)

    async def receive(self) -> Reply:
        return decode_reply((await self.socket.recv_multipart())[-1])

    async def changes(self) -> AsyncIterator[bool]:
        """Keeps `up` current, and gives each new value."""
        while True:
            event = parse_monitor_message(await self._monitor.recv_multipart())["event"]
            if event & _REFUSALS and not self.up:
                await self._try_again()
            elif self.up != (event == zmq.EVENT_HANDSHAKE_SUCCEEDED):
                self.up = not self.up
                yield self.up

    async def follow(self) -> None:
        """For one who wants no `changes`: unread, they would fill their queue and stall ZeroMQ's thread."""
        async for _ in self.changes():
            pass

    def close(self) -> None:
        self.socket.disable_monitor()
        self._monitor.close(0)
        self.socket.close(linger=500)  # Time for a last `close` to leave.

    async def _try_again(self) -> None:
        """ZeroMQ gives up on a peer that refused it, but the key may be allowed later."""
        _warn_once(self._address)
        self.socket.disconnect(self._address)
        await asyncio.sleep(RETRY_SECONDS)
        while await self._monitor.poll(0):
            await self._monitor.recv_multipart()
        self.socket.connect(self._address)


@cache
def _warn_once(address: str) -> None:
    log.warning(
        "%s refused the connection; check --key, which needs the rights to draw and to watch", address
    )
