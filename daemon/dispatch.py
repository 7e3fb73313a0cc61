"""What each request does. Changes are applied as they are read; recognitions wait their turn."""

import time

from inkbus.daemon.canvases.registry import Registry
from inkbus.daemon.canvases.scheduler import Scheduler
from inkbus.daemon.canvases.session import Choice, Session
from inkbus.daemon.ops.health import Health
from inkbus.daemon.ops.metrics import Metrics
from inkbus.daemon.search.queue import SearchQueue
from inkbus.daemon.settings import Settings
from inkbus.daemon.teaching.requests import TeachingRequests
from inkbus.daemon.transport.auth import Authenticator
from inkbus.daemon.transport.outbox import Outbox
from inkbus.daemon.transport.publisher import Publisher
from inkbus.models.recognition.taught import MAX_EXAMPLES, MAX_TAUGHT_LABELS
from inkbus.protocol import limits
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.ledger import Ledger, check_size, flatten
from inkbus.protocol.replies import Closed, Description, Opened
from inkbus.protocol.requests import (
    Change,
    Close,
    Configure,
    Describe,
    Export,
    Fetch,
    Forget,
    ListTaught,
    Message,
    Open,
    Recognize,
    Request,
    Sync,
    Teach,
    WithOptions,
)


class Dispatcher:
    def __init__(
        self,
        settings: Settings,
        gate: Authenticator | None,
        outbox: Outbox,
        publisher: Publisher,
        answers: Scheduler,
        retriever: SearchQueue,
        lessons: TeachingRequests,
        health: Health,
        metrics: Metrics,
    ) -> None:
        self._settings = settings
        self._gate = gate
        self._outbox = outbox
        self._publisher = publisher
        self._answers = answers
        self._retriever = retriever
        self._lessons = lessons
        self._health = health
        self._metrics = metrics
        self.registry = Registry(settings, self._on_close)

    def receive(self, peer: bytes, key: str, request: Request, arrived: float) -> None:
        try:
            if self._gate is not None:
                self._gate.authorise(key, request)
            if isinstance(request, Change | Configure):
                self._answers.owe(self._change(peer, key, request), peer, request.id, arrived)
            elif (reply := self._handle(peer, key, request, arrived)) is not None:
                self._outbox.send(peer, encode(reply))
                self._metrics.event_seconds.observe(time.perf_counter() - arrived)
        except Exception as error:
            self._outbox.refuse(peer, error, request.id, getattr(request, "canvas", None))
            return
        self._metrics.events[str(request.__struct_config__.tag)] += 1

    def _handle(self, peer: bytes, key: str, request: Request, arrived: float) -> Message | None:
        """Returns the reply, or None where it will follow."""
        match request:
            case Sync():
                self._answers.owe(self._open(peer, key, request), peer, request.id, arrived)
            case Open():
                session = self._open(peer, key, request)
                return Opened(id=request.id, canvas=session.name, epoch=session.epoch, seq=session.seq)
            case Close():
                found = self._find(request.canvas, key)
                if found is not None and request.epoch in (None, found.epoch):
                    self.registry.close(found, "closed")
                return Closed(id=request.id, canvas=request.canvas)
            case Recognize():
                self._recognize(peer, request, arrived)
            case Fetch():
                self._retriever.fetch(peer, request)
            case Describe():
                return self._describe(request)
            case Teach() | Forget() | ListTaught() | Export():
                self._lessons.handle(peer, request)
        return None

    def _find(self, name: str, key: str) -> Session | None:
        session = self.registry.get(name)
        if session is not None and session.key != key:
            raise ProtocolError(Code.FORBIDDEN, "canvas: the name is in use under another key", "canvas")
        return session

    def _choose(self, request: WithOptions) -> Choice:
        # A `sync` repeats options that once held, and must still work when a label or an index has gone.
        held = isinstance(request, Sync)
        if not held:
            self._retriever.check_names(request.indexes or (), "indexes")
        choice = self._lessons.choose(request, held=held)
        if request.retrieves:
            self._retriever.prepare()
        return choice

    def _change(self, peer: bytes, key: str, change: Change | Configure) -> Session:
        session = self._find(change.canvas, key)
        if session is None:
            raise ProtocolError(
                Code.UNKNOWN_CANVAS, "canvas: it is not open; send `open` or `sync`", "canvas"
            )
        if change.epoch not in (None, session.epoch):
            raise ProtocolError(Code.OUT_OF_SYNC, "epoch: the canvas was opened anew; send `sync`", "epoch")
        if change.seq > session.seq + 1:
            message = f"seq: expected {session.seq + 1}, got {change.seq}; send `sync`"
            raise ProtocolError(Code.OUT_OF_SYNC, message, "seq")
        if change.seq == session.seq + 1:
            if isinstance(change, Configure):
                session.choose(self._choose(change))
            else:
                before = session.ledger.points
                session.apply(change, lambda points: self.registry.make_room(session, peer, points))
                self.registry.points += session.ledger.points - before
            session.seq = change.seq
        self.registry.touch(session, peer)
        return session

    def _open(self, peer: bytes, key: str, request: Open | Sync) -> Session:
        session = self._find(request.canvas, key)
        # A large canvas that has ended still awaits its recognition, so they must not pile up.
        self._answers.lane.check_room(peer)
        choice = self._choose(request)
        seq, ledger = (request.seq, Ledger.restore(request)) if isinstance(request, Sync) else (0, Ledger())
        if session is not None and session.epoch == request.epoch:
            # An older `sync` is a late copy, and must not take back the changes since. A mere repeat
            # must not throw away the search that its client is waiting for.
            same = (
                seq == session.seq and choice.asked == session.choice.asked and ledger.is_like(session.ledger)
            )
            if isinstance(request, Open) or seq < session.seq or same:
                self.registry.touch(session, peer)
                return session
        session = Session(request.canvas, request.epoch, seq, ledger, choice, key)
        self.registry.add(session, peer)
        return session

    def _recognize(self, peer: bytes, request: Recognize, arrived: float) -> None:
        choice, id = self._choose(request), request.id
        check_size(sum(map(len, request.strokes)), len(request.strokes), "strokes")
        if choice.asked.retrieves:
            self._retriever.lane.check_room(peer)
        strokes = [flatten(points) for points in request.strokes if points]

        def retrieve() -> None:
            if choice.asked.retrieves:
                self._retriever.search(peer, id, strokes, choice.asked)

        self._answers.recognize(peer, choice, id, strokes, arrived, retrieve)

    def _describe(self, request: Describe) -> Description:
        stated = {name.lower(): value for name, value in vars(limits).items() if name.startswith("MAX_")}
        for name in "max_canvases", "max_total_points", "idle_seconds":
            stated[name] = getattr(self._settings, name)
        stated |= {"max_examples": MAX_EXAMPLES, "max_taught_labels": MAX_TAUGHT_LABELS}
        return Description(
            id=request.id,
            protocol=limits.VERSION,
            labels=list(self._lessons.own_labels),
            limits=stated,
            canvases=len(self.registry),
            indexes=self._retriever.states,
            taught=self._lessons.taught(),
            modes=("object",),
            status=self._health.status(self.registry.points),
        )

    def _on_close(self, session: Session, reason: str) -> None:
        self._answers.answer(session)
        session.ended = True
        self._retriever.forget(session)
        if reason != "synced":
            self._publisher.close(session, reason)
            self._metrics.closed[reason] += 1
