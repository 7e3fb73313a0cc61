"""Which strokes are the subject of a drawing, as against a frame, the ground, and marks that stand apart.

It is a guess from geometry alone, which the recogniser then accepts or not. No step depends on stroke order.
"""

import math
from itertools import compress
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles, Indices, Mask
from inkbus.models.features.field import flattened
from inkbus.models.features.frame import frame_of, stroke_boxes
from inkbus.models.jit import brief_kernel, inner_kernel

Box = tuple[float, float, float, float]

FRAME_BAND = 0.1
"""A frame's ink lies within this share of the drawing's width or height from an edge."""
GROUND_BAND = 0.22
"""The ground lies within this share of the drawing's longer side from its bottom."""
FLAT = 0.25
"""A stroke of the ground is at most this high for its width."""
MIN_GAP = 0.02
"""Blank paper, as a share of the drawing's size, that sets a mark apart."""
MAX_DOT, MAX_SPECK, MAX_MARK = 0.03, 0.1, 0.75
"""Their sizes beside the subject's."""
CUTS = 4
MAX_ZOOM = 6.0
"""What is smaller still beside the rest is not the subject."""
_BINS = 128


class Subject(NamedTuple):
    strokes: list[Doubles]
    zoom: float
    """How many times larger it is on a field of its own."""
    lost_only_dots: bool


@inner_kernel
def _box(boxes: Doubles, chosen: Mask) -> Box:
    left = top = math.inf
    right = bottom = -math.inf
    for i in range(len(boxes)):
        if chosen[i]:
            left, top = min(left, boxes[i, 0]), min(top, boxes[i, 1])
            right, bottom = max(right, boxes[i, 2]), max(bottom, boxes[i, 3])
    return left, top, right, bottom


@inner_kernel
def _size(box: Box) -> float:
    """The diagonal; 0 for the box of no strokes."""
    return math.hypot(box[2] - box[0], box[3] - box[1]) if box[0] <= box[2] else 0.0


@inner_kernel
def _without_frame(points: Doubles, starts: Indices, boxes: Doubles, kept: Mask) -> Mask:
    """Without the strokes that follow the drawing's edges, if all the others lie inside them."""
    left, top, right, bottom = _box(boxes, kept)
    across, down, rest = FRAME_BAND * (right - left), FRAME_BAND * (bottom - top), kept.copy()
    for i in range(len(boxes)):
        inner = max(boxes[i, 2] - boxes[i, 0] - across, boxes[i, 3] - boxes[i, 1] - down) < 0
        for k in range(2 * starts[i], 2 * starts[i + 1] - 1):  # Each point, and the middle of each segment.
            if inner:
                break
            a, b = k // 2, (k + 1) // 2
            x, y = (points[a, 0] + points[b, 0]) / 2, (points[a, 1] + points[b, 1]) / 2
            inner = left + across < x < right - across and top + down < y < bottom - down
        rest[i] &= inner
    x0, y0, x1, y1 = _box(boxes, rest)
    inside = x0 <= x1 and min(x0 - left, right - x1) > across / 5 and min(y0 - top, bottom - y1) > down / 5
    return rest if inside else kept


@inner_kernel
def _without_ground(boxes: Doubles, kept: Mask) -> Mask:
    """Without the low, flat strokes that reach past the rest, and what is low and wholly beside it."""
    left, top, right, bottom = _box(boxes, kept)
    level = max(bottom - GROUND_BAND * max(right - left, bottom - top), (top + bottom) / 2)
    upper, rest, found = kept.copy(), kept.copy(), False
    for i in range(len(boxes)):
        upper[i] &= boxes[i, 1] < level or boxes[i, 3] - boxes[i, 1] > FLAT * (boxes[i, 2] - boxes[i, 0])
    x0, _, x1, _ = _box(boxes, upper)
    for i in range(len(boxes)):
        wide, past = boxes[i, 2] - boxes[i, 0], max(x0 - boxes[i, 0], boxes[i, 2] - x1)
        if kept[i] and not upper[i] and (past > 0.05 * (right - left) or wide > 0.9 * (right - left)):
            rest[i], found = False, found or wide > 0.25 * (right - left)
    if not (found and x0 <= x1):
        return kept
    for i in range(len(boxes)):
        upper[i] &= boxes[i, 1] < level
    x0, _, x1, _ = _box(boxes, upper)
    for i in range(len(boxes)):
        rest[i] &= boxes[i, 0] <= x1 + 0.05 * (x1 - x0) and boxes[i, 2] >= x0 - 0.05 * (x1 - x0)
    return rest


@inner_kernel
def _without_mark(boxes: Doubles, kept: Mask, most: float) -> Mask:
    """Without the smaller side of the widest blank strip, upright or level, that crosses the drawing."""
    whole = _box(boxes, kept)
    step, widest, axis, place = max(whole[2] - whole[0], whole[3] - whole[1]) / _BINS, 0, 0, 0.0
    for along in range(2 if step > 0 else 0):
        changes = np.zeros(_BINS + 2, np.int64)
        for i in range(len(boxes)):
            if kept[i]:
                changes[int((boxes[i, along] - whole[along]) / step)] += 1
                changes[int((boxes[i, along + 2] - whole[along]) / step) + 1] -= 1
        over = blank = 0
        for b in range(_BINS + 1):
            over += changes[b]
            if over and blank > widest:
                widest, axis, place = blank, along, whole[along] + (b - blank / 2) * step
            blank = 0 if over else blank + 1
    if widest < MIN_GAP * _BINS:
        return kept
    before, after = kept.copy(), kept.copy()
    for i in range(len(boxes)):
        before[i] &= boxes[i, axis] < place
        after[i] &= not before[i]
    first, second = _size(_box(boxes, before)), _size(_box(boxes, after))
    return before if second < most * first else after if first < most * second else kept


@brief_kernel
def _subject(points: Doubles, starts: Indices) -> tuple[Mask, float, bool]:
    boxes = stroke_boxes(points, starts)
    kept = np.ones(len(boxes), np.bool_)
    # A speck goes first, or it would hide that a frame or the ground is at the drawing's edge.
    kept = _without_ground(
        boxes, _without_frame(points, starts, boxes, _without_mark(boxes, kept, MAX_SPECK))
    )
    for _ in range(CUTS):
        kept = _without_mark(boxes, kept, MAX_MARK)
    _, _, across, down = frame_of(boxes)
    count, only_dots, dot = 0, True, MAX_DOT * _size(_box(boxes, kept))
    for i in range(len(boxes)):
        only_dots &= kept[i] or _size((boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3])) < dot
        for side in range(4):
            boxes[count, side] = boxes[i, side]
        count += kept[i]
    if not 0 < count < len(boxes):
        return kept, 0.0, False
    _, _, own_across, own_down = frame_of(boxes[:count])
    return kept, math.sqrt(own_across * own_down / (across * down)), only_dots


def find_subject(strokes: list[Doubles]) -> Subject | None:
    """None where nothing is to be left out."""
    if len(strokes) < 2:
        return None
    kept, zoom, only_dots = _subject(*flattened(strokes))
    return Subject(list(compress(strokes, kept)), zoom, only_dots) if 0 < zoom < MAX_ZOOM else None
