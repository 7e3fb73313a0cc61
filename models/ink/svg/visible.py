"""What shows of shapes that cover, erase and mask each other.

A stroked path keeps its own points where it shows. Filled shapes are traced from the rendered picture.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum

import numpy as np

from inkbus.models.arrays import Doubles, Indices, Mask
from inkbus.models.ink.points import check_size
from inkbus.models.ink.svg import rendering
from inkbus.models.ink.svg.shapes import FAINTEST, Shape, contrast
from inkbus.models.ink.svg.values import Colour

SIZE = 512
"""Pixels across the drawing, as tracing wants it."""
WIDEST_PEN = 0.12
"""As a share of the drawing's size."""
ICON_LINE = 0.13
"""Likewise, the widest line that is part of a filled icon."""
SHORTEST_STROKE = 5.5
"""Half a filled stroke's perimeter, in its own widths. A disc has 3.1 and a square 4."""
SHEER = 0.6
"""A fill that is less opaque than this hides nothing."""

_MARGIN, _NEAR, _SCRAP = 3, 5, 12
"""In pixels: round the drawing; from a line to an edge that it draws; the shortest piece of an edge."""


class _Kind(IntEnum):
    PAPER = 0
    """Or an eraser, which has the paper's colour."""
    AREA = 1
    OUTLINED_PEN = 2
    """A stroke that was saved as its filled outline, as most drawing apps export them."""
    PEN = 3


def strokes(shapes: list[Shape], box: Doubles, paper: Colour) -> list[Doubles]:
    """In the order of the shapes. Only what lies within the two corners `box` shows."""
    size = float((box[1] - box[0]).max())
    scale = (SIZE - 2 * _MARGIN) / size
    corner = box[0] - _MARGIN / scale
    width, height = np.ceil((box[1] - box[0]) * scale + 2 * _MARGIN).astype(int).tolist()
    layers = [(order, *layer) for order, shape in enumerate(shapes) for layer in _layers(shape, size, paper)]
    layers.sort(key=lambda layer: layer[1] > _Kind.AREA or _colour(layer[2]).alpha >= SHEER)
    top = rendering.top_shapes([shape for *_, shape in layers], corner, scale, (width, height))
    kinds = np.array([_Kind.PAPER, *(kind for _, kind, _ in layers)])

    found = []
    for number, (order, kind, shape) in enumerate(layers, 1):
        for line in shape.lines if kind == _Kind.PEN else ():
            places, pixels = _samples((line - corner) * scale, top.shape)
            over = np.where(pixels >= 0, top.flat[pixels], 0)
            # Lines that cross do not cut each other.
            shows = (over == number) | ((over > number) & (kinds[over] >= _Kind.OUTLINED_PEN))
            # A square-cut end may miss the last pixels.
            shows[:2] |= shows[:3].any()
            shows[-2:] |= shows[-3:].any()
            # Where other lines cross an erased one, it leaves no crumbs.
            runs = [run for run in _runs(shows) if number in over[run] or shows.all()]
            found += [(order, _part(line, places[run])) for run in runs]
    colours = np.array([paper, *(_colour(shape) for *_, shape in layers)])
    colours = colours[:, :3] * colours[:, 3:] + np.array(paper[:3]) * (1 - colours[:, 3:])
    for line in _traced(top, kinds, colours):
        over = top.flat[_samples(line, top.shape)[1]]
        number = int(np.median(over[over > 0])) if over.any() else len(layers)
        found.append((layers[number - 1][0], line / scale + corner))
    check_size(sum(len(line) for _, line in found), len(found))
    return [line for _, line in sorted(found, key=lambda each: each[0])]


