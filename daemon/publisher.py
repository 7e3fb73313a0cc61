"""Updates for subscribers. Each is whole, and a new subscriber gets the latest of each at once."""

import time

import zmq

from inkbus.daemon.session import Session
from inkbus.daemon.sockets import Socket
from inkbus.protocol.codec import encode
from inkbus.protocol.replies import Closed
from inkbus.protocol.topics import topic

INK_INTERVAL = 0.03
"""Seconds between two `ink` updates of a canvas, at least."""
INK_INTERVAL_PER_POINT = 20e-6
"""A large drawing is sent less often, so that sending it takes a small share of the time."""


class Publisher:
    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self._prefixes: tuple[bytes, ...] = ()
        self._recognitions: dict[bytes, bytes] = {}
        self._inked: dict[bytes, Session] = {}
        self._ink_owed: set[bytes] = set()
        self._ink_allowed: dict[bytes, float] = {}
        """When each canvas's ink may next be sent."""

    @property
    def owes_ink(self) -> bool:
        return bool(self._ink_owed)

    def update(self, session: Session, recognition: bytes) -> None:
        key = topic("recognition", session.name)
        self._recognitions[key] = recognition
        if key.startswith(self._prefixes):
            self._send(key, recognition)
        key = topic("ink", session.name)
        self._inked[key] = session
        if key.startswith(self._prefixes):
            self._ink_owed.add(key)

    def close(self, session: Session, reason: str) -> None:
        key = topic("ink", session.name)
        if key in self._ink_owed:
            self._send_ink(key)
        self._inked.pop(key, None)
        self._ink_allowed.pop(key, None)
        self._recognitions.pop(topic("recognition", session.name), None)
        closed = Closed(canvas=session.name, epoch=session.epoch, reason=reason)
        self._send(topic("closed", session.name), encode(closed))

    def send_owed_ink(self, deadline: float) -> None:
        now = time.perf_counter()
        due = sorted((self._ink_allowed.get(key, 0.0), key) for key in self._ink_owed)
        for allowed, key in due:
            if allowed > now:
                break
            self._send_ink(key)
            if time.perf_counter() > deadline:
                break

    def read_subscription(self) -> None:
        """XPUB reports every subscription, and a cancellation when the last holder of a prefix goes."""
        frame = self._socket.recv()
        prefix = frame[1:]
        if frame[:1] == b"\x00":
            self._prefixes = tuple(held for held in self._prefixes if held != prefix)
        elif frame[:1] == b"\x01":
            if prefix not in self._prefixes:
                self._prefixes += (prefix,)
            for key, recognition in self._recognitions.items():
                if key.startswith(prefix):
                    self._send(key, recognition)
            self._ink_owed.update(key for key in self._inked if key.startswith(prefix))

    def _send_ink(self, key: bytes) -> None:
        session = self._inked[key]
        self._send(key, encode(session.ink()))
        self._ink_owed.remove(key)
        pause = max(INK_INTERVAL, INK_INTERVAL_PER_POINT * session.ledger.points)
        self._ink_allowed[key] = time.perf_counter() + pause

    def _send(self, key: bytes, frame: bytes) -> None:
        self._socket.send(key, zmq.SNDMORE)
        self._socket.send(frame)
