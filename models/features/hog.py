"""HOG nodes: one at the centre of the ink in each inked square of a fixed grid."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from inkbus.models.arrays import Bytes, Indices, Sums
from inkbus.models.features.field import BINS, SIZE
from inkbus.models.features.graph import MASS, Graphs, StarGraph
from inkbus.models.features.layout import QUADRANTS, pool
from inkbus.models.jit import inner_kernel, kernel

ORIENTATIONS = BINS // 2
_MARGIN = 16
"""Blank cells round the field, so that no patch needs a bounds check."""
_PADDED = SIZE + 2 * _MARGIN
_INKED = 200
"""The sum of levels from which a square gets a node: about what a dot's edge or a short dash gives."""


class Hog(Struct, frozen=True, tag="hog"):
    grid: Annotated[int, Meta(ge=1, le=SIZE)] = 8
    """Squares along each side of the field."""
    cells: Annotated[int, Meta(ge=1, le=6)] = 4
    """Histograms along each side of a node's patch."""
    pitch: Annotated[int, Meta(ge=1, le=5)] = 4
    """Field cells between two histograms."""

    @property
    def nodes(self) -> int:
        return self.grid**2

    @property
    def width(self) -> int:
        return self.cells**2 * ORIENTATIONS

    def __call__(self, field: Bytes) -> StarGraph:
        return self.describe_all(field[None], QUADRANTS * self.width)[0].graph(0)

    def describe_all(self, fields: Bytes, width: int) -> tuple[Graphs, Bytes]:
        """Each field's star graph, and a vector of `width` bytes that starts with that graph, pooled."""
        descriptors = np.empty((len(fields), self.nodes, self.width), np.uint8)
        places, counts = np.empty((len(fields), self.nodes, 2), np.uint8), np.empty(len(fields), np.int64)
        vectors = np.empty((len(fields), width), np.uint8)
        _describe_all(fields, self.grid, self.cells, self.pitch, descriptors, places, counts, vectors)
        return Graphs(descriptors, places, counts), vectors


@inner_kernel
def _histograms(field: Bytes, pitch: int) -> np.typing.NDArray[np.uint16]:
    """For every cell, the ink in the `pitch`² cells that start there; flat (padded, padded, orientations)."""
    row = _PADDED * ORIENTATIONS
    folded = np.zeros(_PADDED * row, np.uint16)
    for y in range(SIZE):
        bins, out = field[y].reshape(-1), folded[(y + _MARGIN) * row + _MARGIN * ORIENTATIONS :]
        for x in range(SIZE):
            for o in range(ORIENTATIONS):
                before, at, after = (2 * o - 1) % BINS, 2 * o, 2 * o + 1
                total = bins[x * BINS + before] + 2 * bins[x * BINS + at] + bins[x * BINS + after]
                out[x * ORIENTATIONS + o] = total
    start, stop = (_MARGIN - pitch) * row, (_MARGIN + SIZE) * row
    for stride in (ORIENTATIONS, row):
        summed = np.zeros_like(folded)
        sums = summed[start:stop]
        for k in range(pitch):
            shifted = folded[start + k * stride :]
            for i in range(len(sums)):
                sums[i] += shifted[i]
        folded = summed
    return folded


@inner_kernel
def _normalise(patch: Sums, out: Bytes) -> None:
    """Scale to a total of `MASS`. Rounding the running sum keeps the total exact."""
    total = 0
    for value in patch:
        total += value
    scale, running, given = (MASS << 32) // max(total, 1), 1 << 31, 0
    for d in range(len(patch)):
        running += patch[d] * scale
        out[d] = (running >> 32) - given
        given = running >> 32


@inner_kernel
def _describe(field: Bytes, grid: int, cells: int, pitch: int, descriptors: Bytes, places: Bytes) -> int:
    histograms = _histograms(field, pitch)
    levels, ink = field.reshape(-1), np.empty(SIZE * SIZE, np.int32)
    for i in range(len(ink)):
        level = 0
        for b in range(BINS):
            level += levels[i * BINS + b]
        ink[i] = level
    patch = np.empty(descriptors.shape[1], np.int32)
    count = 0
    for square_y in range(grid):
        for square_x in range(grid):
            total = sum_x = sum_y = 0
            for y in range(square_y * SIZE // grid, (square_y + 1) * SIZE // grid):
                for x in range(square_x * SIZE // grid, (square_x + 1) * SIZE // grid):
                    level = ink[np.uint64(y * SIZE + x)]
                    total, sum_x, sum_y = total + level, sum_x + level * x, sum_y + level * y
            if total < _INKED:
                continue
            centre_x, centre_y = sum_x / total + 0.5, sum_y / total + 0.5
            places[count, 0], places[count, 1] = int(centre_x * (256 / SIZE)), int(centre_y * (256 / SIZE))
            left = int(centre_x + (_MARGIN + 0.5 - cells * pitch / 2))
            top = int(centre_y + (_MARGIN + 0.5 - cells * pitch / 2))
            for cell_y in range(cells):
                for cell_x in range(cells):
                    source = ((top + cell_y * pitch) * _PADDED + left + cell_x * pitch) * ORIENTATIONS
                    target = (cell_y * cells + cell_x) * ORIENTATIONS
                    for o in range(ORIENTATIONS):
                        patch[np.uint64(target + o)] = histograms[np.uint64(source + o)]
            _normalise(patch, descriptors[count])
            count += 1
    return count


@kernel
def _describe_all(
    fields: Bytes, grid: int, cells: int, pitch: int, nodes: Bytes, places: Bytes, counts: Indices, out: Bytes
) -> None:
    for i in range(len(fields)):
        counts[i] = _describe(fields[i], grid, cells, pitch, nodes[i], places[i])
        pool(nodes[i][: counts[i]], places[i][: counts[i]], out[i])
