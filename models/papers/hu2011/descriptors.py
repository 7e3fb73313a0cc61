"""The paper's three descriptors of an edge map, with the settings of its section 3."""

import math
from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter

from inkbus.models.arrays import Floats, Indices, Mask
from inkbus.models.jit import kernel
from inkbus.models.papers.hu2011.gradient_field import gradient_field
from inkbus.models.papers.self_similarity import self_similarity

Descriptor = Callable[[Mask, Indices], Floats]
"""From an edge map and some of its pixels, to a vector of length 1 for each."""

GF_CELL_SIZES, GF_CELLS, GF_BINS = (5, 10, 15), 3, 9
SIFT_RADIUS = 16
_PI = np.float32(np.pi)


def sampled(edges: Mask, count: int) -> Indices:
    """Rows and columns of `count` edge pixels, spread evenly, and repeated if there are fewer."""
    points = np.argwhere(edges) if edges.any() else np.array([edges.shape]) // 2
    return points[(np.arange(count) * len(points)) // count]


def gf_hog(edges: Mask, points: Indices) -> Floats:
    """HOG of the gradient field, at three scales side by side."""
    theta = gradient_field(edges)
    # Θ wraps at π, so each difference is taken the short way round.
    padded = np.pad(theta, 1, mode="edge")
    steps = padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2]
    down, right = (step - np.rint(step / _PI) * _PI for step in steps)
    sums = _directions(down, right, _PI, GF_BINS)
    return _unit(np.hstack([_unit(_cells(sums, points, size, GF_CELLS)) for size in GF_CELL_SIZES]))


def sift(edges: Mask, points: Indices) -> Floats:
    """Lowe's descriptor, upright: 4 by 4 cells of 8 directions, weighted toward the centre, and clipped."""
    down, right = np.gradient(gaussian_filter(edges.astype(np.float32), 1.6))
    sums = _directions(down, right, 2 * _PI, 8)
    along = np.exp(-((np.arange(4, dtype=np.float32) - 1.5) ** 2) / 8)
    weighted = _cells(sums, points, SIFT_RADIUS // 2, 4) * np.outer(along, along).repeat(8)
    return _unit(_unit(weighted).clip(max=0.2))


def ssim(edges: Mask, points: Indices) -> Floats:
    return _unit(self_similarity(edges * np.uint8(255), points, patch=5, radius=20, angles=3, radii=12))


def _directions(down: Floats, right: Floats, period: np.float32, bins: int) -> Floats:
    return _integral(np.asarray(np.arctan2(down, right) / period), np.sqrt(down**2 + right**2), bins)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-6)))


@kernel
def _integral(turns: Floats, weights: Floats, bins: int) -> Floats:
    """(height + 1, width + 1, bins): the histogram of the pixels above and left. `turns` wraps at 1."""
    sums, row = (
        np.zeros((turns.shape[0] + 1, turns.shape[1] + 1, bins), np.float32),
        np.empty(bins, np.float32),
    )
    for y in range(turns.shape[0]):
        row.fill(0)
        for x in range(turns.shape[1]):
            at = (turns[y, x] + 1) * bins
            low = math.floor(at)
            row[low % bins] += weights[y, x] * (1 - (at - low))
            row[(low + 1) % bins] += weights[y, x] * (at - low)
            for b in range(bins):
                sums[y + 1, x + 1, b] = sums[y, x + 1, b] + row[b]
    return sums


@kernel
def _cells(sums: Floats, points: Indices, size: int, cells: int) -> Floats:
    """The histograms of `cells`² squares of `size` pixels round each point."""
    height, width, bins = sums.shape
    out = np.empty((len(points), cells * cells * bins), np.float32)
    for p in range(len(points)):
        for cell in range(cells * cells):
            y = points[p, 0] - cells * size // 2 + cell // cells * size
            x = points[p, 1] - cells * size // 2 + cell % cells * size
            top, bottom = min(max(y, 0), height - 1), min(max(y + size, 0), height - 1)
            left, right = min(max(x, 0), width - 1), min(max(x + size, 0), width - 1)
            for b in range(bins):
                within = (
                    sums[bottom, right, b] - sums[top, right, b] - sums[bottom, left, b] + sums[top, left, b]
                )
                out[p, cell * bins + b] = max(within, np.float32(0))
    return out
