"""Each stroke's neighbours, and the geometry of each such pair. Nothing here depends on the page's size."""

import math
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles, Floats, Indices, Mask
from inkbus.models.grouping.page import SAMPLES, Measures, distance, size_of
from inkbus.models.jit import inner_kernel, kernel

NEIGHBOURS = 12
GEOMETRY = 44
"""How many numbers describe a pair."""
REACH = 3.0
"""Two strokes know nothing of each other if their gap is more than this many times the larger one's size."""
IN_ORDER = 2
"""So many strokes before and after are neighbours, if they are within earshot."""
LONG_AGO = 16
"""Strokes that are this far apart in the order, or further, are all alike."""
_SHORTLIST = 20
"""So many strokes with the nearest boxes have their ink compared."""


class Pairs(NamedTuple):
    """A row for each stroke that was asked for."""

    neighbours: Indices
    """(strokes, NEIGHBOURS): places, then -1s."""
    audible: Mask
    """Whether a neighbour is within earshot."""
    geometry: Floats
    """(strokes, NEIGHBOURS, GEOMETRY)"""
    horizons: Doubles
    """A stroke that comes or goes beyond another's horizon changes nothing for it, unless by the order."""


def pair_up(measures: Measures, rows: Indices, earshot: float) -> Pairs:
    """`earshot` is a gap like `REACH`. A neighbour beyond it has no bearing on the stroke's other pairs."""
    shape = len(rows), NEIGHBOURS
    geometry, audible = np.zeros((*shape, GEOMETRY), np.float32), np.zeros(shape, np.bool_)
    pairs = Pairs(np.full(shape, -1), audible, geometry, np.empty(len(rows)))
    _find_neighbours(
        measures.boxes, measures.samples, rows, earshot, pairs.neighbours, audible, pairs.horizons
    )
    _describe_pairs(*measures[:3], rows, pairs.neighbours, audible, geometry)
    return pairs


@inner_kernel
def _remoteness(ours: Doubles, i: int, theirs: Doubles, j: int, reach: float) -> float:
    """The gap between two boxes, and a little for that between their centres; infinite if out of reach."""
    left, top, right, bottom = ours[i, 0], ours[i, 1], ours[i, 2], ours[i, 3]
    x0, y0, x1, y1 = theirs[j, 0], theirs[j, 1], theirs[j, 2], theirs[j, 3]
    gap = max(0.0, x0 - right, left - x1, y0 - bottom, top - y1)
    if gap > reach * max(right - left, bottom - top, x1 - x0, y1 - y0):
        return math.inf
    return float(gap + (abs(x0 + x1 - left - right) + abs(y0 + y1 - top - bottom)) / 32)


@kernel
def mark_within_horizon(boxes: Doubles, horizons: Doubles, others: Doubles, marks: Mask) -> None:
    """Mark the strokes that have one of the `others`, which are boxes too, within their horizon."""
    for i in range(len(boxes)):
        for j in range(len(others)):
            if marks[i]:
                break
            remoteness = _remoteness(boxes, i, others, j, REACH)
            marks[i] = remoteness <= horizons[i] and remoteness < math.inf


@inner_kernel
def _insert(values: Doubles, places: Indices, value: float, place: int) -> None:
    """Put a value that is below the last into a sorted list, after its equals."""
    at = len(values) - 1
    while at > 0 and value < values[at - 1]:
        values[at], places[at] = values[at - 1], places[at - 1]
        at -= 1
    values[at], places[at] = value, place


@kernel
def _find_neighbours(
    boxes: Doubles,
    samples: Doubles,
    rows: Indices,
    earshot: float,
    neighbours: Indices,
    audible: Mask,
    horizons: Doubles,
) -> None:
    remote, shortlist = np.empty(_SHORTLIST), np.empty(_SHORTLIST, np.int64)
    gaps, squares = np.empty(NEIGHBOURS), np.empty(SAMPLES)
    for r in range(len(rows)):
        i = rows[r]
        for k in range(_SHORTLIST):
            remote[k] = gaps[k % NEIGHBOURS] = math.inf
        for j in range(len(boxes)):
            remoteness = _remoteness(boxes, i, boxes, j, REACH)
            if abs(i - j) > IN_ORDER or _remoteness(boxes, i, boxes, j, earshot) == math.inf:
                if remoteness < remote[-1]:
                    _insert(remote, shortlist, remoteness, j)
            elif i != j:
                _insert(gaps, neighbours[r], -1.0, j)
        horizons[r] = remote[-1]
        for k in range(_SHORTLIST):
            if remote[k] == math.inf:
                break
            j, gap = shortlist[k], math.inf
            for a in range(SAMPLES):
                squares[a] = math.inf
            for b in range(SAMPLES):
                x, y = samples[j, 0, b], samples[j, 1, b]
                for a in range(SAMPLES):
                    square = (samples[i, 0, a] - x) ** 2 + (samples[i, 1, a] - y) ** 2
                    squares[a] = square if square < squares[a] else squares[a]
            for a in range(SAMPLES):
                gap = min(gap, squares[a])
            if gap < gaps[-1]:
                _insert(gaps, neighbours[r], gap, j)
        for k in range(NEIGHBOURS):
            j = neighbours[r, k]
            audible[r, k] = j >= 0 and _remoteness(boxes, i, boxes, j, earshot) < math.inf


