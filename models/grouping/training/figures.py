"""Things that real scenes have and the sets of single drawings lack, made by program."""

import numpy as np
from numpy.random import Generator

from inkbus.models.arrays import Doubles


def line(rng: Generator, *corners: tuple[float, float]) -> Doubles:
    """Through these corners, a little unsteadily."""
    points = np.array(corners, np.float64)
    steps = np.linspace(0, len(points) - 1, 3 * len(points) - 2)
    path = np.column_stack([np.interp(steps, np.arange(len(points)), axis) for axis in points.T])
    return np.asarray(path + rng.normal(0, 0.008 * np.ptp(points, axis=0).max(), path.shape))


def oval(rng: Generator, x: float, y: float, width: float, height: float) -> Doubles:
    angles = rng.uniform(0, 6.3) + np.linspace(0, rng.uniform(5.9, 7), 14)
    radii = 1 + rng.normal(0, 0.025, 14).cumsum()
    return np.column_stack([x + width / 2 * radii * np.cos(angles), y + height / 2 * radii * np.sin(angles)])


def person(rng: Generator) -> list[Doubles]:
    """A stick figure, or one with a body, 1 high."""
    head, hip = rng.uniform(0.18, 0.36), rng.uniform(0.6, 0.76)
    shoulder, half = head + rng.uniform(0.01, 0.16), rng.uniform(0.07, 0.16) * (rng.random() < 0.3)
    waist = half * rng.choice([1.0, rng.uniform(1, 2)])
    strokes = [oval(rng, 0, head / 2, head * rng.uniform(0.7, 1.2), head)]
    if half == 0:
        strokes.append(line(rng, (0, head), (0, hip)))
    elif rng.random() < 0.4:
        strokes.append(oval(rng, 0, (head + hip) / 2, 2.2 * half, hip - head))
    else:
        strokes.append(line(rng, (-half, head), (-waist, hip), (waist, hip), (half, head), (-half, head)))
    limbs = []
    for y, width, spread in (shoulder, half, (0.5, 2.3)), (hip, waist / 2, (0.05, 0.8)):
        pair, angle, length = [], rng.uniform(*spread), rng.uniform(0.2, 0.36)
        for side in -1, 1:
            first, second = side * (angle + rng.normal(0, 0.25) + rng.normal(0, [0, 0.5]))
            joint = side * width + length / 2 * np.sin(first), y + length / 2 * np.cos(first)
            end = joint[0] + length / 2 * np.sin(second), joint[1] + length / 2 * np.cos(second)
            pair.append(line(rng, (side * width, y), joint, end))
        limbs.append([np.concatenate([pair[0][::-1], pair[1]])] if rng.random() < 0.15 else pair)
    strokes += limbs[0] + limbs[1] if rng.random() < 0.5 else limbs[1] + limbs[0]
    if rng.random() < 0.25:
        eyes = [line(rng, (x * head, 0.35 * head), (x * head, 0.4 * head)) for x in (-0.15, 0.15)]
        mouth = line(rng, (-0.2 * head, 0.62 * head), (0, 0.75 * head), (0.2 * head, 0.62 * head))
        at = 1 if rng.random() < 0.5 else len(strokes)
        strokes[at:at] = [*eyes, mouth]
    return strokes


def ground(rng: Generator) -> list[Doubles]:
    """A horizon, hills or waves, 1 wide."""
    x = np.linspace(0, 1, 40)
    height = rng.choice([0, 0, rng.uniform(0, 0.03)])
    y = height * np.sin(x * rng.uniform(4, 40) + rng.uniform(0, 6)) + rng.normal(0, 0.002, 40).cumsum()
    return [np.column_stack([x, y])]


def road(rng: Generator) -> list[Doubles]:
    slope, width = rng.normal(0, 0.1), rng.uniform(0.1, 0.3)
    strokes = [line(rng, (0, y), (1, y + slope + rng.normal(0, 0.02))) for y in (0, width)]
    for x in np.linspace(0.03, 0.87, rng.integers(3, 9) * (rng.random() < 0.5)):
        strokes.append(line(rng, (x, width / 2 + slope * x), (x + 0.07, width / 2 + slope * (x + 0.07))))
    return strokes


def frame(rng: Generator) -> list[Doubles]:
    """A unit square, in one stroke, two or four."""
    corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)]
    sides = int(rng.choice([4, 4, 2, 1]))
    return [line(rng, *corners[first : first + sides + 1]) for first in range(0, 4, sides)]


def plate(rng: Generator) -> list[Doubles]:
    return [oval(rng, 0, 0, size, size) for size in (1, 0.75)[: rng.integers(1, 3)]]
