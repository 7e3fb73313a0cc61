"""The encoder's 8-bit convolutions as one kernel, for processors that have AVX-512's byte products.

It gives onnxruntime's bytes exactly, in less time, and takes a whole batch without the GIL.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from inkbus.models.arrays import Bytes, Floats, Indices, SignedBytes, Sums
from inkbus.models.features.field import BINS, SIZE
from inkbus.models.jit import inner_kernel, kernel
from inkbus.models.matching import simd
from inkbus.models.matching.bank import aligned
from inkbus.models.matching.simd import LANES

_SUMS = LANES // 4
"""Channels in one vector of sums."""
_BLOCK = 3 * _SUMS
"""Channels that are computed at once, at four places: twelve vectors of sums, which stay in registers."""
_TOGETHER = 8
"""Fields that pass through a layer while its weights are in the cache."""


class Convolutions(NamedTuple):
    """All layers' maps lie one after another in one array, each as (y, x, channel) with its padding."""

    layers: Indices
    """For each: window size, bytes in a row of the window and in one of its map, channels, and places."""
    places: Indices
    """For each cell of each layer's result: where its window starts, and where the cell goes."""
    weights: SignedBytes
    """(block, window bytes / 4, channel of the block, 4), layer after layer."""
    biases: Sums
    scales: Floats
    size: int
    """Of all the maps."""
    cells: int
    """Of the last map."""
    width: int
    """Of the code."""


