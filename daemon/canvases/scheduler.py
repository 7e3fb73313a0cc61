"""Which canvases are recognised next, in which batch and on which thread, and sending the answers.

A canvas waits once, however many of its changes do. Finished strokes go before chunks in mid-stroke, so as
the load grows it is the chunks that wait, and more of them share one answer.
"""

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from inkbus.daemon.canvases.fair_queue import FairQueue
from inkbus.daemon.canvases.session import Answered, Session
from inkbus.daemon.transport.transport import Transport
from inkbus.models import Model, Options
from inkbus.models.recognition.jobs import Job, run
from inkbus.protocol.codec import encode
from inkbus.protocol.replies import Recognition, Tidied

BATCH = 8
"""Canvases recognised together. A pen-up may have to wait for one batch, and then for its own."""
_LINGER_SECONDS = 0.01
"""In a crowd, chunks wait this long at most for their batch to fill."""
_CROWD_SECONDS = 0.1
"""It is a crowd when enough pens for two batches draw within this time."""
LARGE_POINTS = 5000
"""From this size on, recognising one object may take milliseconds."""
_MANY_STROKES = 32
"""Grouping this many anew takes some tens of milliseconds."""
_SLOW_SECONDS = 0.05
"""A scene that took this long once may well do so again."""
_MAX_WORKERS = 3
"""More would only wait for the GIL."""
_LEAST_WEIGHT = 3000
"""What a drawing that waits without an open canvas counts as, in points."""
_WAITING_POINTS = 3_000_000
_SAMPLE = [[(0, 0), (9, 9)], [(0, 9), (9, 0)]]


class _Task:
    """A canvas's state on its way to an answer. It takes over those who wait for one."""

    def __init__(self, session: Session) -> None:
        self.session, self.version, self.seq = session, session.version, session.seq
        self.waiting, self.arrivals, self.urgent = session.waiting, session.arrivals, session.urgent
        session.waiting, session.arrivals, session.urgent = {}, [], None
        self.prepare = session.snapshot()
        self.job: Job
        self.reply: Recognition | Tidied | Exception | None = None


def _recognize(tasks: list[_Task]) -> None:
    """The one way in which the daemon recognises, on whichever thread."""
    for task in tasks:
        start = time.perf_counter()
        try:
            task.job = task.prepare()
            task.job.work.seconds["ink"] = time.perf_counter() - start
        except Exception as error:
            task.reply = error
    prepared = [task for task in tasks if task.reply is None]
    run([task.job for task in prepared])
    for task in prepared:
        try:
            task.reply = task.session.reply_to(task.job)
        except Exception as error:
            task.reply = error


class _Running(NamedTuple):
    tasks: list[_Task]
    call: Future[None]
    began: float


class _Pool:
    """The canvases whose recognitions cost about the same, and the threads that serve them."""

    def __init__(self, name: str, threads: int, batch: int) -> None:
        self.threads, self.batch = threads, batch
        self.executor = ThreadPoolExecutor(max(threads, 1), name)
        self.urgent: FairQueue[Session] = FairQueue()
        self.chunks: FairQueue[Session] = FairQueue()
        self.running: list[_Running] = []
        self._taken = 0

    def can_start(self) -> bool:
        """A few that are left over are not worth another thread's waking."""
        return (
            len(self.running) < self.threads and len(self.urgent.jobs) + len(self.chunks.jobs) >= self.batch
        )

    def take(self) -> list[Session]:
        """A batch. Every fourth place among the urgent is a chunk's, so that a flood cannot stop those."""
        urgent, chunks = self.urgent, self.chunks
        if not urgent.jobs:
            return [chunks.next() for _ in range(min(len(chunks.jobs), self.batch))]
        batch: list[Session] = []
        while urgent.jobs and len(batch) < self.batch:
            self._taken += 1
            batch.append((chunks if chunks.jobs and self._taken % 4 == 0 else urgent).next())
        return batch


