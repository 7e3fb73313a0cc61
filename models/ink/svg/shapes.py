"""Which of a vector drawing's painted shapes are ink."""

import math
import operator
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles

WHITE = 0xFFFFFF
WIDEST_PEN = 0.12
"""As a share of the drawing's size."""
DOT = 0.04
"""Likewise. A filled shape smaller than this is the touch of a pen."""
SHORTEST_STROKE = 5.5
"""Half a filled stroke's perimeter, in its own widths. A disc has 3.1 and a square 4."""


class Shape(NamedTuple):
    lines: list[Doubles]
    stroke: int | None
    """0xRRGGBB, or None for no paint."""
    fill: int | None
    even_odd: bool


def ink_of(shapes: list[Shape], page: Doubles) -> list[Doubles]:
    """The strokes that someone would draw to copy these shapes. `page` is its two corners."""
    shapes = _showing(shapes, page)
    if not shapes:
        return []
    box = _box([line for shape in shapes for line in shape.lines])
    size = float((box[1] - box[0]).max())
    strokes: list[Doubles] = []
    slender = []
    for shape in shapes:
        if _is_pen_stroke(shape, size):
            slender.append((shape.lines, shape.even_odd))
        elif shape.stroke is None:
            strokes += map(_closed, shape.lines)
        else:
            strokes += shape.lines
    if slender:
        from inkbus.models.ink.svg.outlines import middles  # It needs scipy, which is slow to import.

        strokes += middles(slender, box)
    return strokes


def _is_pen_stroke(shape: Shape, size: float) -> bool:
    """Filled with one colour, and on average no wider than a pen."""
    if shape.fill is None or shape.stroke not in (None, shape.fill) or size < 1e-9:
        return False
    rings = [_closed(line) for line in shape.lines]
    if shape.stroke is not None and any(map(operator.is_not, rings, shape.lines)):
        return False
    areas = sorted(abs(_area(ring)) for ring in rings)
    # Under the even-odd rule a hole may run either way round.
    area = abs(areas[-1] - sum(areas[:-1]) if shape.even_odd else sum(map(_area, rings)))
    perimeter = sum(float(np.hypot(*np.diff(ring, axis=0).T).sum()) for ring in rings)
    is_dot = perimeter < DOT * math.pi * size
    return is_dot or 2 * area < perimeter * min(WIDEST_PEN * size, perimeter / 2 / SHORTEST_STROKE)


def _closed(line: Doubles) -> Doubles:
    return line if math.dist(line[0], line[-1]) < 1e-9 else np.vstack([line, line[:1]])


def _showing(shapes: list[Shape], page: Doubles) -> list[Shape]:
    """Without the background, what lies off the page, and what has the paper's colour."""
    paper = WHITE
    on_page, off_page, papery = [], [], []
    painted = np.array([(np.inf, np.inf), (-np.inf, -np.inf)])
    for shape in shapes:
        box = _box(shape.lines)
        if shape.fill is not None and _fills_page(shape, box, page):
            paper = shape.fill
        elif (box[0] > page[1]).any() or (box[1] < page[0]).any():
            off_page.append(shape)
        elif {shape.stroke, shape.fill} <= {None, paper} and not _covers(painted, box):
            papery.append(shape)
        else:
            on_page.append(shape)
            if shape.fill not in (None, paper):
                painted = _box([box, painted] if np.isfinite(painted).all() else [box])
    return on_page or papery or off_page


def _fills_page(shape: Shape, box: Doubles, page: Doubles) -> bool:
    margin = (page[1] - page[0]) * [[0.01], [-0.01]]
    full = float(np.prod(box[1] - box[0]))
    return _covers(box, page + margin) and abs(sum(map(_area, shape.lines))) >= 0.97 * full


def _covers(outer: Doubles, inner: Doubles) -> bool:
    return bool((outer[0] <= inner[0]).all() and (outer[1] >= inner[1]).all())


def _box(lines: list[Doubles]) -> Doubles:
    points = np.concatenate(lines)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _area(ring: Doubles) -> float:
    """By the shoelace formula, so negative for a ring that runs the other way round."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2
