"""The way that a line was meant to take: straight, by right angles, by other bends, or in a curve."""

import cmath
import math
from itertools import groupby, pairwise

import numpy as np

from inkbus.models.shapes.geometry import Path, bends, distances, length, resampled

_CURVE_POINTS = 25


def levelled(way: complex, degrees: float = 8) -> complex:
    """A direction, of length 1. Within so many degrees of level or upright, it is exactly that."""
    angle = cmath.phase(way)
    quarter = round(angle / (math.pi / 2))
    is_near = abs(angle - quarter * math.pi / 2) <= math.radians(degrees)
    return (1 + 0j, 1j, -1 + 0j, -1j)[quarter % 4] if is_near else cmath.rect(1, angle)


def route(path: Path) -> list[complex]:
    """Two points or more, for an evenly sampled path in a box with a diagonal of about 1."""
    elbows = _right_angles(path)
    if elbows is not None:
        return elbows
    start, end = complex(path[0]), complex(path[-1])
    if distances(path, path[[0, -1]])[1] <= 0.07 * abs(end - start) + 0.01:
        middle = (start + end) / 4 + complex(path.mean()) / 2
        way = levelled(end - start, 7)
        return [middle + way * ((z - middle) / way).real for z in (start, end)]
    corners = path[bends(path, 0.06)]
    if distances(path, corners)[0] < 0.009:
        return list(map(complex, corners))
    curve = resampled(path, _CURVE_POINTS)
    for share in 0.5, -0.52, 0.5, -0.52, 0.3:  # Smoothing that does not shrink it (Taubin).
        curve[1:-1] += share * ((curve[:-2] + curve[2:]) / 2 - curve[1:-1])
    return list(map(complex, curve))


def _right_angles(path: Path) -> list[complex] | None:
    """If nearly all of the path runs in two directions that are square to each other."""
    places = bends(path, 0.012).tolist()
    legs = [complex(path[b] - path[a]) for a, b in pairwise(places)]
    lean = sum(cmath.rect(abs(leg), 4 * cmath.phase(leg)) for leg in legs)
    axis = levelled(cmath.rect(1, cmath.phase(lean) / 4), 10)
    points = path / axis
    ways = [levelled(leg / axis, 20) for leg in legs]
    spans = [
        (way, a, b) for way, (a, b) in zip(ways, pairwise(places), strict=True) if way.real * way.imag == 0
    ]
    if sum(b - a for _, a, b in spans) < 0.82 * (len(path) - 1):
        return None
    found = []
    for way, same in groupby(spans, key=lambda span: span[0]):
        own = np.concatenate([points[a : b + 1] for _, a, b in same])
        found.append((way, complex(own.mean()), abs(own[-1] - own[0])))
    # A very short leg is a slip of the pen, unless the line has other bends and so is likely a long one.
    least = 0.018 if sum(span > 0.1 for *_, span in found) > 1 else 0.035
    runs = [(way, middle) for way, middle, span in found if span > least]
    if len(runs) < 2 or any((a / b).real for (a, _), (b, _) in pairwise(runs)):
        return None
    # Each point is the foot, on one run's line, of the path's end or of the next run.
    marks = [
        (runs[0], points[0]),
        *((run, onward[1]) for run, onward in pairwise(runs)),
        (runs[-1], points[-1]),
    ]
    corners = [complex((middle + way * ((z - middle) / way).real) * axis) for (way, middle), z in marks]
    fitted = np.array(corners)
    return corners if distances(path, fitted)[1] < 0.1 and length(fitted) < 1.15 * length(path) else None
