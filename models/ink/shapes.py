"""Which of a vector drawing's painted shapes are ink."""

from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles

WHITE = 0xFFFFFF


class Shape(NamedTuple):
    lines: list[Doubles]
    stroke: int | None
    """0xRRGGBB, or None for no paint."""
    fill: int | None
    even_odd: bool


def ink_of(shapes: list[Shape], page: Doubles) -> list[Doubles]:
    """The strokes that someone would draw to copy these shapes. `page` is its two corners."""
    return [line for shape in _showing(shapes, page) for line in shape.lines]


def _showing(shapes: list[Shape], page: Doubles) -> list[Shape]:
    """Without the background, what lies off the page, and what has the paper's colour."""
    paper = WHITE
    on_page, off_page, papery = [], [], []
    painted = np.array([(np.inf, np.inf), (-np.inf, -np.inf)])
    for shape in shapes:
        box = _box(shape.lines)
        if _is_background(shape, box, page) and (shape.stroke is None or len(shapes) > 1):
            paper = paper if shape.fill is None else shape.fill
        elif (box[0] > page[1]).any() or (box[1] < page[0]).any():
            off_page.append(shape)
        elif {shape.stroke, shape.fill} <= {None, paper} and not _covers(painted, box):
            papery.append(shape)
        else:
            on_page.append(shape)
            if shape.fill not in (None, paper):
                painted = _box([box, painted] if np.isfinite(painted).all() else [box])
    return on_page or papery or off_page


def _is_background(shape: Shape, box: Doubles, page: Doubles) -> bool:
    margin = (page[1] - page[0]) * [[0.01], [-0.01]]
    return _covers(box, page + margin) and _area(shape.lines) >= 0.97 * np.prod(box[1] - box[0])


def _covers(outer: Doubles, inner: Doubles) -> bool:
    return bool((outer[0] <= inner[0]).all() and (outer[1] >= inner[1]).all())


def _box(lines: list[Doubles]) -> Doubles:
    points = np.concatenate(lines)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _area(lines: list[Doubles]) -> float:
    """By the shoelace formula, so a hole that runs the other way round is taken off."""
    return abs(sum(float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) for x, y in (line.T for line in lines))) / 2
