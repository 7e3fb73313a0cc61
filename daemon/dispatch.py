"""What each request does. Changes are applied as they are read; recognitions wait their turn."""

import time
from dataclasses import dataclass
from functools import partial

from inkbus.daemon.canvases.encoding import tidied
from inkbus.daemon.canvases.registry import Registry
from inkbus.daemon.canvases.scheduler import Scheduler
from inkbus.daemon.canvases.session import Session
from inkbus.daemon.ops.health import Health
from inkbus.daemon.search.queue import SearchQueue
from inkbus.daemon.settings import Settings
from inkbus.daemon.teaching.requests import TeachingQueue
from inkbus.daemon.transport.transport import Transport
from inkbus.models import Options
from inkbus.models.recognition.canvas import MODES
from inkbus.models.recognition.taught import MAX_EXAMPLES, MAX_TAUGHT_LABELS
from inkbus.protocol import limits, requests
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.ledger import Ledger
from inkbus.protocol.replies import Closed, Description, Opened
from inkbus.protocol.requests import Change, Configure, Message, Open, Request, Stroke, Sync, WithOptions


@dataclass
class Dispatcher:
    settings: Settings
    transport: Transport
    scheduler: Scheduler
    searches: SearchQueue
    teaching: TeachingQueue
    health: Health

    def __post_init__(self) -> None:
        self.registry = Registry(self.settings, self._on_close)

    def receive(self, peer: bytes, key: str, request: Request, arrived: float) -> None:
        transport = self.transport
        try:
            if transport.auth is not None:
                transport.auth.authorise(key, request)
            if isinstance(request, (Change, Configure)):
                is_chunk = type(request) is Stroke and not request.done
                self.scheduler.owe(self._change(peer, key, request), peer, request.id, arrived, not is_chunk)
            elif (reply := self._handle(peer, key, request, arrived)) is not None:
                transport.outbox.send(peer, encode(reply))
                transport.metrics.event_seconds.observe(time.perf_counter() - arrived)
        except Exception as error:
            transport.outbox.refuse(peer, error, request.id, getattr(request, "canvas", None))
            return
        transport.metrics.events[type(request)] += 1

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
                session.configure(*self._options(change))
            else:
                before = session.ledger.points
                session.apply(change, lambda points: self.registry.make_room(session, peer, points))
                self.registry.points += session.ledger.points - before
            session.seq, session.version = change.seq, session.version + 1
        self.registry.touch(session, peer)
        return session

    def _handle(self, peer: bytes, key: str, request: Request, arrived: float) -> Message | None:
        """Returns the reply, or None where it will follow."""
        match request:
            case Sync():
                self.scheduler.owe(self._open(peer, key, request), peer, request.id, arrived, True)
            case Open():
                session = self._open(peer, key, request)
                return Opened(id=request.id, canvas=session.name, epoch=session.epoch, seq=session.seq)
            case requests.Close():
                found = self._find(request.canvas, key)
                if found is not None and request.epoch in (None, found.epoch):
                    self.registry.close(found, "closed")
                return Closed(id=request.id, canvas=request.canvas)
            case requests.Recognize():
                self.scheduler.owe(self._nameless(peer, request), peer, request.id, arrived, True)
            case requests.Tidy():
                request.mode = "diagram"
                session = self._nameless(peer, request)
                session.reply_to = partial(tidied, session.ledger, request.format, request.keep or ())
                self.scheduler.owe(session, peer, request.id, arrived, True)
            case requests.Fetch():
                self.searches.fetch(peer, request)
            case requests.Describe():
                return self._describe(request.id)
            case requests.Teach() | requests.Forget() | requests.ListTaught() | requests.Export():
                self.teaching.add(peer, request)
        return None

    def _find(self, name: str, key: str) -> Session | None:
        session = self.registry.get(name)
        if session is not None and session.key != key:
            raise ProtocolError(Code.FORBIDDEN, "canvas: the name is in use under another key", "canvas")
        return session

    def _options(self, request: WithOptions, session: Session | None = None) -> tuple[WithOptions, Options]:
        # A `sync` repeats options that once held, and must still work when a label or an index has gone.
        asked, held = request.options(), isinstance(request, Sync)
        if session is not None and asked == session.asked:
            return asked, session.options
        if not held:
            self.searches.check_names(asked.indexes or (), "indexes")
        options = self.teaching.examples.options(asked, held)
        self.scheduler.warm_up(self.teaching.examples.model, options.mode)
        if asked.retrieves:
            self.searches.prepare()
        return asked, options

    def _open(self, peer: bytes, key: str, request: Open | Sync) -> Session:
        old = self._find(request.canvas, key)
        same = old if old is not None and old.epoch == request.epoch else None
        self.scheduler.check_room(peer)
        asked, options = self._options(request, same)
        seq, ledger = (request.seq, Ledger.restore(request)) if isinstance(request, Sync) else (0, Ledger())
        # An older `sync` is a late copy, and must not take back the changes since. A mere repeat must not
        # throw away the search that its client is waiting for.
        if same is not None and (
            isinstance(request, Open)
            or seq < same.seq
            or (seq == same.seq and asked == same.asked and ledger.is_like(same.ledger))
        ):
            self.registry.touch(same, peer)
            return same
        session = same or Session(request.canvas, request.epoch, key, self.teaching.examples.model)
        self.registry.admit(session, peer, ledger)
        session.configure(asked, options)
        session.seq, session.version = seq, session.version + 1
        return session

    def _nameless(self, peer: bytes, request: requests.Recognize | requests.Tidy) -> Session:
        self.scheduler.check_room(peer)
        session = Session("", "", "", self.teaching.examples.model)
        session.configure(*self._options(request))
        if request.retrieves:
            self.searches.background.check_room(peer)
        session.restore(Ledger.of_drawing(request.strokes))
        session.peer, session.ended = peer, True
        return session

    def _describe(self, id: int | None) -> Description:
        stated = {name.lower(): value for name, value in vars(limits).items() if name.startswith("MAX_")}
        for name in "max_canvases", "max_total_points", "idle_seconds":
            stated[name] = getattr(self.settings, name)
        stated |= {"max_examples": MAX_EXAMPLES, "max_taught_labels": MAX_TAUGHT_LABELS}
        return Description(
            id=id,
            protocol=limits.VERSION,
            labels=list(self.teaching.examples.model.recogniser.labels),
            limits=stated,
            canvases=len(self.registry),
            indexes=tuple(self.searches.process.states.values()),
            taught=tuple(self.teaching.examples.listing()),
            modes=tuple(MODES),
            status=self.health.status(self.registry.points),
        )

    def _on_close(self, session: Session, reason: str) -> None:
        self.scheduler.end(session)
        self.searches.forget(session)
        self.transport.publisher.close(session, reason)
        self.transport.metrics.closed[reason] += 1