def read_convolutions(onnx: bytes) -> Convolutions:
    """From a graph just as `training.network.export` writes it, of any sizes. Others raise."""
    graph = _fields(_fields(onnx)[7][0])  # The numbers are those of onnx.proto.
    tensors = {tensor[8][0]: tensor for tensor in map(_fields, graph[5])}
    every = list(map(_fields, graph[1]))
    nodes, given = every[1:-1], [{each[1][0]: each[8] for each in map(_fields, node[5])} for node in every]
    settings = [{name: each[name][0] for name in (b"pads", b"strides")} for each in given[1:-1]]
    plain = [{b"pads": [each[b"pads"]] * 4, b"strides": [each[b"strides"]] * 2} for each in settings]
    zeros = [tensors[node[1][i]] for node in nodes for i in (2, 5, 7)]
    if (
        [node[4][0] for node in every] != [b"Transpose", *[b"QLinearConv"] * max(1, len(nodes)), b"Transpose"]
        or [*(node[1][0] for node in every), b"code"] != [b"field", *(node[2][0] for node in every)]
        or given != [{b"perm": [0, 3, 1, 2]}, *plain, {b"perm": [0, 2, 3, 1]}]
        or [(each[2][0], any(each[9][0])) for each in zeros]
        != [(2, False), (3, False), (2, False)] * len(nodes)
        or not all(each[b"pads"] < SIZE and 0 < each[b"strides"] < SIZE for each in settings)
    ):
        raise ValueError("it is not a plain chain of convolutions")
    pads = [each[b"pads"] for each in settings] + [0]
    layers, places, weights, biases, scales = [], [], [], [], []
    start, side, depth = 0, SIZE + 2 * pads[0], BINS
    for node, setting, pad in zip(nodes, settings, pads[1:], strict=True):
        _, before, _, window, steps, _, after, _, bias = (tensors.get(name, {}) for name in node[1])
        channels, inputs, size, _ = window[1]
        width, blocks = -(-channels // _SUMS) * _SUMS, -(-channels // _BLOCK)
        levels = (
            np.frombuffer(window[9][0], np.int8).reshape(channels, inputs, size, size).transpose(0, 2, 3, 1)
        )
        spare = 0, blocks * _BLOCK - channels
        levels = np.pad(levels, (spare, (0, 0), (0, 0), (0, depth - inputs)))
        weights.append(levels.reshape(blocks, _BLOCK, -1, 4).swapaxes(1, 2).ravel())
        biases.append(np.pad(np.frombuffer(bias[9][0], np.int32).reshape(channels), spare))
        x, w, y = (np.frombuffer(each[9][0], np.float32) for each in (before, steps, after))
        scales.append(np.pad((x * w / y).reshape(channels), spare))
        cells, end = (side - size) // setting[b"strides"] + 1, start + side * side * depth
        if cells < 1:
            raise ValueError("a window is larger than its map")
        rows, columns = np.divmod(np.minimum(np.arange(-(-(cells**2) // 4) * 4), cells**2 - 1), cells)
        reads = start + (rows * side + columns) * setting[b"strides"] * depth
        places.append(
            np.column_stack([reads, end + ((rows + pad) * (cells + 2 * pad) + columns + pad) * width])
        )
        layers.append((size, size * depth, side * depth, width, len(rows)))
        start, side, depth = end, cells + 2 * pad, width
    packed = aligned(np.concatenate(weights).view(np.uint8)).view(np.int8)
    flat = np.concatenate(places), packed, np.concatenate(biases), np.concatenate(scales)
    return Convolutions(np.array(layers), *flat, start + side * side * depth, side * side, channels)


def _fields(message: bytes) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):
        found[field.field_number].append(field.data)
    return found


@inner_kernel
def _step(sums: Any, four: Any, weights: Any) -> Any:
    return (
        simd.add_products(sums[0], weights[0], four),
        simd.add_products(sums[1], weights[1], four),
        simd.add_products(sums[2], weights[2], four),
    )


@kernel
def encode(
    fields: Bytes,
    out: Bytes,
    layers: Indices,
    places: Indices,
    weights: SignedBytes,
    biases: Sums,
    scales: Floats,
    size: int,
    cells: int,
    width: int,
) -> None:
    """Write the mean of each field's last map to the last `width` bytes of its row of `out`."""
    maps = np.zeros(min(len(fields), _TOGETHER) * size, np.uint8)
    margin = (layers[0, 2] // BINS - SIZE) // 2 * (layers[0, 2] + BINS)
    for first in range(0, len(fields), _TOGETHER):
        count = min(_TOGETHER, len(fields) - first)
        for row in range(count * SIZE):
            at = row // SIZE * size + margin + row % SIZE * layers[0, 2]
            for x in range(0, SIZE * BINS, LANES):
                simd.store(maps, at + x, simd.load(fields, (first * SIZE + row) * SIZE * BINS + x))
        place = weight = bias = 0
        for layer in range(len(layers)):
            rows, run, pitch = layers[layer, 0], layers[layer, 1], layers[layer, 2]
            channels, end = layers[layer, 3], place + layers[layer, 4]
            for channel in range(0, channels, _BLOCK):
                for own in range(0, count * size, size):
                    for p in range(place, end, 4):
                        a = b = c = d = (
                            simd.load(biases, bias),
                            simd.load(biases, bias + _SUMS),
                            simd.load(biases, bias + 2 * _SUMS),
                        )
                        at, starts = (
                            weight,
                            (places[p, 0], places[p + 1, 0], places[p + 2, 0], places[p + 3, 0]),
                        )
                        for y in range(rows):
                            for x in range(own + y * pitch, own + y * pitch + run, 4):
                                w = (
                                    simd.load(weights, at),
                                    simd.load(weights, at + LANES),
                                    simd.load(weights, at + 2 * LANES),
                                )
                                a = _step(a, simd.repeat_four(maps, starts[0] + x), w)
                                b = _step(b, simd.repeat_four(maps, starts[1] + x), w)
                                c = _step(c, simd.repeat_four(maps, starts[2] + x), w)
                                d = _step(d, simd.repeat_four(maps, starts[3] + x), w)
                                at += 3 * LANES
                        for v in range(3):
                            if channel + v * _SUMS < channels:
                                scale, to = simd.load(scales, bias + v * _SUMS), own + channel + v * _SUMS
                                simd.store_scaled(maps, to + places[p, 1], a[v], scale)
                                simd.store_scaled(maps, to + places[p + 1, 1], b[v], scale)
                                simd.store_scaled(maps, to + places[p + 2, 1], c[v], scale)
                                simd.store_scaled(maps, to + places[p + 3, 1], d[v], scale)
                weight, bias = weight + rows * run * _BLOCK, bias + _BLOCK
            place = end
        for i in range(count):
            last = maps[(i + 1) * size - cells * layers[-1, 3] : (i + 1) * size]
            mean(last, cells, out[first + i, out.shape[1] - width :])


@kernel
def mean(last: Bytes, cells: int, out: Bytes) -> None:
    """Of a flat map's `cells`, rounded."""
    total = np.zeros(len(out), np.float32)
    for cell in range(cells):
        levels = last[cell * (len(last) // cells) :]
        for d in range(len(out)):
            total[d] += np.float32(levels[d])
    for d in range(len(out)):
        out[d] = np.int32((total[d] + np.float32(cells / 2)) / np.float32(cells))
