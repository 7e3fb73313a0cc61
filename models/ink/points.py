"""Checking a stroke's points, before any kernel sees them."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError

MAX_COORDINATE = 1e15
MAX_POINTS = 250_000
"""In one drawing. The field's 32-bit sums hold this many segments through one cell."""
MAX_STROKES = 20_000

Points = Iterable[Sequence[float]] | np.ndarray[Any, Any]
"""`(x, y)` or `(x, y, t)`, in any unit, y down."""

_PLAIN_NUMBERS = frozenset((int, float))
_PLAIN_POINTS = frozenset((list, tuple))


def check_size(points: int, strokes: int) -> None:
    if points > MAX_POINTS or strokes > MAX_STROKES:
        excess = f"{points} points" if points > MAX_POINTS else f"{strokes} strokes"
        raise InkError(
            f"the drawing has {excess}; the limits are {MAX_POINTS} points and {MAX_STROKES} strokes"
        )


def bounded(points: Doubles) -> Doubles:
    if not np.abs(points).max(initial=0) <= MAX_COORDINATE:
        raise InkError(f"a coordinate is beyond {MAX_COORDINATE:g}")
    return points


def as_array(points: Points) -> Doubles:
    """A new (points, 2) array of x and y, or an `InkError` that names the first bad point."""
    if isinstance(points, np.ndarray) and points.dtype.kind in "iuf" and points.shape[1:] in ((2,), (3,)):
        array = points.astype(np.float64, order="C")
        # The sum of squares bounds each value, and is NaN if any is.
        if np.vdot(array, array) <= MAX_COORDINATE**2:
            return np.ascontiguousarray(array[:, :2])
    if not isinstance(points, Iterable):
        raise InkError(f"points: expected a list of points, got {points!r:.60}")
    rows: list[Any] = points if isinstance(points, list) else list(points)
    if _PLAIN_POINTS.issuperset(map(type, rows)) and (widths := set(map(len, rows))) in ({2}, {3}):
        values = list(chain.from_iterable(rows))
        # The sum of sizes bounds each one, and is NaN if any is.
        if _PLAIN_NUMBERS.issuperset(map(type, values)) and _total(values) <= MAX_COORDINATE:
            return np.ascontiguousarray(np.array(values, np.float64).reshape(-1, widths.pop())[:, :2])
    return np.array([_checked(i, row) for i, row in enumerate(rows)], np.float64).reshape(-1, 2)


def _total(values: Iterable[Any]) -> float:
    try:
        return math.fsum(map(abs, values))
    except OverflowError:
        return math.inf


def _checked(i: int, point: Any) -> tuple[float, float]:
    if not isinstance(point, Sequence | np.ndarray) or isinstance(point, bytes) or len(point) not in (2, 3):
        raise InkError(f"points[{i}]: expected (x, y) or (x, y, t), got {point!r:.60}")
    for axis, value in enumerate(point):
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (
            is_number and abs(value) <= MAX_COORDINATE if axis < 2 else is_number and abs(value) < math.inf
        ):
            raise InkError(
                f"points[{i}][{axis}]: expected a finite number, at most {MAX_COORDINATE:g} for x and y, "
                f"got {value!r:.60}"
            )
    return point[0], point[1]
