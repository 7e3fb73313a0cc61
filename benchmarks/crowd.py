"""Many pens on the bare wire, driven from one thread at little cost."""

import select
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, sleep
from typing import Any

import msgspec
import numpy as np
import zmq
from msgspec import msgpack

from inkbus.clients.link import connect
from inkbus.protocol.keys import Key

Script = list[dict[str, Any]]
_EVENTS, _PATIENCE_SECONDS = int(zmq.EVENTS), 10


class _Reply(msgspec.Struct):
    type: str
    seq: int = 0
    message: str = ""


_replies = msgpack.Decoder(_Reply)


class Crowd:
    """A connection and a canvas for each script. All scripts are equally long."""

    def __init__(self, address: str, scripts: list[Script], key: Path | None = None, **options: Any) -> None:
        self._epoll, self._pen_of = select.epoll(), {}  # First, since `select` takes only low descriptors.
        self._context = zmq.Context()
        self._context.max_sockets = len(scripts) + 10
        self._sockets = [self._context.socket(zmq.DEALER) for _ in scripts]
        self._frames = [
            [
                msgpack.encode(event | {"canvas": f"{pen}", "id": n, "seq": n})
                for n, event in enumerate(script, 1)
            ]
            for pen, script in enumerate(scripts)
        ]
        self.sent, self.answered = [0] * len(scripts), [0] * len(scripts)
        self.answer_times = np.full((len(scripts), len(scripts[0])), np.inf)
        self.last = [b""] * len(scripts)
        """Each pen's latest reply."""
        self.replies = 0
        for pen, socket in enumerate(self._sockets):
            connect(socket, address, key and Key.read(key))
            self._pen_of[socket.FD] = pen
            self._epoll.register(socket.FD, select.EPOLLIN)
        self._ask_all({"type": "open", "epoch": "e", **options}, "opened")

    def skip(self, counts: list[int]) -> None:
        """Send each pen's first events at once, so that the pens are at different points of a drawing."""
        for pen, count in enumerate(counts):
            for _ in range(count):
                self._send(pen)
        self._until(lambda: self.answered == self.sent, 10 * _PATIENCE_SECONDS)

    def on_timetable(self, due: np.ndarray) -> np.ndarray:
        """Send each pen's next events at these seconds from now, or never for NaN, answered or not.

        Returns the seconds from when each was due to its answer.
        """
        first, order = self.sent.copy(), np.argsort(due, axis=None)[: np.isfinite(due).sum()]
        timetable = zip(due.ravel()[order].tolist(), (order // due.shape[1]).tolist(), strict=True)
        start = perf_counter()
        for number, (seconds, pen) in enumerate(timetable):
            if number % 8 == 0:
                self._listen(0)
            while (pause := start + seconds - perf_counter()) > 0:
                if not self._listen(0):  # epoll counts in milliseconds, which is too coarse.
                    select.select([self._epoll], [], [], pause)
            self._send(pen)
        self._until(lambda: self.answered == self.sent, _PATIENCE_SECONDS)
        times = [
            row[skipped : skipped + due.shape[1]]
            for row, skipped in zip(self.answer_times, first, strict=True)
        ]
        return np.array(times) - start - due

    def in_lockstep(self) -> None:
        """Each pen sends its next event as soon as the last is answered, so that every one is recognised."""
        end = len(self._frames[0])
        ready = list(range(len(self._sockets)))
        while min(self.answered) < end:
            for pen in ready:
                while self.answered[pen] == self.sent[pen] < end:
                    self._send(pen)
            ready = self._listen(0.1)

    def close(self) -> None:
        self._ask_all({"type": "close"}, "closed")
        self._epoll.close()
        self._context.destroy(0)
        sleep(0.1)  # For the daemon to drop the connections.

    def _ask_all(self, request: dict[str, Any], answer: str) -> None:
        for pen, socket in enumerate(self._sockets):
            socket.send(msgpack.encode(request | {"canvas": f"{pen}"}))
        for socket in self._sockets:
            while _decoded(socket.recv()).type != answer:
                pass

    def _send(self, pen: int) -> None:
        self._sockets[pen].send(self._frames[pen][self.sent[pen]])
        self.sent[pen] += 1
        self._receive(pen)  # Sending may have swallowed the descriptor's signal.

    def _listen(self, seconds: float) -> list[int]:
        pens = [self._pen_of[descriptor] for descriptor, _ in self._epoll.poll(seconds)]
        for pen in pens:
            self._receive(pen)
        return pens

    def _receive(self, pen: int) -> None:
        socket = self._sockets[pen]
        while socket.getsockopt(_EVENTS) & 1:
            frame = self.last[pen] = socket.recv()
            seq = _decoded(frame).seq
            self.answer_times[pen, self.answered[pen] : seq] = perf_counter()
            self.answered[pen] = seq
            self.replies += 1

    def _until(self, done: Callable[[], bool], seconds: float) -> None:
        deadline = perf_counter() + seconds
        while not done() and perf_counter() < deadline:
            self._listen(0.01)


def _decoded(frame: bytes) -> _Reply:
    reply = _replies.decode(frame)
    if reply.type == "error":
        raise RuntimeError(reply.message)
    return reply
