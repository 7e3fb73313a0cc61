"""A pen's requests, asked again until they are answered."""

import itertools
from collections.abc import Callable, Iterable
from functools import partial
from typing import Generic, TypeVar, cast

import zmq

from inkbus.clients.link import KeyFile, L, Steps
from inkbus.clients.mirror import Mirror
from inkbus.protocol.codec import decode_reply, encode, validated
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.replies import Error, Recognition, Retrieval
from inkbus.protocol.requests import Message

R = TypeVar("R", bound=Message)

SEARCH_TIMEOUTS = 10
"""How many timeouts a search may take while the daemon keeps answering: the first one builds its index."""
AHEAD = 32
AHEAD_BYTES = 128 * 1024
"""How far `ask_each` runs ahead of the replies."""


class UnavailableError(TimeoutError):
    """The daemon did not answer in time. A canvas keeps its ink, and sends it with its next call."""


class Connection(Generic[L]):
    def __init__(self, link: type[L], address: str, key: KeyFile, timeout: float) -> None:
        self.link = link(zmq.DEALER, address, key, self._take)
        self.timeout = timeout
        self.mirrors: dict[str, Mirror] = {}
        self.ids = itertools.count(1)
        self._heard = 0
        """How many messages have come."""
        self._asked: dict[int | None, type[Message]] = {}
        """The type of reply that each `ask` is waiting for."""
        self._replies: dict[int | None, Message] = {}

    def ask(self, request: Message, kind: type[R]) -> Steps[R]:
        """For requests that are harmless to repeat."""
        id = request.id = next(self.ids)
        frame, _ = validated(request)
        self._asked[id] = kind
        try:
            self.link.send(frame)
            yield from self._wait(
                lambda: id in self._replies, lambda: self.link.send(frame), kind is Retrieval
            )
        finally:
            reply = self._forget(id)
        return cast(R, _accepted(reply))

    def ask_each(self, requests: Iterable[Message], kind: type[R], take: Callable[[R], None]) -> Steps[None]:
        """As `ask`, with several under way at once. `take` gets the replies in order, up to an error."""
        sent: dict[int, bytes] = {}

        def again() -> None:
            for id, frame in sent.items():
                if id not in self._replies:
                    self.link.send(frame)

        def collect() -> Steps[None]:
            for id in list(sent):
                yield from self._wait(partial(self._replies.__contains__, id), again, False)
                del sent[id]
                take(cast(R, _accepted(self._forget(id))))

        try:
            for request in requests:
                id = request.id = next(self.ids)
                try:
                    frame, _ = validated(request)
                except ProtocolError:
                    yield from collect()
                    raise
                sent[id], self._asked[id] = frame, kind
                self.link.send(frame)
                if len(sent) >= AHEAD or sum(map(len, sent.values())) >= AHEAD_BYTES:
                    yield from collect()
            yield from collect()
        finally:
            for id in sent:
                self._forget(id)

    def settle(self, mirror: Mirror, wait: bool, search: bool = False) -> Steps[Recognition]:
        """Catch up with the recognition, or the retrieval, that answers a canvas's changes so far."""
        if wait:
            seq = mirror.seq
            yield from self._wait(partial(mirror.settled, seq, search), partial(self._sync, mirror), search)
            mirror.conclude(seq, search)
        else:
            self.link.drain()
        return mirror.result

    def release(self, name: str) -> None:
        """Stop keeping a canvas in step."""
        if mirror := self.mirrors.pop(name, None):
            mirror.closed = True

    def _forget(self, id: int) -> Message | None:
        """Stop waiting for a reply. Returns it if it has come."""
        del self._asked[id]
        return self._replies.pop(id, None)

    def _wait(self, done: Callable[[], bool], again: Callable[[], None], search: bool) -> Steps[None]:
        if search:
            return self._wait_for_search(done, again)
        return self.link.wait(done, self.timeout, again, self._unanswered)

    def _wait_for_search(self, done: Callable[[], bool], again: Callable[[], None]) -> Steps[None]:
        for _ in range(SEARCH_TIMEOUTS):
            heard = self._heard
            yield from self.link.wait(done, self.timeout, again)
            if done():
                return
            if heard == self._heard:
                self._unanswered()
        seconds = SEARCH_TIMEOUTS * self.timeout
        raise UnavailableError(
            f"no retrieval from {self.link.address} in {seconds:g} s; see the daemon's log"
        )

    def _unanswered(self) -> None:
        keys = "does it need a key" if self.link.key is None else "is this one of its keys"
        raise UnavailableError(
            f"no answer from {self.link.address} in {self.timeout:g} s; "
            f"is `inkbus serve` running there, and {keys}?"
        )

    def _take(self, frame: bytes) -> None:
        reply = decode_reply(frame)
        self._heard += 1
        if reply.id in self._asked:
            if isinstance(reply, (self._asked[reply.id], Error)):
                self._replies.setdefault(reply.id, reply)
        elif isinstance(reply, (Recognition, Retrieval, Error)):
            mirror = self.mirrors.get(reply.canvas or "")
            if mirror is not None and mirror.take(reply):
                self._sync(mirror)

    def _sync(self, mirror: Mirror) -> None:
        self.link.send(encode(mirror.sync(next(self.ids))))


def _accepted(reply: Message | None) -> Message | None:
    if isinstance(reply, Error):
        raise reply.exception()
    return reply
