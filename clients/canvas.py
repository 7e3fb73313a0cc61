"""A canvas on the daemon, as a pen uses it."""

from collections.abc import Iterable, Sequence
from typing import Any, Self, Unpack

from inkbus.clients.connection import Connection
from inkbus.clients.link import L, Link, Linked, Steps, call
from inkbus.clients.mirror import Mirror
from inkbus.clients.options import CanvasOptions
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import DrawnStroke
from inkbus.protocol.replies import Closed, Recognition, Retrieval
from inkbus.protocol.requests import Cancel, Change, Clear, Close, Configure, Erase, Redo, Stroke, Undo

Points = Iterable[Sequence[float]]
"""`(x, y)` or `(x, y, t)`, in any unit, y down. A numpy array will do."""


class BaseCanvas(Linked[L]):
    """Each change returns the recognition that answers it.

    With `wait=False` it returns at once, with the latest recognition so far, and `result` waits for the rest.
    """

    def __init__(self, connection: Connection[L], mirror: Mirror) -> None:
        self._connection = connection
        self._link = connection.link
        self._mirror = mirror
        self.last_stroke = -1
        """The number of the stroke that was begun last. They count from 0."""
        self._pen_down = False

    @property
    def name(self) -> str:
        return self._mirror.name

    @property
    def strokes(self) -> list[DrawnStroke]:
        """The visible ink."""
        return self._mirror.ledger.visible()

    @call
    def add_stroke(self, points: Points, *, done: bool = True, wait: bool = True) -> Steps[Recognition]:
        """Draw a stroke. After `done=False` the pen is still down, and the next call goes on with it.

        If the stroke was undone or erased meanwhile, the points begin a new one.
        """
        if self._pen_down and self._mirror.ledger.entries[self.last_stroke].hidden:
            self._send(Stroke, stroke=self.last_stroke, points=[])
            self._pen_down = False
            if not (points := list(points)):
                return self._result(wait)
        stroke = self.last_stroke + (not self._pen_down)
        self._send(Stroke, stroke=stroke, points=points, done=done)
        self.last_stroke, self._pen_down = stroke, not done
        return self._result(wait)

    @call
    def cancel(self, *, wait: bool = True) -> Steps[Recognition]:
        """Take back the last stroke, such as a palm's, so that not even `redo` finds it."""
        if self.last_stroke in self._mirror.ledger.entries:
            self._send(Cancel, stroke=self.last_stroke)
        self._pen_down = False
        return self._result(wait)

    @call
    def erase(self, stroke: int, *, wait: bool = True) -> Steps[Recognition]:
        self._send(Erase, stroke=stroke)
        return self._result(wait)

    @call
    def undo(self, *, wait: bool = True) -> Steps[Recognition]:
        """Take back the last stroke or erasure."""
        self._send(Undo)
        return self._result(wait)

    @call
    def redo(self, *, wait: bool = True) -> Steps[Recognition]:
        self._send(Redo)
        return self._result(wait)

    @call
    def clear(self, *, wait: bool = True) -> Steps[Recognition]:
        """Forget the ink and its history."""
        self._send(Clear)
        self._pen_down = False
        return self._result(wait)

    @call
    def configure(self, **options: Unpack[CanvasOptions]) -> Steps[Recognition]:
        """Replace the options that the canvas was opened with."""
        self._send(Configure, **options)
        return self._result(True)

    @call
    def result(self, *, wait: bool = True) -> Steps[Recognition]:
        """The recognition of all the ink so far."""
        return self._result(wait)

    @call
    def retrieval(self, *, wait: bool = True) -> Steps[Retrieval]:
        """What looks like all the ink so far. With `wait=False`, the latest that has come."""
        if not self._mirror.options.retrieves:
            message = "retrieve: open or configure the canvas with `retrieve=True`, or with `indexes`"
            raise ProtocolError(Code.BAD_FIELD, message, "retrieve")
        yield from self._connection.settle(self._mirror, wait, search=True)
        return self._mirror.retrieval

    @call
    def close(self) -> Steps[None]:
        if not self._mirror.closed:
            yield from self._result(True)
        if not self._mirror.closed:
            self._connection.release(self.name)
            yield from self._connection.ask(Close(canvas=self.name, epoch=self._mirror.epoch), Closed)

    def _send(self, kind: type[Change] | type[Configure], /, **fields: Any) -> None:
        self._link.send(self._mirror.change(next(self._connection.ids), kind, fields))

    def _result(self, wait: bool) -> Steps[Recognition]:
        return self._connection.settle(self._mirror, wait)


class Canvas(BaseCanvas[Link]):
    """Made by `Client.open`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        # After a failure the daemon may be gone: leave the canvas to `Client.close`, which waits less.
        if failure is None:
            self.close()
