"""What nearly every picture has in it, drawn in the ways that people use when no game asks for it."""

# ruff: noqa: RUF005 (a point is added to an array here, not joined to a tuple)

import numpy as np

from inkbus.models.training.made.pen import (
    Random,
    Strokes,
    arc,
    box,
    heading,
    outline,
    oval,
    polyline,
    smoothed,
)


def house(rng: Random) -> Strokes:
    """The walls are 1 wide, and the eaves at y = 0."""
    high, roof, eaves = rng.uniform(0.45, 1.1), rng.uniform(0.25, 0.65), max(0.0, rng.normal(0.04, 0.08))
    ridge = [(0.5, -roof)] if rng.random() < 0.8 else [(0.2, -0.7 * roof), (0.8, -0.7 * roof)]
    strokes = box(rng, 0, 0, 1, high) + outline(rng, [(-eaves, 0), *ridge, (1 + eaves, 0)])
    door, wide, lintel = rng.choice([0.25, 0.5, 0.5, 0.75]), rng.uniform(0.07, 0.15), rng.uniform(0.35, 0.6)
    corners = np.array([(-1, 1), (-1, lintel), (1, lintel), (1, 1)]) * (wide, high) + (door, 0)
    strokes.append(smoothed(polyline(rng, corners), int(rng.integers(2))))
    size, barred = rng.uniform(0.06, 0.12), rng.random() < 0.55
    level = min(high * rng.uniform(0.22, 0.45), high - size)
    for x in (0.2, 0.8) if rng.random() < 0.75 else ():
        if abs(x - door) > 0.2 or level + size < lintel * high:
            strokes += box(rng, x - size, level - size, x + size, level + size)
            bars = [[(x - size, level), (x + size, level)], [(x, level - size), (x, level + size)]]
            strokes += [polyline(rng, bar, 0.006) for bar in bars if barred]
    if rng.random() < 0.2:
        strokes.append(oval(rng, (0.5, -0.35 * roof), 0.07))
    if len(ridge) == 1 and rng.random() < 0.3:
        deep, rise = rng.uniform(0.4, 1.1), rng.uniform(0, 0.25)
        strokes.append(polyline(rng, [(0.5, -roof), (0.5 + deep, -roof - rise), (1 + deep, -rise), (1, 0)]))
        strokes.append(polyline(rng, [(1 + deep, -rise), (1 + deep, high - rise), (1, high)]))
    if rng.random() < 0.35:
        top = -roof * rng.uniform(0.8, 1.15)
        strokes.append(polyline(rng, [(0.16, -0.35 * roof), (0.16, top), (0.3, top), (0.3, -0.62 * roof)]))
        if rng.random() < 0.5:
            strokes.append(smoothed((0.23, top) + rng.normal((0.02, -0.05), 0.05, (7, 2)).cumsum(0)))
    return strokes


def tree(rng: Random) -> Strokes:
    """A fir, or a round or leafy crown on a trunk. The crown ends at y = 0."""
    trunk = rng.uniform(0.04, 0.13)
    if rng.random() < 0.5:
        tiers, wide, high = int(rng.integers(1, 6)), rng.uniform(0.28, 0.5), rng.uniform(0.1, 0.3)
        edge = [(0.0, -1.0)]
        for tier in np.arange(1, tiers + 1) / tiers:
            reach = wide * (0.25 + 0.75 * tier)
            edge += [(reach, tier - 1), (reach * rng.uniform(0.3, 0.65) if tier < 1 else 0.0, tier - 1)]
        strokes = [polyline(rng, np.array(edge) * (side, 1), 0.015, 0.06) for side in (-1, 1)]
    else:
        radii, high = rng.uniform(0.25, 0.5, 2), rng.uniform(0.35, 1.0)
        lobes = np.abs(np.sin(np.linspace(0, np.pi * rng.integers(6, 13), 90)))[:, None]
        leafy = (0, -radii[1]) + arc((0, 0), radii, 1.7, 7.75, 90) * (0.92 + rng.uniform(0.08, 0.22) * lobes)
        strokes = [leafy if rng.random() < 0.55 else oval(rng, (0, -radii[1]), radii)]
    foot = trunk * rng.uniform(0.9, 2)
    sides = [[(side * trunk, 0), (side * trunk, 0.7 * high), (side * foot, high)] for side in (-1, 1)]
    if rng.random() < 0.55:
        return [*strokes, polyline(rng, [*sides[0], *sides[1][::-1]])]
    return strokes + [smoothed(polyline(rng, side)) for side in sides]


def bird(rng: Random) -> Strokes:
    """Far off: two curved wings."""
    rise, droop = rng.uniform(0.3, 0.9), rng.uniform(0.1, 0.9)
    wing = np.array([(0, 0), (0.2, -0.8 * rise), (0.6, -1.15 * rise), (1, -rise * (1 - droop))])
    left, right = (
        smoothed(wing * (side * rng.uniform(0.75, 1.2), rng.uniform(0.8, 1.2))) for side in (-1, 1)
    )
    return [np.concatenate([left[::-1], right])]


def sun(rng: Random) -> Strokes:
    """Rising, or in a corner."""
    first, last = (np.pi, 2 * np.pi) if rng.random() < 0.45 else (0.0, np.pi / 2 * rng.uniform(1, 1.15))
    near, far = rng.uniform(1, 1.3), rng.uniform(1.5, 2.2)
    angles = np.linspace(first + 0.12, last - 0.12, rng.integers(4, 9))
    rays = [polyline(rng, [near * heading(angle), far * heading(angle)], 0.06) for angle in angles]
    side = rng.choice([-1, 1])
    return [stroke * (side, 1) for stroke in (arc((0, 0), 1, first, last), *rays)]
