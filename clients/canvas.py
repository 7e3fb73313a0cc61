"""A canvas on the daemon, as a pen uses it."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from inkbus.clients.connection import Connection
from inkbus.clients.mirror import Mirror
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import DrawnStroke
from inkbus.protocol.replies import Recognition
from inkbus.protocol.requests import Cancel, Change, Clear, Close, Configure, Erase, Redo, Stroke, Undo

Points = Iterable[Sequence[float]]
"""`(x, y)` or `(x, y, t)`, in any unit, y down. A numpy array will do."""


class Canvas:
    """Made by `Client.open`.

    Each change returns the recognition that answers it. With `wait=False` it returns at once, with
    the latest recognition so far, and `result` waits for the rest.
    """

    def __init__(self, connection: Connection, mirror: Mirror) -> None:
        self._connection = connection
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

    def add_stroke(self, points: Points, *, done: bool = True, wait: bool = True) -> Recognition:
        """Draw a stroke. After `done=False` the pen is still down, and the next call goes on with it."""
        stroke = self.last_stroke + (not self._pen_down)
        self._send(Stroke, stroke=stroke, points=points, done=done)
        self.last_stroke, self._pen_down = stroke, not done
        return self._result(wait)

    def cancel(self, *, wait: bool = True) -> Recognition:
        """Take back the last stroke, such as a palm's, so that not even `redo` finds it."""
        if self.last_stroke in self._mirror.ledger.entries:
            self._send(Cancel, stroke=self.last_stroke)
        self._pen_down = False
        return self._result(wait)

    def erase(self, stroke: int, *, wait: bool = True) -> Recognition:
        self._send(Erase, stroke=stroke)
        return self._result(wait)

    def undo(self, *, wait: bool = True) -> Recognition:
        """Take back the last stroke or erasure."""
        self._send(Undo)
        return self._result(wait)

    def redo(self, *, wait: bool = True) -> Recognition:
        self._send(Redo)
        return self._result(wait)

    def clear(self, *, wait: bool = True) -> Recognition:
        """Forget the ink and its history."""
        self._send(Clear)
        self._pen_down = False
        return self._result(wait)

    def configure(
        self,
        *,
        top: int = 5,
        labels: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        target: str | None = None,
    ) -> Recognition:
        """Replace the options that the canvas was opened with."""
        before = self._mirror.options
        self._send(Configure, top=top, labels=labels, exclude=exclude, target=target)
        try:
            return self.result()
        except ProtocolError as error:
            if error.code in (Code.UNKNOWN_LABEL, Code.BAD_FIELD):
                self._mirror.options = before
            raise

    def result(self) -> Recognition:
        """Wait for the recognition of all the ink so far."""
        return self._connection.settle(self._mirror)

    def close(self) -> None:
        if self._is_open():
            self.result()
            del self._connection.mirrors[self.name]
            self._connection.ask(Close(canvas=self.name, epoch=self._mirror.epoch))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        # After a failure the daemon may be gone: leave the canvas to `Client.close`, which waits less.
        if failure is None:
            self.close()

    def _is_open(self) -> bool:
        return self._connection.mirrors.get(self.name) is self._mirror

    def _send(self, kind: type[Change] | type[Configure], **fields: Any) -> None:
        if not self._is_open():
            raise ProtocolError(
                Code.UNKNOWN_CANVAS, f"canvas: {self.name!r} was closed or opened anew", "canvas"
            )
        self._connection.send(self._mirror.change(next(self._connection.ids), kind, **fields))

    def _result(self, wait: bool) -> Recognition:
        if wait:
            return self.result()
        self._connection.drain()
        return self._mirror.result
