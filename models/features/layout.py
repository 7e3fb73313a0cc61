"""The star graph as one vector for the category filter: its descriptors, pooled by quadrant of the star."""

import numpy as np

from inkbus.models.arrays import Bytes
from inkbus.models.jit import kernel

QUADRANTS = 4


@kernel
def pool(descriptors: Bytes, places: Bytes, out: Bytes) -> None:
    """Write `QUADRANTS * width` bytes. A node is shared among the quadrants by its offset from the centre."""
    width = descriptors.shape[1]
    sums = np.zeros((QUADRANTS, width), np.float32)
    for i in range(len(descriptors)):
        x, y = np.float32(places[i, 0] / 256), np.float32(places[i, 1] / 256)
        for d in range(width):
            level = np.float32(descriptors[i, d])
            right = level * x
            left = level - right
            sums[0, d] += left - left * y
            sums[1, d] += right - right * y
            sums[2, d] += left * y
            sums[3, d] += right * y
    flat, scale = sums.reshape(-1), np.float32(1024 / max(1, len(descriptors)))
    for d in range(len(flat)):
        out[d] = np.int32(min(np.sqrt(flat[d] * scale), np.float32(255)))
