"""Lines as a hand draws them. Sizes are about 1, and y points down."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from inkbus.models.arrays import Doubles

Strokes = list[Doubles]
Random = np.random.Generator


def polyline(rng: Random, corners: ArrayLike, slop: float = 0.012, bow: float = 0.025) -> Doubles:
    """One stroke through some corners, missing each by about `slop`, with sides that bow."""
    exact = np.asarray(corners, np.float64)
    missed, t = exact + rng.normal(0, slop, exact.shape), np.linspace(0, 1, 6)[1:, None]
    sides = [
        a + (b - a) * t + np.sin(np.pi * t) * (b - a)[::-1] * (-1, 1) * rng.normal(0, bow)
        for a, b in pairwise(missed)
    ]
    return np.concatenate([missed[:1], *sides])


def outline(rng: Random, corners: Sequence[ArrayLike], slop: float = 0.012) -> Strokes:
    """A closed shape, begun at any corner, in one stroke or several."""
    ring = np.roll(np.array(corners)[:: rng.choice([1, -1])], rng.integers(len(corners)), axis=0)
    ring, lifts = np.concatenate([ring, ring[:1]]), rng.choice([0, 0, 0.4, 1])
    cuts = [0, *(i for i in range(1, len(corners)) if rng.random() < lifts), len(corners)]
    return [polyline(rng, ring[start : stop + 1], slop) for start, stop in pairwise(cuts)]


def box(rng: Random, left: float, top: float, right: float, bottom: float) -> Strokes:
    slop = rng.uniform(0.01, 0.06) * min(right - left, bottom - top)
    return outline(rng, [(left, top), (right, top), (right, bottom), (left, bottom)], slop)


def arc(centre: ArrayLike, radii: ArrayLike, first: float, last: float, points: int = 12) -> Doubles:
    angles = np.linspace(first, last, points)
    return np.asarray(np.add(centre, np.multiply(radii, np.column_stack([np.cos(angles), np.sin(angles)]))))


def oval(rng: Random, centre: ArrayLike, radii: ArrayLike) -> Doubles:
    first = rng.uniform(0, 2 * np.pi)
    ring = arc((0, 0), 1, first, first + 2 * np.pi * rng.uniform(0.93, 1.1), 24)
    swell = 1 + rng.normal(0, 0.025, (24, 1)).cumsum(0)
    return np.asarray(np.add(centre, np.multiply(radii, ring * swell / swell.mean())))


def smoothed(stroke: Doubles, times: int = 2) -> Doubles:
    """With its corners cut, and its ends kept."""
    for _ in range(times):
        cut = np.stack([3 * stroke[:-1] + stroke[1:], stroke[:-1] + 3 * stroke[1:]], 1).reshape(-1, 2) / 4
        stroke = np.concatenate([stroke[:1], cut, stroke[-1:]])
    return stroke


def heading(angle: float) -> Doubles:
    return np.array([np.cos(angle), np.sin(angle)])


def turned(strokes: Strokes, angle: float) -> Strokes:
    return [stroke @ np.array([heading(angle), heading(angle + np.pi / 2)]) for stroke in strokes]


def fitted(strokes: Strokes, left: float, top: float, right: float, bottom: float) -> Strokes:
    """Stretched to fill a box."""
    points = np.concatenate(strokes)
    scale = np.array([right - left, bottom - top]) / np.maximum(np.ptp(points, axis=0), 1e-9)
    return [(stroke - points.min(0)) * scale + (left, top) for stroke in strokes]
