"""Choosing, among a region's candidates, those that hold every stroke once and are worth the most."""

import heapq
from collections.abc import Sequence

_BEAM = 32
"""Partial choices that are followed from one stroke. With fewer than this the result is the very best."""


def choose(candidates: Sequence[Sequence[int]], values: Sequence[float], size: int) -> list[int]:
    """Candidates are sets of the numbers below `size`, among them each number alone. Returns their indices.

    It always covers the lowest number that is left, so it is quickest where the sets are unbroken stretches.
    """
    beginning: list[list[tuple[int, float, int]]] = [[] for _ in range(size)]
    for index, (members, value) in enumerate(zip(candidates, values, strict=True)):
        beginning[min(members)].append((sum(1 << member for member in members), value, index))

    # By the lowest number left, then by the set that is covered: its worth, and the choice that gave it.
    reached: list[dict[int, tuple[float, tuple[int, ...]]]] = [{} for _ in range(size + 1)]
    reached[0][0] = 0.0, ()
    for lowest in range(size):
        states = list(reached[lowest].items())
        if len(states) > _BEAM:
            states = heapq.nlargest(_BEAM, states, key=lambda state: state[1][0])
        for covered, (worth, chosen) in states:
            for mask, value, index in beginning[lowest]:
                if not mask & covered:
                    now = covered | mask
                    rivals = reached[(~now & (now + 1)).bit_length() - 1]
                    if now not in rivals or worth + value > rivals[now][0]:
                        rivals[now] = worth + value, (*chosen, index)
    ((_, best),) = reached[size].values()
    return list(best)
