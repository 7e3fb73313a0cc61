"""Drawing a device's frames on a canvas."""

import logging
import queue
import threading
import time
from collections.abc import Hashable, Iterable, Iterator
from itertools import count, pairwise
from typing import Any

from inkbus.clients.canvas import Canvas
from inkbus.clients.client import BaseClient
from inkbus.clients.connection import UnavailableError
from inkbus.clients.link import Link
from inkbus.clients.pen.tracker import Frame
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Recognition
from inkbus.protocol.requests import Cancel, Stroke

ERASER_RADIUS = 2.0
"""In millimetres."""
_IDLE_SECONDS = 0.25

log = logging.getLogger("inkbus")


class ContactCanvas(Canvas):
    """A canvas on which each contact draws a stroke of its own, several at once."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._numbers = count()
        self._drawing: dict[Hashable, tuple[int, complex]] = {}
        """Each contact's stroke, and where it was last."""
        self._eraser: complex | None = None

    @property
    def seq(self) -> int:
        return self._mirror.seq

    @property
    def is_touched(self) -> bool:
        return bool(self._drawing) or self._eraser is not None

    def take(self, frame: Frame) -> None:
        for contact in self._drawing.keys() - frame.drawing.keys():
            stroke, _ = self._drawing.pop(contact)
            if contact in frame.palms:
                self._send(Cancel, stroke=stroke)
            else:
                self._send(Stroke, stroke=stroke, points=[], done=True)
        # A thumb easily presses a button while the pen draws.
        if frame.undo and not self._drawing:
            self.undo(wait=False)
        if frame.clear and not self._drawing:
            self.clear(wait=False)
        for contact, point in frame.drawing.items():
            self._draw(contact, point)
        if frame.eraser is not None:
            self._rub(frame.eraser if self._eraser is None else self._eraser, frame.eraser)
        self._eraser = frame.eraser

    def _draw(self, contact: Hashable, point: complex) -> None:
        stroke, last = self._drawing.get(contact) or (next(self._numbers), None)
        if point == last:
            return
        try:
            self._send(Stroke, stroke=stroke, points=[(point.real, point.imag)], done=False)
        except ProtocolError as error:
            if error.code != Code.TOO_LARGE:
                raise
            log.warning("the canvas is full, so a new drawing begins")
            self._drawing.clear()
            self.clear(wait=False)
        else:
            self._drawing[contact] = stroke, point

    def _rub(self, start: complex, end: complex) -> None:
        for stroke in self.strokes:
            points = [complex(*point) for point in stroke.points]
            if any(_meet(start, end, a, b) for a, b in pairwise([points[0], *points])):
                self.erase(stroke.stroke, wait=False)


def _meet(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether the segments ab and cd cross, or come within the eraser's radius."""
    if abs(a - c) > abs(b - a) + abs(d - c) + ERASER_RADIUS:
        return False
    if _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0:
        return True
    return min(_gap(a, b, c), _gap(a, b, d), _gap(c, d, a), _gap(c, d, b)) <= ERASER_RADIUS


def _side(start: complex, end: complex, point: complex) -> float:
    return ((point - start) * (end - start).conjugate()).imag


def _gap(start: complex, end: complex, point: complex) -> float:
    along = min(max(((point - start) / (end - start)).real, 0), 1) if end != start else 0
    return abs(start + along * (end - start) - point)


class PenClient(BaseClient[Link, ContactCanvas]):
    _link_type = Link
    _canvas_type = ContactCanvas


def stream(frames: Iterable[Frame], canvas: ContactCanvas, pause: float | None) -> Iterator[Recognition]:
    """Draws, and gives the recognition whenever all has lifted. After `pause` seconds of rest it clears."""
    inbox: queue.SimpleQueue[Frame | Exception | None] = queue.SimpleQueue()

    def read() -> None:
        try:
            for frame in frames:
                inbox.put(frame)
            inbox.put(None)
        except Exception as error:
            inbox.put(error)

    # The kernel holds only a few frames, so they are read on even while the daemon is waited for.
    threading.Thread(target=read, daemon=True).start()
    shown, touched, is_away = 0, time.monotonic(), False
    while True:
        try:
            frame = inbox.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            pass
        else:
            if frame is None:
                return
            if isinstance(frame, Exception):
                raise frame
            seq = canvas.seq
            canvas.take(frame)
            if canvas.seq != seq:
                touched = time.monotonic()
        if canvas.is_touched:
            canvas.result(wait=False)  # It hears, and mends, a daemon that has lost the canvas.
        elif canvas.seq != shown and not (is_away and not inbox.empty()):
            try:
                result = canvas.result()
            except UnavailableError as error:
                if not is_away:
                    log.warning("%s The ink is kept.", error)
                is_away = True
            else:
                shown, touched, is_away = canvas.seq, time.monotonic(), False
                yield result
        elif pause and not is_away and time.monotonic() - touched > pause:
            touched = time.monotonic()
            if canvas.strokes:
                canvas.clear(wait=False)
