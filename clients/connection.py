"""A DEALER socket that asks again until it is answered."""

import itertools
import time
from collections.abc import Callable

import zmq

from inkbus.clients.mirror import Mirror
from inkbus.protocol.codec import decode_reply, encode, validated
from inkbus.protocol.replies import Error, Recognition, Reply
from inkbus.protocol.requests import Message

FIRST_RETRY = 0.25
LAST_RETRY = 2.0
"""Seconds of silence before asking again. They double from the first to the last."""
_NOW = int(zmq.DONTWAIT)


class UnavailableError(TimeoutError):
    """The daemon did not answer in time. A canvas keeps its ink, and sends it with its next call."""


def connect(kind: int, address: str) -> zmq.Socket[bytes]:
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.setsockopt(zmq.LINGER, 0)
    socket.setsockopt(zmq.IPV6, address.startswith("tcp://["))
    try:
        socket.connect(address)
    except zmq.ZMQError as error:
        socket.close()
        raise ValueError(
            f"cannot connect to {address!r}: {error.strerror}; give ipc://PATH or tcp://HOST:PORT"
        ) from None
    return socket


class Connection:
    def __init__(self, address: str, timeout: float) -> None:
        self.address = address
        self.timeout = timeout
        self.mirrors: dict[str, Mirror] = {}
        self.ids = itertools.count(1)
        self._socket = connect(zmq.DEALER, address)
        self._replies: dict[int | None, Reply | None] = {}
        """For the request that `ask` is waiting on."""

    def send(self, frame: bytes) -> None:
        """Never blocks. What a full queue refuses is asked again, or mended by `sync`."""
        try:  # noqa: SIM105 (a context manager costs more than the send)
            self._socket.send(frame, _NOW)
        except zmq.Again:
            pass

    def ask(self, request: Message) -> Reply:
        """For requests that are harmless to repeat."""
        request.id = next(self.ids)
        frame, _ = validated(request)
        self._replies = {request.id: None}
        self.send(frame)
        self._wait(lambda: self._replies[request.id] is not None, lambda: self.send(frame))
        reply = self._replies.pop(request.id)
        assert reply is not None
        if isinstance(reply, Error):
            raise reply.exception()
        return reply

    def settle(self, mirror: Mirror) -> Recognition:
        """Wait for the recognition that answers all of a canvas's changes."""
        self._wait(lambda: mirror.answered or mirror.refusal is not None, lambda: self._sync(mirror))
        refusal, mirror.refusal = mirror.refusal, None
        if refusal is not None and not mirror.answered:
            raise refusal
        return mirror.result

    def drain(self) -> None:
        """Take in the replies that have arrived, without waiting."""
        while self._receive(0):
            pass

    def close(self) -> None:
        self._socket.close()

    def _wait(self, done: Callable[[], bool], again: Callable[[], None]) -> None:
        start, pause = time.monotonic(), FIRST_RETRY
        deadline, retry = start + self.timeout, start + pause
        while not done():
            now = time.monotonic()
            if now >= deadline:
                raise UnavailableError(
                    f"no answer from {self.address} in {self.timeout:g} s; is `inkbus serve` running there?"
                )
            if now >= retry:
                again()
                pause = min(2 * pause, LAST_RETRY)
                retry = now + pause
            self._receive(int(1000 * (min(retry, deadline) - now)) + 1)

    def _receive(self, milliseconds: int) -> bool:
        self._socket.setsockopt(zmq.RCVTIMEO, milliseconds)
        try:
            reply = decode_reply(self._socket.recv())
        except zmq.Again:
            return False
        if reply.id in self._replies:
            self._replies[reply.id] = reply
        elif isinstance(reply, Recognition | Error):
            mirror = self.mirrors.get(reply.canvas or "")
            if mirror is not None and mirror.take(reply):
                self._sync(mirror)
        return True

    def _sync(self, mirror: Mirror) -> None:
        self.send(encode(mirror.sync(next(self.ids))))
