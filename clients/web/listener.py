"""Accepting connections, never more than the process has file descriptors for.

Without a descriptor to spare, ZeroMQ could not reach the daemon for the next page.
"""

import asyncio
import errno
import logging
import socket
import ssl
from collections.abc import Callable, Container
from contextlib import suppress

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 2048
_HANDSHAKE_SECONDS = 10.0


def connection_limit(descriptors: int, reserved: int, least: int) -> int:
    """How many connections fit beside the `reserved` descriptors."""
    if descriptors < reserved + least:
        raise OSError(
            f"the gateway needs {reserved + least} open files, and `ulimit -n` allows {descriptors}"
        )
    return min(descriptors - reserved, MAX_CONNECTIONS)


def listen(interface: str | None, port: int, any_port: bool) -> socket.socket:
    """Without an `interface`, on all. With `any_port`, on a free port if that one is taken."""
    both = interface is None and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both or ":" in (interface or "") else socket.AF_INET
    try:
        server = socket.create_server(
            (interface or "", port), family=family, backlog=1024, dualstack_ipv6=both
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        if not any_port:
            raise OSError(f"port {port} is in use; choose another with --port") from None
        return listen(interface, 0, False)
    server.setblocking(False)
    return server


class Listener:
    def __init__(
        self,
        protocol: Callable[[], asyncio.BaseProtocol],
        tls: ssl.SSLContext | None,
        limit: int,
        in_use: Callable[[], Container[int]],
    ) -> None:
        """At the `limit`, the oldest connection whose descriptor is not `in_use` makes room for a new one."""
        self._protocol = protocol
        self._tls = tls
        self._limit = limit
        self._in_use = in_use
        self._connections: list[socket.socket] = []

    async def accept(self, server: socket.socket) -> None:
        async with asyncio.TaskGroup() as starting:
            while True:
                await self._make_room()
                try:
                    connection, _ = await asyncio.get_running_loop().sock_accept(server)
                except OSError as error:
                    log.warning("cannot accept a connection: %s", error)
                    await asyncio.sleep(0.1)
                    continue
                self._connections.append(connection)
                starting.create_task(self._start(connection))
                await asyncio.sleep(0)  # An accept that finds one waiting gives no other task a turn.

    async def _start(self, connection: socket.socket) -> None:
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().connect_accepted_socket(
                self._protocol,
                connection,
                ssl=self._tls,
                ssl_handshake_timeout=_HANDSHAKE_SECONDS if self._tls else None,
            )
        except OSError:  # It hung up, or spoke no TLS.
            await asyncio.sleep(0)  # The transport lets go of it first.
            connection.close()

    async def _make_room(self) -> None:
        if len(self._connections) < self._limit:
            return
        self._connections = [each for each in self._connections if each.fileno() >= 0]
        if len(self._connections) >= self._limit:
            in_use = self._in_use()
            oldest = next(each for each in self._connections if each.fileno() not in in_use)
            self._connections.remove(oldest)
            with suppress(OSError):
                oldest.shutdown(socket.SHUT_RDWR)  # Its transport sees the end, and closes it.
            await asyncio.sleep(0.001)
