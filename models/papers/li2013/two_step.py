"""Ensemble matching of large star graphs, to the letter of Li, Song and Gong's equations 2 to 5.

The first step finds, for each node, the D nodes of the other graph that look most like it, with the
bank and the overlaps of `kernel.py`. The second weighs their places too.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from inkbus.models.arrays import Bytes, Floats, Indices
from inkbus.models.features.graph import MASS, Graphs, StarGraph
from inkbus.models.jit import kernel
from inkbus.models.matching import simd
from inkbus.models.matching.bank import aligned, pack
from inkbus.models.matching.kernel import GROUP, filled_bins, overlaps
from inkbus.models.matching.simd import LANES

_NODE_BITS = 16
_NAT = 2.0**40
"""A pair is one integer: its cost, -log(similarity), in these units, with the partner in the low bits."""
_NO_PAIR = 2**62
_BATCH = 16
"""Targets whose overlaps are taken together, so that few groups of blocks are short."""


class Tolerances(Struct, frozen=True):
    nearest: Annotated[int, Meta(ge=1, le=255)]
    """D. Nodes as near as the last of them count too."""
    spread: Annotated[float, Meta(ge=1, le=1000)]
    """In pixels of the 256: S_L is the identity times its square."""
    steepness: Annotated[float, Meta(gt=0, le=100)]
    """What a descriptor adds up to in equation 2, which is read as `1 / (1 + exp(L1 distance))`."""


@kernel
def _overlap_table(descriptors: Bytes, bank: Bytes, blocks: Indices, table: Bytes) -> None:
    """Fill (blocks, nodes, LANES) with the overlap of each node with each in these `blocks` of the bank."""
    rows, levels, ends = filled_bins(descriptors)
    nodes, size, last = len(descriptors), bank.shape[1] * LANES, len(blocks) - 1
    for first in range(0, len(blocks), GROUP):
        # A short last group repeats its last block.
        group = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        at = (
            blocks[group[0]] * size,
            blocks[group[1]] * size,
            blocks[group[2]] * size,
            blocks[group[3]] * size,
        )
        for i in range(nodes):
            found = overlaps(rows, levels, ends[i], ends[i + 1], bank, at)
            for g in range(GROUP):
                simd.store(table, (group[g] * nodes + i) * LANES, found[g])


@kernel
def _cutoffs(table: Bytes, nearest: int) -> tuple[Bytes, Bytes]:
    """For each node of the query, and of the target: the highest overlap that `nearest` of its own exceed.

    All are found together, a bit at a time.
    """
    blocks, nodes, _ = table.shape
    ours, theirs = np.zeros(nodes, np.uint8), np.zeros(blocks * LANES, np.uint8)
    for bit in range(7, -1, -1):
        step, found = simd.repeat(1 << bit), np.zeros(nodes, np.int32)
        for b in range(blocks):
            cutoff, lacking = simd.load(theirs, b * LANES), simd.repeat(nearest)
            for i in range(nodes):
                row = simd.load(table, (b * nodes + i) * LANES)
                found[i] += simd.count(simd.above(row, simd.add(simd.repeat(ours[i]), step)))
                excess = simd.reduce_by(row, simd.add(cutoff, step))
                lacking = simd.reduce_by(lacking, simd.minimum(excess, simd.repeat(1)))
            simd.store(theirs, b * LANES, simd.add(cutoff, simd.unless(lacking, step)))
        for i in range(nodes):
            ours[i] += (found[i] >= nearest) << bit
    return ours, theirs


@kernel
def _best_pairs(
    table: Bytes, places: Bytes, target: Bytes, nearest: int, costs: Indices, per_square: int
) -> tuple[Indices, Indices]:
    """Equation 4, for the query's nodes and for the target's, from the `table` of their overlaps."""
    blocks, nodes, _ = table.shape
    forward, backward = np.full(nodes, _NO_PAIR), np.full(blocks * LANES, _NO_PAIR)
    our_cutoffs, their_cutoffs = _cutoffs(table, nearest)
    for b in range(blocks):
        xs, ys, cutoffs = target[b, -2], target[b, -1], simd.load(their_cutoffs, b * LANES)
        for i in range(nodes):
            row, best = simd.load(table, (b * nodes + i) * LANES), forward[i]
            ours, theirs = simd.above(row, simd.repeat(our_cutoffs[i])), simd.above(row, cutoffs)
            x, y, left = np.int64(places[i, 0]), np.int64(places[i, 1]), ours | theirs
            while left:
                bit = left & -left
                lane, left = np.uint64(simd.count(bit - 1)), left ^ bit
                j = np.uint64(b * LANES) + lane
                cost = costs[table[b, i, lane]] + per_square * ((xs[lane] - x) ** 2 + (ys[lane] - y) ** 2)
                best = min(best, cost + np.int64(j) + _NO_PAIR * (ours & bit == 0))
                backward[j] = min(backward[j], cost + i + _NO_PAIR * (theirs & bit == 0))
            forward[i] = best
    return forward, backward


@kernel
def _side(pairs: Indices, others: int, partners: Indices, similarities: Floats) -> float:
    """One term of equation 5: the sum rule, times the share of the `others` that were matched."""
    matched, total = np.zeros(others, np.bool_), 0.0
    for i in range(len(pairs)):
        partners[i], similarities[i] = -1, 0.0
        if pairs[i] < _NO_PAIR:
            partners[i] = pairs[i] & ((1 << _NODE_BITS) - 1)
            similarities[i] = math.exp(np.float32((partners[i] - pairs[i]) / _NAT))
            matched[partners[i]] = True
            total += similarities[i]
    return float(total / max(1, len(pairs)) * matched.sum() / max(1, others))


@kernel
def _match(
    descriptors: Bytes,
    places: Bytes,
    bank: Bytes,
    firsts: Indices,
    counts: Indices,
    nearest: int,
    costs: Indices,
    per_square: int,
) -> tuple[Floats, Indices, Floats]:
    """Each target's score; and the query's partners in the last target, with their similarities."""
    nodes, sizes = len(places), -(-counts // LANES)
    scores, most = np.empty(len(counts), np.float32), max(nodes, counts.max())
    partners, similarities = np.empty(most, np.int64), np.empty(most, np.float32)
    table = np.empty((_BATCH * sizes.max(), nodes, LANES), np.uint8)
    for start in range(0, len(counts), _BATCH):
        batch = range(start, min(start + _BATCH, len(counts)))
        blocks = [firsts[k] + b for k in batch for b in range(sizes[k])]
        _overlap_table(descriptors, bank, np.array(blocks), table)
        at = 0
        for k in batch:
            own, target = table[at : at + sizes[k]], bank[firsts[k] : firsts[k] + sizes[k]]
            forward, backward = _best_pairs(own, places, target, nearest, costs, per_square)
            scores[k] = _side(backward[: counts[k]], nodes, partners, similarities)
            scores[k] += _side(forward, counts[k], partners, similarities)
            at += sizes[k]
    return scores, partners[:nodes], similarities[:nodes]


@dataclass(frozen=True)
class Exemplars:
    """Star graphs of any size, each in as many blocks of lanes as it needs."""

    bank: Bytes
    """(blocks, width + 2, LANES)"""
    counts: Indices
    """Each graph's nodes."""

    @classmethod
    def of(cls, graphs: list[StarGraph]) -> "Exemplars":
        packed = [pack(Graphs.of([graph], *graph.descriptors.shape))[0] for graph in graphs]
        return cls(aligned(np.concatenate(packed)), np.array([len(graph.places) for graph in graphs]))

    @cached_property
    def _firsts(self) -> Indices:
        return np.cumsum([0, *-(-self.counts // LANES)])

    def graph(self, i: int) -> StarGraph:
        blocks = self.bank[self._firsts[i] : self._firsts[i + 1]]
        nodes = blocks.swapaxes(1, 2).reshape(-1, self.bank.shape[1])[: self.counts[i]]
        return StarGraph(nodes[:, :-2].copy(), nodes[:, -2:].copy())

    def match(self, graph: StarGraph, chosen: Indices, within: Tolerances) -> tuple[Floats, Indices, Floats]:
        """Equation 5 for each of the `chosen` graphs, of which there must be some.

        Then, for each node of `graph`, its partner in the last of them (or -1), and their similarity.
        """
        distances = 2 * (MASS - np.arange(256)) / MASS
        unit = _NAT / 2**_NODE_BITS
        costs = np.rint(np.logaddexp(0, within.steepness * distances) * unit).astype(np.int64) << _NODE_BITS
        per_square = round(unit / within.spread**2) << _NODE_BITS
        firsts, counts = self._firsts[chosen], self.counts[chosen]
        return _match(*graph, self.bank, firsts, counts, within.nearest, costs, per_square)
