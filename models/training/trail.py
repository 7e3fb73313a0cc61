"""Ink as one growing list of points, which is how the kernels of habits build drawings."""

# ruff: noqa: NPY002 (in a kernel, `np.random` is numba's own generator, one for each thread)

import math

import numpy as np

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.jit import kernel

Trail = list[tuple[float, float, bool]]
"""x, y, and whether a stroke begins there."""


@kernel
def between(low: float, high: float) -> float:
    return float(np.random.uniform(low, high))


@kernel
def about(spread: float) -> float:
    return float(np.random.normal(0.0, spread))


@kernel
def chance(probability: float) -> bool:
    return bool(np.random.random() < probability)


@kernel
def trail_of(points: Doubles, starts: Indices) -> Trail:
    trail = [(points[i, 0], points[i, 1], False) for i in range(len(points))]
    for i in starts[:-1]:
        trail[i] = (points[i, 0], points[i, 1], True)
    return trail


@kernel
def arrays_of(trail: Trail) -> tuple[Doubles, Indices]:
    points, starts, strokes = np.empty((len(trail), 2)), np.empty(len(trail) + 1, np.int64), 0
    for i in range(len(trail)):
        points[i, 0], points[i, 1], begins = trail[i]
        if begins:
            starts[strokes] = i
            strokes += 1
    starts[strokes] = len(trail)
    return points, starts[: strokes + 1]


@kernel
def stroke_end(trail: Trail, start: int) -> int:
    end = start + 1
    while end < len(trail) and not trail[end][2]:
        end += 1
    return end


@kernel
def bounds(trail: Trail) -> tuple[float, float, float, float, float]:
    """Left, top, right, bottom, and the longer side."""
    left = top = math.inf
    right = bottom = -math.inf
    for x, y, _ in trail:
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom, max(right - left, bottom - top, 1e-6)


@kernel
def add_line(trail: Trail, x0: float, y0: float, x1: float, y1: float, bow: float, begins: bool) -> None:
    """A line as a hand draws it: bowed and wavering by about `bow` of its length."""
    arch, waver, pace = about(bow), about(bow / 3), between(4.0, 14.0)
    for k in range(9):
        t = k / 8
        aside = math.sin(math.pi * t) * (arch + waver * math.sin(pace * t))
        x, y = x0 + (x1 - x0) * t - (y1 - y0) * aside, y0 + (y1 - y0) * t + (x1 - x0) * aside
        trail.append((x, y, begins and k == 0))
