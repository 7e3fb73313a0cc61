"""Sending, so that a peer that does not read blocks nobody and pins little memory."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import zmq

from inkbus.daemon.ops import logs
from inkbus.daemon.ops.metrics import Metrics
from inkbus.daemon.transport.sockets import Socket
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Error

LARGE_FRAME = 16 * 1024
UNREAD_BYTES = 16 * 1024 * 1024
"""Of large replies, for one pen."""
# Plain integers: arithmetic on pyzmq's flag enums costs microseconds.
MORE, NOW = int(zmq.SNDMORE), int(zmq.DONTWAIT)


class Unread:
    """The large frames that ZeroMQ still holds. Its own high-water mark counts messages, not bytes."""

    def __init__(self) -> None:
        self._frames: deque[tuple[zmq.MessageTracker, int]] = deque()
        self._bytes = 0

    def send(self, socket: Socket, frame: bytes) -> None:
        tracker = socket.send(zmq.Frame(frame, track=True, copy=False), NOW, copy=False, track=True)
        assert tracker is not None
        self._frames.append((tracker, len(frame)))
        self._bytes += len(frame)

    def size(self) -> int:
        """In bytes, from the oldest frame that has not left."""
        while self._frames and self._frames[0][0].done:
            self._bytes -= self._frames.popleft()[1]
        return self._bytes


class Outbox:
    """Replies to pens."""

    def __init__(self, socket: Socket, metrics: Metrics) -> None:
        self._socket = socket
        self._metrics = metrics
        self._unread: dict[bytes, Unread] = {}

    def send(self, peer: bytes, frame: bytes) -> None:
        try:
            if len(frame) < LARGE_FRAME:
                self._socket.send(peer, MORE | NOW)
                self._socket.send(frame, NOW)
            elif (unread := self._unread.setdefault(peer, Unread())).size() < UNREAD_BYTES:
                self._socket.send(peer, MORE | NOW)
                unread.send(self._socket, frame)
            else:
                self._metrics.dropped += 1
        except zmq.ZMQError as error:
            if error.errno not in (zmq.EAGAIN, zmq.EHOSTUNREACH):
                raise
            self._metrics.dropped += 1

    def refuse(self, peer: bytes, error: Exception, id: int | None, canvas: str | None = None) -> None:
        if not isinstance(error, ProtocolError):
            logs.fault("a request", error)
            error = ProtocolError(Code.INTERNAL, "the daemon failed; see its log")
        reply = Error(id=id, code=error.code, message=str(error), field=error.field, canvas=canvas)
        self.send(peer, encode(reply))
        self._metrics.errors[error.code] += 1

    @contextmanager
    def refusing(self, peer: bytes, id: int | None) -> Iterator[None]:
        """Whatever is raised within becomes the reply to a request."""
        try:
            yield
        except Exception as error:
            self.refuse(peer, error, id)

    def tidy(self) -> None:
        self._unread = {peer: unread for peer, unread in self._unread.items() if unread.size()}
