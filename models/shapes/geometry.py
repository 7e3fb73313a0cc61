"""Kernels for paths in the plane. A point is a complex number, x + iy, so that a product turns it."""

import math

import numpy as np
from numpy.typing import NDArray

from inkbus.models.arrays import Doubles, Indices, Mask
from inkbus.models.jit import inner_kernel, kernel

Path = NDArray[np.complex128]
TINY = 1e-12


def as_path(points: Doubles) -> Path:
    return np.ascontiguousarray(points[:, :2], np.float64).view(np.complex128)[:, 0]


def closed(corners: Path) -> Path:
    return np.concatenate((corners, corners[:1]))


@inner_kernel
def squared(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@inner_kernel
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@inner_kernel
def angle_between(a: complex, b: complex) -> float:
    """From -π to π; 0 if either has no length."""
    return math.atan2(cross(a, b), a.real * b.real + a.imag * b.imag + 0.0)


@kernel
def bounds(path: Path) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for z in path:
        left, top, right, bottom = (
            min(left, z.real),
            min(top, z.imag),
            max(right, z.real),
            max(bottom, z.imag),
        )
    return left, top, right, bottom


@kernel
def touching(boxes: Doubles, others: Doubles) -> Mask:
    """Which of the boxes meet any of the others."""
    found = np.empty(len(boxes), np.bool_)
    for i in range(len(boxes)):
        found[i] = False
        for j in range(len(others)):
            across = boxes[i, 0] <= others[j, 2] and boxes[i, 2] >= others[j, 0]
            if across and boxes[i, 1] <= others[j, 3] and boxes[i, 3] >= others[j, 1]:
                found[i] = True
                break
    return found


@kernel
def length(path: Path) -> float:
    total = 0.0
    for i in range(1, len(path)):
        total += math.sqrt(squared(path[i] - path[i - 1]))
    return total


@kernel
def resampled(path: Path, count: int) -> Path:
    """At least two points, evenly along the path, with both its ends."""
    points = np.empty(count, np.complex128)
    step, passed, done = length(path) / (count - 1), 0.0, 0
    for i in range(1, len(path)):
        span = math.sqrt(squared(path[i] - path[i - 1]))
        while done < count - 1 and done * step < passed + span:
            points[done] = path[i - 1] + (path[i] - path[i - 1]) * ((done * step - passed) / span)
            done += 1
        passed += span
    for i in range(done, count):
        points[i] = path[-1]
    return points


@inner_kernel
def foot(z: complex, a: complex, b: complex) -> complex:
    """The point of the segment from `a` to `b` that is nearest to `z`."""
    along = ((z - a).real * (b - a).real + (z - a).imag * (b - a).imag) / (squared(b - a) + 1e-300)
    return a + (b - a) * min(1.0, max(0.0, along))


@kernel
def nearest(path: Path, z: complex) -> tuple[float, int]:
    """How far `z` is from the path, and from which of its segments."""
    least, segment = squared(z - path[0]), 0
    for i in range(len(path) - 1):
        distance = squared(z - foot(z, path[i], path[i + 1]))
        if distance < least:
            least, segment = distance, i
    return math.sqrt(least), segment


@kernel
def distances(points: Path, path: Path) -> tuple[float, float]:
    """The mean and the greatest, from the points to the path."""
    total = most = 0.0
    for z in points:
        distance = nearest(path, z)[0]
        total, most = total + distance, max(most, distance)
    return total / len(points), most


@kernel
def gaps(points: Path, others: Path) -> tuple[float, float]:
    """The mean and the greatest distance from the points to the nearest of the others."""
    total = most = 0.0
    for z in points:
        least = math.inf
        for other in others:
            least = min(least, squared(z - other))
        total, most = total + math.sqrt(least), max(most, least)
    return total / len(points), math.sqrt(most)


@kernel
def bends(path: Path, tolerance: float) -> Indices:
    """The places of the few points that keep within `tolerance` of the path (Douglas and Peucker)."""
    kept, waiting = np.empty(len(path) + 1, np.int64), np.empty(len(path), np.int64)
    kept[0], waiting[0], count, depth = 0, len(path) - 1, 1, 1
    while depth:
        first, last = kept[count - 1], waiting[depth - 1]
        most, farthest = tolerance * tolerance, -1
        for i in range(first + 1, last):
            distance = squared(path[i] - foot(path[i], path[first], path[last]))
            if distance > most:
                most, farthest = distance, i
        if farthest < 0:
            kept[count] = last
            count, depth = count + 1, depth - 1
        else:
            waiting[depth] = farthest
            depth += 1
    return kept[:count]


@kernel
def encloses(ring: Path, z: complex) -> bool:
    """Whether a closed path winds round the point."""
    turn = 0.0
    for i in range(len(ring) - 1):
        turn += angle_between(ring[i] - z, ring[i + 1] - z)
    return abs(turn) > math.pi


@kernel
def meeting(path: Path, z: complex, way: complex) -> float:
    """How far along `way`, ahead or behind, the line through `z` first meets the path; infinite if never."""
    best = math.inf
    for i in range(len(path) - 1):
        side = path[i + 1] - path[i]
        along, share = cross(path[i] - z, side) / cross(way, side), cross(path[i] - z, way) / cross(way, side)
        if 0 <= share <= 1 and abs(along) < abs(best):
            best = along
    return best
