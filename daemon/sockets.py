"""Claiming addresses and binding sockets, so that only the intended clients can reach them."""

import fcntl
import ipaddress
import os
from contextlib import ExitStack
from pathlib import Path

import zmq

from inkbus.daemon.settings import StartupError
from inkbus.protocol import limits

Socket = zmq.Socket[bytes]

_LINGER_MS = 500


def lock(path: Path, what: str, stack: ExitStack) -> None:
    """Hold a lock until `stack` closes or the process dies."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StartupError(f"{what} is already in use by an inkbus daemon") from None


def claim(address: str, stack: ExitStack) -> str:
    """Check that an address is local and ours to take. Returns it as ZeroMQ binds it."""
    scheme, _, place = address.partition("://")
    if scheme == "ipc" and place and place[0] not in "@*":
        # Binding deletes whatever is at the path: somebody's file, or a running daemon's socket.
        path = Path(place)
        if path.exists() and not path.is_socket():
            raise StartupError(f"cannot bind {address}: the path exists and is not a socket")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock(Path(f"{place}.lock"), address, stack)
        stack.callback(path.unlink, missing_ok=True)
        return address
    if scheme == "tcp":
        host, _, port = place.rpartition(":")
        host = "127.0.0.1" if host == "localhost" else host
        if _is_loopback(host):
            return f"tcp://{host}:{port}"
    raise StartupError(
        f"cannot bind {address}: give ipc://PATH or tcp://127.0.0.1:PORT. The sockets are not encrypted, "
        "so other machines must come through a tunnel"
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def bind_pens(context: zmq.Context[Socket], address: str) -> Socket:
    socket = context.socket(zmq.ROUTER)
    # A pen that sends faster than it is served waits in its own queue, not in ours.
    socket.setsockopt(zmq.RCVHWM, 16)
    socket.setsockopt(zmq.MAXMSGSIZE, limits.MAX_FRAME_BYTES)
    socket.setsockopt(zmq.ROUTER_MANDATORY, 1)
    return _bind(socket, address)


def bind_subscribers(context: zmq.Context[Socket], address: str, canvases: int) -> Socket:
    socket = context.socket(zmq.XPUB)
    # Room for the latest recognition and ink of every canvas, which a new subscriber gets at once.
    socket.setsockopt(zmq.SNDHWM, 2 * canvases + 1000)
    socket.setsockopt(zmq.MAXMSGSIZE, 4096)
    socket.setsockopt(zmq.XPUB_VERBOSE, 1)
    return _bind(socket, address)


def _bind(socket: Socket, address: str) -> Socket:
    socket.setsockopt(zmq.LINGER, _LINGER_MS)
    socket.setsockopt(zmq.TCP_KEEPALIVE, 1)
    socket.setsockopt(zmq.BACKLOG, 1024)
    socket.setsockopt(zmq.IPV6, address.startswith("tcp://["))
    umask = os.umask(0o077)
    try:
        socket.bind(address)
    except zmq.ZMQError as error:
        raise StartupError(f"cannot bind {address}: {error.strerror}") from None
    finally:
        os.umask(umask)
    return socket
