"""The event loop: it reads, recognises a batch and sends, and waits for nothing else."""

import math
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import zmq

from inkbus.daemon.dispatch import Dispatcher
from inkbus.daemon.transport.inbox import Inbox

SLICE = 0.001
"""Seconds of one kind of work, before the others get their turn."""
_TICK_SECONDS = 0.2
_IDLE_SECONDS = 0.25
_INK_SECONDS = 0.005
_NAP_SECONDS = 0.002
"""While a batch fills, its chunks are read a few at a time, which costs less than waking for each."""
_READABLE = int(zmq.POLLIN)


class Waker:
    """Wakes the loop, for a signal or for another thread."""

    def __init__(self, stack: ExitStack) -> None:
        self.reader, self._writer = (stack.enter_context(end) for end in socket.socketpair())
        self._writer.setblocking(False)
        self.signals: set[int] = set()
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            stack.callback(signal.signal, number, signal.signal(number, self._on_signal))

    def wake(self) -> None:
        with suppress(OSError):  # It is being woken already, or the daemon has stopped.
            self._writer.send(b"!")

    def _on_signal(self, number: int, _: object) -> None:
        self.signals.add(number)
        self.wake()


class Loop:
    def __init__(self, waker: Waker, daemon: Dispatcher) -> None:
        self._waker, self._daemon = waker, daemon
        self.inbox = Inbox(daemon.transport, daemon.receive)

    def run(self, tick: Callable[[], None], reload: Callable[[], None]) -> None:
        """Until SIGTERM or SIGINT. `tick` is called a few times a second, between rounds of work."""
        daemon, inbox, woken = self._daemon, self.inbox, self._waker.reader.fileno()
        scheduler, auth, publisher = daemon.scheduler, daemon.transport.auth, daemon.transport.publisher
        backgrounds, clock = (daemon.teaching.background, daemon.searches.background), time.perf_counter
        subscribers, next_tick, wait, recognising = None, 0.0, 0.0, 0.0
        while True:
            if subscribers is not publisher.socket:
                subscribers = publisher.socket
                sources = [inbox.socket, subscribers, woken, *([auth.socket] if auth else [])]
                watched: list[tuple[Any, int]] = [(source, _READABLE) for source in sources]
            if 0 < (linger := scheduler.seconds_to_work()) < math.inf:
                time.sleep(min(linger, _NAP_SECONDS))
                linger = scheduler.seconds_to_work()
            wait = min(wait, linger)
            ready: dict[Any, int] = dict(zmq.zmq_poll(watched, math.ceil(1000 * wait)))
            start, wait = clock(), _IDLE_SECONDS
            if woken in ready and not self._wake_up(reload):
                return
            if (
                subscribers in ready
                and not subscribers.closed
                and (prefix := publisher.read_subscription()) is not None
            ):
                daemon.searches.subscribed(prefix, daemon.registry)
            if inbox.socket in ready:
                # Reading must keep up under any load, since a pen-up that is not read cannot go first.
                inbox.read(clock() + max(SLICE, 2 * recognising))
            if inbox.waiting:
                wait = min(wait, inbox.work_off(clock() + SLICE))
            read = clock()
            scheduler.work()
            recognising = min(clock() - read, 4 * SLICE)
            if auth is not None and auth.socket in ready:
                tick()  # The key may be brand new, and a client that is refused does not try again.
                auth.answer_handshake()
            if start >= next_tick:
                next_tick = start + _TICK_SECONDS
                tick()
            for background in backgrounds:
                background.advance()
            if publisher.owes_ink:
                publisher.send_owed_ink(clock() + SLICE)
                wait = min(wait, _INK_SECONDS)
            daemon.transport.metrics.busy_seconds += clock() - start

    def _wake_up(self, reload: Callable[[], None]) -> bool:
        """Returns whether to go on."""
        self._waker.reader.recv(4096)
        if self._waker.signals & {signal.SIGTERM, signal.SIGINT}:
            return False
        if signal.SIGHUP in self._waker.signals:
            self._waker.signals.remove(signal.SIGHUP)
            reload()
        return True