@inner_kernel
def _seen_from(
    boxes: Doubles, samples: Doubles, i: int, j: int, unit: float, squares: Doubles, out: Floats
) -> float:
    """Write 11 numbers for how stroke `j` looks from stroke `i`, and return their gap."""
    x, y = (boxes[i, 0] + boxes[i, 2]) / 2, (boxes[i, 1] + boxes[i, 3]) / 2
    for a in range(SAMPLES):
        squares[a] = math.inf
    for b in range(SAMPLES - 1):
        x0, y0 = samples[j, 0, b], samples[j, 1, b]
        dx, dy = samples[j, 0, b + 1] - x0, samples[j, 1, b + 1] - y0
        inverse = 1 / (dx * dx + dy * dy + 1e-300)
        for a in range(SAMPLES):
            px, py = samples[i, 0, a] - x0, samples[i, 1, a] - y0
            share = (px * dx + py * dy) * inverse
            share = 0.0 if share < 0.0 else 1.0 if share > 1.0 else share
            square = (px - share * dx) ** 2 + (py - share * dy) ** 2
            squares[a] = square if square < squares[a] else squares[a]
        # On which of the four sides of the centre of `i` does `j` pass?
        if (y0 <= y) != (y0 + dy <= y):
            out[0 + (x0 + dx * (y - y0) / dy > x)] = 1.0
        if (x0 <= x) != (x0 + dx <= x):
            out[2 + (y0 + dy * (x - x0) / dx > y)] = 1.0
    least, most, total = math.inf, 0.0, 0.0
    for a in range(SAMPLES):
        least, most, total = min(least, squares[a]), max(most, squares[a]), total + squares[a]
    own = size_of(boxes, i) + unit / 32
    out[4], out[5] = _level(math.sqrt(total / SAMPLES) / own), _level(math.sqrt(most) / unit)
    out[6] = _level(math.sqrt(min(squares[0], squares[-1])) / own)
    out[7] = _level(math.sqrt(max(squares[0], squares[-1])) / own)
    out[8] = _level(math.sqrt(least) / own)
    for axis in range(2):
        shared = min(boxes[i, axis + 2], boxes[j, axis + 2]) - max(boxes[i, axis], boxes[j, axis])
        out[9 + axis] = max(-1.0, (shared + own / 16) / (boxes[i, axis + 2] - boxes[i, axis] + own / 16))
    return math.sqrt(least)


@inner_kernel
def _level(ratio: float) -> float:
    """The logarithm of a ratio, for which all that is under a pen's unsteadiness is alike."""
    return math.log(ratio + 0.015)


@kernel
def _describe_pairs(
    boxes: Doubles,
    lengths: Doubles,
    samples: Doubles,
    rows: Indices,
    neighbours: Indices,
    audible: Mask,
    geometry: Floats,
) -> None:
    squares = np.empty(SAMPLES)
    for r in range(len(rows)):
        i = rows[r]
        usual, heard = size_of(boxes, i), 1
        for k in range(NEIGHBOURS):
            if audible[r, k]:
                usual, heard = usual + size_of(boxes, neighbours[r, k]), heard + 1
        for k in range(NEIGHBOURS):
            j, out = neighbours[r, k], geometry[r, k]
            if j < 0:
                break
            # Both are dots only if they lie on one spot, and then any unit will do.
            unit = max(size_of(boxes, i), size_of(boxes, j), 1e-100)
            local = usual / heard + unit / 64
            gap = _seen_from(boxes, samples, i, j, unit, squares, out[:11])
            gap = min(gap, _seen_from(boxes, samples, j, i, unit, squares, out[11:22]))
            out[22], out[23] = _level(gap / unit), _level(gap / local)
            out[24], out[25] = _level(size_of(boxes, i) / local), _level(size_of(boxes, j) / local)
            out[26] = (lengths[i] - lengths[j]) / (lengths[i] + lengths[j] + unit / 32)
            for side in range(4):
                offset = (boxes[j, side] - boxes[i, side]) / unit
                out[27 + side] = offset / (abs(offset) + 0.5)
                out[31 + side] = _level(abs(offset))
            xs, ys, us, vs = samples[i, 0], samples[i, 1], samples[j, 0], samples[j, 1]
            alike = distance(xs[0] - us[0], ys[0] - vs[0]), distance(xs[-1] - us[-1], ys[-1] - vs[-1])
            across = distance(xs[0] - us[-1], ys[0] - vs[-1]), distance(xs[-1] - us[0], ys[-1] - vs[0])
            out[35] = _level(min(alike[0], alike[1], across[0], across[1]) / unit)
            out[36] = _level(min(max(alike[0], alike[1]), max(across[0], across[1])) / unit)
            ax, ay, bx, by = xs[-1] - xs[0], ys[-1] - ys[0], us[-1] - us[0], vs[-1] - vs[0]
            out[37] = abs(ax * bx + ay * by) / ((lengths[i] + unit / 32) * (lengths[j] + unit / 32))
            out[38], out[39] = math.log(min(abs(j - i), LONG_AGO)), j > i
            if abs(j - i) <= IN_ORDER:
                out[40 + j - i + IN_ORDER - (j > i)] = 1.0
