"""Choosing, among a region's candidates, those that hold every stroke once and are worth the most."""

import heapq
from itertools import groupby

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.grouping.candidates import Candidates

_BEAM = 32
"""Partial choices that are followed from one stroke. With fewer than this the result is the very best."""


def choose(candidates: Candidates, values: Doubles) -> list[list[int]]:
    """For each region, the chosen candidates."""
    allowed, ranks = np.flatnonzero(values > -np.inf), candidates.ranks.tolist()
    columns = candidates.regions, candidates.starts[:-1], candidates.starts[1:], values
    rows = zip(*(column[allowed].tolist() for column in columns), allowed.tolist(), strict=True)
    return [
        best_cover([(sum(1 << rank for rank in ranks[a:b]), value, c) for _, a, b, value, c in region])
        for _, region in groupby(rows, key=lambda row: row[0])
    ]


def best_cover(sets: list[tuple[int, float, int]]) -> list[int]:
    """Each set has its members as bits, its value and its name. Each member must also be a set alone.

    It always covers the lowest member that is left, so it is quickest where the sets are unbroken stretches.
    """
    size = max(sets)[0].bit_length()
    beginning: list[list[tuple[int, float, int]]] = [[] for _ in range(size)]
    for each in sets:
        beginning[(each[0] & -each[0]).bit_length() - 1].append(each)

    # By the lowest member left, then by the set that is covered: its worth, and the choice that gave it.
    reached: list[dict[int, tuple[float, tuple[int, ...]]]] = [{} for _ in range(size + 1)]
    reached[0][0] = 0.0, ()
    for lowest in range(size):
        states = list(reached[lowest].items())
        if len(states) > _BEAM:
            states = heapq.nlargest(_BEAM, states, key=lambda state: state[1][0])
        for covered, (worth, chosen) in states:
            for mask, value, name in beginning[lowest]:
                if not mask & covered:
                    now = covered | mask
                    rivals = reached[(~now & (now + 1)).bit_length() - 1]
                    if now not in rivals or worth + value > rivals[now][0]:
                        rivals[now] = worth + value, (*chosen, name)
    ((_, best),) = reached[size].values()
    return list(best)
