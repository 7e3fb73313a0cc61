"""Reading requests, so that clients share the time and not just the turns.

ROUTER hands over one message from each client in turn, and cannot leave one client's unread. A flood of
large messages would then let every other pen get in only one event for each of them. So large messages
wait here, with whatever their client sends after them, and get a bounded share of the time.
"""

import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable

import zmq

from inkbus.daemon.outbox import Outbox
from inkbus.daemon.sockets import Socket
from inkbus.protocol.codec import request_id
from inkbus.protocol.errors import Code, ProtocolError

LARGE_REQUEST = 32 * 1024
WAITING_BYTES = 32 * 2**20
"""For one client; for all, twice that."""
_REST = 2
"""After a large message, the next waits this many times as long as it took."""
_OVERHEAD = 200
"""Bytes that keeping a message takes."""
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)


class Inbox:
    def __init__(
        self,
        socket: Socket,
        has_keys: bool,
        outbox: Outbox,
        receive: Callable[[bytes, str, bytes, float], None],
    ) -> None:
        """`receive` gets a request's peer, key and frame, and when it was read."""
        self.socket = socket
        self._has_keys = has_keys
        self._outbox = outbox
        self._receive = receive
        self.waiting: OrderedDict[bytes, deque[tuple[str, bytes, float]]] = OrderedDict()
        self._bytes: Counter[bytes] = Counter()
        self._rested = 0.0
        """When the next large message may be handled."""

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
                    self._receive(peer, key, frame.bytes, time.perf_counter())
                else:
                    self._keep(peer, key, frame)
            if time.perf_counter() > deadline or not self.socket.getsockopt(_EVENTS) & _READABLE:  # type: ignore[operator]
                return

    def work_off(self, deadline: float) -> float:
        """Handle waiting messages. Returns the seconds until there is more to do."""
        for peer in list(self.waiting):
            while peer in self.waiting and self._handle_next(peer, time.perf_counter() >= self._rested):
                if time.perf_counter() > deadline:
                    return 0.0
        return max(0.0, self._rested - time.perf_counter())

    def flush(self) -> None:
        while self.waiting:
            self._handle_next(next(iter(self.waiting)), True)

    def _keep(self, peer: bytes, key: str, frame: zmq.Frame) -> None:
        if self._bytes[peer] >= WAITING_BYTES or self._bytes.total() >= 2 * WAITING_BYTES:
            # Even finding its `id` takes too long in a large one.
            id = request_id(frame.bytes) if len(frame) < LARGE_REQUEST else None
            self._outbox.refuse(
                peer, ProtocolError(Code.FULL, "too many large requests wait; await their replies"), id
            )
            return
        self.waiting.setdefault(peer, deque()).append((key, frame.bytes, time.perf_counter()))
        self._bytes[peer] += len(frame) + _OVERHEAD
        for _ in range(2):  # Small ones leave faster than they come, so they cannot pile up for long.
            if peer in self.waiting:
                self._handle_next(peer, False)

    def _handle_next(self, peer: bytes, may_be_large: bool) -> bool:
        queue = self.waiting[peer]
        is_large = len(queue[0][1]) >= LARGE_REQUEST
        if is_large and not may_be_large:
            return False
        key, frame, arrived = queue.popleft()
        self._bytes[peer] -= len(frame) + _OVERHEAD
        self.waiting.move_to_end(peer)
        if not queue:
            del self.waiting[peer], self._bytes[peer]
        start = time.thread_time()
        self._receive(peer, key, frame, arrived)
        if is_large:
            self._rested = time.perf_counter() + _REST * (time.thread_time() - start)
        return True
