"""Never running out of file descriptors: libzmq aborts the process when it has none for an ipc connection."""

import os
import resource
import secrets
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import zmq
from zmq.utils.monitor import recv_monitor_message

from inkbus.daemon.ops.logs import log

_WANTED = 65_536
_RESERVE = 4096
"""ZeroMQ accepts on a thread of its own, and may be some two thousand connections ahead of ours."""
_LOOK_MS = 200
_LOG_SECONDS = 60


def raise_limit() -> int:
    """Raise the limit on open files as far as this process may. Returns it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _WANTED:
        with suppress(OSError, ValueError):  # macOS has a lower limit than the one that it reports.
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < _WANTED else _WANTED, hard))
    soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _WANTED if soft < 0 else soft


def limit_connections(listener: zmq.Socket[bytes], path: Path | None) -> None:
    """Until the socket closes, turn away connections that would use up the reserve. Call it before `bind`."""
    limit = raise_limit()
    reserve = min(limit // 3, _RESERVE)
    listener.backlog = min(1024, reserve // 4)
    address = f"inproc://accepted-{secrets.token_hex(8)}"
    listener.monitor(address, zmq.EVENT_ACCEPTED | zmq.EVENT_MONITOR_STOPPED)
    # A shadow, so that `destroy` on the context waits for the thread to close this socket itself.
    accepted: zmq.Socket[bytes] = zmq.Context.shadow(listener.context).socket(zmq.PAIR)
    accepted.connect(address)
    threading.Thread(target=_turn_away, args=(accepted, limit - reserve, path), daemon=True).start()


def _turn_away(accepted: zmq.Socket[bytes], most: int, path: Path | None) -> None:
    """A connection gets the lowest free descriptor, so its number says how many are in use.

    Clients that are turned away knock again ten times a second, so an ipc socket is moved aside meanwhile.
    """
    full, quiet_until = False, 0.0
    with accepted, suppress(zmq.ContextTerminated):
        while True:
            if accepted.poll(_LOOK_MS if full else None):
                event = recv_monitor_message(accepted)
                if event["event"] == zmq.EVENT_MONITOR_STOPPED:
                    break
                if event["value"] < most:
                    continue
                if path is not None and not full:
                    with suppress(OSError):
                        path.replace(f"{path}.full")
                    full = True
                _hang_up(event["value"])
                if time.monotonic() >= quiet_until:
                    quiet_until = time.monotonic() + _LOG_SECONDS
                    log.warning("turning connections away, with %d files open; raise `ulimit -n`", most)
            elif path is not None and _lowest_free() < most:
                _put_back(path)
                full = False
    if path is not None and full:
        _put_back(path)


def _hang_up(descriptor: int) -> None:
    """ZeroMQ then closes the descriptor, unless the peer has left and it has done so already."""
    with suppress(OSError):
        connection = socket.socket(fileno=descriptor)
        try:
            connection.shutdown(socket.SHUT_RDWR)
        finally:
            connection.detach()


def _lowest_free() -> int:
    descriptor = os.open(os.devnull, os.O_RDONLY)
    os.close(descriptor)
    return descriptor


def _put_back(path: Path) -> None:
    aside = Path(f"{path}.full")
    with suppress(OSError):  # A socket that was bound there since has the better claim.
        path.hardlink_to(aside)
    aside.unlink(missing_ok=True)
