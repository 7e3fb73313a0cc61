"""Updates for subscribers. Each is whole, and a new subscriber gets the latest of each at once."""

import time

from inkbus.daemon.canvases.session import Session
from inkbus.daemon.transport.outbox import LARGE_FRAME, MORE, Unread
from inkbus.daemon.transport.sockets import Socket
from inkbus.protocol.codec import encode
from inkbus.protocol.replies import Closed
from inkbus.protocol.topics import topic

INK_INTERVAL = 0.03
"""Seconds between two `ink` updates of a canvas, at least."""
INK_INTERVAL_PER_POINT = 20e-6
"""A large drawing is sent less often, so that sending it takes a small share of the time."""


class Publisher:
    def __init__(self, socket: Socket) -> None:
        self._retained: dict[bytes, bytes] = {}
        """The latest recognitions and retrievals, by topic."""
        self._inked: dict[bytes, Session] = {}
        self._ink_allowed: dict[bytes, float] = {}
        """When each canvas's ink may next be sent."""
        self.use(socket)

    def use(self, socket: Socket) -> None:
        """Begin on a socket that has no subscribers yet."""
        self.socket = socket
        self._unread = Unread()
        self._prefixes: tuple[bytes, ...] = ()
        self._ink_owed: set[bytes] = set()

    @property
    def owes_ink(self) -> bool:
        return bool(self._ink_owed)

    def is_clogged(self, allowance: int) -> bool:
        """Whether subscribers leave more bytes unread than this, beside what a new one gets at once."""
        excess = self._unread.size() - allowance
        return excess > 0 and excess > sum(map(len, self._retained.values()))

    def is_heard(self, key: bytes) -> bool:
        return key.startswith(self._prefixes)

    def update(self, session: Session, recognition: bytes) -> None:
        self.retain(session.recognition_topic, recognition)
        self._inked[session.ink_topic] = session
        if session.ink_topic.startswith(self._prefixes):
            self._ink_owed.add(session.ink_topic)

    def retain(self, key: bytes, frame: bytes) -> None:
        self._retained[key] = frame
        if key.startswith(self._prefixes):
            self._send(key, frame)

    def withdraw(self, key: bytes) -> None:
        self._retained.pop(key, None)

    def close(self, session: Session, reason: str) -> None:
        key = session.ink_topic
        if key in self._ink_owed:
            self._send_ink(key)
        self._inked.pop(key, None)
        self._ink_allowed.pop(key, None)
        self.withdraw(session.recognition_topic)
        self.withdraw(session.retrieval_topic)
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

    def read_subscription(self) -> bytes | None:
        """Returns the prefix, if it is a subscription.

        XPUB reports every subscription, and a cancellation when the last holder of a prefix goes.
        """
        frame = self.socket.recv()
        prefix = frame[1:]
        if frame[:1] == b"\x00":
            self._prefixes = tuple(held for held in self._prefixes if held != prefix)
        if frame[:1] != b"\x01":
            return None
        if prefix not in self._prefixes:
            self._prefixes += (prefix,)
        for key, retained in self._retained.items():
            if key.startswith(prefix):
                self._send(key, retained)
        self._ink_owed.update(key for key in self._inked if key.startswith(prefix))
        return prefix

    def _send_ink(self, key: bytes) -> None:
        session = self._inked[key]
        self._send(key, encode(session.ink()))
        self._ink_owed.remove(key)
        pause = max(INK_INTERVAL, INK_INTERVAL_PER_POINT * session.ledger.points)
        self._ink_allowed[key] = time.perf_counter() + pause

    def _send(self, key: bytes, frame: bytes) -> None:
        self.socket.send(key, MORE)
        if len(frame) < LARGE_FRAME:
            self.socket.send(frame)
        else:
            self._unread.send(self.socket, frame)
