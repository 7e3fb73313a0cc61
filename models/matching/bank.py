"""Star graphs laid out for matching: a row of lanes for each descriptor bin, a lane for each node."""

import numpy as np

from inkbus.models.arrays import Bytes
from inkbus.models.features.graph import Graphs
from inkbus.models.matching.simd import LANES


def pack(graphs: Graphs) -> Bytes:
    """(graphs, blocks, width + 2, LANES): the descriptors' bins, then x and y. Unused lanes are zero."""
    count, nodes, width = graphs.descriptors.shape
    blocks = -(-nodes // LANES)
    padded = np.zeros((count, blocks * LANES, width + 2), np.uint8)
    padded[:, :nodes, :width], padded[:, :nodes, width:] = graphs.descriptors, graphs.places
    return aligned(padded.reshape(count, blocks, LANES, width + 2).swapaxes(2, 3))


def aligned(array: Bytes) -> Bytes:
    """A copy in which every row of lanes is one cache line."""
    room = np.empty(array.size + LANES, np.uint8)
    start = -room.ctypes.data % LANES
    copy = room[start : start + array.size].reshape(array.shape)
    copy[...] = array
    return copy
