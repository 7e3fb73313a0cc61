"""What changes mean: a canvas's strokes and their history. Client and daemon each keep one."""

from array import array
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from inkbus.protocol import limits
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.fields import DrawnStroke, HeldStroke, Point
from inkbus.protocol.requests import Cancel, Change, Clear, Erase, Redo, Stroke, Sync, Undo


def flatten(points: list[Point]) -> "array[float]":
    """x, y, x, y and so on. Times play no part in recognition, and are not kept."""
    return array("d", [value for point in points for value in (point.x, point.y)])


def check_size(points: int, strokes: int, field: str) -> None:
    for count, limit, what in (points, limits.MAX_POINTS, "points"), (strokes, limits.MAX_STROKES, "strokes"):
        if count > limit:
            message = f"{field}: the drawing would have {count} {what}; the limit is {limit}"
            raise ProtocolError(Code.TOO_LARGE, message, field)


@dataclass(slots=True)
class LedgerStroke:
    coordinates: "array[float]"
    done: bool
    hidden: bool = False

    def pairs(self) -> list[tuple[float, float]]:
        return list(zip(self.coordinates[::2], self.coordinates[1::2], strict=True))


class Ledger:
    """Drawing a stroke shows it and erasing hides it, so a step of history is just a stroke's number."""

    def __init__(self) -> None:
        self.entries: dict[int, LedgerStroke] = {}
        self.points = 0
        self.undo: deque[int] = deque()
        self.redo: list[int] = []

    @classmethod
    def restore(cls, sync: Sync) -> "Ledger":
        ledger = cls()
        ledger.points = sum(len(held.points) for held in sync.strokes)
        check_size(ledger.points, len(sync.strokes), "strokes")
        for held in sync.strokes:
            if held.stroke in ledger.entries or not held.points:
                fault = "stands twice" if held.points else "has no points"
                raise ProtocolError(Code.BAD_FIELD, f"strokes: stroke {held.stroke} {fault}", "strokes")
            ledger.entries[held.stroke] = LedgerStroke(flatten(held.points), held.done, held.hidden)
        visible = [held.stroke for held in sync.strokes if not held.hidden]
        ledger.undo.extend(visible[-limits.MAX_HISTORY :] if sync.undo is None else sync.undo)
        ledger.redo.extend(sync.redo or ())
        if len(ledger.undo) + len(ledger.redo) > limits.MAX_HISTORY:
            raise ProtocolError(Code.TOO_LARGE, f"redo: the history holds {limits.MAX_HISTORY} steps", "redo")
        for field, history in ("undo", ledger.undo), ("redo", ledger.redo):
            for stroke in history:
                ledger._entry(stroke, field)
        return ledger

    @classmethod
    def of_drawing(cls, strokes: list[list[Point]]) -> "Ledger":
        """Each stroke's number is its place in the list."""
        ledger = cls()
        ledger.points = sum(map(len, strokes))
        check_size(ledger.points, len(strokes), "strokes")
        ledger.entries = {
            i: LedgerStroke(flatten(points), True) for i, points in enumerate(strokes) if points
        }
        return ledger

    def is_like(self, other: "Ledger") -> bool:
        return (self.undo, self.redo, self.entries) == (other.undo, other.redo, other.entries)

    def held(self) -> list[HeldStroke]:
        """Every stroke, for `sync`."""
        return [
            HeldStroke(stroke, [Point(x, y) for x, y in entry.pairs()], entry.done, entry.hidden)
            for stroke, entry in self.entries.items()
        ]

    def visible(self) -> list[DrawnStroke]:
        return [DrawnStroke(stroke, e.pairs(), e.done) for stroke, e in self.entries.items() if not e.hidden]

    def apply(self, change: Change, make_room: Callable[[int], None] | None = None) -> list[int]:
        """Make a change, or raise `ProtocolError` and make none. Returns the strokes that it touched.

        `make_room` hears how many points a valid stroke adds, and may still refuse it.
        """
        match change:
            case Stroke():
                self._draw(change, make_room)
                return [change.stroke]
            case Erase():
                self._erase(change.stroke)
                return [change.stroke]
            case Cancel():
                self._entry(change.stroke, "stroke")
                self.undo = deque(step for step in self.undo if step != change.stroke)
                self.redo = [step for step in self.redo if step != change.stroke]
                self._drop(change.stroke)
                return [change.stroke]
            case Undo() if self.undo:
                self.redo.append(self._toggle(self.undo.pop()))
                return [self.redo[-1]]
            case Redo() if self.redo:
                self.undo.append(self._toggle(self.redo.pop()))
                return [self.undo[-1]]
            case Clear():
                touched = list(self.entries)
                self.entries, self.points, self.undo, self.redo = {}, 0, deque(), []
                return touched
        return []

    def _draw(self, chunk: Stroke, make_room: Callable[[int], None] | None) -> None:
        entry = self.entries.get(chunk.stroke)
        if entry is not None and entry.done:
            message = f"stroke: stroke {chunk.stroke} is finished; give a new stroke a new number"
            raise ProtocolError(Code.BAD_FIELD, message, "stroke")
        if entry is None and not chunk.points:
            raise ProtocolError(Code.BAD_FIELD, "points: a new stroke needs at least one point", "points")
        added, strokes = len(chunk.points), len(self.entries)
        if entry is None:
            # A new stroke ends the chance to redo, so strokes that were undone make room for it.
            freed = [self.entries[step] for step in set(self.redo) if self._is_lost(step)]
            added -= sum(len(gone.coordinates) // 2 for gone in freed)
            strokes += 1 - len(freed)
        check_size(self.points + added, strokes, "points")
        if make_room is not None:
            make_room(added)
        if entry is None:
            entry = self.entries[chunk.stroke] = LedgerStroke(array("d"), chunk.done)
            self._record(chunk.stroke)
        entry.coordinates += flatten(chunk.points)
        entry.done = chunk.done
        self.points += len(chunk.points)

    def _erase(self, stroke: int) -> None:
        entry = self._entry(stroke, "stroke")
        if not entry.hidden:
            entry.hidden = True
            self._record(stroke)

    def _record(self, stroke: int) -> None:
        self.undo.append(stroke)
        forgotten, self.redo = set(self.redo), []
        if len(self.undo) > limits.MAX_HISTORY:
            forgotten.add(self.undo.popleft())
        for step in forgotten:
            if self._is_lost(step):
                self._drop(step)

    def _is_lost(self, stroke: int) -> bool:
        """Whether no undo can show a stroke again, and no chunk is still to come for it."""
        entry = self.entries[stroke]
        return entry.hidden and entry.done and stroke not in self.undo

    def _toggle(self, stroke: int) -> int:
        self.entries[stroke].hidden ^= True
        return stroke

    def _drop(self, stroke: int) -> None:
        self.points -= len(self.entries.pop(stroke).coordinates) // 2

    def _entry(self, stroke: int, field: str) -> LedgerStroke:
        if stroke not in self.entries:
            raise ProtocolError(Code.UNKNOWN_STROKE, f"{field}: the canvas has no stroke {stroke}", field)
        return self.entries[stroke]
