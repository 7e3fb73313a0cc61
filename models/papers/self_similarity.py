"""Local self-similarity (Shechtman and Irani, 2007): where, round a point, its own patch recurs."""

from functools import cache

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices
from inkbus.models.jit import kernel

NOISE = 50_000.0
"""Their `var_noise`: the summed squared difference of two patches, in grey levels, that means nothing."""


def self_similarity(
    image: Bytes, points: Indices, patch: int, radius: int, angles: int, radii: int
) -> Floats:
    """(points, radii * angles), each stretched to run from 0 to 1; all zeros where nothing stands out.

    `image` is grey, from 0 to 255, and taken as 0 beyond its edges. `points` are rows and columns in it.
    A bin holds the best `exp(-SSD / max(NOISE, var_auto))` of the `patch`-sized squares within it.
    """
    points = np.ascontiguousarray(points, np.int64).reshape(-1, 2)
    if ((points < 0) | (points >= image.shape)).any():
        raise ValueError("points: one lies outside the image")
    padded = np.pad(image.astype(np.float32), radius + patch // 2)
    least, auto = _least_differences(padded, points, patch, _log_polar(radius, angles, radii), angles * radii)
    likeness = np.exp(-least / np.maximum(auto, np.float32(NOISE))[:, None])
    likeness -= likeness.min(1, keepdims=True)
    return np.asarray(likeness / np.maximum(likeness.max(1, keepdims=True), np.float32(1e-6)))


@cache
def _log_polar(radius: int, angles: int, radii: int) -> Indices:
    """The bin of each offset in the region's square. The centre and the corners get one past the last."""
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    distance = np.hypot(x, y)
    # The innermost ring must be wide enough for a pixel in each sector, and the others a pixel wide.
    first = max(1.5, angles / 3)
    edges = np.maximum(np.geomspace(first, radius, radii), first + np.arange(radii))
    ring = np.searchsorted(edges, distance)
    sector = np.rint(np.arctan2(y, x) * angles / (2 * np.pi)).astype(np.int64) % angles
    return np.where(
        (distance == 0) | (distance > radius) | (ring == radii), angles * radii, ring * angles + sector
    )


@kernel
def _least_differences(
    padded: Floats, points: Indices, patch: int, bins: Indices, count: int
) -> tuple[Floats, Floats]:
    """Each bin's least SSD; and `var_auto`, the greatest SSD one pixel away."""
    side, radius = len(bins), len(bins) // 2
    least = np.full((len(points), count + 1), np.inf, np.float32)
    auto = np.zeros(len(points), np.float32)
    wide = side + patch - 1
    region, surface = np.empty(wide * wide, np.float32), np.empty(side * wide - patch + 1, np.float32)
    for p in range(len(points)):
        top, left = points[p]
        # With the region's rows end to end, each pixel of the patch is one long loop.
        for y in range(wide):
            source, target = padded[top + y, left:], region[y * wide :]
            for x in range(wide):
                target[x] = source[x]
        surface[:] = 0
        for y in range(patch):
            for x in range(patch):
                own, shifted = region[(radius + y) * wide + radius + x], region[y * wide + x :]
                for i in range(len(surface)):
                    surface[i] += (shifted[i] - own) ** 2
        lowest = least[p]
        for y in range(side):
            row = surface[y * wide :]
            for x in range(side):
                at = np.uint64(bins[y, x])
                if row[x] < lowest[at]:
                    lowest[at] = row[x]
        for y in range(radius - 1, radius + 2):
            auto[p] = max(auto[p], surface[y * wide + radius - 1 : y * wide + radius + 2].max())
    return least[:, :count], auto
