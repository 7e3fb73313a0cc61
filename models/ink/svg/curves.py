"""Turning SVG's path data into lines. A point is a complex number until the end."""

import cmath
import math
import re
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.ink.points import bounded, check_size
from inkbus.models.ink.svg.values import NUMBER

TOLERANCE = 1 / 2000
"""How far a line may stray from its curve, as a share of the path's size."""

_COMMAND = re.compile(r"[\s,]*+([MZLHVCSQTAmzlhvcsqta])")
_VALUE, _FLAG = rf"[\s,]*+((?>{NUMBER.pattern}))", r"[\s,]*+([01])"
_ARGUMENTS = {
    name: re.compile(_VALUE * n) for name, n in zip("MZLHVCSQT", (2, 0, 2, 1, 1, 6, 4, 4, 2), strict=True)
}
_ARGUMENTS["A"] = re.compile(_VALUE * 3 + _FLAG * 2 + _VALUE * 2)


class _Segment(NamedTuple):
    controls: list[complex]
    """From its start to its end. A move has its end alone."""
    arc: list[float] | None = None
    """The two radii, the turn in degrees, and the large-arc and sweep flags."""


def flatten(data: str) -> tuple[list[Doubles], str | None]:
    """A line for each subpath that draws something, as far as the first mistake, and what that is."""
    segments, stop = _parse(data)
    near = data[max(0, stop - 20) : stop + 10]
    mistake = f"bad path data at character {stop}, near {near!r}" if data[stop:].strip() else None
    if not segments:
        return [], mistake
    corners = bounded(_rows([point for segment in segments for point in segment.controls]))
    tolerance = max(TOLERANCE * float(np.ptp(corners, axis=0).max()), 1e-12)
    lines: list[list[complex]] = []
    count = 0
    for controls, arc in segments:
        if len(controls) == 1:
            lines.append([])
        between = _arc(controls[0], controls[1], arc, tolerance) if arc else _bezier(controls, tolerance)
        lines[-1] += *between, controls[-1]
        check_size(count := count + len(between) + 1, 0)
    return [_rows(line) for line in lines if len(line) > 1], mistake


def _rows(points: list[complex]) -> Doubles:
    return np.array(points, np.complex128).view(np.float64).reshape(-1, 2)


def _parse(data: str) -> tuple[list[_Segment], int]:
    """And how much of the data that took."""
    segments: list[_Segment] = []
    at, letter, last, here, start = 0, "", "", 0j, 0j
    while True:
        if command := _COMMAND.match(data, at):
            letter = command[1]
        name = letter.upper()
        is_allowed = (command or name not in "Z") and (segments or name == "M")
        if not (found := is_allowed and _ARGUMENTS[name].match(data, command.end() if command else at)):
            return segments, at
        at, numbers = found.end(), list(map(float, found.groups()))
        base = 0j if letter == name else here
        pairs = numbers[5:] if name == "A" else numbers
        points = [base + complex(x, y) for x, y in zip(pairs[::2], pairs[1::2], strict=False)]
        if name == "H":
            points = [complex(base.real + numbers[0], here.imag)]
        elif name == "V":
            points = [complex(here.real, base.imag + numbers[0])]
        elif name in "ST":
            is_smooth = last in ("CS" if name == "S" else "QT")
            points.insert(0, 2 * here - segments[-1].controls[-2] if is_smooth else here)
        if name == "Z":
            segments += _Segment([here, start]), _Segment([start])
        elif name == "M":
            segments.append(_Segment(points))
            start, letter = points[0], "L" if letter == name else "l"
        else:
            segments.append(_Segment([here, *points], numbers[:5] if name == "A" else None))
        here, last = segments[-1].controls[-1], name


def _bezier(p: list[complex], tolerance: float) -> list[complex]:
    """A chord strays from its curve by at most an eighth of the second derivative times the step squared."""
    if len(p) < 3:
        return []
    a, b, c, d = p if len(p) == 4 else (p[0], (p[0] + 2 * p[1]) / 3, (2 * p[1] + p[2]) / 3, p[2])
    steps = math.ceil(math.sqrt(6 * max(abs(a - 2 * b + c), abs(b - 2 * c + d)) / 8 / tolerance))
    first, second, third = 3 * (b - a), 3 * (a - 2 * b + c), d - a + 3 * (b - c)
    return [a + (t := i / steps) * (first + t * (second + t * third)) for i in range(1, steps)]


def _arc(start: complex, end: complex, arc: list[float], tolerance: float) -> list[complex]:
    """Worked out where the ellipse is the unit circle. Radii that are too small grow until they reach."""
    rx, ry, degrees, is_large, is_clockwise = map(abs, arc)
    if not (rx and ry and math.isfinite(degrees)):
        return []
    turn = cmath.rect(1, math.radians(arc[2]))
    half = (start - end) / 2 / turn
    half = complex(half.real / rx, half.imag / ry)
    if not 1e-12 < (reach := math.hypot(half.real, half.imag)) < 1e300:
        return []
    if reach > 1:
        rx, ry, half, reach = rx * reach, ry * reach, half / reach, 1
    centre = 1j * half / reach * math.sqrt(1 - reach**2) * (1 if is_large == is_clockwise else -1)
    sweep = 2 * math.asin(reach)
    sweep = (2 * math.pi - sweep if is_large else sweep) * (1 if is_clockwise else -1)
    steps = max(math.ceil(min(math.sqrt(max(rx, ry) * sweep**2 / 8 / tolerance), 128)), 8)
    around = (centre + (half - centre) * cmath.rect(1, sweep * i / steps) for i in range(1, steps))
    return [(start + end) / 2 + turn * complex(rx * each.real, ry * each.imag) for each in around]
