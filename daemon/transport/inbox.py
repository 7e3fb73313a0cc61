"""Reading and decoding requests, so that clients share the time and not just the turns.

ROUTER hands over one message from each client in turn, and cannot leave one client's unread. A flood of
large messages would then let every other pen get in only one event for each of them. So large messages
wait here, with whatever their client sends after them, and get a bounded share of the time.
"""

import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from typing import NamedTuple

import zmq

from inkbus.daemon.transport.transport import Transport
from inkbus.protocol.codec import decode_request, request_id
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.requests import Request

LARGE_REQUEST = 32 * 1024
WAITING_BYTES = 32 * 2**20
"""For one client; for all, twice that."""
_REST = 2
"""A step on a large message is followed by this many times as long without one."""
_OVERHEAD = 200
"""Bytes that keeping a message takes."""
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)


class _Kept(NamedTuple):
    key: str
    frame: bytes
    arrived: float


class Inbox:
    def __init__(self, transport: Transport, receive: Callable[[bytes, str, Request, float], None]) -> None:
        """`receive` gets a request with its peer and key, and when it was read."""
        self.socket, self._outbox = transport.pens, transport.outbox
        self._has_keys = transport.auth is not None
        self._decode_seconds = transport.metrics.stage["decode"]
        self._receive = receive
        self.waiting: OrderedDict[bytes, deque[_Kept]] = OrderedDict()
        """The client whose turn it is, first."""
        self._bytes: Counter[bytes] = Counter()
        self._decoded: tuple[bytes, Request | Exception] | None = None
        """A peer and its next message. A large one is decoded in one step, and handled in another."""
        self._rested = 0.0
        """When the next such step may begin."""

    def read(self, deadline: float) -> None:
        """Take in what has queued up."""
        while True:
            peer, frame = self.socket.recv(), self.socket.recv(copy=False)
            if frame.more:
                while self.socket.recv(copy=False).more:
                    pass
                error = ProtocolError(Code.BAD_MESSAGE, "send one frame a message, from a DEALER socket")
                self._outbox.refuse(peer, error, None)
            else:
                key = str(frame.get("User-Id")) if self._has_keys else ""
                if len(frame) < LARGE_REQUEST and peer not in self.waiting:
                    content, arrived = frame.bytes, time.perf_counter()
                    self._handle(peer, key, content, arrived, self._decode(content))
                else:
                    self._keep(peer, key, frame)
            if time.perf_counter() > deadline or not self.socket.getsockopt(_EVENTS) & _READABLE:  # type: ignore[operator]
                return

    def work_off(self, deadline: float) -> float:
        """Go on with the waiting messages. Returns the seconds until there is more to do."""
        for peer in list(self.waiting):
            while self._handle_small(peer):
                if time.perf_counter() > deadline:
                    return 0.0
        if self.waiting and time.perf_counter() >= self._rested:
            start = time.thread_time()
            self._step()
            self._rested = time.perf_counter() + _REST * (time.thread_time() - start)
            return 0.0
        return max(0.0, self._rested - time.perf_counter())

    def flush(self) -> None:
        while self.waiting:
            self._step()

    def _keep(self, peer: bytes, key: str, frame: zmq.Frame) -> None:
        if self._bytes[peer] >= WAITING_BYTES or self._bytes.total() >= 2 * WAITING_BYTES:
            error = ProtocolError(Code.FULL, "too many large requests wait; await their replies")
            # Even finding its `id` takes too long in a large one.
            self._outbox.refuse(peer, error, request_id(frame.bytes) if len(frame) < LARGE_REQUEST else None)
            return
        self.waiting.setdefault(peer, deque()).append(_Kept(key, frame.bytes, time.perf_counter()))
        self._bytes[peer] += len(frame) + _OVERHEAD
        for _ in range(2):  # Small ones leave faster than they come, so they cannot pile up for long.
            self._handle_small(peer)

    def _handle_small(self, peer: bytes) -> bool:
        """Returns whether a small message was the peer's next."""
        if peer not in self.waiting or len(self.waiting[peer][0].frame) >= LARGE_REQUEST:
            return False
        kept = self._take(peer)
        self._handle(peer, *kept, self._decode(kept.frame))
        return True

    def _step(self) -> None:
        if self._decoded is None:
            peer, queue = next(iter(self.waiting.items()))
            self._decoded = peer, self._decode(queue[0].frame)
        else:
            (peer, request), self._decoded = self._decoded, None
            self._handle(peer, *self._take(peer), request)

    def _take(self, peer: bytes) -> _Kept:
        kept = self.waiting[peer].popleft()
        self._bytes[peer] -= len(kept.frame) + _OVERHEAD
        self.waiting.move_to_end(peer)
        if not self.waiting[peer]:
            del self.waiting[peer], self._bytes[peer]
        return kept

    def _decode(self, frame: bytes) -> Request | Exception:
        start = time.perf_counter()
        try:
            request = decode_request(frame)
        except Exception as error:
            return error
        self._decode_seconds.observe(time.perf_counter() - start)
        return request

    def _handle(
        self, peer: bytes, key: str, frame: bytes, arrived: float, request: Request | Exception
    ) -> None:
        if isinstance(request, Exception):
            self._outbox.refuse(peer, request, request_id(frame))
        else:
            self._receive(peer, key, request, arrived)
