"""Two-sided ensemble matching: equations 2 to 5 of Li, Song and Gong (2013).

Descriptors are histograms of equal mass, so their L1 distance is twice the mass less twice their
overlap, Σ min(a, b). The appearance term (2) and the location term (3) are both taken as
exponentials, and their product as one byte in the exponent:

    affinity(i, j) = overlap(aᵢ, aⱼ) - |placeᵢ - placeⱼ|² / 64

so that the best partner of each node (4) is a maximum of bytes, over 64 nodes an instruction.
"""

from typing import Any

import numpy as np

from inkbus.models.arrays import Bytes, Indices
from inkbus.models.jit import inner_kernel, kernel
from inkbus.models.matching import simd
from inkbus.models.matching.simd import LANES

GROUP = 4
"""Blocks of lanes matched at once, so that a query's bin is fetched once for all of them."""


@kernel
def filled_bins(descriptors: Bytes) -> tuple[Any, Bytes, Any]:
    """Most bins of a sketch's patch are empty, and an empty bin overlaps nothing.

    Returns the other bins' offsets in a block, their levels, and where each node's bins end.
    """
    nodes, width = descriptors.shape
    rows, levels = np.empty(nodes * width + 1, np.uint32), np.empty(nodes * width + 1, np.uint8)
    ends = np.zeros(nodes + 1, np.uint64)
    filled = np.uint64(0)
    for i in range(nodes):
        for d in range(width):
            rows[filled], levels[filled] = d * LANES, descriptors[i, d]
            filled += np.uint64(descriptors[i, d] > 0)
        ends[i + 1] = filled
    return rows, levels, ends


@kernel
def overlaps(rows: Any, levels: Bytes, start: int, stop: int, bank: Bytes, at: tuple[int, ...]) -> Any:
    """Of one node, given by its filled bins, with the `GROUP` blocks of lanes at these offsets."""
    sum0 = sum1 = sum2 = sum3 = simd.repeat(0)
    for k in range(start, stop):
        row, level = rows[k], simd.repeat(levels[k])
        sum0 = simd.add(sum0, simd.minimum(level, simd.load(bank, at[0] + row)))
        sum1 = simd.add(sum1, simd.minimum(level, simd.load(bank, at[1] + row)))
        sum2 = simd.add(sum2, simd.minimum(level, simd.load(bank, at[2] + row)))
        sum3 = simd.add(sum3, simd.minimum(level, simd.load(bank, at[3] + row)))
    return sum0, sum1, sum2, sum3


@inner_kernel
def _gap(bank: Bytes, at: int, own: Any) -> Any:
    theirs = simd.load(bank, at)
    return simd.maximum(simd.reduce_by(theirs, own), simd.reduce_by(own, theirs))


@inner_kernel
def _affinity(overlap: Any, bank: Bytes, at: int, x: Any, y: Any) -> Any:
    return simd.reduce_by(overlap, simd.squared_length(_gap(bank, at, x), _gap(bank, at + LANES, y)))


@kernel
def affinities(
    descriptors: Bytes, places: Bytes, bank: Bytes, chosen: Indices, table: Bytes | None
) -> tuple[Bytes, Bytes]:
    """Each node's affinity with its best partner, between a query and the `chosen` graphs of a bank.

    Returns (chosen, query nodes) for the query's side, and (chosen, lanes) for the targets' side.
    A `table` of (chosen, blocks, query nodes, LANES) gets the affinity of every pair of nodes.
    """
    nodes, width = descriptors.shape
    blocks, size = bank.shape[1], bank.shape[2] * LANES
    rows, levels, ends = filled_bins(descriptors)
    forward = np.zeros((len(chosen), nodes), np.uint8)
    backward = np.zeros((len(chosen), blocks * LANES), np.uint8)
    last = len(chosen) * blocks - 1
    starts = np.empty(last + 1, np.int64)
    for k in range(len(starts)):
        starts[k] = (chosen[k // blocks] * blocks + k % blocks) * size
    share = -(-bank.shape[2] // max(1, nodes)) * LANES
    for first in range(0, last + 1, GROUP):
        # A short last group repeats its last block.
        group = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        owners = group[0] // blocks, group[1] // blocks, group[2] // blocks, group[3] // blocks
        at0, at1, at2, at3 = starts[group[0]], starts[group[1]], starts[group[2]], starts[group[3]]
        for i in range(nodes):
            # A bank is larger than the cache, so the next group's blocks are fetched meanwhile.
            for k in range(first + GROUP, min(first + 2 * GROUP, last + 1)):
                for row in range(i * share, min((i + 1) * share, size), LANES):
                    simd.prefetch(bank, starts[k] + row)
            sum0, sum1, sum2, sum3 = overlaps(rows, levels, ends[i], ends[i + 1], bank, (at0, at1, at2, at3))
            x, y, tail = simd.repeat(places[i, 0]), simd.repeat(places[i, 1]), width * LANES
            found = (
                _affinity(sum0, bank, at0 + tail, x, y),
                _affinity(sum1, bank, at1 + tail, x, y),
                _affinity(sum2, bank, at2 + tail, x, y),
                _affinity(sum3, bank, at3 + tail, x, y),
            )
            for g in range(GROUP):
                at = group[g] * LANES
                simd.store(backward, at, simd.maximum(found[g], simd.load(backward, at)))
                forward[owners[g], i] = max(forward[owners[g], i], simd.largest(found[g]))
                if table is not None:
                    simd.store(table, (group[g] * nodes + i) * LANES, found[g])
    return forward, backward
