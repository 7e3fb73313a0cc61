"""The pen's client."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar, Unpack

from inkbus.clients.canvas import BaseCanvas, Canvas, Points
from inkbus.clients.connection import Connection, UnavailableError
from inkbus.clients.link import KeyFile, L, Link, Linked, Steps, call
from inkbus.clients.mirror import Mirror
from inkbus.clients.options import CanvasOptions, LabelOptions, SearchOptions
from inkbus.protocol import replies, requests
from inkbus.protocol.addresses import default_listen
from inkbus.protocol.errors import ProtocolError
from inkbus.protocol.fields import DrawnStroke, Example

C = TypeVar("C", bound=BaseCanvas[Any])

Strokes = Iterable[Points | DrawnStroke]
"""A whole drawing. A canvas's `strokes` will do."""

_FAREWELL_SECONDS = 0.5


class BaseClient(Linked[L], Generic[L, C]):
    _link_type: type[L]
    _canvas_type: type[C]

    def __init__(self, address: str | None = None, *, timeout: float = 20.0, key: KeyFile = None) -> None:
        """`key` is a file from `inkbus keys make`, for a daemon that asks for one."""
        self._connection = Connection(self._link_type, address or default_listen(), key, timeout)
        self._link = self._connection.link

    @call
    def open(self, name: str, **options: Unpack[CanvasOptions]) -> Steps[C]:
        """Begin a blank canvas, in place of any of that name."""
        mirror = Mirror(name, options)
        yield from self._connection.ask(mirror.opening, replies.Opened)
        self._connection.release(name)
        self._connection.mirrors[name] = mirror
        return self._canvas_type(self._connection, mirror)

    @call
    def recognize(self, strokes: Strokes, **options: Unpack[LabelOptions]) -> Steps[replies.Recognition]:
        """Recognise a whole drawing, without a canvas. Subscribers see nothing of it."""
        request = requests.Recognize(**_fields(strokes, **options))
        return self._connection.ask(request, replies.Recognition)

    @call
    def search(self, strokes: Strokes, **options: Unpack[SearchOptions]) -> Steps[replies.Retrieval]:
        """What looks like a whole drawing, without a canvas."""
        request = requests.Recognize(retrieve=True, **_fields(strokes, **options))
        return self._connection.ask(request, replies.Retrieval)

    @call
    def tidy(
        self,
        strokes: Strokes,
        format: str = "svg",
        *,
        keep: Iterable[int] = (),
        **options: Unpack[LabelOptions],
    ) -> Steps[str]:
        """A drawing as a clean diagram, in `svg` or `excalidraw`. The strokes numbered in `keep` stay ink."""
        request = requests.Tidy(**_fields(strokes, format=format, keep=keep, **options))
        return (yield from self._connection.ask(request, replies.Tidied)).document

    @call
    def fetch(self, index: str, item: str) -> Steps[replies.Item]:
        """The thumbnail, strokes or SVG of a retrieval's result."""
        return self._connection.ask(requests.Fetch(index=index, item=item), replies.Item)

    @call
    def teach(self, label: str, strokes: Strokes) -> Steps[replies.Taught]:
        """Add an example of a label, new or built in. It is on the daemon's disk when this returns."""
        return self._connection.ask(_teach(label, strokes), replies.Taught)

    @call
    def import_examples(
        self, examples: Iterable[Example], report: Callable[[replies.Taught], None] = lambda _: None
    ) -> Steps[int]:
        """Teach what `export` gave, and `report` each in order. Returns how many were new.

        When one is refused, all before it are taught, and a few after it may be.
        """
        new = 0

        def count(taught: replies.Taught) -> None:
            nonlocal new
            new += taught.new
            report(taught)

        asked = (_teach(each.label, each.strokes) for each in examples)
        yield from self._connection.ask_each(asked, replies.Taught, count)
        return new

    @call
    def forget(self, label: str, example: str | None = None) -> Steps[int]:
        """Remove one of a label's examples, or all. Returns how many."""
        request = requests.Forget(label=label, example=example)
        return (yield from self._connection.ask(request, replies.Forgotten)).removed

    @call
    def taught(self) -> Steps[dict[str, int]]:
        """How many examples each taught label has."""
        listing = yield from self._connection.ask(requests.ListTaught(), replies.Listing)
        return {each.label: each.examples for each in listing.taught}

    @call
    def describe(self) -> Steps[replies.Description]:
        """The daemon's labels, indexes and limits."""
        return self._connection.ask(requests.Describe(), replies.Description)

    @call
    def close(self) -> Steps[None]:
        """Close the open canvases, if the daemon is there to hear it, and hang up."""
        connection, mirrors = self._connection, list(self._connection.mirrors.values())
        connection.timeout = _FAREWELL_SECONDS
        for mirror in mirrors:
            connection.release(mirror.name)
        try:
            with suppress(UnavailableError, ProtocolError):
                for mirror in mirrors:
                    request = requests.Close(canvas=mirror.name, epoch=mirror.epoch)
                    yield from connection.ask(request, replies.Closed)
        finally:
            self._link.close()

    @call
    def _next_page(self, label: str | None, last: replies.Examples | None) -> Steps[replies.Examples | None]:
        if last is not None and last.next is None:
            return None
        request = requests.Export(label=label, after=0 if last is None else last.next or 0)
        return (yield from self._connection.ask(request, replies.Examples))


def _teach(label: str, strokes: Strokes) -> requests.Teach:
    return requests.Teach(label=label, **_fields(strokes))


def _fields(strokes: Strokes, **options: Any) -> dict[str, Any]:
    """They are checked when the request is encoded."""
    if isinstance(strokes, list | tuple | Iterator):
        strokes = [each.points if isinstance(each, DrawnStroke) else each for each in strokes]
    return {"strokes": strokes, **options}


class Client(BaseClient[Link, Canvas]):
    """A connection to the daemon, for one thread.

    It keeps its canvases' ink and sends it again when needed, so a call rides out a restart of up
    to `timeout` seconds. A refused request raises `ProtocolError`, and silence `UnavailableError`.
    """

    _link_type = Link
    _canvas_type = Canvas

    def export(self, label: str | None = None) -> Iterator[Example]:
        """The taught examples of one label or of all, the oldest first."""
        page = None
        while page := self._next_page(label, page):
            yield from page.examples

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
