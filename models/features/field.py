"""The orientation field: how much ink lies in each cell, in each direction. No image is drawn.

Every segment adds whole numbers that depend only on itself and the path just beside it. The sum
is therefore exact whatever the order or direction of strokes, and ink can be taken out again.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Indices, Sums
from inkbus.models.features.frame import Frame, frame_of, stroke_boxes
from inkbus.models.jit import inner_kernel, kernel

SIZE = 32
BINS = 8
SHAPE = (SIZE, SIZE, BINS)

UNIT = 4096.0
"""What one cell's length of ink adds."""
STEP = 0.5
"""Cells between samples along a segment, at most."""
WINDOW = 0.75
"""Cells of path over which direction is taken, so that a staircase of pixels reads as a slope."""
WINDOW_POINTS = 12
"""Points on either side that the window may hold. Bounds the work for a pen that rests."""
DOT = 1.0
"""A stroke smaller than this many cells gets the ink that it lacks, in all directions."""


@inner_kernel
def _snap(value: float) -> float:
    # A grid hides the rounding that moving or scaling a drawing leaves. The odd offset keeps whole
    # and half pixels away from its edges.
    return float(np.floor(value * 1024.0 + 0.4831)) / 1024.0


@kernel
def place(x: float, y: float, frame: Frame) -> tuple[float, float]:
    middle = (SIZE - 1) / 2
    return _snap((x - frame[0]) * frame[2] + middle), _snap((y - frame[1]) * frame[3] + middle)


@inner_kernel
def _walk(points: Doubles, i: int, step: int, distance: float, frame: Frame) -> tuple[float, float, float]:
    """Go `distance` cells along a stroke from point `i`. Returns x, y and how far it got."""
    x, y = place(points[i, 0], points[i, 1], frame)
    gone = 0.0
    for _ in range(WINDOW_POINTS):
        i += step
        if i < 0 or i >= len(points):
            break
        nx, ny = place(points[i, 0], points[i, 1], frame)
        length = math.sqrt((nx - x) ** 2 + (ny - y) ** 2)
        if gone + length >= distance:
            share = (distance - gone) / length
            return x + (nx - x) * share, y + (ny - y) * share, distance
        x, y, gone = nx, ny, gone + length
    return x, y, gone


@kernel
def deposit(field: Sums, x: float, y: float, direction: float, amount: float) -> None:
    """Share `amount` among the four nearest cells and two nearest bins, rounding toward zero."""
    if not (0.0 <= x < SIZE - 1 and 0.0 <= y < SIZE - 1):
        return
    column, row, low = int(x), int(y), int(direction)
    fx, fy, high_share = x - column, y - row, direction - low
    for dy in range(2):
        for dx in range(2):
            share = amount * (fx if dx else 1.0 - fx) * (fy if dy else 1.0 - fy)
            cell = np.uint64(row + dy), np.uint64(column + dx)
            field[cell[0], cell[1], np.uint64(low & (BINS - 1))] += int(share * (1.0 - high_share))
            field[cell[0], cell[1], np.uint64((low + 1) & (BINS - 1))] += int(share * high_share)


@inner_kernel
def _segment(field: Sums, points: Doubles, i: int, frame: Frame, sign: int) -> None:
    x0, y0 = place(points[i, 0], points[i, 1], frame)
    x1, y1 = place(points[i + 1, 0], points[i + 1, 1], frame)
    dx, dy = x1 - x0, y1 - y0
    ink = length = math.sqrt(dx * dx + dy * dy)
    if length == 0.0:
        return
    if length < WINDOW:
        ax, ay, behind = _walk(points, i, -1, (WINDOW - length) / 2, frame)
        bx, by, ahead = _walk(points, i + 1, 1, (WINDOW - length) / 2, frame)
        dx, dy = bx - ax, by - ay
        ink *= math.sqrt(dx * dx + dy * dy) / (length + (behind + ahead))
    if dy < 0.0 or (dy == 0.0 and dx < 0.0):
        dx, dy = -dx, -dy
    direction = math.atan2(abs(dy), dx) * (BINS / math.pi)
    if (x1, y1) < (x0, y0):
        x0, y0, x1, y1 = x1, y1, x0, y0
    samples = math.ceil(length / STEP)
    step_x, step_y, amount = (x1 - x0) / samples, (y1 - y0) / samples, sign * UNIT * ink / samples
    for k in range(samples):
        deposit(field, x0 + step_x * (k + 0.5), y0 + step_y * (k + 0.5), direction, amount)


@inner_kernel
def splat(field: Sums, points: Doubles, box: Doubles, first: int, frame: Frame, sign: int) -> None:
    """Add (`sign` 1) or remove (-1) a stroke's segments from the `first` on, and its dot if it is one."""
    for i in range(first, len(points) - 1):
        _segment(field, points, i, frame, sign)
    left, top = place(box[0], box[1], frame)
    right, bottom = place(box[2], box[3], frame)
    lacking = DOT - max(right - left, bottom - top)
    if lacking > 0.0:
        for direction in range(BINS):
            deposit(
                field, (left + right) / 2, (top + bottom) / 2, float(direction), sign * UNIT * lacking / 4
            )


@kernel
def rebuild(field: Sums, points: Doubles, starts: Indices, boxes: Doubles, frame: Frame) -> None:
    """Fill the field afresh with the strokes `points[starts[i]:starts[i + 1]]`."""
    field.fill(0)
    # Literal numbers would be types of their own, and compile `splat` once more.
    first, sign = np.int64(0).item(), np.int64(1).item()
    for i in range(len(boxes)):
        splat(field, points[starts[i] : starts[i + 1]], boxes[i], first, frame, sign)


@kernel
def compress(field: Sums, out: Bytes) -> None:
    """Square-root the sums into bytes: 128 is one cell's length of ink, and overdrawing saturates."""
    sums, levels = field.reshape(-1), out.reshape(-1)
    for i in range(len(sums)):
        level = np.sqrt(np.float32(sums[i])) * np.float32(128.0 / math.sqrt(UNIT))
        levels[i] = np.int32(min(level, np.float32(255.0)))


def flattened(strokes: Sequence[Doubles]) -> tuple[Doubles, Indices]:
    """All the strokes' x and y, and where each stroke starts, as the kernels take them."""
    points = np.ascontiguousarray(np.concatenate([stroke[:, :2] for stroke in strokes]), np.float64)
    return points, np.array([0, *accumulate(map(len, strokes))])


def new_field() -> Bytes:
    return np.empty(SHAPE, np.uint8)


@kernel
def field_of(points: Doubles, starts: Indices, out: Bytes) -> bool:
    """A whole drawing's compressed field. Returns whether the drawing is a mere dot."""
    field = np.empty(SHAPE, np.int32)
    boxes = stroke_boxes(points, starts)
    frame = frame_of(boxes)
    rebuild(field, points, starts, boxes, frame)
    compress(field, out)
    return frame[2] == 0


def drawn(strokes: Sequence[Doubles]) -> Bytes:
    """The compressed field of some strokes, none of them empty."""
    field = new_field()
    field_of(*flattened(strokes), field)
    return field