def _layers(shape: Shape, size: float, paper: Colour) -> Iterator[tuple[_Kind, Shape]]:
    """Its fill and then its stroke, unless they look like one."""

    def unless_paper(kind: _Kind, layer: Shape) -> tuple[_Kind, Shape]:
        return kind if contrast(_colour(layer), paper) > FAINTEST else _Kind.PAPER, layer

    if shape.fill:
        is_closed = all(math.dist(line[0], line[-1]) < 1e-6 * size for line in shape.lines)
        is_one = shape.stroke is None or (is_closed and contrast(shape.stroke, shape.fill) <= FAINTEST)
        widest = min(WIDEST_PEN * size, max(shape.perimeters) / 2 / SHORTEST_STROKE)
        is_slender = 2 * shape.area < sum(shape.perimeters) * widest
        if is_one:
            yield unless_paper(_Kind.OUTLINED_PEN if is_slender else _Kind.AREA, shape)
            return
        yield unless_paper(_Kind.AREA, replace(shape, stroke=None))
    yield unless_paper(_Kind.PEN, replace(shape, fill=None))


def _colour(layer: Shape) -> Colour:
    colour = layer.fill or layer.stroke
    assert colour is not None
    return colour


def _traced(top: Indices, kinds: Indices, colours: Doubles) -> Iterator[Doubles]:
    """The middles of outlined strokes, and the edges of areas where no line draws them."""
    kind = kinds[top]
    pens, areas = kind == _Kind.OUTLINED_PEN, kind == _Kind.AREA
    if not (pens.any() or areas.any()):
        return
    from scipy import ndimage

    from inkbus.models.ink.pictures import skeleton

    yield from (line + 0.5 for line in skeleton.trace(pens))
    if not areas.any():
        return
    # A gap is cut where two colours meet, which tracing takes for a line.
    for ahead, behind in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        meet = np.nonzero((top[ahead] != top[behind]) & (kind[ahead] == kind[behind]) & areas[ahead])
        differ = np.abs(colours[top[ahead][meet]] - colours[top[behind][meet]]).max(axis=1) > FAINTEST
        areas[ahead][meet] = areas[behind][meet] = ~differ
    # An icon of one colour has lines among its solid parts. In a coloured picture, each patch is an area.
    is_icon = np.ptp(colours[kinds == _Kind.AREA], axis=0).max() <= FAINTEST
    widest = SIZE * (ICON_LINE if is_icon else ICON_LINE / 8)
    is_drawn = ndimage.maximum_filter(kind >= _Kind.OUTLINED_PEN, 2 * _NEAR + 1)
    for line in skeleton.trace(areas, filled=widest):
        places, pixels = _samples(line + 0.5, top.shape)
        for run in _runs(~is_drawn.flat[pixels]):
            if run.stop - run.start >= min(_SCRAP, len(places)):
                yield _part(line + 0.5, places[run])


def _samples(line: Doubles, shape: tuple[int, ...]) -> tuple[Doubles, Indices]:
    """About a pixel apart: their places as fractional indices into the line, and their pixels or -1."""
    whole, within = (np.abs(np.diff(each, axis=0)).max(axis=1) for each in (line, line.clip(0, shape[::-1])))
    steps = np.ceil(np.minimum(whole, 2 * within)).clip(1)
    places = np.interp(np.arange(steps.sum() + 1), np.append(0, steps.cumsum()), np.arange(len(line)))
    x, y = np.floor(_at(line, places).clip(-1, SIZE + 1)).astype(np.int64).T
    return places, np.where((x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0]), y * shape[1] + x, -1)


def _at(line: Doubles, places: Doubles) -> Doubles:
    return np.column_stack([np.interp(places, np.arange(len(line)), column) for column in line.T])


def _runs(flags: Mask) -> list[slice]:
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    check_size(0, len(changes) // 2)
    return [slice(start, stop) for start, stop in changes.reshape(-1, 2).tolist()]


def _part(line: Doubles, places: Doubles) -> Doubles:
    """From the first place to the last, through the line's own points."""
    return _at(line, np.unique([places[0], *range(math.ceil(places[0]), math.ceil(places[-1])), places[-1]]))