class Scheduler:
    def __init__(
        self,
        transport: Transport,
        wake: Callable[[], None],
        on_answer: Callable[[Session, dict[bytes, int | None]], None],
    ) -> None:
        self._outbox, self._publisher = transport.outbox, transport.publisher
        self._metrics = transport.metrics
        self._wake = wake
        self._on_answer = on_answer
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._quick = _Pool("quick", min(cores - 1, _MAX_WORKERS), BATCH)
        """The event loop itself serves this one, and its threads take what is left."""
        self._scenes, self._slow = _Pool("scenes", 1, 1), _Pool("slow", 1, 1)
        self._pools = self._quick, self._scenes, self._slow
        self._queued: dict[Session, FairQueue[Session]] = {}
        self._running: dict[Session, _Running] = {}
        self._warm_ups: dict[str, Future[Any]] = {}
        self._drawing: set[str] = set()
        self._is_crowded, self._counted = False, 0.0

    def seconds_to_work(self) -> float:
        """Until the event loop has a batch of its own to do."""
        urgent, chunks = self._quick.urgent.jobs, self._quick.chunks.jobs
        if not (urgent or chunks):
            return math.inf
        if urgent or not self._is_crowded or len(chunks) >= BATCH:
            return 0.0
        return max(0.0, next(iter(chunks)).arrivals[0] + _LINGER_SECONDS - time.perf_counter())

    @property
    def seconds_on_call(self) -> float:
        now = time.monotonic()
        return now - min((batch.began for batch in list(self._running.values())), default=now)

    def check_room(self, peer: bytes) -> None:
        """Canvases that have ended may still await their recognitions, and must not pile up."""
        urgent = self._quick.urgent
        while urgent.weights.get(peer, 0) >= 4 * BATCH * _LEAST_WEIGHT or urgent.weight >= _WAITING_POINTS:
            self.work()  # The client's further requests wait in its own queue meanwhile.
        for pool in self._scenes, self._slow:
            pool.urgent.check_room(peer, _WAITING_POINTS, "their recognitions")

    def warm_up(self, model: Model, mode: str) -> None:
        """A mode's kernels are loaded, or compiled, only once a canvas is opened in it."""
        if mode != "object" and mode not in self._warm_ups:
            self._warm_ups[mode] = self._slow.executor.submit(model.recognize, _SAMPLE, Options(mode=mode))

    def owe(self, session: Session, peer: bytes, id: int | None, arrived: float, is_urgent: bool) -> None:
        session.waiting[peer] = id
        session.arrivals.append(arrived)
        if is_urgent and session.urgent is None:
            session.urgent = arrived
        self._drawing.add(session.name)
        if (seconds := arrived - self._counted) >= _CROWD_SECONDS:
            self._is_crowded = len(self._drawing) * _CROWD_SECONDS >= 2 * BATCH * seconds
            self._drawing, self._counted = set(), arrived
        self._queue(session)

    def work(self) -> None:
        """Send the answers that the threads have ready, give them more, and do one batch here."""
        quick = self._quick
        if self._running:
            if quick.urgent.weight:  # Drawings without a canvas wait, whose replies keep their order.
                wait([batch.call for batch in quick.running])
            self._collect()
        here = [] if self.seconds_to_work() else self._take(quick)
        for pool in self._pools if self._queued else ():
            while pool.can_start():
                self._start(pool, self._take(pool))
        if here:
            _recognize(here)
            self._deliver(here)

    def end(self, session: Session) -> None:
        """A canvas is closing. It gets its last answer first, unless that takes long."""
        if (batch := self._running.get(session)) is not None and batch in self._quick.running:
            wait([each.call for each in self._quick.running])
            self._collect()
        if (queue := self._queued.pop(session, None)) is not None:
            queue.remove(session)
            if session.waiting and self._pool_of(session) is self._quick:
                _recognize(tasks := [_Task(session)])
                self._deliver(tasks)
        session.ended = True
        self._queue(session)

    def move(self, session: Session, model: Model) -> None:
        """Have a canvas begin afresh with a model, from its next recognition on."""
        session.use(model)
        self._queue(session)

    def finish(self, seconds: float) -> None:
        """Answer all that wait, for so long at most."""
        deadline = time.monotonic() + seconds
        while (self._queued or self._running) and time.monotonic() < deadline:
            self.work()
            wait([batch.call for batch in self._running.values()], 0.01)

    def close(self) -> None:
        for pool in self._pools:
            pool.executor.shutdown()

    def _pool_of(self, session: Session) -> _Pool:
        if session.options.mode == "object":
            return self._quick if max(session.size, session.last_size) < LARGE_POINTS else self._slow
        if session.is_slow or not self._warm_ups[session.options.mode].done():
            return self._slow
        is_brief = session.stale_strokes < _MANY_STROKES and session.size - session.last_size < LARGE_POINTS
        return self._scenes if is_brief else self._slow

    def _queue(self, session: Session) -> None:
        if not session.waiting or session in self._running:
            return
        pool = self._pool_of(session)
        queue = pool.urgent if session.urgent is not None or session.ended else pool.chunks
        before = self._queued.get(session)
        if queue is not before:
            if before is not None:
                before.remove(session)
            queue.add(session.peer, session, max(session.size, _LEAST_WEIGHT) if session.ended else 0)
            self._queued[session] = queue

    def _take(self, pool: _Pool) -> list[_Task]:
        sessions = pool.take()
        for session in sessions:
            del self._queued[session]
        return [_Task(session) for session in sessions]

    def _start(self, pool: _Pool, tasks: list[_Task]) -> None:
        batch = _Running(tasks, pool.executor.submit(_recognize, tasks), time.monotonic())
        pool.running.append(batch)
        self._running.update((task.session, batch) for task in tasks)
        batch.call.add_done_callback(lambda _: self._wake())

    def _collect(self) -> None:
        for pool in self._pools:
            while pool.running and pool.running[0].call.done():
                batch = pool.running.pop(0)
                for task in batch.tasks:
                    del self._running[task.session]
                self._deliver(batch.tasks)
                for task in batch.tasks:
                    self._queue(task.session)

    def _deliver(self, tasks: list[_Task]) -> None:
        for task in tasks:
            try:
                self._answer(task)
            except Exception as error:
                self.move(task.session, task.session.model)
                for peer, id in task.waiting.items():
                    self._outbox.refuse(peer, error, id, task.session.name or None)

    def _answer(self, task: _Task) -> None:
        """One recognition for all of a canvas's events so far, to its pens and then to subscribers."""
        session, reply, metrics, start = task.session, task.reply, self._metrics, time.perf_counter()
        assert reply is not None
        if isinstance(reply, Exception):
            raise reply
        if session.name and isinstance(reply, Recognition):
            reply.canvas, reply.epoch, reply.seq = session.name, session.epoch, task.seq
        for peer, reply.id in task.waiting.items():
            self._outbox.send(peer, encode(reply))
        sent = time.perf_counter()
        session.is_slow = sum(task.job.work.seconds.values()) > _SLOW_SECONDS
        is_new = session.answered is None or session.answered.version != task.version
        session.answered = Answered(task.version, task.seq, task.job)
        if is_new and not session.ended:
            reply.id = None
            self._publisher.update(session, encode(reply))
            metrics.stage["publish"].observe(time.perf_counter() - sent)
        self._on_answer(session, task.waiting)
        metrics.record(task.job)
        metrics.stage["reply"].observe(sent - start)
        metrics.coalesced += len(task.arrivals) - 1
        if task.urgent is not None:
            metrics.pen_up_seconds.observe(sent - task.urgent)
        for arrived in task.arrivals:
            metrics.event_seconds.observe(sent - arrived)
