"""A socket to the daemon, and how a call waits on it.

Each call is written once, as steps: a generator that yields whenever it must wait. `Link` runs them by
blocking, and `AsyncLink` in an event loop.
"""

import secrets
import time
from collections.abc import Callable, Coroutine, Generator
from functools import wraps
from os import PathLike
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast, overload

import zmq
from zmq.utils.monitor import recv_monitor_message

from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.keepalive import SILENCE_SECONDS, keep_alive
from inkbus.protocol.keys import Key

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
L = TypeVar("L", bound="BaseLink")

KeyFile = str | PathLike[str] | Key | None
Steps = Generator[tuple[Callable[[], bool], float], None, T]
"""Yields what it waits for, and the most seconds to wait before it looks again."""

FIRST_RETRY = 0.25
LAST_RETRY = 2.0
"""Seconds of silence before asking again. They double from the first to the last."""
_NOW = int(zmq.DONTWAIT)


def connect(socket: zmq.Socket[Any], address: str, key: Key | None) -> None:
    socket.setsockopt(zmq.LINGER, 0)
    socket.setsockopt(zmq.IPV6, address.startswith("tcp://["))
    keep_alive(socket)
    socket.setsockopt(zmq.TCP_MAXRT, 1000 * SILENCE_SECONDS)  # No keepalive is sent while data is under way.
    if key is not None:
        key.secure(socket)
    try:
        socket.connect(address)
    except zmq.ZMQError as error:
        raise ValueError(
            f"cannot connect to {address!r}: {error.strerror}; give ipc://PATH or tcp://HOST:PORT"
        ) from None


def monitor(socket: zmq.Socket[Any], events: int) -> Any:
    """A socket of the same class, which receives those events."""
    address = f"inproc://monitor-{secrets.token_hex(8)}"
    socket.monitor(address, events)
    receiver = socket.context.socket(zmq.PAIR)
    receiver.setsockopt(
        zmq.RCVHWM, 0
    )  # ZeroMQ's thread, which all sockets share, would wait at a full queue.
    receiver.connect(address)
    return receiver


class BaseLink:
    def __init__(self, kind: int, address: str, key: KeyFile, take: Callable[[bytes], None]) -> None:
        """`take` is given each message that arrives."""
        self.address = address
        self.key = key if key is None or isinstance(key, Key) else Key.read(key)
        self.socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        self._take = take
        self._has_topics = kind == zmq.SUB
        self._patience = -1
        self.was_cut_off = False
        """Set when `check` finds that the connection has broken."""
        self._monitor: zmq.Socket[bytes] | None = None
        if self.key is not None or self._has_topics:
            self._monitor = monitor(self.socket, zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_DISCONNECTED)
        try:
            connect(self.socket, address, self.key)
        except ValueError:
            BaseLink.close(self)
            raise

    def run(self, begin: Callable[[], Steps[Any]]) -> Any:
        raise NotImplementedError

    def send(self, frame: bytes) -> None:
        """Never blocks. What a full queue refuses is asked again, or mended by `sync`."""
        try:  # noqa: SIM105 (a context manager costs more than the send)
            self.socket.send(frame, _NOW)
        except zmq.Again:
            pass

    def receive(self, milliseconds: int) -> bool:
        if milliseconds != self._patience:
            self.socket.setsockopt(zmq.RCVTIMEO, milliseconds)
            self._patience = milliseconds
        try:
            frame = self.socket.recv()
        except zmq.Again:
            return False
        self._take(self.socket.recv() if self._has_topics else frame)
        return True

    def drain(self) -> None:
        """Take in what has arrived, without waiting."""
        while self.receive(0):
            pass

    def wait(
        self,
        done: Callable[[], bool],
        seconds: float,
        again: Callable[[], None] = lambda: None,
        late: Callable[[], None] = lambda: None,
    ) -> Steps[None]:
        """Until it is `done`. Calls `again` after each stretch of silence, and `late` if time runs out."""
        now, pause = time.monotonic(), FIRST_RETRY
        deadline, retry = now + seconds, now + pause
        while not done():
            yield done, max(0.0, min(retry, deadline) - now)
            if done():
                break
            if self.socket.closed:
                raise ValueError("the connection was closed")
            now = time.monotonic()
            if now >= min(retry, deadline):
                self.check()
                if now >= deadline:
                    return late()
                again()
                pause = min(2 * pause, LAST_RETRY)
                retry = now + pause

    def close(self) -> None:
        if self._monitor is not None and not self.socket.closed:
            self.socket.disable_monitor()
            self._monitor.close(0)
        self.socket.close()

    def check(self) -> None:
        """See what has happened to the connection. Raises where the key was refused."""
        events = set()
        while self._monitor is not None and self._monitor.poll(0):
            events.add(recv_monitor_message(self._monitor)["event"])
        self.was_cut_off |= zmq.EVENT_DISCONNECTED in events
        if self.key is not None and zmq.EVENT_HANDSHAKE_FAILED_AUTH in events:
            # ZeroMQ gives up on a peer that refused it, but the key may be allowed by the next call.
            self.socket.disconnect(self.address)
            self.socket.connect(self.address)
            what = "watch" if self._has_topics else "connect"
            raise ProtocolError(
                Code.FORBIDDEN, f"{self.address} does not let the key {self.key.name!r} {what}"
            )


class Link(BaseLink):
    def run(self, begin: Callable[[], Steps[T]]) -> T:
        steps = begin()
        try:
            while True:
                self.receive(int(1000 * next(steps)[1] + 0.999))
        except StopIteration as end:
            return cast(T, end.value)


class Linked(Generic[L]):
    """Something whose calls go over a link."""

    _link: L


class _Call(Protocol[P, T_co]):
    """Tells type checkers that a call blocks on a `Link`, and is awaited on any other."""

    @overload
    def __get__(self, owner: Linked[Link], _: object) -> Callable[P, T_co]: ...
    @overload
    def __get__(self, owner: Linked[Any], _: object) -> Callable[P, Coroutine[Any, Any, T_co]]: ...


def call(steps: Callable[Concatenate[Any, P], Steps[T]]) -> _Call[P, T]:
    """Makes a method that gives steps into one that blocks, or one to await, as its owner's link does."""

    @wraps(steps)
    def method(self: Linked[Any], /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return self._link.run(lambda: steps(self, *args, **kwargs))

    return cast(_Call[P, T], method)
