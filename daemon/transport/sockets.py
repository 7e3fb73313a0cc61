"""Claiming addresses and binding sockets, so that only the intended clients can reach them."""

import grp
import ipaddress
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import filelock
import zmq

from inkbus.daemon.settings import Settings, StartupError
from inkbus.daemon.transport.descriptors import limit_connections
from inkbus.protocol import limits
from inkbus.protocol.keepalive import keep_alive

Socket = zmq.Socket[bytes]
SocketOptions = dict[int, int | bytes]

_LINGER_MS = 500
_REBIND_SECONDS = 2.0


class InUseError(StartupError):
    pass


def lock(path: Path, what: str, stack: ExitStack) -> None:
    """Hold a lock until `stack` closes or the process dies."""
    try:
        stack.enter_context(filelock.FileLock(path, timeout=0, mode=0o600))
    except filelock.Timeout:
        raise InUseError(f"{what} is already in use by an inkbus daemon") from None


class Address:
    """One that is checked, and ours to take until `stack` closes."""

    def __init__(self, name: str, settings: Settings, stack: ExitStack) -> None:
        self._settings = settings
        self._group = _group_of(settings)
        self.name = self._claim(name, stack)
        """Once it is bound, with the port that it got."""

    def bind_pens(self, context: zmq.Context[Socket], guard: Callable[[int], SocketOptions]) -> Socket:
        options: SocketOptions = {
            # A pen that sends faster than it is served waits in its own queue, not in ours.
            zmq.RCVHWM: 16,
            zmq.MAXMSGSIZE: limits.MAX_FRAME_BYTES,
            zmq.ROUTER_MANDATORY: 1,
        }
        socket = context.socket(zmq.ROUTER)
        self._bind(socket, options | guard(zmq.ROUTER), 0)
        return socket

    def bind_subscribers(
        self, context: zmq.Context[Socket], guard: Callable[[int], SocketOptions], *, again: bool = False
    ) -> Socket:
        options: SocketOptions = {
            # Room for the latest updates of every canvas, which a new subscriber gets at once.
            zmq.SNDHWM: 3 * self._settings.max_canvases + 1000,
            zmq.MAXMSGSIZE: 4096,
            zmq.XPUB_VERBOSE: 1,
        }
        socket = context.socket(zmq.XPUB)
        # ZeroMQ closes the socket before this one in the background, so its port may be taken for a moment.
        patience = _REBIND_SECONDS if again else 0
        self._bind(socket, options | guard(zmq.XPUB), patience)
        return socket

    def _claim(self, address: str, stack: ExitStack) -> str:
        """Returns the address as ZeroMQ binds it."""
        scheme, _, place = address.partition("://")
        if scheme == "ipc" and place and place[0] not in "@*":
            # Binding deletes whatever is at the path: somebody's file, or a running daemon's socket.
            path = Path(place)
            if path.exists() and not path.is_socket():
                raise StartupError(f"cannot bind {address}: the path exists and is not a socket")
            if not path.parent.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._share(path.parent, 0o750)
            lock(Path(f"{place}.lock"), address, stack)
            stack.callback(path.unlink, missing_ok=True)
            return address
        if scheme != "tcp":
            raise StartupError(f"cannot bind {address}: give ipc://PATH or tcp://HOST:PORT")
        host, _, port = place.rpartition(":")
        host = "127.0.0.1" if host == "localhost" else host
        if not (port == "*" or (port.isdecimal() and int(port) < 2**16)):
            raise StartupError(f"cannot bind {address}: give tcp://HOST:PORT, with a port up to 65535")
        if self._settings.keys is None and not _is_loopback(host):
            raise StartupError(
                f"cannot bind {address}: without keys the sockets are not encrypted, so they stay on this "
                "machine. Give ipc://PATH or tcp://127.0.0.1:PORT, or run `inkbus keys make` and set --keys"
            )
        return f"tcp://{host}:{port}"

    def _bind(self, socket: Socket, options: SocketOptions, patience: float) -> None:
        address = self.name
        common: SocketOptions = {
            zmq.LINGER: _LINGER_MS,
            zmq.IPV6: address.startswith("tcp://["),
        }
        for option, value in (common | options).items():
            socket.setsockopt(option, value)
        keep_alive(socket)
        path = Path(address.removeprefix("ipc://")) if address.startswith("ipc://") else None
        limit_connections(socket, path)
        deadline, umask = time.monotonic() + patience, os.umask(0o077)
        try:
            while not socket.getsockopt_string(zmq.LAST_ENDPOINT):
                try:
                    socket.bind(address)
                except zmq.ZMQError as error:
                    if error.errno != zmq.EADDRINUSE or time.monotonic() >= deadline:
                        raise StartupError(f"cannot bind {address}: {error.strerror}") from None
                    time.sleep(0.001)
        finally:
            os.umask(umask)
        if path is not None:
            self._share(path, 0o660)
        self.name = socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def _share(self, path: Path, mode: int) -> None:
        if self._group is not None:
            if path.stat().st_gid != self._group:  # A sandbox may forbid the call.
                os.chown(path, -1, self._group)
            path.chmod(mode)


def claim_addresses(settings: Settings, stack: ExitStack) -> tuple[Address, Address]:
    """The daemon's two: for pens, and for subscribers."""
    listen, publish = settings.addresses()
    if listen == publish and not listen.endswith((":*", ":0")):
        raise StartupError(f"`listen` and `publish` are both {listen}; each needs an address of its own")
    return Address(listen, settings, stack), Address(publish, settings, stack)


def _group_of(settings: Settings) -> int | None:
    if settings.group is None:
        return None
    if not (settings.listen and settings.publish):
        raise StartupError("`group` needs `listen` and `publish`, since the default folder is yours alone")
    try:
        group = grp.getgrnam(settings.group).gr_gid
    except KeyError:
        raise StartupError(f"`group`: this machine has no group named {settings.group!r}") from None
    if os.geteuid() != 0 and group not in (os.getegid(), *os.getgroups()):
        raise StartupError(f"`group`: the daemon's user is not a member of {settings.group!r}")
    return group


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
