"""Kernels that fit closed outlines to points, whatever the order in which those were drawn."""

import math

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.jit import kernel
from inkbus.models.shapes.geometry import TINY, Path, angle_between, cross, nearest, squared


@kernel
def hull(points: Path) -> Path:
    """The convex hull of sorted points, clockwise on the screen (Andrew's monotone chain)."""
    ring, count, floor = np.empty(2 * len(points), np.complex128), 0, 2
    for step in range(2 * len(points) - 1):
        z = points[min(step, 2 * len(points) - 2 - step)]
        if step == len(points):
            floor = count + 1
        while count >= floor and cross(ring[count - 1] - ring[count - 2], z - ring[count - 2]) <= 0:
            count -= 1
        ring[count] = z
        count += 1
    return ring[: max(1, count - 1)]


@kernel
def moments(ring: Path) -> tuple[float, complex, complex, float, float]:
    """The area within a ring, and the centre, long axis and radii of the ellipse with the same moments."""
    area, first, spread, lean = TINY, 0j, 0.0, 0j
    for i in range(len(ring)):
        a, b = ring[i - 1], ring[i]
        part = cross(a, b) / 2
        area += part
        first += (a + b) * (part / 3)
        spread += (squared(a) + squared(b) + squared(a + b)) * (part / 12)
        lean += (a * a + b * b + (a + b) * (a + b)) * (part / 12)
    centre = first * (1 / area)
    spread, lean = spread / area - squared(centre), lean * (1 / area) - centre * centre
    turn, excess = math.atan2(lean.imag, lean.real) / 2, math.sqrt(squared(lean))
    long, short = math.sqrt(max(2 * (spread + excess), 1e-6)), math.sqrt(max(2 * (spread - excess), 1e-6))
    return area, centre, complex(math.cos(turn), math.sin(turn)), long, short


@kernel
def reduced(ring: Path, sides: int) -> Path:
    """A closed path through the corners of a ring that hold the most area (Visvalingam and Whyatt)."""
    corners, count = np.empty(max(len(ring), sides) + 1, np.complex128), max(len(ring), sides)
    for i in range(count):
        corners[i] = ring[min(i, len(ring) - 1)]
    while count > sides:
        least, weakest = math.inf, 0
        for i in range(count):
            before, after = corners[i - 1 if i else count - 1], corners[i + 1 if i + 1 < count else 0]
            area = abs(cross(corners[i] - before, after - before))
            if area < least:
                least, weakest = area, i
        count -= 1
        for i in range(weakest, count):
            corners[i] = corners[i + 1]
    corners[sides] = corners[0]
    return corners[: sides + 1]


@kernel
def refitted(path: Path, points: Path) -> Path:
    """A closed path whose sides are the least-squares lines of the points that were nearest to them."""
    sides = len(path) - 1
    sums = np.empty((sides, 3), np.complex128)
    for side in range(sides):
        # Its two ends count a little, so that a side without points stays where it is.
        a, b = path[side], path[side + 1]
        sums[side, 0], sums[side, 1], sums[side, 2] = 0.2, 0.1 * (a + b), 0.1 * (a * a + b * b)
    for z in points:
        side = nearest(path, z)[1]
        sums[side, 0] += 1
        sums[side, 1] += z
        sums[side, 2] += z * z
    for side in range(sides):
        middle = sums[side, 1] * (1 / sums[side, 0].real)
        lean = sums[side, 2] - sums[side, 1] * middle
        turn = math.atan2(lean.imag, lean.real) / 2
        sums[side, 0], sums[side, 1] = middle, complex(math.cos(turn), math.sin(turn))
    fitted = np.empty(sides + 1, np.complex128)
    for side in range(sides):
        a, along, b, onward = sums[side - 1, 0], sums[side - 1, 1], sums[side, 0], sums[side, 1]
        corner = a + along * (cross(b - a, onward) / cross(along, onward))
        fitted[side] = corner if squared(corner - path[side]) < 0.15**2 else path[side]
    fitted[sides] = fitted[0]
    return fitted


@kernel
def profile(points: Path, ways: Path) -> Doubles:
    """Of points about the origin and the pen's directions there, what does not change when they are turned.

    The radius's mean, deviation, least and most; the share of directions without ink; and harmonics 1 to 8 of
    the radius, and even harmonics 2 to 12 of the pen's direction.
    """
    values, waves = np.empty(19), np.empty(14, np.complex128)
    for k in range(14):
        waves[k] = 0
    mean = power = most = 0.0
    least, sectors = math.inf, 0
    for z in points:
        radius = math.sqrt(squared(z))
        mean, power = mean + radius / len(points), power + radius * radius / len(points)
        least, most = min(least, radius), max(most, radius)
        sectors |= 1 << int((angle_between(1 + 0j, z) + math.pi) * 23.99 / (2 * math.pi))
    for i in range(len(points)):
        radius = math.sqrt(squared(points[i])) + TINY
        around, heading = points[i] * (1 / radius), ways[i] * ways[i] * (1 / (squared(ways[i]) + TINY))
        wave = complex(4 * (radius - mean))
        for k in range(14):
            wave = heading if k == 8 else wave * (around if k < 8 else heading)
            waves[k] += wave
    values[0], values[1], values[2], values[3] = mean, math.sqrt(abs(power - mean * mean)), least, most
    values[4] = 0
    for k in range(24):
        values[4] += (1 - (sectors >> k & 1)) / 24
    for k in range(14):
        values[5 + k] = math.sqrt(squared(waves[k])) / len(points)
    return values
