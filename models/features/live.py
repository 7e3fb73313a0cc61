"""An orientation field that follows a drawing as it changes."""

from itertools import accumulate

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Sums
from inkbus.models.features.field import SHAPE, WINDOW_POINTS, compress, rebuild, splat
from inkbus.models.features.frame import Frame, frame_of
from inkbus.models.ink.points import check_size
from inkbus.models.jit import kernel

_NO_FRAME = (0.0, 0.0, 0.0, 0.0)
_NO_POINTS = np.empty((0, 2))


@kernel
def _append(stroke: Doubles, count: int, chunk: Doubles, box: Doubles) -> int:
    """Copy `chunk` in after the first `count` points, without repeats. Grows `box`; returns the new count."""
    for i in range(len(chunk)):
        x, y = chunk[i, 0], chunk[i, 1]
        if count == 0:
            box[0], box[1], box[2], box[3] = x, y, x, y
        elif x == stroke[count - 1, 0] and y == stroke[count - 1, 1]:
            continue
        box[0], box[1], box[2], box[3] = min(box[0], x), min(box[1], y), max(box[2], x), max(box[3], y)
        stroke[count, 0], stroke[count, 1] = x, y
        count += 1
    return count


class LiveField:
    """Ink inside the frame is added to the field; when the frame moves, the next `read` rebuilds it."""

    def __init__(self) -> None:
        self.strokes: dict[int, Doubles] = {}
        self.frame: Frame = _NO_FRAME
        self.stale = True
        """Whether the next `read` must rebuild."""
        self._points = 0
        self._buffers: dict[int, Doubles] = {}
        """Each stroke is the start of its buffer, which has room to grow."""
        self._rows: dict[int, int] = {}
        self._boxes = np.empty((16, 4))
        self._sums: Sums = np.zeros(SHAPE, np.int32)

    def append(self, key: int, chunk: Doubles) -> None:
        """Lengthen a stroke, or begin it."""
        old = self.strokes.get(key, _NO_POINTS)
        had = len(old)
        check_size(self._points + len(chunk), len(self.strokes) + (had == 0))
        row = self._rows.setdefault(key, len(self._rows))
        if row == len(self._boxes):
            self._boxes = np.concatenate([self._boxes, self._boxes])
        buffer, box = self._buffers.get(key, _NO_POINTS), self._boxes[row]
        if had + len(chunk) > len(buffer):
            buffer = self._buffers[key] = np.empty((2 * had + len(chunk), 2))
            buffer[:had] = old
        # The last few segments take their direction from the path ahead, so they are redone.
        first = max(0, had - 1 - WINDOW_POINTS)
        if had and not self.stale:
            splat(self._sums, old, box, first, self.frame, -1)
        new = self.strokes[key] = buffer[: _append(buffer, had, chunk, box)]
        self._points += len(new) - had
        if self._frame_holds():
            splat(self._sums, new, box, first, self.frame, 1)

    def remove(self, key: int) -> None:
        old, row = self.strokes.pop(key), self._rows.pop(key)
        del self._buffers[key]
        self._points -= len(old)
        box, count = self._boxes[row].copy(), len(self.strokes)
        if row < count:
            self._boxes[row:count] = self._boxes[row + 1 : count + 1]
            self._rows = {held: i for i, held in enumerate(self.strokes)}
        if self._frame_holds():
            splat(self._sums, old, box, 0, self.frame, -1)

    def read(self) -> Bytes:
        """The compressed field of all the ink. There must be some."""
        if self.stale:
            strokes = list(self.strokes.values())
            starts = np.array([0, *accumulate(map(len, strokes))])
            boxes = self._boxes[: len(strokes)]
            self.frame = frame_of(boxes)
            rebuild(self._sums, np.concatenate(strokes), starts, boxes, self.frame)
            self.stale = False
        field = np.empty(SHAPE, np.uint8)
        compress(self._sums, field)
        return field

    def _frame_holds(self) -> bool:
        self.stale = self.stale or frame_of(self._boxes[: len(self.strokes)]) != self.frame
        return not self.stale
