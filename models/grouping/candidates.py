"""Cutting a page into regions that are grouped each on its own, and the groups that might be objects."""

import math
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles, Floats, Indices, Mask
from inkbus.models.grouping.links import UNLIKELY, Links
from inkbus.models.grouping.page import Page, distance, size_of
from inkbus.models.jit import inner_kernel, kernel

MAX_REGION = 256
"""Strokes in a region, and so in an object that the user did not group."""
TRAITS = 20
"""How many numbers describe a candidate."""
_LEVELS = np.array([4.0, 1.0, UNLIKELY])
"""Links above these log-odds join strokes into regions: the likelier first, while there is room."""
_SURE = 3.0
"""A run does not begin or end between two strokes that follow each other and have these log-odds."""
_RUN = 6
"""A run has at most this many pieces of strokes that are so joined."""


class Candidates(NamedTuple):
    """Every stroke of a region is a candidate on its own, and in others."""

    members: Indices
    """Candidate `c` has the places `members[starts[c]:starts[c + 1]]`, in drawn order."""
    starts: Indices
    regions: Indices
    """Each candidate's region, counted among those that were asked for. They never decrease."""
    traits: Floats
    """(candidates, TRAITS): its size and form, how it holds together and how it stands apart."""
    ranks: Indices
    """For each of `members`, its index in an order of its region in which most candidates are unbroken."""
    in_tree: Mask
    """Whether a candidate is a node of its region's merge tree, and not only a run."""

    def places(self, candidate: int) -> Indices:
        return self.members[self.starts[candidate] : self.starts[candidate + 1]]

    def pooled(self, values: Floats) -> Floats:
        """The mean and the highest, over each candidate, of (strokes of the page, k) values."""
        pooled = np.zeros((len(self.regions), 2, values.shape[1]), np.float32)
        _pool(values, self.members, self.starts, pooled)
        return pooled.reshape(len(pooled), -1)


def regions_of(links: Links) -> tuple[Indices, Indices]:
    """The places, region by region in drawn order; and where each region starts among them."""
    for levels in _LEVELS[-1:], _LEVELS:  # The order matters only where a region is full.
        roots, sizes = np.arange(len(links.odds)), np.ones(len(links.odds), np.int64)
        if _join(links.neighbours, links.odds, levels, roots, sizes):
            break
    return roots.argsort(kind="stable"), np.concatenate([[0], sizes[sizes > 0].cumsum()])


def candidates_in(page: Page, links: Links, regions: list[Indices]) -> Candidates:
    """The nodes of each region's merge tree, and its runs of strokes that follow each other in it."""
    ranks, members, sizes = np.full(len(page.strokes), -1), [], []
    for region in regions:
        size = len(region)
        table = np.zeros((size * (_RUN + 2), size), np.bool_)
        ranks[region] = np.arange(size)
        found = _propose(links.neighbours, links.odds, region, ranks, table, np.zeros((2, size, size)))
        members.append(region[table[:found].nonzero()[1]])
        sizes.append(table[:found].sum(1))
    starts = np.concatenate([[0], *sizes]).cumsum()
    places, traits = np.concatenate(members), np.zeros((len(starts) - 1, TRAITS), np.float32)
    _describe(
        page.measures.boxes, page.measures.lengths, links.neighbours, links.odds, places, starts, traits
    )
    homes = np.repeat(np.arange(len(regions)), [len(each) for each in sizes])
    in_tree = [
        np.arange(len(each)) < 2 * len(region) - 1 for each, region in zip(sizes, regions, strict=True)
    ]
    return Candidates(places, starts, homes, traits, ranks[places], np.concatenate(in_tree))


@inner_kernel
def _root(roots: Indices, i: int) -> int:
    while roots[i] != i:
        roots[i] = roots[roots[i]]
        i = roots[i]
    return i


@kernel
def _join(neighbours: Indices, odds: Floats, levels: Doubles, roots: Indices, sizes: Indices) -> bool:
    """Leaves in `roots` the first place of each stroke's region, and its size at that place of `sizes`.

    Returns whether there was room for every link.
    """
    above, had_room = math.inf, True
    for level in levels:
        for i in range(len(roots)):
            for k in range(neighbours.shape[1]):
                if level < odds[i, k] <= above and neighbours[i, k] >= 0:
                    a, b = _root(roots, i), _root(roots, neighbours[i, k])
                    if a != b and sizes[a] + sizes[b] > MAX_REGION:
                        had_room = False
                    elif a != b:
                        a, b = min(a, b), max(a, b)
                        roots[b], sizes[a], sizes[b] = a, sizes[a] + sizes[b], 0
        above = level
    for i in range(len(roots)):
        roots[i] = roots[roots[i]]
    return had_room


