"""Recognitions. Canvases take turns, and large drawings step aside so that they hold up no pen."""

import time
from array import array
from collections.abc import Callable, Collection
from functools import partial

from inkbus import models
from inkbus.daemon.canvases.background import BackgroundQueue, Task
from inkbus.daemon.canvases.fair_queue import FairQueue
from inkbus.daemon.canvases.session import LARGE_POINTS, Choice, Easel, Outcome, Session, is_large
from inkbus.daemon.ops.metrics import Metrics
from inkbus.daemon.transport.outbox import Outbox
from inkbus.daemon.transport.publisher import Publisher
from inkbus.protocol import limits
from inkbus.protocol.codec import encode
from inkbus.protocol.fields import Guess, Target
from inkbus.protocol.replies import Recognition


class Scheduler:
    def __init__(
        self,
        outbox: Outbox,
        publisher: Publisher,
        lane: BackgroundQueue,
        metrics: Metrics,
        on_answer: Callable[[Session, Collection[bytes]], None],
    ) -> None:
        self._outbox = outbox
        self._publisher = publisher
        self.lane = lane
        self._metrics = metrics
        self._on_answer = on_answer
        self.turns: FairQueue[Session] = FairQueue()

    def owe(self, session: Session, peer: bytes, id: int | None, arrived: float) -> None:
        if not session.waiting:
            self.turns.add(peer, session)
        session.waiting[peer] = id
        session.arrivals.append(arrived)

    def answer(self, session: Session) -> None:
        """Send one recognition for all of a canvas's unanswered events, and publish it."""
        if not session.waiting or session.aside:
            return
        if session.is_large:
            session.aside = True
            self.lane.add(self._answer_aside(session), session.peer, limits.MAX_POINTS)
            return
        waiting, arrivals = session.take_waiting()
        try:
            self._deliver(session, session.seq, waiting, arrivals, session.recognition()())
        except Exception as error:
            self._fail(session, waiting, error)

    def recognize(
        self,
        peer: bytes,
        choice: Choice,
        id: int | None,
        strokes: list["array[float]"],
        arrived: float,
        then: Callable[[], None],
    ) -> None:
        """Answer a drawing without a canvas."""
        work = partial(Easel(choice.model).recognize, [], dict(enumerate(strokes)), choice.options)

        def reply(outcome: Outcome) -> None:
            self._outbox.send(peer, encode(_on_the_wire(outcome.result, id)))
            self._metrics.event_seconds.observe(time.perf_counter() - arrived)
            self._metrics.record(outcome.work, outcome.ink_seconds)
            then()

        def aside() -> Task:
            with self._outbox.refusing(peer, id):
                reply((yield work))

        points = sum(map(len, strokes)) // 2
        if is_large(points, len(strokes)):
            self.lane.check_room(peer)
            self.lane.add(aside(), peer, max(points, LARGE_POINTS))
        else:
            reply(work())

    def _answer_aside(self, session: Session) -> Task:
        seq, (waiting, arrivals) = session.seq, session.take_waiting()
        try:
            self._deliver(session, seq, waiting, arrivals, (yield session.recognition()))
        except Exception as error:
            self._fail(session, waiting, error)
        session.aside = False
        self.answer(session)

    def _deliver(
        self,
        session: Session,
        seq: int,
        waiting: dict[bytes, int | None],
        arrivals: list[float],
        outcome: Outcome,
    ) -> None:
        reply = _on_the_wire(outcome.result, None)
        reply.canvas, reply.epoch, reply.seq = session.name, session.epoch, seq
        recognised = time.perf_counter()
        for peer, reply.id in waiting.items():
            self._outbox.send(peer, encode(reply))
        answered = time.perf_counter()
        if not session.ended:
            if seq != session.published_seq:
                session.published_seq, reply.id = seq, None
                self._publisher.update(session, encode(reply))
                self._metrics.stage["publish"].observe(time.perf_counter() - answered)
            self._on_answer(session, waiting)
        self._metrics.stage["reply"].observe(answered - recognised)
        self._metrics.record(outcome.work, outcome.ink_seconds)
        self._metrics.coalesced += len(arrivals) - 1
        for arrived in arrivals:
            self._metrics.event_seconds.observe(answered - arrived)

    def _fail(self, session: Session, waiting: dict[bytes, int | None], error: Exception) -> None:
        session.start_afresh()
        for peer, id in waiting.items():
            self._outbox.refuse(peer, error, id, session.name)


def _on_the_wire(result: models.Recognition, id: int | None) -> Recognition:
    return Recognition(
        id=id,
        sure=result.sure,
        labels=[Guess(*guess) for guess in result.labels],
        target=None if result.target is None else Target(*result.target),
    )
