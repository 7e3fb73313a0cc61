"""Kernels that take a line or an arrow apart: its shaft, and the ink that is left at either end.

The ink is evenly sampled, and its box has a diagonal of 1.
"""

import math

import numpy as np

from inkbus.models.arrays import Doubles, Indices, Mask
from inkbus.models.jit import inner_kernel, kernel
from inkbus.models.shapes.geometry import TINY, Path, angle_between, nearest, squared

_CUSP = math.radians(100)
_BEND, _SHORT_BEND = math.radians(122), math.radians(108)
"""The sharpest turn from a shaft into more of it, rather than into a barb; and into a short piece."""


@kernel
def pieces(points: Path, ends: Indices) -> Indices:
    """The first and last place of each part of a stroke between its cusps. Strokes end before `ends`."""
    found, count, start = np.empty((len(points), 2), np.int64), 0, 0
    for end in ends:
        first, cusp, sharpest = start, -1, 0.0
        for i in range(start + 1, end):
            near = abs(
                angle_between(points[i] - points[max(start, i - 2)], points[min(end - 1, i + 2)] - points[i])
            )
            far = abs(
                angle_between(points[i] - points[max(start, i - 6)], points[min(end - 1, i + 6)] - points[i])
            )
            if max(near, far) > _CUSP and near + far > sharpest:
                cusp, sharpest = i, near + far
            elif (
                cusp >= 0 and (i > cusp + 2 or i == end - 1) and (max(near, far) <= _CUSP or near < _CUSP / 4)
            ):
                found[count, 0], found[count, 1] = first, cusp
                count, first, cusp, sharpest = count + 1, cusp, -1, 0.0
        found[count, 0], found[count, 1] = first, end - 1
        count, start = count + 1, end
    return found[:count]


@kernel
def prominence(points: Path, parts: Indices) -> Doubles:
    """How long each piece is from end to end, plus how far it reaches from the middle of the ink."""
    centre, found = 0j, np.empty(len(parts))
    for z in points:
        centre += z * (1 / len(points))
    for part in range(len(parts)):
        reach = out = 0.0
        for i in range(parts[part, 0], parts[part, 1] + 1):
            reach = max(reach, squared(points[i] - points[parts[part, 0]]))
            out = max(out, squared(points[i] - centre))
        found[part] = math.sqrt(reach) + math.sqrt(out)
    return found


@kernel
def shaft(points: Path, parts: Indices, seed: int, slack: float) -> tuple[Path, Path, float]:
    """One piece with those that carry it on, the other points, and the widest gap in the shaft.

    A `slack` of 1 rather than 0 lets it take short pieces across wider gaps and round sharper corners.
    """
    path, rest = np.empty(len(points) + len(parts), np.complex128), np.empty(len(points), np.complex128)
    taken = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        taken[i] = False
    count, widest, first, last, ends_done = 0, 0.0, parts[seed, 0], parts[seed, 1], 0
    while ends_done < 2:
        if first < 0:
            ends_done += 1
            for i in range(count // 2):
                path[i], path[count - 1 - i] = path[count - 1 - i], path[i]
        else:
            step = 1 if last > first else -1
            for i in range(first, last + step, step):
                path[count], taken[i] = points[i], True
                count += 1
        first, last, gap = _sequel(path[:count], points, parts, taken, slack)
        widest = max(widest, gap)
    left = 0
    for i in range(len(points)):
        if not taken[i]:
            rest[left] = points[i]
            left += 1
    return path[:count], rest[:left], widest


@inner_kernel
def _sequel(path: Path, points: Path, parts: Indices, taken: Mask, slack: float) -> tuple[int, int, float]:
    """The first and last place of the piece that best carries the path on, or -1, and the gap to it."""
    best, found = math.inf, (-1, -1, 0.0)
    heading = path[-1] - path[max(0, len(path) - 10)]
    for choice in range(2 * len(parts)):
        first, last = parts[choice // 2, choice % 2], parts[choice // 2, 1 - choice % 2]
        if abs(last - first) < 4 - slack or taken[(first + last) // 2]:
            continue
        chord, gap = (
            math.sqrt(squared(points[last] - points[first])),
            math.sqrt(squared(points[first] - path[-1])),
        )
        turn = abs(angle_between(heading, points[first + max(-12, min(12, last - first))] - points[first]))
        widest = max(0.25 * chord + 0.01, (0.05 + 0.04 * slack) * (turn > _BEND / 2))
        if gap > widest or turn > (_BEND if chord > 0.3 else _SHORT_BEND) + 0.35 * slack:
            continue
        cost = gap + 0.03 * turn - 0.1 * chord
        if cost < best and (chord > 0.3 or nearest(path, points[last])[0] > 0.6 * chord):
            best, found = cost, (first, last, gap)
    return found


@kernel
def heads(path: Path, rest: Path) -> Doubles:
    """For a path's first end and its last, how far the other ink that is nearer to that end reaches.

    To the left of the path, to the right, ahead of the end and behind it; then its share of all the ink,
    and its least distance from the end.
    """
    reach = np.empty((2, 6))
    for i in range(12):
        reach[i // 6, i % 6] = 0.0
    for z in rest:
        end = int(squared(z - path[-1]) < squared(z - path[0]))
        tip = path[-end]
        distance = math.sqrt(squared(z - tip))
        # The shaft's direction is taken over as long a stretch as the point is far from its end.
        back = min(len(path) - 1, 4 + int(100 * distance))
        way = tip - (path[len(path) - 1 - back] if end else path[back])
        place = (z - tip) * way.conjugate() * (1 / math.sqrt(squared(way) + TINY))
        reach[end, 0], reach[end, 1] = max(reach[end, 0], -place.imag), max(reach[end, 1], place.imag)
        reach[end, 2], reach[end, 3] = max(reach[end, 2], place.real), max(reach[end, 3], -place.real)
        reach[end, 5] = min(reach[end, 5], distance) if reach[end, 4] else distance
        reach[end, 4] += 1 / (len(path) + len(rest))
    return reach
