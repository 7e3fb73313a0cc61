"""Taught examples as flat arrays, a row each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices, SignedBytes
from inkbus.models.features.graph import Graphs
from inkbus.models.matching.bank import aligned, pack
from inkbus.models.recognition.taught.traits import HOG, Traits

GONE = -1
"""The owner of a row whose example was forgotten."""


class Rows(NamedTuple):
    codes: SignedBytes
    steps: Floats
    """What a code is multiplied by to have length 1."""
    bank: Bytes
    nodes: Indices

    @classmethod
    def of(cls, traits: Sequence[Traits], width: int) -> "Rows":
        levels = np.array([each.code for each in traits], np.float32).reshape(-1, width)
        levels = np.rint(levels * (127 / levels.max(1, initial=1, keepdims=True)))
        steps = 1 / np.maximum(np.linalg.norm(levels, axis=1), 1)
        graphs = Graphs.of([each.graph for each in traits], HOG.nodes, HOG.width)
        return cls(levels.astype(np.int8), steps, pack(graphs), graphs.counts)

    def arrays(self) -> tuple[np.typing.NDArray[Any], ...]:
        return self


class ExampleTable(NamedTuple):
    """A change makes a new one and writes only to spare rows, so other threads may go on with the old."""

    rows: Rows
    """With room to grow."""
    owners: Indices
    """For each row in use, its label's number."""
    keys: np.typing.NDArray[np.bytes_]

    @classmethod
    def none(cls, width: int) -> "ExampleTable":
        return cls(Rows.of([], width), np.empty(0, np.int64), np.empty(0, np.bytes_))

    def plus(self, traits: Sequence[Traits], owners: list[int], keys: list[str]) -> "ExampleTable":
        fits = len(self.owners) + len(traits) <= len(self.rows.codes)
        old = self if fits else self._repacked(len(traits))
        start = len(old.owners)
        for room, new in zip(
            old.rows.arrays(), Rows.of(traits, self.rows.codes.shape[1]).arrays(), strict=True
        ):
            room[start : start + len(new)] = new
        return ExampleTable(old.rows, np.append(old.owners, owners), np.append(old.keys, np.array(keys, "S")))

    def without(self, owner: int, keys: list[str], renumber: bool) -> "ExampleTable":
        """With `renumber`, the owner's number is given up and the higher ones close the gap."""
        owners = self.owners.copy()
        owners[np.isin(self.keys, np.array(keys, "S"))] = GONE
        if renumber:
            owners -= owners > owner
        left = self._replace(owners=owners)
        return left._repacked(0) if 4 * np.count_nonzero(owners == GONE) > len(owners) else left

    def _repacked(self, more: int) -> "ExampleTable":
        """Without the forgotten rows, and with room for `more` and then some."""
        kept = np.flatnonzero(self.owners != GONE)
        room = len(kept) * 3 // 2 + more
        codes, steps, bank, nodes = (
            np.empty((room, *old.shape[1:]), old.dtype) for old in self.rows.arrays()
        )
        rows = Rows(codes, steps, aligned(bank), nodes)
        for old, new in zip(self.rows.arrays(), rows.arrays(), strict=True):
            old.take(kept, 0, new[: len(kept)], "clip")
        return ExampleTable(rows, self.owners[kept], self.keys[kept])
