"""The finest segmentation: some hundreds of watershed basins, what they look like, and which ones touch."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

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
    pixels = np.arange(strength.size).reshape(strength.shape)
    first = np.concatenate([pixels[:, :-1].ravel(), pixels[:-1].ravel()])
    second = np.concatenate([pixels[:, 1:].ravel(), pixels[1:].ravel()])
    heights = (strength.ravel()[first] + strength.ravel()[second]) / 2
    order = np.argsort(heights)
    first, second = first[order], second[order]
    volumes = _flood(first, second, heights[order], strength.size)
    joined = volumes >= 0
    dams = np.flatnonzero(volumes > 0)
    joined[dams[np.argsort(-volumes[dams], kind="stable")[: TILES - 1]]] = False
    links = coo_array((joined[joined], (first[joined], second[joined])), (strength.size,) * 2)
    return np.asarray(connected_components(links, directed=False)[1].reshape(strength.shape), np.int32)


@kernel
def _flood(first: Indices, second: Indices, heights: Floats, pixels: int) -> Doubles:
    """Raise the water over the passes between two pixels, which come the lowest first.

    Returns for each the volume of the smaller of the two lakes that meet there, or -1 if they are one.
    """
    roots, out = np.arange(pixels), np.empty(len(heights))
    areas, floors = np.ones(pixels), np.zeros(pixels)  # A lake's floor is summed over its area.
    for k in range(len(heights)):
        a, b = root_of(roots, first[k]), root_of(roots, second[k])
        if a == b:
            out[k] = -1
            continue
        for lake in a, b:
            if areas[lake] == 1:
                floors[lake] = heights[k]
        out[k] = max(0.0, min(areas[a] * heights[k] - floors[a], areas[b] * heights[k] - floors[b]))
        if areas[a] < areas[b]:
            a, b = b, a
        roots[b] = a
        areas[a] += areas[b]
        floors[a] += floors[b]
    return out


@kernel
def root_of(roots: Indices, member: int) -> int:
    """In a union-find forest, whose paths it halves on the way."""
    while roots[member] != member:
        roots[member] = roots[roots[member]]
        member = roots[member]
    return member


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
