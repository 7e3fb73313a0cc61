"""The paper's 256 px image of a sketch, and the sample points along its strokes."""

import math
from collections.abc import Sequence

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Indices, Mask
from inkbus.models.features import frame
from inkbus.models.features.field import flattened
from inkbus.models.jit import kernel

SIZE = 256
PITCH = 5
"""Pixels between two sample points."""
GRID = SIZE // PITCH
MIDDLE = GRID * PITCH // 2
SPAN = 244.0
"""Pixels across the drawing's long side."""
WIDTH = 1.5
"""Of a line, in pixels. Its ink fades to nothing at this distance from the path."""
_PIECE = 4.0
"""A segment is drawn in pieces of this many pixels, so that a long slanting one costs no square."""


def image_of(strokes: Sequence[Doubles]) -> Bytes:
    """Ink is 255 on 0. The drawing is centred and scaled, and keeps its proportions."""
    points, starts = flattened(strokes)
    return _draw(placed(points, starts)[0], starts)


def placed(points: Doubles, starts: Indices) -> tuple[Doubles, Doubles]:
    """The points in pixels; and the pixels across and down a cell of the same drawing's field."""
    x, y, *scales = frame.frame_of(frame.stroke_boxes(points, starts))
    scale = min(scales) * SPAN / frame.SPAN
    pixels = ((points - (x, y)) * scale + MIDDLE).clip(-SIZE, 2 * SIZE)
    # A grid hides the rounding that moving or scaling a drawing leaves.
    return np.floor(pixels * 64 + 0.4831) / 64, scale / np.maximum(scales, 1e-300)


def sample_points(image: Bytes, spacing: int) -> Indices:
    """The homogeneity check: rows and columns of the grid whose square holds half a line's crossing.

    They lie at least `spacing` squares apart; of two that are nearer, the more inked one is kept.
    """
    ink = image[:-1, :-1].reshape(GRID, PITCH, GRID, PITCH).sum(1, dtype=np.int32).sum(2).ravel()
    inked = np.flatnonzero(ink >= min(0.48 * 255 * WIDTH * PITCH, max(1, ink.max())))
    return np.argwhere(_spaced(inked[np.argsort(-ink[inked], kind="stable")], spacing - 1))


@kernel
def _spaced(squares: Indices, gap: int) -> Mask:
    kept = np.zeros((GRID, GRID), np.bool_)
    for square in squares:
        row, column = divmod(square, GRID)
        near = kept[max(0, row - gap) : row + gap + 1, max(0, column - gap) : column + gap + 1]
        kept[row, column] = not near.any()
    return kept


@kernel
def _draw(points: Doubles, starts: Indices) -> Bytes:
    image = np.zeros((SIZE, SIZE), np.uint8)
    for s in range(len(starts) - 1):
        for i in range(starts[s], starts[s + 1]):
            before = max(i - 1, starts[s])
            ends = (points[before, 0], points[before, 1]), (points[i, 0], points[i, 1])
            (x0, y0), (x1, y1) = ends if ends[0] < ends[1] else (ends[1], ends[0])
            pieces = int(math.hypot(x1 - x0, y1 - y0) / _PIECE) + 1
            dx, dy = (x1 - x0) / pieces, (y1 - y0) / pieces
            for k in range(pieces):
                _piece(image, x0 + k * dx, y0 + k * dy, dx, dy)
    return image


@kernel
def _piece(image: Bytes, x: float, y: float, dx: float, dy: float) -> None:
    for row in range(max(0, int(y + min(dy, 0) - WIDTH)), min(SIZE, int(y + max(dy, 0) + WIDTH) + 1)):
        for column in range(max(0, int(x - WIDTH)), min(SIZE, int(x + dx + WIDTH) + 1)):
            along = ((column - x) * dx + (row - y) * dy) / (dx * dx + dy * dy + 1e-12)
            along = min(max(along, 0.0), 1.0)
            distance = math.sqrt((column - x - along * dx) ** 2 + (row - y - along * dy) ** 2)
            image[row, column] = max(image[row, column], int(255.5 * (1 - distance / WIDTH)))
