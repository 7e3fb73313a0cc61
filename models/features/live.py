"""An orientation field that follows a drawing as it changes."""

import math
from collections.abc import Collection
from itertools import accumulate

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Indices, Sums
from inkbus.models.features.field import SHAPE, WINDOW_POINTS, compress, new_field, rebuild, splat
from inkbus.models.features.frame import Frame, box_of, frame_of, stroke_boxes
from inkbus.models.jit import kernel

_NO_POINTS = np.empty((0, 2))
_SPARE_ROWS = 32
_MOST_CHANGES = 4
"""Strokes that are followed one by one. Each takes a look at every stroke's box."""


@kernel
def _change(
    sums: Sums, boxes: Doubles, row: int, old: Doubles, new: Doubles, kept: int, frame: Frame, out: Bytes
) -> bool:
    """Put `new` in place of `old`, which starts with the same `kept` points. False if the frame moves."""
    box = boxes[row]
    # The last few segments take their direction from the path ahead, so they are redone.
    first = max(0, kept - 1 - WINDOW_POINTS)
    before = box.copy()
    if kept == 0:
        box[0], box[1], box[2], box[3] = math.inf, math.inf, -math.inf, -math.inf
    if len(new) > kept:
        left, top, right, bottom = box_of(new[kept:])
        box[0], box[1] = min(box[0], left), min(box[1], top)
        box[2], box[3] = max(box[2], right), max(box[3], bottom)
    if frame_of(boxes) != frame:
        return False
    for points, its_box, sign in (old, before, -1), (new, box, 1):
        if len(points):
            splat(sums, points, its_box, first, frame, sign)
    compress(sums, out)
    return True


@kernel
def _afresh(sums: Sums, points: Doubles, starts: Indices, out: Bytes) -> tuple[Doubles, Frame]:
    boxes = stroke_boxes(points, starts)
    frame = frame_of(boxes)
    rebuild(sums, points, starts, boxes, frame)
    compress(sums, out)
    return boxes, frame


class LiveField:
    """Ink inside the frame is added to the field, or taken from it. When the frame moves, it is rebuilt."""

    def __init__(self) -> None:
        self.rebuilt = self.lengthened = self.is_dot = False
        """What the last `follow` found."""
        self._strokes: dict[int, Doubles] = {}
        self._rows: dict[int, int] = {}
        """Where each stroke's box is. An erased stroke keeps its row, with an empty box."""
        self._boxes = _NO_POINTS
        self._frame: Frame = (0.0, 0.0, 0.0, 0.0)
        self._sums: Sums = np.empty(SHAPE, np.int32)

    def follow(self, strokes: dict[int, Doubles], changed: Collection[int]) -> Bytes:
        """The compressed field of `strokes`, which differ from the last call's only in the `changed` ones.

        A stroke that is a view of the same array as before has been lengthened.
        """
        field, before, self._strokes = new_field(), self._strokes, strokes
        holds, self.lengthened = bool(before) and len(changed) <= _MOST_CHANGES, False
        for stroke in changed if holds else ():
            old, new = before.get(stroke, _NO_POINTS), strokes.get(stroke, _NO_POINTS)
            self.lengthened |= len(new) > len(old) > 0
            row = self._rows.setdefault(stroke, len(self._rows))
            kept = len(old) if old.base is not None and old.base is new.base else 0
            boxes = self._boxes[: len(self._rows)]
            holds = holds and row < len(boxes)
            holds = holds and _change(self._sums, boxes, row, old, new, kept, self._frame, field)
        self.rebuilt = not holds
        if self.rebuilt:
            arrays = list(strokes.values())
            starts = np.array([0, *accumulate(map(len, arrays))])
            boxes, self._frame = _afresh(self._sums, np.concatenate(arrays), starts, field)
            self._boxes = np.empty((2 * len(boxes) + _SPARE_ROWS, 4))
            self._boxes[: len(boxes)] = boxes
            self._rows = dict(zip(strokes, range(len(arrays)), strict=True))
            self.is_dot = self._frame[2] == 0
        elif not changed:
            compress(self._sums, field)
        return field
