"""Hearts, arrows, ticks, crosses and rectangles."""

import numpy as np

from inkbus.models.training.made.pen import Random, Strokes, box, heading, outline, polyline, smoothed, turned


def heart(rng: Random) -> Strokes:
    dip, wide, low, waist = rng.uniform((0.06, 0.42, 0.8, 0.15), (0.38, 0.7, 1.3, 0.5))
    halves = []
    for side in (-1, 1):
        corners = [(0, dip), (0.2 * wide, -0.03), (0.8 * wide, -0.05), (1.15 * wide, 0.33 * low)]
        corners += [(waist * wide * 1.5, 0.72 * low), (0, low)]
        slop = rng.uniform(0.005, 0.04) * np.array([[0.4], [1], [1], [1], [1], [0.5]])
        halves.append(smoothed(np.array(corners) * (side, 1) + rng.normal(0, 1, (6, 2)) * slop))
    return halves if rng.random() < 0.5 else [np.concatenate([halves[0], halves[1][::-1]])]


def arrow(rng: Random) -> Strokes:
    """Pointing any way, and mostly along an axis."""
    long, spread, kind = rng.uniform(0.1, 0.42), rng.uniform(0.4, 0.9), rng.random()
    if kind < 0.2:
        long, shaft = rng.uniform(0.25, 0.5), rng.uniform(0.05, 0.17)
        half = [(0, shaft), (1 - long, shaft), (1 - long, shaft + rng.uniform(0.08, 0.2))]
        strokes = outline(rng, [*half, (1, 0), *((x, -y) for x, y in reversed(half))])
    else:
        bend = rng.normal(0, 0.35) if rng.random() < 0.25 else rng.normal(0, 0.03)
        line, tip = smoothed(np.array([(0, 0), (rng.uniform(0.4, 0.7), bend), (1, 0)]), 3), np.array([1.0, 0])
        back = np.arctan2(*(line[-4] - tip)[::-1]) + rng.normal(0, 0.1)
        one, other = (tip + long * rng.uniform(0.8, 1.2) * heading(back + side * spread) for side in (1, -1))
        if kind < 0.38:
            line = line[np.linalg.norm(line - tip, axis=1) > long * np.cos(spread) * rng.choice([0, 0.8])]
            strokes = [line, *outline(rng, [one, tip, other])]
        elif kind < 0.55:
            strokes = [np.concatenate([line, polyline(rng, [tip, one, tip, other])])]
        else:
            strokes = [line, polyline(rng, [one, tip, other], rng.uniform(0.004, 0.025), 0.05)]
    square = rng.choice([0, 0, 1, 2, 3]) * np.pi / 2 + rng.normal(0, 0.08)
    return turned(strokes, square if rng.random() < 0.65 else rng.uniform(0, 2 * np.pi))


def tick(rng: Random) -> Strokes:
    short = rng.uniform(0.2, 0.55) * heading(-np.pi + rng.uniform(0.7, 1.35))
    stroke = polyline(rng, [short, np.zeros(2), heading(-rng.uniform(0.6, 1.15))], bow=0.045)
    return [smoothed(stroke, int(rng.integers(3)))]


def cross(rng: Random) -> Strokes:
    """An x, a plus, or a cross with a long foot."""
    lines: list[list[tuple[float, float]]]
    if rng.random() < 0.6:
        wide = np.exp(rng.normal(-0.1, 0.22))
        lines = [[(0.0, 0.0), (wide, 1.0)], [(wide, 0), (0, 1)]]
    else:
        level, reach = (0.5, rng.uniform(0.4, 0.6)) if rng.random() < 0.55 else rng.uniform(0.24, 0.38, 2)
        lines = [[(0, 0), (0, 1)], [(-reach, level), (reach, level)]]
        if rng.random() < 0.25:
            bar = rng.uniform(0.06, 0.15)
            half = [(bar, 0), (bar, level - bar), (reach, level - bar), (reach, level + bar)]
            half += [(bar, level + bar), (bar, 1)]
            return outline(rng, [*half, *((-x, y) for x, y in reversed(half))])
    return [polyline(rng, line, 0.05, 0.035) for line in lines]


def rectangle(rng: Random) -> Strokes:
    """Clearly longer than a square."""
    long = float(np.exp(rng.uniform(np.log(1.5), np.log(3.6))))
    strokes = box(rng, 0, 0, long, 1) if rng.random() < 0.8 else box(rng, 0, 0, 1, long)
    return [smoothed(stroke, int(rng.integers(2))) for stroke in strokes]
