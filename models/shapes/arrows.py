"""Where an arrow's shaft ends and its head begins, and which way it points."""

import math
import operator
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inkbus.models.shapes import shafts
from inkbus.models.shapes.geometry import TINY, Path, bends, bounds, gaps, length
from inkbus.models.shapes.ink import Ink, breadth
from inkbus.models.shapes.routes import levelled, route

_PLAIN = 0.35
"""A reading that costs less than this needs no rival."""
_NO_ARROW = 1.4
"""Ink whose best reading costs more has no head."""


class _Faults(NamedTuple):
    """What speaks against some ink being the head. The last two suggest that part of it is in the shaft."""

    one_sided: float
    unlike_its_mirror: float
    large: float
    ahead: float
    narrow: float
    short_shaft: float
    short_leg: float
    curled: float


_WEIGHTS = _Faults(0.4, 0.45, 2.0, 0.9, 0.25, 2.0, 0.35, 1.35)


class _Reading(NamedTuple):
    cost: float
    shaft: Path
    ahead: float
    """How far the head reaches beyond the shaft."""
    size: float
    """Of the head."""


def arrow_of(ink: Ink) -> tuple[list[complex], int]:
    """Its points with the tip last, and how many heads it has. No points if it has no head."""
    path, rest, *_ = ink.shaft
    if _has_two_heads(ink):
        is_last = np.abs(rest - path[-1]) < np.abs(rest - path[0])
        tail = _cheapest(_readings(path[::-1].copy(), rest[~is_last]))
        head = _cheapest(_readings(tail.shaft[::-1].copy(), rest[is_last]))
        return _lengthened(_lengthened(route(head.shaft)[::-1], tail.ahead)[::-1], head.ahead), 2
    head = _cheapest(_readings(path, rest))
    if head.cost > _PLAIN:
        # A large head can be longer than its shaft, and a short leg may have been left out.
        choices = [(ink.seeds[0], 1.0), *((seed, 0.0) for seed in ink.seeds[:3])]
        trials = [shafts.shaft(ink.points, ink.pieces, *choice) for choice in choices]
        ways = [(path[::step].copy(), rest) for path, rest, _ in trials for step in (1, -1)]
        head = _cheapest(reading for way in ways for reading in _readings(*way))
    if head.cost > _NO_ARROW:
        return [], 0
    # A first leg that is much smaller than the head is where the pen came down.
    path, places = head.shaft, bends(head.shaft, 0.015)
    if len(places) > 2 and abs(path[places[1]] - path[0]) < min(0.6 * head.size, 0.15):
        path = path[places[1] :]
    return _lengthened(route(path), head.ahead), 1


def _has_two_heads(ink: Ink) -> bool:
    *_, tail, head = ink.shaft
    is_at_the_end = all(end[5] < min(0.15, 0.02 + max(end[:3])) for end in (tail, head))
    return (
        is_at_the_end
        and min(tail[:2]) > 0.004
        and breadth(tail) > 0.35 * breadth(head)
        and tail[4] > 0.3 * head[4]
    )


def _cheapest(readings: Iterator[_Reading]) -> _Reading:
    return min(readings, key=lambda reading: reading.cost)


def _readings(path: Path, rest: Path) -> Iterator[_Reading]:
    """With the shaft ending at the path's end or at one of its last bends, and all other ink as the head."""
    places, at_tail = bends(path, 0.015).tolist(), np.abs(rest - path[0]) < np.abs(rest - path[-1]) / 3
    if 3 * at_tail.sum() <= len(rest):  # A flick where the pen came down.
        rest = rest[~at_tail]
    for before, end in list(pairwise(places))[-10:]:
        shaft, head = path[: end + 1], np.concatenate((rest, path[end + 1 :]))
        if len(head) < 2:
            yield _Reading(math.inf, path, 0.0, 0.0)
            continue
        tip, last_stretch = complex(path[end]), shaft[-40:]
        way = levelled(tip - complex(path[max(0, min(before, end - 3))]), 0)
        seen = (head[:: 1 + len(head) // 48] - tip) / way
        _, left, ahead, right = bounds(seen)
        spread, size = gaps(seen, np.zeros(1, np.complex128))
        faults = _Faults(
            one_sided=(abs(right + left) / (abs(right) + abs(left) + TINY)) ** 3,
            unlike_its_mirror=gaps(seen, seen.conj())[0] / (spread + 0.01),
            large=spread,
            ahead=max(0.0, ahead),
            narrow=max(0, 0.5 - (right - left) / (size + 0.02)),
            short_shaft=max(0, 0.6 - length(shaft)),
            short_leg=max(0, 1 - abs(tip - path[before]) / (size + TINY)) * (before > 0),
            # By more than a right angle would.
            curled=max(0, 0.71 - abs(tip - last_stretch[0]) / (length(last_stretch) + TINY)),
        )
        yield _Reading(sum(map(operator.mul, faults, _WEIGHTS)), shaft, faults.ahead, size)


def _lengthened(points: list[complex], by: float) -> list[complex]:
    return [*points[:-1], points[-1] + levelled(points[-1] - points[-2], 0) * by]
