"""The event loop: one thread that reads, recognises and sends, and waits for nothing else."""

import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import zmq

from inkbus.daemon.answers import Answers
from inkbus.daemon.gate import Gate
from inkbus.daemon.lane import Lane
from inkbus.daemon.metrics import Metrics
from inkbus.daemon.outbox import LARGE_FRAME, Outbox
from inkbus.daemon.publisher import Publisher
from inkbus.daemon.retriever import Retriever
from inkbus.daemon.service import Service
from inkbus.daemon.sockets import Socket
from inkbus.protocol.errors import Code, ProtocolError

SLICE = 0.001
"""Seconds of reading, then of recognising, before the other gets its turn."""
_TICK_SECONDS = 0.2
_IDLE_MS = 250
_INK_MS = 5
_READABLE = int(zmq.POLLIN)


class Bell:
    """Wakes the loop, for a signal or for another thread."""

    def __init__(self, stack: ExitStack) -> None:
        self.reader, self._writer = (stack.enter_context(end) for end in socket.socketpair())
        self._writer.setblocking(False)
        self.signals: set[int] = set()
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            stack.callback(signal.signal, number, signal.signal(number, self._on_signal))

    def ring(self) -> None:
        with suppress(OSError):  # It is ringing already, or the daemon has stopped.
            self._writer.send(b"!")

    def _on_signal(self, number: int, _: object) -> None:
        self.signals.add(number)
        self.ring()


@dataclass
class Loop:
    pens: Socket
    gate: Gate | None
    bell: Bell
    outbox: Outbox
    publisher: Publisher
    service: Service
    answers: Answers
    retriever: Retriever
    lanes: list[Lane]
    metrics: Metrics

    def run(self, tick: Callable[[], None], reload: Callable[[], None]) -> None:
        """Until SIGTERM or SIGINT. `tick` is called a few times a second, between rounds of work."""
        turns, publisher, bell = self.answers.turns, self.publisher, self.bell.reader.fileno()
        subscribers, next_tick = None, 0.0
        while True:
            if subscribers is not publisher.socket:
                subscribers = publisher.socket
                sources = [self.pens, subscribers, bell, *([self.gate.socket] if self.gate else [])]
                watched: list[tuple[Any, int]] = [(source, _READABLE) for source in sources]
            wait = 0 if turns else _INK_MS if publisher.owes_ink else _IDLE_MS
            ready: dict[Any, int] = dict(zmq.zmq_poll(watched, wait))
            start = time.perf_counter()
            if subscribers in ready and (prefix := publisher.read_subscription()) is not None:
                self.retriever.subscribed(prefix, self.service.registry)
            if self.pens in ready:
                self._read()
            if turns:
                self._answer()
            if self.gate is not None and self.gate.socket in ready:
                tick()  # The key may be brand new, and a client that is refused does not try again.
                self.gate.answer_handshake()
            if bell in ready:
                self.bell.reader.recv(4096)
                if self.bell.signals & {signal.SIGTERM, signal.SIGINT}:
                    return
                if signal.SIGHUP in self.bell.signals:
                    self.bell.signals.remove(signal.SIGHUP)
                    reload()
            if start >= next_tick:
                next_tick = start + _TICK_SECONDS
                tick()
            for lane in self.lanes:
                lane.advance()
            if publisher.owes_ink:
                publisher.send_owed_ink(time.perf_counter() + SLICE)
            self.metrics.busy_seconds += time.perf_counter() - start

    def _read(self) -> None:
        """Apply what has queued up. ROUTER hands over one message from each client in turn."""
        deadline = time.perf_counter() + SLICE
        while True:
            peer, frame = self.pens.recv(), self.pens.recv(copy=False)
            if frame.more:
                while self.pens.recv(copy=False).more:
                    pass
                error = ProtocolError(Code.BAD_MESSAGE, "send one frame a message, from a DEALER socket")
                self.outbox.refuse(peer, error, None)
            else:
                if len(frame) >= LARGE_FRAME:
                    self._answer()  # Those read so far need not wait while this is decoded.
                self.service.receive(peer, str(frame.get("User-Id")) if self.gate else "", frame.bytes)
            if time.perf_counter() > deadline or not self.pens.getsockopt(zmq.EVENTS) & _READABLE:  # type: ignore[operator]
                return

    def _answer(self) -> None:
        deadline = time.perf_counter() + SLICE
        while self.answers.turns and time.perf_counter() < deadline:
            self.answers.answer(self.answers.turns.next())
