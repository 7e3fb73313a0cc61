"""The normalising frame: where on the orientation field a drawing lands."""

import math

import numpy as np

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.jit import inner_kernel, kernel

Frame = tuple[float, float, float, float]
"""The drawing's centre x and y, then field cells per unit of x and of y. A lone dot has scale 0."""

SPAN = 29.0
"""Field cells across the drawing's long side."""
MAX_STRETCH = 2.5
"""The short side is stretched half-way to a square, in ratio, up to this factor."""
POINT_SIZE = 1e-9
"""A drawing smaller than this is a dot."""
SPECK_SIZE = 0.1
"""A stroke is a speck below this share of the largest stroke's size."""
SPECK_REACH = 0.3
"""A speck belongs to the drawing within this share of the drawing's size from it."""
SPECK_HOPS = 8
"""How far a chain of specks, such as a dotted line, is followed."""


@kernel
def box_of(points: Doubles) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of some points."""
    left = right = points[0, 0]
    top = bottom = points[0, 1]
    for i in range(1, len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        top, bottom = min(top, points[i, 1]), max(bottom, points[i, 1])
    return left, top, right, bottom


@kernel
def stroke_boxes(points: Doubles, starts: Indices) -> Doubles:
    """The box of each stroke `points[starts[i]:starts[i + 1]]`, as (strokes, 4)."""
    boxes = np.empty((len(starts) - 1, 4))
    for i in range(len(boxes)):
        boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3] = box_of(points[starts[i] : starts[i + 1]])
    return boxes


@inner_kernel
def _size(boxes: Doubles, i: int) -> float:
    return float(max(boxes[i, 2] - boxes[i, 0], boxes[i, 3] - boxes[i, 1]))


@kernel
def frame_of(boxes: Doubles) -> Frame:
    """Fit the frame round the strokes with these boxes, leaving out specks far from the rest."""
    largest = 0.0
    for i in range(len(boxes)):
        largest = max(largest, _size(boxes, i))
    left = top = math.inf
    right = bottom = -math.inf
    for _ in range(SPECK_HOPS + 1):
        # Each pass compares with the box of the pass before, so that stroke order cannot matter.
        before = (left, top, right, bottom)
        reach = SPECK_REACH * max(right - left, bottom - top)
        for i in range(len(boxes)):
            x0, y0, x1, y1 = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
            gap = max(before[0] - x1, before[1] - y1, x0 - before[2], y0 - before[3])
            if _size(boxes, i) >= SPECK_SIZE * largest or gap <= reach:
                left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
        if before == (left, top, right, bottom):
            break
    width, height = right - left, bottom - top
    size = max(width, height)
    if size < POINT_SIZE:
        return 0.0, 0.0, 0.0, 0.0
    flattest = size / MAX_STRETCH**2
    return (
        (left + right) / 2,
        (top + bottom) / 2,
        SPAN / math.sqrt(size * max(width, flattest)),
        SPAN / math.sqrt(size * max(height, flattest)),
    )
