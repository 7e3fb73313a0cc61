"""Seeded variations of a drawing: other hands, other pens, habits, and unfinished work."""

# ruff: noqa: NPY002 (in a kernel, `np.random` is numba's own generator, one for each thread)

import math
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Floats, Indices
from inkbus.models.features.field import field_of
from inkbus.models.features.frame import box_of
from inkbus.models.jit import kernel
from inkbus.models.training import habits, surroundings
from inkbus.models.training.trail import about, arrays_of, between, chance, trail_of

HABITS = {
    "squeezed": 0.05,
    "shaky": 0.06,
    "coloured in": 0.08,
    "sketchy": 0.045,
    "traced over": 0.045,
    "tilted": 0.13,
    "ground": 0.055,
    "sun": 0.02,
    "signature": 0.02,
    "stray mark": 0.035,
    "frame": 0.02,
}
"""Each habit's usual chance, in the order in which they are applied. Nearly half of all samples get some."""
_CHANCES = tuple(HABITS.values())


class Variation(NamedTuple):
    """How far drawings are varied."""

    warp: float = 0.0
    """Strength of rotation, shear, bending, stroke shifts and stroke dropout; 1 is usual."""
    mirror: float = 0.0
    """Chance of a left-right flip."""
    pen: float = 0.0
    """Chance that corners are rounded and points jittered, as a real pen gives them."""
    habits: float = 0.0
    """Multiplies the chances in `HABITS`."""


@kernel
def _distance(points: Doubles, i: int) -> float:
    return math.sqrt((points[i, 0] - points[i - 1, 0]) ** 2 + (points[i, 1] - points[i - 1, 1]) ** 2)


@kernel
def beginning(points: Doubles, starts: Indices, share: float) -> tuple[Doubles, Indices]:
    """The first `share` of a drawing's ink, by length, in the order it was drawn."""
    left = 0.0
    for s in range(len(starts) - 1):
        for i in range(starts[s] + 1, starts[s + 1]):
            left += share * _distance(points, i)
    for s in range(len(starts) - 1 if share < 1.0 else 0):
        for i in range(starts[s] + 1, starts[s + 1]):
            length = _distance(points, i)
            if length >= left > 0.0:
                cut, cut_starts = points[: i + 1].copy(), starts[: s + 2].copy()
                for axis in range(2):
                    cut[i, axis] = cut[i - 1, axis] + (cut[i, axis] - cut[i - 1, axis]) * left / length
                cut_starts[-1] = i + 1
                return cut, cut_starts
            left -= length
    return points, starts


@kernel
def _redraw(points: Doubles, starts: Indices, warp: float, pen: bool) -> tuple[Doubles, Indices]:
    """Centre a drawing in a unit box; shift, resize or drop each stroke; round corners for a `pen`."""
    left, top, right, bottom = box_of(points)
    size = max(right - left, bottom - top, 1e-12)
    out, out_starts = np.empty((3 * len(points), 2)), np.zeros(len(starts), np.int64)
    count = strokes = 0
    rounding = np.random.uniform(0.005, 0.03) * size
    jitter = np.random.uniform(0.0, 0.003) if pen else 0.0
    for s in range(len(starts) - 1):
        stroke = points[starts[s] : starts[s + 1]]
        x0, y0, x1, y1 = box_of(stroke)
        minor = max(x1 - x0, y1 - y0) < 0.5 * size
        if s >= 2 and minor and np.random.random() < 0.07 * warp:
            continue
        grow = math.exp(np.random.normal(0.0, (0.1 if minor else 0.04) * warp)) / size
        x = ((x0 + x1) - (left + right)) / (2 * size) + np.random.normal(0.0, 0.012 * warp)
        y = ((y0 + y1) - (top + bottom)) / (2 * size) + np.random.normal(0.0, 0.012 * warp)
        for i in range(len(stroke)):
            for side in range(-1, 2, 2):
                px, py = stroke[i, 0], stroke[i, 1]
                if pen and 0 < i < len(stroke) - 1:
                    pull = min(0.25, rounding / max(_distance(stroke, max(i, i + side)), 1e-12))
                    px, py = px + (stroke[i + side, 0] - px) * pull, py + (stroke[i + side, 1] - py) * pull
                elif side == 1:
                    continue
                out[count, 0] = x + (px - (x0 + x1) / 2) * grow + jitter * np.random.uniform(-1.0, 1.0)
                out[count, 1] = y + (py - (y0 + y1) / 2) * grow + jitter * np.random.uniform(-1.0, 1.0)
                count += 1
        strokes += 1
        out_starts[strokes] = count
    return out[:count], out_starts[: strokes + 1]


