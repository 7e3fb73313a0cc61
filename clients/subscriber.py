"""The watcher's client."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Self

import zmq

from inkbus.clients.link import KeyFile, L, Link, Linked, Steps, call
from inkbus.protocol.addresses import default_publish
from inkbus.protocol.codec import decode_reply
from inkbus.protocol.replies import Update
from inkbus.protocol.topics import Kind, topic


class BaseSubscriber(Linked[L]):
    _link_type: type[L]

    def __init__(
        self,
        address: str | None = None,
        *,
        canvas: str | None = None,
        kinds: Iterable[Kind] = ("recognition", "closed"),
        key: KeyFile = None,
    ) -> None:
        topics = [topic(kind, canvas) for kind in kinds]
        self._frames: deque[bytes] = deque()
        self._link = self._link_type(zmq.SUB, address or default_publish(), key, self._frames.append)
        for each in topics:
            self._link.socket.subscribe(each)

    @call
    def receive(self, timeout: float | None = None) -> Steps[Update | None]:
        """The next update, or None if `timeout` seconds pass without one."""
        yield from self._link.wait(lambda: bool(self._frames), math.inf if timeout is None else timeout)
        if not self._frames:
            return None
        update = decode_reply(self._frames.popleft())
        assert isinstance(update, Update)
        return update

    def close(self) -> None:
        self._link.close()


class Subscriber(BaseSubscriber[Link]):
    """Updates on one canvas or on all, starting with the latest of each. It outlives daemon restarts."""

    _link_type = Link

    def __iter__(self) -> Iterator[Update]:
        return iter(self.receive, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
