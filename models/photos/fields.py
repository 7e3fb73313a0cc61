"""A region as the recogniser sees a drawing: an orientation field, of its outline and of its inner edges."""

import math
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Floats, Indices, Mask
from inkbus.models.features.field import BINS, SHAPE, UNIT, compress, deposit, place, rebuild
from inkbus.models.features.frame import frame_of, stroke_boxes
from inkbus.models.jit import kernel
from inkbus.models.photos.mosaic import Mosaic

INNER_INK = 110.0
"""Field cells' worth of inner edges, about as much as the outline. The second half fades out."""
FAINT, CLEAR = -6.0, -3.5
"""The saliencies between which an edge goes from no ink to full ink."""


class Edges(NamedTuple):
    """A pixel's length of a border each, the most salient first."""

    lines: Doubles
    """x, y, direction and weight."""
    tiles: Indices
    """The two on either side."""


def edges_of(mosaic: Mosaic, direction: Floats, contours: Doubles) -> Edges:
    y, x, down, border = mosaic.cracks[np.argsort(-contours[mosaic.cracks[:, 3]], kind="stable")].T
    weight = np.clip((contours[border] - FAINT) / (CLEAR - FAINT), 0, 1)
    lines = np.column_stack([x + 1 - down / 2, y + 0.5 + down / 2, direction[y, x], weight])
    return Edges(lines, mosaic.pairs[border])


@kernel
def fields_of(outline: Doubles, edges: Edges, inside: Mask) -> Bytes:
    out, sums = np.empty((2, *SHAPE), np.uint8), np.empty(SHAPE, np.int32)
    starts = np.array([0, len(outline)])
    boxes = stroke_boxes(outline, starts)
    frame = frame_of(boxes)
    rebuild(sums, outline, starts, boxes, frame)
    compress(sums, out[0])
    left = INNER_INK
    for k in range(len(edges.lines)):
        if left > 0 and inside[edges.tiles[k, 0]] and inside[edges.tiles[k, 1]]:
            x, y = place(edges.lines[k, 0], edges.lines[k, 1], frame)
            cos, sin = math.cos(edges.lines[k, 2]), math.sin(edges.lines[k, 2])
            dx, dy = cos * frame[2], sin * frame[3]
            # A slope is a staircase of cracks, which is longer than the slope.
            length = math.hypot(dx, dy) / (abs(cos) + abs(sin))
            ink = UNIT * length * edges.lines[k, 3] * min(1.0, 2 * left / INNER_INK)
            deposit(sums, x, y, math.atan2(dy, dx) % math.pi * (BINS / math.pi), ink)
            left -= length
    compress(sums, out[1])
    return out
