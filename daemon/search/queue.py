"""Retrievals. Only a canvas's newest state is searched, and only while somebody wants the results."""

import time
from array import array
from collections.abc import Callable, Collection, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from inkbus.daemon.canvases.background import BackgroundQueue, Task
from inkbus.daemon.canvases.session import Session
from inkbus.daemon.ops.metrics import Metrics
from inkbus.daemon.search.process import SearchProcess
from inkbus.daemon.search.sources import IndexSource
from inkbus.daemon.transport.outbox import Outbox
from inkbus.daemon.transport.publisher import Publisher
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import IndexState
from inkbus.protocol.replies import Error, Retrieval
from inkbus.protocol.requests import Fetch, WithOptions
from inkbus.protocol.topics import topic

_LEAST_WEIGHT = 200
"""What a waiting request counts as, in points."""
_MAX_PENS = 8
"""Owed one canvas's retrieval. A pen that reconnects is a new one each time."""


@dataclass(slots=True)
class _Want:
    """A canvas whose retrieval somebody has wanted."""

    session: Session
    since: float | None = None
    """When its oldest change without a retrieval was answered."""
    pens: list[bytes] = field(default_factory=list)
    """Those that have not had the retrieval of its present state."""
    seq: int = -1
    frame: bytes = b""
    """The retrieval at `seq`."""


