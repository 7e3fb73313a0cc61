"""What each request does. Changes are applied as they are read; recognitions wait their turn."""

import logging
import time
from collections.abc import Callable

import numpy as np

from inkbus import models
from inkbus.daemon.metrics import Metrics
from inkbus.daemon.publisher import Publisher
from inkbus.daemon.registry import Registry
from inkbus.daemon.session import Session, options_of
from inkbus.daemon.settings import Settings
from inkbus.daemon.turns import Turns
from inkbus.protocol import limits
from inkbus.protocol.codec import decode_request, encode, request_id
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import Guess, Target
from inkbus.protocol.ledger import Ledger, check_size, flatten
from inkbus.protocol.replies import Closed, Description, Error, Opened, Recognition
from inkbus.protocol.requests import (
    Change,
    Close,
    Configure,
    Describe,
    Message,
    Open,
    Recognize,
    Request,
    Stroke,
    Sync,
)

log = logging.getLogger(__name__)


class Service:
    def __init__(
        self,
        model: models.Model,
        settings: Settings,
        send: Callable[[bytes, bytes], None],
        publisher: Publisher,
        metrics: Metrics,
    ) -> None:
        self._model = model
        self._settings = settings
        self._send = send
        self._publisher = publisher
        self._metrics = metrics
        self.registry = Registry(settings, self._on_close)
        self.turns: Turns[Session] = Turns()
        metrics.held = lambda: (len(self.registry), self.registry.points)

    def receive(self, peer: bytes, frame: bytes) -> None:
        arrived = time.perf_counter()
        request = None
        try:
            request = decode_request(frame)
            decoded = time.perf_counter()
            reply = self._handle(peer, request, arrived)
        except ProtocolError as error:
            self.refuse(peer, error, request_id(frame), getattr(request, "canvas", None))
            return
        except Exception:
            log.exception("a request failed")
            self.refuse(
                peer, ProtocolError(Code.INTERNAL, "the daemon failed; see its log"), request_id(frame)
            )
            return
        if reply is not None:
            self._send(peer, encode(reply))
            self._metrics.event_seconds.observe(time.perf_counter() - arrived)
        else:
            self._metrics.stage["ink"].observe(time.perf_counter() - decoded)
        self._metrics.stage["decode"].observe(decoded - arrived)
        self._metrics.events[str(request.__struct_config__.tag)] += 1

    def refuse(self, peer: bytes, error: ProtocolError, id: int | None, canvas: str | None = None) -> None:
        reply = Error(id=id, code=error.code, message=str(error), field=error.field, canvas=canvas)
        self._send(peer, encode(reply))
        self._metrics.errors[error.code] += 1

    def answer(self, session: Session) -> None:
        """Send one recognition for all of a canvas's unanswered events, and publish it."""
        if not session.waiting:
            return
        waiting, arrivals = session.waiting, session.arrivals
        session.waiting, session.arrivals = {}, []
        reply = _on_the_wire(session.canvas.recognize(session.options))
        reply.canvas, reply.epoch, reply.seq = session.name, session.epoch, session.seq
        recognised = time.perf_counter()
        for peer, reply.id in waiting.items():
            self._send(peer, encode(reply))
        answered = time.perf_counter()
        if session.seq != session.published_seq:
            session.published_seq, reply.id = session.seq, None
            self._publisher.update(session, encode(reply))
            self._metrics.stage["publish"].observe(time.perf_counter() - answered)
        self._metrics.stage["reply"].observe(answered - recognised)
        self._metrics.record(session.canvas.work)
        self._metrics.coalesced += len(arrivals) - 1
        for arrived in arrivals:
            self._metrics.event_seconds.observe(answered - arrived)

    def _handle(self, peer: bytes, request: Request, arrived: float) -> Message | None:
        """Returns the reply, or None where a recognition will follow."""
        match request:
            case Change() | Configure():
                session = self._change(peer, request)
            case Sync():
                session = self._open(peer, request)
            case Open():
                session = self._open(peer, request)
                return Opened(id=request.id, canvas=session.name, epoch=session.epoch, seq=session.seq)
            case Close():
                found = self.registry.get(request.canvas)
                if found is not None and request.epoch in (None, found.epoch):
                    self.registry.close(found, "closed")
                return Closed(id=request.id, canvas=request.canvas)
            case Recognize():
                return self._recognize(request)
            case Describe():
                return self._describe(request)
            case _:
                raise ProtocolError(Code.UNKNOWN_TYPE, "type: this daemon does not serve it", "type")
        if not session.waiting:
            self.turns.add(peer, session)
        session.waiting[peer] = request.id
        session.arrivals.append(arrived)
        return None

    def _change(self, peer: bytes, change: Change | Configure) -> Session:
        session = self.registry.get(change.canvas)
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
                session.options = options_of(change, self._model)
            else:
                if isinstance(change, Stroke):
                    self.registry.make_room(peer, session.name, len(change.points))
                before = session.ledger.points
                session.apply(change)
                self.registry.points += session.ledger.points - before
            session.seq = change.seq
        self.registry.touch(session, peer)
        return session

    def _open(self, peer: bytes, request: Open | Sync) -> Session:
        options = options_of(request, self._model)
        seq, ledger = (request.seq, Ledger.restore(request)) if isinstance(request, Sync) else (0, Ledger())
        session = self.registry.get(request.canvas)
        # An older `sync` is a late copy, and must not take back the changes since.
        if session and session.epoch == request.epoch and (isinstance(request, Open) or seq < session.seq):
            self.registry.touch(session, peer)
            return session
        session = Session(request.canvas, request.epoch, seq, ledger, options, self._model)
        self.registry.add(session, peer)
        return session

    def _recognize(self, request: Recognize) -> Recognition:
        options = options_of(request, self._model)
        check_size(sum(map(len, request.strokes)), len(request.strokes), "strokes")
        canvas = self._model.canvas()
        for points in filter(None, request.strokes):
            canvas.add_stroke(np.frombuffer(flatten(points)).reshape(-1, 2))
        reply = _on_the_wire(canvas.recognize(options))
        reply.id = request.id
        self._metrics.record(canvas.work)
        return reply

    def _describe(self, request: Describe) -> Description:
        stated = {name.lower(): value for name, value in vars(limits).items() if name.startswith("MAX_")}
        for name in "max_canvases", "max_total_points", "idle_seconds":
            stated[name] = getattr(self._settings, name)
        return Description(
            id=request.id,
            protocol=limits.VERSION,
            labels=list(self._model.labels),
            limits=stated,
            canvases=len(self.registry),
        )

    def _on_close(self, session: Session, reason: str) -> None:
        self.answer(session)
        if reason != "synced":
            self._publisher.close(session, reason)
            self._metrics.closed[reason] += 1


def _on_the_wire(result: models.Recognition) -> Recognition:
    return Recognition(
        sure=result.sure,
        labels=[Guess(*guess) for guess in result.labels],
        target=None if result.target is None else Target(*result.target),
    )
