"""The visible strokes of a canvas in drawn order, with what is measured of each one alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.features.field import flattened
from inkbus.models.features.frame import stroke_boxes
from inkbus.models.jit import inner_kernel, kernel

SAMPLES = 32
FORM = 20
"""How many numbers describe a stroke's form."""

_serials = count()


class Measures(NamedTuple):
    """A row for each stroke."""

    boxes: Doubles
    """Left, top, right and bottom."""
    lengths: Doubles
    samples: Doubles
    """(strokes, 2, SAMPLES): the x and the y of points evenly along the stroke."""
    forms: Floats
    """(strokes, FORM), whatever the stroke's place, size and direction."""


@dataclass(frozen=True, eq=False, slots=True)
class Stroke:
    """Equal only to itself, so that a tuple of strokes is a cheap key. A lengthened stroke is a new one."""

    number: int
    points: Doubles
    box: tuple[float, float, float, float]


Group = tuple[Stroke, ...]
"""In drawn order."""


@dataclass(frozen=True)
class Page:
    """A stroke's *place* is its index in `strokes`, and its row in the arrays."""

    strokes: list[Stroke]
    numbers: Indices
    serials: Indices
    """Never the same for two strokes."""
    measures: Measures

    @classmethod
    def empty(cls) -> "Page":
        rows = np.empty((0, 4)), np.empty(0), np.empty((0, 2, SAMPLES)), np.empty((0, FORM), np.float32)
        return cls([], np.empty(0, np.int64), np.empty(0, np.int64), Measures(*rows))

    def changed(self, changes: Mapping[int, Doubles | None]) -> "Page":
        """The page on which these strokes, by number, have these points, or with None are gone."""
        drawn = {number: points for number, points in changes.items() if points is not None}
        new = measure(list(drawn.values())) if drawn else Page.empty().measures
        strokes = self.strokes + [
            Stroke(number, points, tuple(box))
            for (number, points), box in zip(drawn.items(), new.boxes.tolist(), strict=True)
        ]
        numbers = np.concatenate([self.numbers, np.fromiter(drawn, np.int64)])
        serials = np.concatenate([self.serials, np.fromiter(_serials, np.int64, len(drawn))])
        rows: list[Any] = [np.concatenate([self.measures[i], new[i]]) for i in range(len(new))]
        if (numbers[1:] > numbers[:-1]).all() and len(drawn) == len(changes):
            return Page(strokes, numbers, serials, Measures(*rows))
        stays = np.ones(len(numbers), np.bool_)
        stays[: len(self.numbers)] = ~np.isin(self.numbers, list(changes))
        order = np.flatnonzero(stays)[numbers[stays].argsort(kind="stable")]
        measures = Measures(*(each[order] for each in rows))
        return Page([strokes[i] for i in order.tolist()], numbers[order], serials[order], measures)

    def places_on(self, other: "Page") -> Indices:
        """Each stroke's place on another page, or -1."""
        if not other.strokes:
            return np.full(len(self.strokes), -1)
        places = other.numbers.searchsorted(self.numbers).clip(max=len(other.strokes) - 1)
        return np.where(other.serials[places] == self.serials, places, -1)

    def group(self, places: Indices) -> Group:
        return tuple(map(self.strokes.__getitem__, places.tolist()))


def box_round(group: Group) -> tuple[float, float, float, float]:
    lefts, tops, rights, bottoms = zip(*(stroke.box for stroke in group), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def measure(strokes: Sequence[Doubles]) -> Measures:
    """There must be strokes, and none may be empty."""
    points, starts = flattened(strokes)
    size = len(strokes)
    measures = Measures(
        stroke_boxes(points, starts),
        np.zeros(size),
        np.empty((size, 2, SAMPLES)),
        np.zeros((size, FORM), np.float32),
    )
    _resample(points, starts, measures.lengths, measures.samples)
    _describe(*measures)
    return measures


@inner_kernel
def distance(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inner_kernel
def size_of(boxes: Doubles, i: int) -> float:
    """The diagonal of a box."""
    return distance(boxes[i, 2] - boxes[i, 0], boxes[i, 3] - boxes[i, 1])


@kernel
def _resample(points: Doubles, starts: Indices, lengths: Doubles, samples: Doubles) -> None:
    for s in range(len(lengths)):
        first, last = starts[s], starts[s + 1] - 1
        for i in range(first, last):
            lengths[s] += distance(points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1])
        k, gone = 0, 0.0
        for i in range(first, last):
            dx, dy = points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1]
            step = distance(dx, dy)
            while k < SAMPLES - 1 and lengths[s] * k / (SAMPLES - 1) < gone + step:
                share = (lengths[s] * k / (SAMPLES - 1) - gone) / step
                samples[s, 0, k], samples[s, 1, k] = points[i, 0] + share * dx, points[i, 1] + share * dy
                k += 1
            gone += step
        for rest in range(k, SAMPLES):
            samples[s, 0, rest], samples[s, 1, rest] = points[last, 0], points[last, 1]


@kernel
def _describe(boxes: Doubles, lengths: Doubles, samples: Doubles, forms: Floats) -> None:
    """Seven measures of the whole, the ink in four directions, and the ink in a 3 by 3 grid. A dot has 0s."""
    for s in range(len(lengths)):
        size, xs, ys, form = size_of(boxes, s), samples[s, 0], samples[s, 1], forms[s]
        if size == 0.0:
            continue
        width, height, step = boxes[s, 2] - boxes[s, 0], boxes[s, 3] - boxes[s, 1], lengths[s] / (SAMPLES - 1)
        opening = distance(xs[-1] - xs[0], ys[-1] - ys[0])
        turning = winding = sharpest = 0.0
        for k in range(1, SAMPLES - 1):
            ax, ay, bx, by = xs[k] - xs[k - 1], ys[k] - ys[k - 1], xs[k + 1] - xs[k], ys[k + 1] - ys[k]
            sine, bend = (ax * by - ay * bx) / step**2, distance(bx - ax, by - ay) / step
            turning, winding, sharpest = turning + bend, winding + sine, max(sharpest, bend)
        form[0], form[1] = opening / size, opening / lengths[s]
        form[2], form[3] = math.log(lengths[s] / size), (width - height) / (width + height)
        form[4], form[5], form[6] = math.log1p(turning), math.log1p(abs(winding)), sharpest
        for k in range(SAMPLES - 1):
            dx, dy = (xs[k + 1] - xs[k]) / step, (ys[k + 1] - ys[k]) / step
            level, slant = (dx * dx - dy * dy) / SAMPLES, 2 * dx * dy / SAMPLES
            form[7 + (level > 0)] += abs(level)
            form[9 + (slant > 0)] += abs(slant)
        for k in range(SAMPLES):
            across = 1 + 2 * (xs[k] - boxes[s, 0] - width / 2) / (width + size / 8)
            down = 1 + 2 * (ys[k] - boxes[s, 1] - height / 2) / (height + size / 8)
            for cell in range(9):
                share = max(0.0, 1 - abs(across - cell % 3)) * max(0.0, 1 - abs(down - cell // 3))
                form[11 + cell] += share / SAMPLES