@kernel
def _bend(points: Doubles, warp: float, flip: bool) -> None:
    """Turn, shear and stretch points of the unit box, and push them along a few slow waves."""
    for axis in (0, 1, 0, 1):
        kx, ky = np.random.normal(0.0, 3.0), np.random.normal(0.0, 3.0)
        phase, height = np.random.uniform(0.0, 2 * math.pi), np.random.normal(0.0, 0.028 * warp)
        for i in range(len(points)):
            points[i, axis] += height * math.sin(kx * points[i, 0] + ky * points[i, 1] + phase)
    angle, shear = np.random.normal(0.0, 0.11 * warp), np.random.normal(0.0, 0.08 * warp)
    stretch = math.exp(np.random.normal(0.0, 0.14 * warp)) * (-1.0 if flip else 1.0)
    cos, sin = math.cos(angle), math.sin(angle)
    for i in range(len(points)):
        x, y = (points[i, 0] + shear * points[i, 1]) * stretch, points[i, 1]
        points[i, 0], points[i, 1] = cos * x - sin * y, sin * x + cos * y


@kernel
def with_habit(points: Doubles, starts: Indices, habit: int) -> tuple[Doubles, Indices]:
    """A drawing of about unit size, with the habit that has this place in `HABITS`."""
    trail = trail_of(points, starts)
    if habit == 0:
        trail = habits.squeezed(trail)
    elif habit == 1:
        trail = habits.shaky(trail)
    elif habit == 2:
        trail = habits.coloured(trail)
    elif habit == 3:
        trail = habits.sketchy(trail)
    elif habit == 4:
        trail = habits.traced(trail)
    elif habit == 5:
        angle = between(0.2, 0.7) if chance(0.93) else about(1.2)
        trail = habits.tilted(trail, angle if chance(0.5) else -angle)
    elif habit == 6:
        surroundings.add_ground(trail)
    elif habit == 7:
        surroundings.add_sun(trail)
    elif habit == 8:
        surroundings.add_signature(trail)
    elif habit == 9:
        surroundings.add_stray_marks(trail)
    else:
        surroundings.add_frame(trail)
    return arrays_of(trail)


@kernel
def varied(points: Doubles, starts: Indices, share: float, variation: Variation) -> tuple[Doubles, Indices]:
    """The first `share` of a drawing, varied. Habits mostly come when it is nearly done."""
    points, starts = beginning(points, starts, share)
    if variation.warp + variation.mirror + variation.pen + variation.habits == 0.0:
        return points, starts
    points, starts = _redraw(points, starts, variation.warp, chance(variation.pen))
    _bend(points, variation.warp, chance(variation.mirror))
    for habit in range(len(_CHANCES)):
        if chance(variation.habits * share**2 * _CHANCES[habit]):
            points, starts = with_habit(points, starts, habit)
    return points, starts


@kernel
def seed_kernels(seed: int) -> None:
    """For this thread."""
    np.random.seed(seed)


@kernel
def varied_fields(
    points: Floats,
    starts: Indices,
    firsts: Indices,
    chosen: Indices,
    shares: Doubles,
    variation: Variation,
    seed: int,
    out: Bytes,
) -> None:
    """Fill `out[k]` with the field of the first `shares[k]` of drawing `chosen[k]`, varied."""
    seed_kernels(seed)
    for k in range(len(chosen)):
        own = starts[firsts[chosen[k]] : firsts[chosen[k] + 1] + 1]
        field_of(
            *varied(points[own[0] : own[-1]].astype(np.float64), own - own[0], shares[k], variation), out[k]
        )
