"""Where an arrow's shaft ends and its head begins, and which way it points."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from inkbus.models.shapes import shafts
from inkbus.models.shapes.geometry import TINY, Path, bends, bounds, gaps
from inkbus.models.shapes.ink import Ink, breadth
from inkbus.models.shapes.routes import levelled, route

_PLAIN = 0.55
"""A reading that costs less than this needs no rival."""


class _Reading(NamedTuple):
    cost: float
    shaft: Path
    ahead: float
    """How far the head reaches beyond the shaft."""
    size: float
    """Of the head."""


def arrow_of(ink: Ink) -> tuple[list[complex], int]:
    """Its points with the tip last, and how many heads it has."""
    path, rest, *_ = ink.shaft
    if _has_two_heads(ink):
        is_last = np.abs(rest - path[-1]) < np.abs(rest - path[0])
        tail = _cheapest(_readings(path[::-1].copy(), rest[~is_last]))
        head = _cheapest(_readings(tail.shaft[::-1].copy(), rest[is_last]))
        return _lengthened(_lengthened(route(head.shaft)[::-1], tail.ahead)[::-1], head.ahead), 2
    head = _cheapest(_readings(path, rest))
    if head.cost > _PLAIN:
        # A large head can be longer than its shaft, so other pieces get their turn as the shaft.
        trials = [shafts.shaft(ink.points, ink.pieces, seed) for seed in ink.seeds[:3]]
        ways = [(path[::step].copy(), rest) for path, rest, _ in trials for step in (1, -1)]
        head = _cheapest(reading for way in ways for reading in _readings(*way))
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
    """With the shaft ending at the path's end or at one of its last bends, and all other ink as the head.

    A true head is small, is at the tip, and is its own mirror image about the shaft.
    """
    places = bends(path, 0.015).tolist()
    for leg in range(max(1, len(places) - 7), len(places)):
        end = places[leg]
        head = np.concatenate((rest, path[end + 1 :]))
        if len(head) < 2:
            yield _Reading(3.0, path, 0.0, 0.0)
            continue
        tip = complex(path[end])
        way = levelled(tip - complex(path[max(0, min(places[leg - 1], end - 6))]), 0)
        seen = (head[:: 1 + len(head) // 48] - tip) / way
        _, left, ahead, right = bounds(seen)
        spread = gaps(seen, np.zeros(1, np.complex128))
        lopsided = abs(right + left) / (abs(right) + abs(left) + TINY) + gaps(seen, seen.conj())[0] / (
            spread[0] + 0.01
        )
        cost = (
            0.5 * lopsided
            + 1.2 * spread[0]
            + 0.04 * math.log(leg)
            + 0.5 * max(0, ahead)
            + 0.002 / (right - left + 1e-3)
        )
        # A last leg that is smaller than the head is more likely a part of it.
        cost += 0.4 * max(0, 1 - abs(tip - path[places[leg - 1]]) / (spread[1] + TINY)) * (leg > 1)
        yield _Reading(cost, path[: end + 1], max(0.0, ahead), spread[1])


def _lengthened(points: list[complex], by: float) -> list[complex]:
    return [*points[:-1], points[-1] + levelled(points[-1] - points[-2], 0) * by]
