"""The finest segmentation: some hundreds of watershed basins, what they look like, and which ones touch."""

import math
from typing import NamedTuple

import higra
import numpy as np

from inkbus.models.arrays import Doubles, Floats, Indices, Sums
from inkbus.models.jit import kernel
from inkbus.models.photos.contrast import Contrast

TILES = 700
COLOUR_BINS, TEXTURE_BINS = 16, 8
"""A tile's histogram has the first number of bins for each of L, a and b, and then the second."""


class Mosaic(NamedTuple):
    tiles: Sums
    """(height, width): each pixel's tile."""
    histograms: Floats
    areas: Doubles
    rims: Doubles
    """How far each tile runs along the photo's frame."""
    pairs: Indices
    """(borders, 2): the tiles that touch."""
    borders: Doubles
    """(borders, 2): each one's length, and its contrast summed along it."""
    cracks: Indices
    """(cracks, 4): where two pixels of different tiles meet. Row, column, whether the other pixel is
    below rather than to the right, and the border."""


def mosaic_of(contrast: Contrast) -> Mosaic:
    strength = contrast.strength
    tiles = _basins(strength)
    count = int(tiles.max()) + 1
    frame = np.concatenate([tiles[0], tiles[-1], tiles[:, 0], tiles[:, -1]])
    areas, rims = (np.bincount(each.ravel(), minlength=count).astype(np.float64) for each in (tiles, frame))
    histograms = _histograms(tiles, count, contrast.lab, contrast.detail)
    return Mosaic(tiles, histograms, areas, rims, *_borders(tiles, count, strength))


def _basins(strength: Floats) -> Sums:
    """The watershed's basins, the smallest in volume flooded until `TILES` are left."""
    pixels = higra.get_4_adjacency_graph(strength.shape)
    heights = higra.weight_graph(pixels, strength, higra.WeightFunction.mean)
    basins = higra.make_region_adjacency_graph_from_labelisation(
        pixels, higra.labelisation_watershed(pixels, heights)
    )
    numbers = np.arange(basins.num_vertices())
    if len(numbers) > TILES:
        passes = higra.rag_accumulate_on_edges(basins, higra.Accumulators.min, heights)
        tree, volumes = higra.watershed_hierarchy_by_volume(basins, passes)
        cut = higra.HorizontalCutExplorer(tree, volumes).horizontal_cut_from_num_regions(TILES, False)
        numbers = np.unique(cut.labelisation_leaves(tree, handle_rag=False), return_inverse=True)[1]
    return np.asarray(numbers[basins.vertex_map].reshape(strength.shape), np.int32)


@kernel
def _count(histogram: Floats, first: int, bins: int, share: float) -> None:
    """Add a value from 0 to 1 to the two nearest of these bins."""
    at = min(max(share, 0.0), 0.9999) * (bins - 1)
    histogram[first + int(at)] += 1 - (at - int(at))
    histogram[first + int(at) + 1] += at - int(at)


@kernel
def _histograms(tiles: Sums, count: int, lab: Floats, detail: Floats) -> Floats:
    out = np.zeros((count, 3 * COLOUR_BINS + TEXTURE_BINS), np.float32)
    for y in range(tiles.shape[0]):
        for x in range(tiles.shape[1]):
            own = out[tiles[y, x]]
            _count(own, 0, COLOUR_BINS, lab[0, y, x] / 100)
            for channel in (1, 2):
                _count(own, channel * COLOUR_BINS, COLOUR_BINS, (1 + math.tanh(lab[channel, y, x] / 70)) / 2)
            _count(own, 3 * COLOUR_BINS, TEXTURE_BINS, 0.31 * math.log(1 + 3 * detail[y, x]))
    return out


@kernel
def _borders(tiles: Sums, count: int, strength: Floats) -> tuple[Indices, Doubles, Indices]:
    height, width = tiles.shape
    numbers = np.full((count, count), -1, np.int32)
    # Tiles are connected, so they form a planar graph, which has under three borders a tile.
    pairs, borders = np.empty((3 * count, 2), np.int64), np.zeros((3 * count, 2))
    cracks = np.empty((2 * tiles.size, 4), np.int64)
    found = cracked = 0
    for y in range(height):
        for x in range(width):
            for down in range(2):
                v, u = y + down, x + 1 - down
                if v == height or u == width or tiles[v, u] == tiles[y, x]:
                    continue
                a, b = tiles[y, x], tiles[v, u]
                if numbers[a, b] < 0:
                    numbers[a, b] = numbers[b, a] = found
                    pairs[found, 0], pairs[found, 1] = a, b
                    found += 1
                border = np.int64(numbers[a, b])
                borders[border, 0] += 1
                borders[border, 1] += math.sqrt(max(strength[y, x], strength[v, u]))
                cracks[cracked] = y, x, down, border
                cracked += 1
    return pairs[:found], borders[:found], cracks[:cracked].copy()
