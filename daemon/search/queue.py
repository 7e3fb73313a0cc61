"""Retrievals. Only a canvas's newest state is searched, and only while somebody wants the results."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from inkbus.daemon.canvases.background import BackgroundQueue, Task
from inkbus.daemon.canvases.session import Session
from inkbus.daemon.search.process import Search, SearchProcess
from inkbus.daemon.search.sources import IndexSource
from inkbus.daemon.transport.transport import Transport
from inkbus.models.recognition.results import last_drawn
from inkbus.protocol.codec import encode
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.ledger import LedgerStroke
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
    """Those that have not had the whole retrieval of its present state."""
    version: int = -1
    frame: bytes = b""
    """The retrieval at `version`."""


class SearchQueue:
    def __init__(self, process: SearchProcess, transport: Transport, background: BackgroundQueue) -> None:
        self.process, self.background = process, background
        self._outbox, self._publisher = transport.outbox, transport.publisher
        self._metrics = transport.metrics
        self._wants: dict[str, _Want] = {}
        self._queued: set[str] = set()
        """The canvases with a task in the queue: one each, by name, however often they are replaced."""
        self._requests: dict[tuple[bytes, int | None], tuple[WithOptions, dict[int, LedgerStroke]]] = {}
        self._is_started = self._is_following = False

    def check_names(self, names: Iterable[str], field: str) -> None:
        known = self.process.states
        for name in names:
            if name not in known:
                message = f"{field}: the daemon has no index {name!r}; it has {', '.join(known) or 'none'}"
                raise ProtocolError(Code.UNKNOWN_INDEX, message, field)

    def prepare(self) -> None:
        """Somebody is about to want results."""
        if not self._is_started and self.process.states:
            self._is_started = self._is_following = True
            self.background.add(self._follow_loading())

    def subscribed(self, prefix: bytes, sessions: Iterable[Session]) -> None:
        everything = topic("retrieval")
        if prefix.startswith(everything) or everything.startswith(prefix):
            self.prepare()
            for session in sessions:
                if session.retrieval_topic.startswith(prefix):
                    self.answered(session, {})

    def answered(self, session: Session, pens: dict[bytes, int | None]) -> None:
        """A canvas has had its recognition, so its retrieval is next."""
        want, asked = self._wants.get(session.name), session.asked.retrieves
        if asked and not session.name:
            self._search_once(session, pens[session.peer])
        if session.ended or session.answered is None:
            return
        if not (asked or self._publisher.is_heard(session.retrieval_topic)):
            if want is not None and want.version != session.version:
                self.forget(session)
            return
        if want is None:
            want = self._wants[session.name] = _Want(session)
        if want.version == session.answered.version:
            for pen in pens if asked else ():
                self._outbox.send(pen, want.frame)
            return
        want.pens = list(dict.fromkeys([*pens, *want.pens]))[:_MAX_PENS] if asked else []
        if want.since is None:
            want.since = time.perf_counter()
        elif pens:
            self._metrics.superseded += 1
        if session.name not in self._queued:
            self._queued.add(session.name)
            self.background.add(self._update(session.name), session.peer)

    def forget(self, session: Session) -> None:
        if self._wants.pop(session.name, None) is not None:
            self._publisher.withdraw(session.retrieval_topic)

    def fetch(self, peer: bytes, request: Fetch) -> None:
        def task() -> Task:
            with self._outbox.refusing(peer, request.id):
                self._outbox.send(peer, (yield lambda: self.process.fetch(request)))

        self.check_names([request.index], "index")
        turn = peer + b" fetch"  # A turn of their own, so that pictures do not wait for all of its canvases.
        self.background.check_room(turn)
        self.background.add(task(), turn, _LEAST_WEIGHT)

    def load(self, sources: dict[str, IndexSource]) -> Task:
        """Raises where an index does not open, which then stays as it was."""
        whole = yield lambda: self.process.reload(sources)
        for want in list(self._wants.values()):
            want.version = -1
            if self._publisher.is_heard(want.session.retrieval_topic):
                self.answered(want.session, {})
            else:
                self._publisher.withdraw(want.session.retrieval_topic)
        if not whole:
            raise ValueError("not all of the new ones could be opened")

    def _follow_loading(self) -> Task:
        """It takes turns with the searches. At the end, those that were answered early are done again."""
        with suppress(ProtocolError):  # It is in the log, and the next search tries again.
            yield self.process.refresh
            if self.process.is_loading():
                self.background.add(self._follow_loading())
                return
        self._is_following = False
        for want in list(self._wants.values()):
            if want.version < 0 and want.session.asked.early:
                self.answered(want.session, {})

    def _search_once(self, session: Session, id: int | None) -> None:
        """For a `recognize`. A client that waits repeats its request, which is searched once."""

        def task(since: float) -> Task:
            with self._outbox.refusing(peer, id):
                self._outbox.send(peer, (yield from self._find(search)))
                self._metrics.retrieval_seconds.observe(time.perf_counter() - since)
            self._requests.pop((peer, id), None)

        peer, search = session.peer, _search_for(session, Retrieval(id=id, results=[]), early=False)
        if id is None or self._requests.get((peer, id)) != (session.asked, session.ledger.entries):
            self._requests[peer, id] = session.asked, session.ledger.entries
            self.background.add(task(time.perf_counter()), peer, max(_LEAST_WEIGHT, session.size))

    def _update(self, name: str) -> Task:
        self._queued.remove(name)
        want = self._wants.get(name)
        if want is None or (state := want.session.answered) is None or want.version == state.version:
            return
        session, since, want.since = want.session, want.since, None
        asked, is_whole = session.asked, not (session.asked.early and self._is_following)
        reply = Retrieval(canvas=name, epoch=session.epoch, seq=state.seq, results=[])
        try:
            frame = published = yield from self._find(_search_for(session, reply, early=not is_whole))
        except ProtocolError as error:
            reply.error, is_whole = str(error), False  # A repeated request tries again.
            frame = encode(Error(code=error.code, message=reply.error, canvas=name, seq=state.seq))
            published = encode(reply)
            self._metrics.errors[error.code] += 1
        if self._wants.get(name) is not want or session.asked != asked:
            return  # It was closed, or replaced or configured; then the answer to that queues it again.
        want.version, want.frame = state.version if is_whole else -1, frame
        for pen in want.pens if asked.retrieves else ():
            self._outbox.send(pen, frame)
        if is_whole and state.version == session.version:
            want.pens, want.since = [], None
        self._publisher.retain(session.retrieval_topic, published)
        if since is not None:
            self._metrics.retrieval_seconds.observe(time.perf_counter() - since)

    def _find(self, search: Search) -> Generator[Callable[[], Any], Any, bytes]:
        if not (search.strokes and self.process.states) or search.indexes == []:
            return encode(search.reply)
        found: tuple[bytes, dict[str, float]] = yield lambda: self.process.search(search)
        frame, seconds = found
        for name, taken in seconds.items():
            self._metrics.search_seconds[name].observe(taken)
        return frame


def _search_for(session: Session, reply: Retrieval, early: bool) -> Search:
    """For the ink that was last recognised; in a scene, for the object last drawn on."""
    assert session.answered is not None
    job, asked = session.answered.job, session.asked
    result = job.result()
    numbers = last_drawn(result.objects).strokes if result.objects else job.strokes
    strokes = [job.strokes[number] for number in sorted(numbers)]
    is_taught = bool(result.labels) and result.labels[0].label in session.model.taught
    return Search(reply, strokes, asked.indexes, asked.results, is_taught, early)
