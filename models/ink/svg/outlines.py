"""Pen strokes that were saved as filled outlines, as most drawing apps export them."""

import numpy as np

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.ink.pictures import skeleton

MAX_CROSSINGS = 3_000_000
"""Of an edge and a row of pixels. A drawing with more is no sketch, and keeps its outlines."""

Filled = tuple[list[Doubles], bool]
"""A shape's rings, and whether they fill by the even-odd rule."""


def middles(shapes: list[Filled], box: Doubles) -> list[Doubles]:
    """The lines along the middles of these shapes, which lie within the two corners `box`."""
    scale = (skeleton.SIZE - 1) / (box[1] - box[0]).max()
    rings = [ring for shape, _ in shapes for ring in shape]
    owners = np.repeat(np.arange(len(shapes)), [sum(map(len, shape)) for shape, _ in shapes])
    starts = (np.concatenate(rings) - box[0]) * scale
    ends = (np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]) - box[0]) * scale
    steps = np.ceil(np.abs(ends - starts).max(axis=1)).astype(np.int64)
    if steps.sum() > MAX_CROSSINGS:
        return rings

    # Each row of each shape is filled between its crossings with the edges, by the shape's rule.
    first, last = np.ceil(np.sort([starts[:, 1], ends[:, 1]], axis=0)).astype(np.int64)
    edge, offset = _spread(last - first)
    row, way = first[edge] + offset, (ends - starts)[edge]
    x = starts[edge, 0] + (row - starts[edge, 1]) * way[:, 0] / way[:, 1]
    order = np.lexsort((x, row, owners[edge]))
    winding = np.sign(way[order, 1]).cumsum()
    is_even_odd = np.array([even_odd for _, even_odd in shapes])[owners[edge[order]]]
    spans = np.flatnonzero(np.where(is_even_odd, winding % 2, winding))
    changes = np.zeros((skeleton.SIZE + 1, skeleton.SIZE + 1), np.int64)
    for crossing, change in (order[spans], 1), (order[spans + 1], -1):
        np.add.at(changes, (row[crossing], np.ceil(x[crossing]).astype(np.int64)), change)
    ink = changes.cumsum(axis=1) > 0

    # The edges are drawn too, so that a stroke thinner than a pixel stays whole.
    edge, offset = _spread(steps + 1)
    along = starts[edge] + (ends - starts)[edge] * (offset / np.maximum(steps[edge], 1))[:, None]
    ink[tuple(along.round().astype(np.int64).T[::-1])] = True
    return [line / scale + box[0] for line in skeleton.trace(ink)]


def _spread(counts: Indices) -> tuple[Indices, Indices]:
    """Each index as often as its count, and beside it 0, 1, 2 and so on."""
    indices = np.repeat(np.arange(len(counts)), counts)
    return indices, np.arange(len(indices)) - (counts.cumsum() - counts)[indices]