@kernel
def _propose(
    neighbours: Indices, odds: Floats, region: Indices, ranks: Indices, table: Mask, between: Doubles
) -> int:
    """Fill rows of `table` with the candidates' members, and return how many there are.

    `ranks` comes with each stroke's index in the region, and leaves with its place among the tree's leaves.
    `between` is for the sum of the probabilities of the links between two clusters, and their number.
    """
    size = len(region)
    ends, joined = np.empty((size * neighbours.shape[1], 2), np.int64), np.zeros(size, np.int64)
    links = 0
    for a in range(size):
        for k in range(neighbours.shape[1]):
            j = neighbours[region[a], k]
            b = ranks[j]
            if j >= 0 and 0 <= b < size and region[b] == j:
                for x, y in (a, b), (b, a):
                    between[0, x, y] += 1 / (1 + math.exp(-odds[region[a], k]))
                    between[1, x, y] += 1
                ends[links, 0], ends[links, 1], links = a, b, links + 1
                if b == a - 1 and odds[region[a], k] > _SURE:
                    joined[a] = 1

    # Average linkage. A cluster is known by its first stroke; `rows` has its row of the table.
    rows, counts = np.empty(size, np.int64), np.empty(size, np.int64)
    is_node = np.zeros((size, size + 1), np.int64)
    for a in range(size):
        table[a, a], rows[a], counts[a], ranks[region[a]], is_node[a, 1] = True, a, 1, 0, 1
    for found in range(size, 2 * size - 1):
        best, a, b = -1.0, 0, 0
        for link in range(links):
            x, y = ends[link, 0], ends[link, 1]
            if between[0, x, y] > best * between[1, x, y]:
                best, a, b = between[0, x, y] / between[1, x, y], min(x, y), max(x, y)
        last = a
        for x in range(size):
            table[found, x] = table[rows[a], x] or table[rows[b], x]
            last = x if table[found, x] else last
            ranks[region[x]] += counts[a] * table[rows[b], x]
            for plane in range(2):
                between[plane, a, x] += between[plane, b, x]
                between[plane, x, a] = between[plane, a, x]
        rows[a], counts[a] = found, counts[a] + counts[b]
        is_node[a, counts[a]] = last - a + 1 == counts[a]
        left = 0
        for link in range(links):
            x, y = a if ends[link, 0] == b else ends[link, 0], a if ends[link, 1] == b else ends[link, 1]
            ends[left, 0], ends[left, 1] = x, y
            left += x != y
        links = left

    found = 2 * size - 1
    for first in range(size):
        pieces = 0
        for stop in range(first + 1, size + 1):
            if joined[first] or pieces == _RUN:
                break
            if stop == size or not joined[stop]:
                pieces += 1
                if not is_node[first, stop - first]:
                    for x in range(first, stop):
                        table[found, x] = True
                    found += 1
    return found


@kernel
def _describe(
    boxes: Doubles,
    lengths: Doubles,
    neighbours: Indices,
    odds: Floats,
    members: Indices,
    starts: Indices,
    traits: Floats,
) -> None:
    """A link is inner if both its strokes are members, and otherwise outer."""
    holder, roots = np.zeros(len(boxes), np.int64), np.empty(len(boxes), np.int64)
    for c in range(len(traits)):
        own, out = members[starts[c] : starts[c + 1]], traits[c]
        left = top = math.inf
        right = bottom = -math.inf
        ink = largest = 0.0
        for i in own:
            holder[i], roots[i] = c + 1, i
            left, top = min(left, boxes[i, 0]), min(top, boxes[i, 1])
            right, bottom = max(right, boxes[i, 2]), max(bottom, boxes[i, 3])
            ink, largest = ink + lengths[i], max(largest, size_of(boxes, i))
        size = distance(right - left, bottom - top) + 1e-100
        inner = outer = inner_sum = outer_sum = against = cut = foreign = larger = 0.0
        strongest = before = after = -8.0
        loosest = weakest_step = 8.0
        parts, breaks = len(own), len(own) - 1
        for i in own:
            hold = -8.0
            for k in range(neighbours.shape[1]):
                j, link = neighbours[i, k], min(8.0, max(-8.0, odds[i, k]))
                if j < 0:
                    continue
                if holder[j] == c + 1:
                    inner, inner_sum, hold = inner + 1, inner_sum + link, max(hold, link)
                    against += max(0.0, 1 - link)
                    if j == i + 1:
                        weakest_step, breaks = min(weakest_step, link), breaks - 1
                    if link > 0 and _root(roots, i) != _root(roots, j):
                        roots[_root(roots, i)], parts = _root(roots, j), parts - 1
                else:
                    outer, outer_sum, strongest = outer + 1, outer_sum + link, max(strongest, link)
                    cut += max(0.0, 1 + link)
                    before = max(before, link) if j == i - 1 else before
                    after = max(after, link) if j == i + 1 else after
                    x, y = (boxes[j, 0] + boxes[j, 2]) / 2, (boxes[j, 1] + boxes[j, 3]) / 2
                    foreign += left <= x <= right and top <= y <= bottom
                    larger = max(larger, size_of(boxes, j))
            loosest = min(loosest, hold)
        out[0], out[1], out[2] = math.log(len(own)), len(own) == 1, math.log(1 + ink / size)
        out[3], out[4] = (right - left - bottom + top) / size, largest / size
        out[5], out[6] = (inner_sum + 4) / (inner + 1), (outer_sum - 4) / (outer + 1)
        out[7], out[8], out[9] = math.log(1 + against), math.log(1 + cut), math.log(parts)
        out[10], out[11], out[12], out[13], out[14] = strongest, before, after, loosest, weakest_step
        out[15], out[16] = math.log(1 + breaks), outer / (inner + outer + 1)
        out[17], out[18], out[19] = foreign / (outer + 1), larger / (larger + size), breaks / len(own)


@kernel
def _pool(values: Floats, members: Indices, starts: Indices, pooled: Floats) -> None:
    for c in range(len(pooled)):
        share = np.float32(1 / (starts[c + 1] - starts[c]))
        for at in range(starts[c], starts[c + 1]):
            for d in range(values.shape[1]):
                value = values[members[at], d]
                pooled[c, 0, d] += share * value
                pooled[c, 1, d] = value if at == starts[c] or value > pooled[c, 1, d] else pooled[c, 1, d]
