"""Noticing that the machine at the other end of a TCP connection is gone.

The kernel does it, so a peer that is merely stopped or busy stays connected. ZeroMQ's own heartbeats are no
substitute: libzmq aborts when it answers one on a connection that broke while its receive queue was full.
"""

from typing import Any

_IDLE_SECONDS, _PROBE_SECONDS, _PROBES = 10, 5, 3
SILENCE_SECONDS = _IDLE_SECONDS + _PROBE_SECONDS * _PROBES
"""A connection ends when the other machine has said nothing for this long."""


def keep_alive(socket: Any) -> None:
    """Give a pyzmq socket short TCP keepalives. Call it before `bind` or `connect`."""
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = _IDLE_SECONDS
    socket.tcp_keepalive_intvl = _PROBE_SECONDS
    socket.tcp_keepalive_cnt = _PROBES
