"""The numbers by which a group of strokes is named: how well each trial fit suits it, and its proportions."""

import cmath
import math
from itertools import pairwise

import numpy as np

from inkbus.models.arrays import Floats
from inkbus.models.shapes.geometry import TINY, Path, bends, distances, gaps, length, resampled
from inkbus.models.shapes.ink import Ink
from inkbus.models.shapes.outlines import profile

PENTAGRAM = [0, 2, 4, 1, 3, 0]


def features(ink: Ink) -> Floats:
    polygons = [ink.polygon(sides) for sides in (3, 4, 5, 6)]
    closed = _whole(ink) + _round(ink) + _cornered(ink, polygons) + _quadrilateral(polygons[1])
    return np.array(closed + _open(ink), np.float32)


def _small(*distances: float) -> list[float]:
    """On a scale that tells a hundredth of the size from two."""
    return [math.log(0.004 + distance) for distance in distances]


def _whole(ink: Ink) -> list[float]:
    around = length(ink.hull) + abs(ink.hull[0] - ink.hull[-1]) + TINY
    total, radii, axis = sum(ink.lengths) + TINY, ink.ellipse.radii, ink.ellipse.axis
    lean = axis * axis * (1 - radii.imag / radii.real)
    shares = min(ink.lengths) / total, max(ink.lengths) / total
    sizes = _small(total / around, ink.area, radii.imag / radii.real, ink.area / (radii.real * radii.imag))
    return [math.log(len(ink.lengths)), *shares, *sizes, min(total / around, 3), lean.real, lean.imag]


def _round(ink: Ink) -> list[float]:
    """As it is, and squeezed until its hull is as wide as high, which makes any ellipse a circle."""
    radii, points = ink.ellipse.radii, ink.aligned
    after, before = np.minimum(ink.places + 2, len(ink.points) - 1), np.maximum(ink.places - 2, 0)
    ways = (ink.points[after] - ink.points[before]) * ink.ellipse.axis.conjugate()
    short = max(radii.imag, 0.02)
    even, odd = (1 / radii.real + 1 / short) / 2, (1 / radii.real - 1 / short) / 2
    squeezed = profile(even * points + odd * points.conj(), even * ways + odd * ways.conj())
    plain = profile(points * 2, ways)
    return [
        *np.minimum(squeezed, 4).tolist(),
        *_small(squeezed[1]),
        *plain[[1, 2, 5, 13, 14, 15, 16, 17]].tolist(),
    ]


def _cornered(ink: Ink, polygons: list[Path]) -> list[float]:
    a, b, c, d, _ = ink.tips(4).tolist()
    diagonals, values = np.array([a, c, (a + c) / 2, (b + d) / 2, b, d]), []
    for path in *polygons, ink.tips(5)[PENTAGRAM], diagonals:
        values += _small(*distances(ink.samples, path))
    # The other way round, these tell how much of an outline was never drawn.
    for path in polygons[1], polygons[3], diagonals:
        values += _small(*gaps(resampled(path, 32), ink.samples))
    return values


def _quadrilateral(path: Path) -> list[float]:
    a, b, c, d, _ = path.tolist()
    sides = [b - a + TINY, c - b + TINY, d - c + TINY, a - d + TINY]
    base, upright = sorted([(sides[0] - sides[2]) / 2 + TINY, (sides[1] - sides[3]) / 2 + TINY], key=abs)[
        ::-1
    ]
    diagonal, other = c - a + TINY, d - b + TINY
    shear, crossing = (abs(math.cos(cmath.phase(ratio))) for ratio in (upright / base, diagonal / other))
    tapers = sorted(abs(cmath.phase(-sides[i] / sides[i + 2])) for i in (0, 1))
    corners = sorted(abs(cmath.phase(sides[i] / sides[i - 1])) for i in range(4))
    ratios = [min(3, abs(math.log(abs(x / y)))) for x, y in ((base, upright), (diagonal, other))]
    # How level its sides and its diagonals are, and which way it leans.
    level = [math.cos(4 * cmath.phase(way)) for way in (base, upright, diagonal, other)]
    level[2:] = sorted(level[2:])
    lean = math.sin(2 * cmath.phase(upright / base))
    return [shear, crossing, *tapers, *corners, *ratios, *level, lean, math.cos(2 * cmath.phase(base))]


def _open(ink: Ink) -> list[float]:
    path, rest, gap, tail, head = ink.shaft
    total, chord = length(path) + TINY, complex(path[-1] - path[0])
    values = [total, abs(chord), abs(chord) / total, *_small(gap)]
    for left, right, *others in tail, head:
        values += _small(min(left, right), max(left, right), *others)
    values += _small(*distances(rest[::3].copy(), path[::4].copy())) if len(rest) else _small(0, 0)
    for tolerance in 0.015, 0.06:
        legs = [b - a + TINY for a, b in pairwise(path[bends(path, tolerance)].tolist())]
        turns = [cmath.phase(b / a) for a, b in pairwise(legs)] or [0.0]
        values += [
            math.log(len(legs)),
            min(9, sum(map(abs, turns))),
            min(9, abs(sum(turns))),
            max(map(abs, turns)),
        ]
    # A tick has a short leg and a long one, at a sharp angle, and opens upwards.
    a, b, c, _ = ink.tips(3).tolist()
    sides = sorted(((b, a), (c, b), (a, c)), key=lambda side: abs(side[0] - side[1]))
    for start, end in sides:
        values += [abs(start - end), *_small(gaps(np.array([(start + end) / 2]), ink.samples)[0])]
    opening = complex(ink.points[0] + ink.points[-1]) / 2 - ink.ellipse.centre
    level = sum(abs(leg) * math.cos(4 * cmath.phase(leg)) for leg in legs) / total
    return [*values, opening.real, opening.imag, max(-1, min(1, level))]
