"""A region's outline, as a pen would draw it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from inkbus.models.arrays import Doubles, Mask, Sums
from inkbus.models.jit import kernel

SMOOTHING = 0.012
"""As a share of the region's size."""


def outline_of(tiles: Sums, inside: Mask) -> Doubles:
    """A closed, smooth path round a connected set of tiles, as x and y in pixels."""
    path = _trace(tiles, inside)
    blur = max(1.0, SMOOTHING * np.ptp(path, axis=0).max())
    smooth = gaussian_filter1d(path, blur, axis=0, mode="wrap")[:: int(blur)]
    return np.vstack([smooth, smooth[:1]])


@kernel
def _within(tiles: Sums, inside: Mask, x: int, y: int) -> bool:
    return bool(0 <= y < tiles.shape[0] and 0 <= x < tiles.shape[1] and inside[tiles[y, x]])


@kernel
def _trace(tiles: Sums, inside: Mask) -> Doubles:
    """Walk the pixels' edges clockwise from the topmost one, with the region on the right."""
    flat, first = tiles.reshape(-1), 0
    while not inside[flat[first]]:
        first += 1
    start_y, start_x = divmod(first, tiles.shape[1])
    path = np.empty((4 * tiles.size, 2))
    x, y, dx, dy, count = start_x, start_y, 1, 0, 0
    while count == 0 or (x, y, dx) != (start_x, start_y, 1):
        path[count, 0], path[count, 1] = x + dx / 2, y + dy / 2
        x, y, count = x + dx, y + dy, count + 1
        if _within(tiles, inside, x + (dx + dy - 1) // 2, y + (dy - dx - 1) // 2):
            dx, dy = dy, -dx
        elif not _within(tiles, inside, x + (dx - dy - 1) // 2, y + (dy + dx - 1) // 2):
            dx, dy = -dy, dx
    return path[:count].copy()
