"""Turning SVG's path data into lines."""

import math
import re
from itertools import takewhile
from typing import Any

import numpy as np
import svgelements

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink.points import bounded, check_size

TOLERANCE = 1 / 2000
"""How far a line may stray from its curve, as a share of the path's size."""


class _Path(svgelements.Path):  # type: ignore[misc]
    def closed(self, relative: bool = False) -> None:
        """What follows a close is a new subpath."""
        super().closed(relative)
        self.move(self.current_point)

    def append(self, segment: Any) -> None:
        check_size(len(self), 0)
        super().append(segment)


def flatten(data: str) -> tuple[list[Doubles], str | None]:
    """A line for each subpath that draws something, as far as the first mistake, and what that is."""
    lexer, path = svgelements.SVGLexicalParser(), _Path()
    # SVG allows "1." for a number, and svgelements does not.
    data = re.sub(r"(?<=\d)\.(?!\d)", ".0", data)
    try:
        lexer.parse(path, data)
        is_whole = lexer.pos >= len(data)
    except InkError:
        raise
    except (ValueError, TypeError, AttributeError, IndexError, ArithmeticError):
        is_whole = False
    segments = list(takewhile(_is_complete, path)) if data.lstrip()[:1] in "Mm" else []
    near = data[max(0, lexer.pos - 20) : lexer.pos + 10]
    mistake = f"bad path data at character {lexer.pos}, near {near!r}"
    return _lines(segments), None if is_whole and len(segments) == len(path) else mistake


def _is_complete(segment: Any) -> bool:
    return all(point is not None and None not in (point.x, point.y) for point in _controls(segment))


def _lines(path: list[Any]) -> list[Doubles]:
    corners = [(p.x, p.y) for segment in path for p in _controls(segment)]
    if not corners:
        return []
    tolerance = max(TOLERANCE * np.ptp(bounded(np.array(corners, np.float64)), axis=0).max(), 1e-12)
    lines: list[list[Any]] = []
    count = 0
    for segment in path:
        if isinstance(segment, svgelements.Move):
            lines.append([])
        steps = _steps(segment, tolerance)
        check_size(count := count + steps, 0)
        if steps > 1:
            lines[-1].extend(segment.npoint(np.arange(1, steps) / steps))
        lines[-1].append((segment.end.x, segment.end.y))
    return [np.array(line, np.float64) for line in lines if len(line) > 1]


def _controls(segment: Any) -> list[Any]:
    if isinstance(segment, svgelements.CubicBezier | svgelements.QuadraticBezier):
        return list(segment)
    return [segment.end, segment.center] if isinstance(segment, svgelements.Arc) else [segment.end]


def _steps(segment: Any, tolerance: float) -> int:
    """A chord strays from its curve by at most an eighth of the second derivative times the step squared."""
    if isinstance(segment, svgelements.Arc):
        bend = max(segment.rx, segment.ry) * segment.sweep**2
        # A shallow arc's far centre swells the tolerance.
        return min(max(math.ceil(math.sqrt(bend / 8 / tolerance)), 8), 128) if bend else 1
    p = [complex(point.x, point.y) for point in _controls(segment)]
    degree = len(p) - 1
    bend = max((abs(p[i] - 2 * p[i + 1] + p[i + 2]) for i in range(degree - 1)), default=0)
    return max(1, math.ceil(math.sqrt(degree * (degree - 1) * bend / 8 / tolerance)))
