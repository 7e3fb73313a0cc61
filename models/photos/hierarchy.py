"""Region trees: merging a mosaic's tiles, the most alike first, until one region is left.

The order of the merges is an ultrametric, and stands in for the paper's gPb-UCM.
"""

import math
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles, Floats, Indices, Mask
from inkbus.models.jit import kernel
from inkbus.models.photos.mosaic import COLOUR_BINS, Mosaic


class Criterion(NamedTuple):
    """What speaks against a merge: weights on the logarithms of these."""

    contrast: float
    """Along the border."""
    difference: float
    """χ² between the two histograms."""
    size: float
    """Of the smaller region, roughly."""
    separation: float
    """The smaller outline's length over that of the border."""
    growth: float
    """The merged region's share of the photo, without a logarithm."""
    light: float
    texture: float
    """These two are parts of `difference`, beside 1 for colour."""


CRITERIA = (
    Criterion(1.0, 0.3, 0.1, 0.3, 1.0, 0.4, 0.5),
    Criterion(1.0, 0.0, 0.15, 0.0, 0.0, 1.0, 0.0),
    Criterion(0.3, 0.6, 0.2, 0.1, 0.0, 0.4, 1.0),
    Criterion(1.0, 0.6, 0.3, 0.1, 0.0, 1.0, 0.5),
)
"""No one criterion finds every object. The first is the best alone."""


class Tree(NamedTuple):
    """The tiles come first, then the merged regions in the order they were made. The last is the root."""

    parents: Indices
    members: Mask
    """(nodes, tiles)"""
    areas: Doubles
    perimeters: Doubles
    rims: Doubles
    """The part of each perimeter that is the photo's frame."""

    @property
    def levels(self) -> Indices:
        """How many regions the photo has just when each node has been made."""
        return np.minimum(np.arange(len(self.parents), 0, -1), self.members.shape[1])

    def cut(self, regions: int) -> Indices:
        """The nodes that split the photo into this many regions, or into its tiles if they are fewer."""
        made = max(len(self.parents) - regions + 1, self.members.shape[1])
        parents = np.append(self.parents[:-1], len(self.parents))
        return np.flatnonzero(parents[:made] >= made)


def tree_of(mosaic: Mosaic, criterion: Criterion = CRITERIA[0]) -> Tree:
    tiles = mosaic.histograms, mosaic.areas, mosaic.rims
    return Tree(*_merge(*tiles, mosaic.pairs.copy(), mosaic.borders.copy(), criterion))


@kernel
def _cost(
    pair: Indices, border: Doubles, histograms: Floats, areas: Doubles, perimeters: Doubles, by: Criterion
) -> float:
    a, b = pair[0], pair[1]
    per_a, per_b, difference = 1 / areas[a], 1 / areas[b], 0.03
    for k in range(histograms.shape[1]):
        p, q = histograms[a, k] * per_a, histograms[b, k] * per_b
        weight = by.light if k < COLOUR_BINS else 1.0 if k < 3 * COLOUR_BINS else by.texture
        difference += weight * (p - q) ** 2 / (p + q + 1e-6)
    return float(
        by.contrast * math.log(border[1] / border[0] + 0.05)
        + by.difference * math.log(difference)
        - by.size * math.log(per_a + per_b)
        - by.separation * math.log(border[0] / min(perimeters[a], perimeters[b]) + 0.02)
        + by.growth * (areas[a] + areas[b]) / areas[-1]
    )


@kernel
def _merge(
    tile_histograms: Floats,
    tile_areas: Doubles,
    tile_rims: Doubles,
    pairs: Indices,
    borders: Doubles,
    by: Criterion,
) -> tuple[Indices, Mask, Doubles, Doubles, Doubles]:
    """Uses up `pairs` and `borders`."""
    tiles, left = len(tile_areas), len(pairs)
    nodes = 2 * tiles - 1
    parents, members = np.arange(nodes), np.zeros((nodes, tiles), np.bool_)
    histograms = np.empty((nodes, tile_histograms.shape[1]), np.float32)
    areas, perimeters, rims = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    for tile in range(tiles):
        members[tile, tile], areas[tile] = True, tile_areas[tile]
        perimeters[tile] = rims[tile] = tile_rims[tile]
        for k in range(histograms.shape[1]):
            histograms[tile, k] = tile_histograms[tile, k]
    areas[-1] = tile_areas.sum()
    for j in range(left):
        perimeters[pairs[j, 0]] += borders[j, 0]
        perimeters[pairs[j, 1]] += borders[j, 0]
    costs, border_with = np.empty(left), np.full(nodes, -1)
    for j in range(left):
        costs[j] = _cost(pairs[j], borders[j], histograms, areas, perimeters, by)

    for new in range(tiles, nodes):
        best = np.argmin(costs[:left])
        a, b = pairs[best, 0], pairs[best, 1]
        parents[a] = parents[b] = new
        areas[new], rims[new] = areas[a] + areas[b], rims[a] + rims[b]
        perimeters[new] = perimeters[a] + perimeters[b] - 2 * borders[best, 0]
        for k in range(histograms.shape[1]):
            histograms[new, k] = histograms[a, k] + histograms[b, k]
        for tile in range(tiles):
            members[new, tile] = members[a, tile] | members[b, tile]
        # The borders of a and b become those of the new region: one with each neighbour, listed second.
        kept = 0
        for j in range(left):
            u, v = pairs[j, 0], pairs[j, 1]
            if j == best:
                continue
            if u == a or u == b:  # noqa: SIM109 (numba would build the tuple)
                u, v = v, new
            elif v == a or v == b:  # noqa: SIM109
                v = new
            if v == new and border_with[u] >= 0:
                borders[border_with[u], 0] += borders[j, 0]
                borders[border_with[u], 1] += borders[j, 1]
                continue
            if v == new:
                border_with[u] = kept
            pairs[kept, 0], pairs[kept, 1], costs[kept] = u, v, costs[j]
            borders[kept, 0], borders[kept, 1] = borders[j, 0], borders[j, 1]
            kept += 1
        left = kept
        for j in range(left):
            if pairs[j, 1] == new:
                border_with[pairs[j, 0]] = -1
                costs[j] = _cost(pairs[j], borders[j], histograms, areas, perimeters, by)
    return parents, members, areas, perimeters, rims


@kernel
def saliency(parents: Indices, pairs: Indices) -> Doubles:
    """The contour map: for each border, minus the logarithm of how many regions are left when it goes."""
    out = np.empty(len(pairs))
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        while a != b:
            a, b = parents[min(a, b)], max(a, b)
        out[k] = -math.log(len(parents) - a)
    return out