class SearchQueue:
    def __init__(
        self,
        searcher: SearchProcess,
        outbox: Outbox,
        publisher: Publisher,
        lane: BackgroundQueue,
        metrics: Metrics,
    ) -> None:
        self._searcher = searcher
        self._outbox = outbox
        self._publisher = publisher
        self.lane = lane
        self._metrics = metrics
        self._wants: dict[str, _Want] = {}
        self._queued: set[str] = set()
        """The canvases with a task in the lane: one each, by name, however often they are replaced."""
        self._requests: dict[tuple[bytes, int | None], tuple[list[array[float]], WithOptions]] = {}
        self._started = False

    @property
    def states(self) -> tuple[IndexState, ...]:
        return tuple(self._searcher.states.values())

    def check_names(self, names: Iterable[str], field: str) -> None:
        known = self._searcher.states
        for name in names:
            if name not in known:
                message = f"{field}: the daemon has no index {name!r}; it has {', '.join(known) or 'none'}"
                raise ProtocolError(Code.UNKNOWN_INDEX, message, field)

    def prepare(self) -> None:
        """Somebody is about to want results."""
        if not self._started and self._searcher.states:
            self._started = True
            self.lane.add(self._start())

    def subscribed(self, prefix: bytes, sessions: Iterable[Session]) -> None:
        everything = topic("retrieval")
        if prefix.startswith(everything) or everything.startswith(prefix):
            self.prepare()
            for session in sessions:
                if session.published_seq >= 0 and session.retrieval_topic.startswith(prefix):
                    self.answered(session, ())

    def answered(self, session: Session, pens: Collection[bytes]) -> None:
        """A canvas has had its recognition, so its retrieval is next."""
        want, asked = self._wants.get(session.name), session.choice.asked.retrieves
        if not (asked or self._publisher.is_heard(session.retrieval_topic)):
            if want is not None and want.seq != session.seq:
                self.forget(session)
            return
        if want is None or want.session is not session:
            want = self._wants[session.name] = _Want(session)
        if want.seq == session.seq:
            for pen in pens if asked else ():
                self._outbox.send(pen, want.frame)
            return
        want.pens = list(dict.fromkeys([*pens, *want.pens]))[:_MAX_PENS] if asked else []
        if want.since is None:
            want.since = time.perf_counter()
        elif pens:
            self._metrics.superseded += 1
        self._queue(session)

    def forget(self, session: Session) -> None:
        if self._wants.pop(session.name, None) is not None:
            self._publisher.withdraw(session.retrieval_topic)

    def search(self, peer: bytes, id: int | None, strokes: list["array[float]"], asked: WithOptions) -> None:
        """For a drawing without a canvas. A client that waits repeats its request, which is searched once."""

        def task(since: float) -> Task:
            with self._outbox.refusing(peer, id):
                self._outbox.send(peer, (yield from self._find(Retrieval(id=id, results=[]), strokes, asked)))
                self._metrics.retrieval_seconds.observe(time.perf_counter() - since)
            self._requests.pop((peer, id), None)

        if id is None or self._requests.get((peer, id)) != (strokes, asked):
            self._requests[peer, id] = strokes, asked
            self.lane.add(task(time.perf_counter()), peer, max(_LEAST_WEIGHT, sum(map(len, strokes)) // 2))

    def fetch(self, peer: bytes, request: Fetch) -> None:
        def task() -> Task:
            with self._outbox.refusing(peer, request.id):
                reply = yield lambda: self._searcher.call("fetch", request)
                if isinstance(reply, Error):
                    raise reply.exception()
                self._outbox.send(peer, reply)

        self.check_names([request.index], "index")
        turn = peer + b" fetch"  # A turn of their own, so that pictures do not wait for all of its canvases.
        self.lane.check_room(turn)
        self.lane.add(task(), turn, _LEAST_WEIGHT)

    def load(self, sources: dict[str, IndexSource]) -> Task:
        """Raises where an index does not open, which then stays as it was."""
        whole = yield lambda: self._searcher.reload(sources)
        for want in list(self._wants.values()):
            want.seq = -1
            if self._publisher.is_heard(want.session.retrieval_topic):
                self.answered(want.session, ())
            else:
                self._publisher.withdraw(want.session.retrieval_topic)
        if not whole:
            raise ValueError("not all of the new ones could be opened")

    def _start(self) -> Task:
        with suppress(ProtocolError):  # It is in the log, and the next search tries again.
            yield self._searcher.start

    def _queue(self, session: Session) -> None:
        if session.name not in self._queued:
            self._queued.add(session.name)
            self.lane.add(self._update(session.name), session.peer)

    def _update(self, name: str) -> Task:
        self._queued.remove(name)
        want = self._wants.get(name)
        if want is None or want.seq == want.session.seq:
            return
        session, since, want.since = want.session, want.since, None
        seq, asked = session.seq, session.choice.asked
        reply = Retrieval(canvas=name, epoch=session.epoch, seq=seq, results=[])
        try:
            frame = published = yield from self._find(reply, session.strokes(), asked)
            kept = seq
        except ProtocolError as error:
            reply.error, kept = str(error), -1  # A repeated request tries again.
            frame = encode(Error(code=error.code, message=reply.error, canvas=name, seq=seq))
            published = encode(reply)
            self._metrics.errors[error.code] += 1
        if self._wants.get(name) is not want or session.choice.asked != asked:
            return  # It was closed, or replaced or configured; then the answer to that queues it again.
        want.seq, want.frame = kept, frame
        for pen in want.pens if asked.retrieves else ():
            self._outbox.send(pen, frame)
        if seq == session.seq:
            want.pens, want.since = [], None
        self._publisher.retain(session.retrieval_topic, published)
        if since is not None:
            self._metrics.retrieval_seconds.observe(time.perf_counter() - since)

    def _find(
        self, reply: Retrieval, strokes: list["array[float]"], asked: WithOptions
    ) -> Generator[Callable[[], Any], Any, bytes]:
        if not (strokes and self._searcher.states) or asked.indexes == []:
            return encode(reply)
        found: tuple[bytes, dict[str, float]] | Error = yield lambda: self._searcher.call(
            "search", reply, strokes, asked.indexes, asked.results
        )
        if isinstance(found, Error):
            raise found.exception()
        frame, seconds = found
        for name, taken in seconds.items():
            self._metrics.search_seconds[name].observe(taken)
        return frame
