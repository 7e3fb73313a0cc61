"""The pen's client."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self

from inkbus.clients.canvas import Canvas, Points
from inkbus.clients.connection import Connection, UnavailableError
from inkbus.clients.mirror import Mirror
from inkbus.protocol.addresses import default_listen
from inkbus.protocol.replies import Description, Recognition
from inkbus.protocol.requests import Close, Describe, Recognize

_FAREWELL_SECONDS = 0.5


class Client:
    """A connection to the daemon, for one thread.

    It keeps its canvases' ink and sends it again when needed, so a call rides out a restart of up
    to `timeout` seconds. A refused request raises `ProtocolError`, and silence `UnavailableError`.
    """

    def __init__(self, address: str | None = None, *, timeout: float = 20.0) -> None:
        self._connection = Connection(address or default_listen(), timeout)

    def open(
        self,
        name: str,
        *,
        top: int = 5,
        labels: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        target: str | None = None,
    ) -> Canvas:
        """Begin a blank canvas, in place of any of that name."""
        mirror = Mirror(name, {"top": top, "labels": labels, "exclude": exclude, "target": target})
        self._connection.ask(mirror.opening)
        self._connection.mirrors[name] = mirror
        return Canvas(self._connection, mirror)

    def recognize(
        self,
        strokes: Iterable[Points],
        *,
        top: int = 5,
        labels: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        target: str | None = None,
    ) -> Recognition:
        """Recognise a whole drawing, without a canvas. Subscribers see nothing of it."""
        unchecked: dict[str, Any] = {"strokes": strokes, "labels": labels, "exclude": exclude}
        reply = self._connection.ask(Recognize(top=top, target=target, **unchecked))
        assert isinstance(reply, Recognition)
        return reply

    def describe(self) -> Description:
        """The daemon's labels and limits."""
        reply = self._connection.ask(Describe())
        assert isinstance(reply, Description)
        return reply

    def close(self) -> None:
        """Close the open canvases, if the daemon is there to hear it, and hang up."""
        connection = self._connection
        connection.timeout = _FAREWELL_SECONDS
        mirrors, connection.mirrors = connection.mirrors, {}
        with suppress(UnavailableError):
            for mirror in mirrors.values():
                connection.ask(Close(canvas=mirror.name, epoch=mirror.epoch))
        connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
