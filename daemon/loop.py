"""The event loop: one thread that reads, recognises and sends, and waits for nothing else."""

import math
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import zmq

from inkbus.daemon.canvases.background import BackgroundQueue
from inkbus.daemon.canvases.registry import Registry
from inkbus.daemon.canvases.scheduler import Scheduler
from inkbus.daemon.ops.metrics import Metrics
from inkbus.daemon.search.queue import SearchQueue
from inkbus.daemon.transport.auth import Authenticator
from inkbus.daemon.transport.inbox import Inbox
from inkbus.daemon.transport.publisher import Publisher

SLICE = 0.001
"""Seconds of reading, then of recognising, before the other gets its turn."""
_TICK_SECONDS = 0.2
_IDLE_MS = 250
_INK_MS = 5
_READABLE = int(zmq.POLLIN)


class Waker:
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
    bell: Waker
    gate: Authenticator | None
    inbox: Inbox
    publisher: Publisher
    registry: Registry
    answers: Scheduler
    retriever: SearchQueue
    lanes: list[BackgroundQueue]
    metrics: Metrics

    def run(self, tick: Callable[[], None], reload: Callable[[], None]) -> None:
        """Until SIGTERM or SIGINT. `tick` is called a few times a second, between rounds of work."""
        inbox, turns, publisher, bell = (
            self.inbox,
            self.answers.turns,
            self.publisher,
            self.bell.reader.fileno(),
        )
        subscribers, next_tick, wait = None, 0.0, 0
        while True:
            if subscribers is not publisher.socket:
                subscribers = publisher.socket
                sources = [inbox.socket, subscribers, bell, *([self.gate.socket] if self.gate else [])]
                watched: list[tuple[Any, int]] = [(source, _READABLE) for source in sources]
            ready: dict[Any, int] = dict(zmq.zmq_poll(watched, 0 if turns else wait))
            start, wait = time.perf_counter(), _IDLE_MS
            if subscribers in ready and (prefix := publisher.read_subscription()) is not None:
                self.retriever.subscribed(prefix, self.registry)
            if inbox.socket in ready:
                inbox.read(time.perf_counter() + SLICE)
            deadline = time.perf_counter() + SLICE
            while turns and time.perf_counter() < deadline:
                self.answers.answer(turns.next())
            if self.gate is not None and self.gate.socket in ready:
                tick()  # The key may be brand new, and a client that is refused does not try again.
                self.gate.answer_handshake()
            if bell in ready and not self._hear_bell(reload):
                return
            if start >= next_tick:
                next_tick = start + _TICK_SECONDS
                tick()
            if publisher.owes_ink:
                publisher.send_owed_ink(time.perf_counter() + SLICE)
            if inbox.waiting:
                wait = min(wait, math.ceil(1000 * inbox.work_off(time.perf_counter() + SLICE)))
            for lane in self.lanes:
                lane.advance()
            if publisher.owes_ink:
                wait = min(wait, _INK_MS)
            self.metrics.busy_seconds += time.perf_counter() - start

    def _hear_bell(self, reload: Callable[[], None]) -> bool:
        """Returns whether to go on."""
        self.bell.reader.recv(4096)
        if self.bell.signals & {signal.SIGTERM, signal.SIGINT}:
            return False
        if signal.SIGHUP in self.bell.signals:
            self.bell.signals.remove(signal.SIGHUP)
            reload()
        return True
