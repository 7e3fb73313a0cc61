"""Slow work, done on a thread beside the event loop, one task at a time."""

import time
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from inkbus.daemon.canvases.fair_queue import FairQueue
from inkbus.daemon.ops import logs

Task = Generator[Callable[[], Any], Any, None]
"""Its own code runs on the event loop, once its turn has come. A call that it yields runs on the queue's
thread, and the `yield` gives that call's result or raises its exception. So only such calls need care."""


class BackgroundQueue:
    def __init__(self, name: str, limit: int, wake: Callable[[], None]) -> None:
        """One client's waiting tasks may weigh `limit`, in points, and all clients' twice that."""
        self.name = name
        self.waiting: FairQueue[Task] = FairQueue()
        """The tasks that have not begun."""
        self._limit = limit
        self._wake = wake
        self._thread = ThreadPoolExecutor(1, name)
        self._running: tuple[Task, Future[Any]] | None = None
        self._since = 0.0

    @property
    def seconds_on_call(self) -> float:
        return time.monotonic() - self._since if self._running else 0.0

    def check_room(self, peer: bytes) -> None:
        self.waiting.check_room(peer, self._limit, self.name)

    def add(self, task: Task, peer: bytes = b"", weight: int = 0) -> None:
        self.waiting.add(peer, task, weight)

    def advance(self) -> None:
        """Go on with the tasks, up to a call that is not done. It never waits."""
        if self._running and self._running[1].done():
            (task, call), self._running = self._running, None
            self._resume(task, call)
        while self.waiting.jobs and not self._running:
            self._resume(self.waiting.next(), None)

    def finish(self, seconds: float) -> None:
        """Work off the tasks, for so long at most."""
        deadline = time.monotonic() + seconds
        self.advance()
        while self._running and wait([self._running[1]], deadline - time.monotonic()).done:
            self.advance()
            if time.monotonic() > deadline:
                break

    def close(self) -> None:
        self._thread.shutdown()

    def _resume(self, task: Task, done: Future[Any] | None) -> None:
        try:
            if done is None:
                work = next(task)
            elif (error := done.exception()) is not None:
                work = task.throw(error)
            else:
                work = task.send(done.result())
        except StopIteration:
            return
        except Exception as error:
            logs.fault(self.name, error)
            return
        call = self._thread.submit(work)
        self._running, self._since = (task, call), time.monotonic()
        call.add_done_callback(lambda _: self._wake())
