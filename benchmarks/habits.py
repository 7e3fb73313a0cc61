"""Habits for measuring. They share no code with those that the model learns from, and differ in kind."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import binary_erosion, binary_fill_holes

from inkbus.models.arrays import Doubles

Ink = list[Doubles]
Random = np.random.Generator


def unit(strokes: Ink) -> Ink:
    """With its top left corner at the origin, and its longer side 1."""
    points = np.concatenate(strokes)[:, :2]
    return [(stroke[:, :2] - points.min(0)) / (np.ptp(points, axis=0).max() or 1) for stroke in strokes]


def _extent(ink: Ink) -> Doubles:
    return np.concatenate(ink).max(0)


def _even(stroke: Doubles, step: float) -> Doubles:
    along = np.r_[0, np.hypot(*np.diff(stroke, axis=0).T).cumsum()]
    at = np.linspace(0, along[-1], int(along[-1] / step) + 2)
    return np.column_stack([np.interp(at, along, stroke[:, axis]) for axis in (0, 1)])


def _wobbly(corners: list, rng: Random, by: float = 0.006) -> Doubles:
    line = _even(np.array(corners, float), 0.06)
    return line + rng.normal(0, by, line.shape)


def tilt(ink: Ink, rng: Random) -> Ink:
    angle = np.radians(rng.choice([-30, 30]))
    return [stroke @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] for stroke in ink]


def trace_over(ink: Ink, rng: Random) -> Ink:
    def again(stroke: Doubles) -> Doubles:
        line = _even(stroke, 0.03)
        return line + 0.018 * np.sin(line @ rng.normal(0, 7, (2, 2)) + rng.uniform(0, 7, 2))

    return ink + [again(stroke) for stroke in ink for _ in range(2)]


def sketch(ink: Ink, rng: Random) -> Ink:
    lines = [_even(stroke, 0.025) for stroke in ink]
    dashes = [line[i : i + rng.integers(4, 8)] for line in lines for i in range(0, len(line) - 1, 3)]
    return [dash + np.linspace(*rng.normal(0, 0.01, (2, 2)), len(dash)) for dash in dashes]


def colour_in(ink: Ink, rng: Random) -> Ink:
    """To and fro over whatever the lines enclose."""
    image = Image.new("1", (72, 72))
    for stroke in ink:
        ImageDraw.Draw(image).line((stroke * 64 + 4).ravel().tolist() * (1 + (len(stroke) == 1)), 1, 3)
    inside = binary_erosion(binary_fill_holes(np.array(image)), iterations=2)
    angle, lines = rng.uniform(0, np.pi), []
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    for k, offset in enumerate(np.arange(-0.75, 0.75, rng.uniform(0.025, 0.05))):
        line = (
            0.5 + offset * across + np.linspace(-0.75, 0.75, 100)[:, None] * (along + across * (-1) ** k / 25)
        )
        within = inside[tuple((line[:, ::-1] * 64 + 4).clip(0, 71).astype(int).T)]
        ends = np.flatnonzero(np.diff(np.r_[0, within, 0])).reshape(-1, 2) - (0, 1)
        lines += [line[pair] + rng.normal(0, 0.008, (2, 2)) for pair in ends if pair[1] - pair[0] > 2]
    return ink + lines


def ground(ink: Ink, rng: Random) -> Ink:
    (wide, high), (left, right) = _extent(ink), rng.uniform(0.15, 0.9, 2)
    low = high + rng.uniform(-0.01, 0.05)
    return [*ink, _wobbly([(-left, low), (wide + right, low + rng.normal(0, 0.03))], rng)]


def frame(ink: Ink, rng: Random) -> Ink:
    (left, top), (right, bottom) = -rng.uniform(0.08, 0.45, 2), _extent(ink) + rng.uniform(0.08, 0.45, 2)
    return [*ink, _wobbly([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], rng)]


def sun(ink: Ink, rng: Random) -> Ink:
    away, radius = rng.uniform(0.1, 0.5, 2), rng.uniform(0.07, 0.13)
    centre = np.array([rng.choice([-away[0], _extent(ink)[0] + away[0]]), -away[1]])
    ring = radius * np.exp(1j * np.linspace(0, 2 * np.pi, 25)).view(float).reshape(-1, 2)
    rays = [centre + np.outer([1.3, 2], point) + rng.normal(0, 0.008, (2, 2)) for point in ring[:-1:3]]
    return [*ink, centre + ring, *rays]


def signature(ink: Ink, rng: Random) -> Ink:
    t = np.linspace(0, 1, 90)
    turns = 2 * np.pi * rng.uniform(4, 8) * t
    loops = np.c_[
        0.4 * t + 0.025 * np.sin(turns), np.cos(turns) * np.interp(t, t[::15], rng.uniform(0.02, 0.07, 6))
    ]
    return [*ink, loops + _extent(ink) + rng.uniform((-0.3, 0.1), (0.2, 0.3))]


def stray_mark(ink: Ink, rng: Random) -> Ink:
    angle = rng.uniform(0, 2 * np.pi)
    start = _extent(ink) / 2 + rng.uniform(0.7, 1.2) * np.array([np.cos(angle), np.sin(angle)])
    return [*ink, _wobbly([start, start + rng.normal(0, 0.14, 2)], rng)]


HABITS: dict[str, Callable[[Ink, Random], Ink]] = {
    "Tilted by 30°": tilt,
    "Traced over twice": trace_over,
    "Short, sketchy strokes": sketch,
    "Coloured in": colour_in,
    "A ground line": ground,
    "A frame": frame,
    "A sun in the corner": sun,
    "A signature": signature,
    "A stray mark": stray_mark,
}
