"""The watcher's client."""

from collections.abc import Iterable, Iterator
from typing import Self

import zmq

from inkbus.clients.connection import connect
from inkbus.protocol.addresses import default_publish
from inkbus.protocol.codec import decode_reply
from inkbus.protocol.replies import Update
from inkbus.protocol.topics import Kind, topic


class Subscriber:
    """Updates on one canvas or on all, starting with the latest of each. It outlives daemon restarts."""

    def __init__(
        self,
        address: str | None = None,
        *,
        canvas: str | None = None,
        kinds: Iterable[Kind] = ("recognition", "closed"),
    ) -> None:
        topics = [topic(kind, canvas) for kind in kinds]
        self._socket = connect(zmq.SUB, address or default_publish())
        for each in topics:
            self._socket.subscribe(each)

    def receive(self, timeout: float | None = None) -> Update | None:
        """The next update, or None if `timeout` seconds pass without one."""
        if not self._socket.poll(None if timeout is None else int(timeout * 1000)):
            return None
        update = decode_reply(self._socket.recv_multipart()[1])
        assert isinstance(update, Update)
        return update

    def __iter__(self) -> Iterator[Update]:
        return iter(self.receive, None)

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
