"""Products of a query with stored vectors, a byte a value.

A search reads only the leading third of every vector, and then all of the best candidates'.
"""

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices, SignedBytes, Sums
from inkbus.models.jit import kernel
from inkbus.models.matching import simd
from inkbus.models.matching.simd import LANES
from inkbus.models.retrieval.folder import COARSE
from inkbus.models.retrieval.table import Row, Table

ZERO = 128
_MAPPED_BYTES = 256 << 20
"""Of a larger column, a few rows are copied, so that it is not held in memory."""


def stored(vectors: Floats, biases: Floats | float) -> Row:
    """One item's columns. A vector's score is its product with the query, plus its bias."""
    steps = np.maximum(np.abs(vectors).max(1) / 127, 1e-12)
    levels = np.rint(vectors / steps[:, None]) + ZERO
    terms = np.column_stack(np.broadcast_arrays(steps, biases))
    return {"coarse": levels[:, :COARSE], "fine": levels[:, COARSE:], "terms": terms}


def stored_units(vectors: Floats) -> Floats:
    """A column of vectors whose values lie between -1 and 1."""
    return np.asarray(np.rint(127 * vectors) + ZERO)


def vectors_at(table: Table, items: Indices | int, places: Indices | slice) -> Floats:
    levels = np.hstack([table["coarse"][items, places], table["fine"][items, places]])
    return np.asarray((levels - np.float32(ZERO)) * table["terms"][items, places, :1])


def candidates(
    table: Table, query: Floats, count: int, among: Indices | None = None, gains: Floats | float = 0.0
) -> Indices:
    """The `count` items whose best vector scores highest by its leading values, in the table's order.

    `gains` are added to the scores of the items that they are chosen `among`.
    """
    items = np.arange(table.rows) if among is None else among
    if count >= len(items):
        return items
    best = _best(table["coarse"], table["terms"], items, *_quantised(query[:COARSE])) + gains
    return items[np.sort(np.argpartition(best, -count)[-count:])]


def products(table: Table, items: Indices, query: Floats) -> Floats:
    """(items, vectors), without the biases."""
    levels, step, offset = _quantised(query)
    sums = _sums(table["coarse"], items, levels[:COARSE]) + _column_sums(
        table, "fine", items, levels[COARSE:]
    )
    return np.asarray((sums - offset).astype(np.float32) * step * table["terms"][items, :, 0])


def unit_products(table: Table, name: str, items: Indices, query: Floats) -> Floats:
    """(items, vectors), with a column of `stored_units`."""
    levels, step, offset = _quantised(query)
    return (_column_sums(table, name, items, levels) - offset).astype(np.float32) * (step / 127)


def _column_sums(table: Table, name: str, items: Indices, query: SignedBytes) -> Sums:
    if table[name].nbytes > _MAPPED_BYTES and 50 * len(items) < table.rows:
        return _sums(table.take(name, items), np.arange(len(items)), query)
    return _sums(table[name], items, query)


def _quantised(query: Floats) -> tuple[SignedBytes, np.float32, np.int32]:
    step = np.float32(max(np.abs(query).max() / 127, 1e-12))
    levels = np.rint(query / step).astype(np.int8)
    return levels, step, ZERO * levels.sum(dtype=np.int32)


@kernel
def _best(
    coarse: Bytes, terms: Floats, items: Indices, query: SignedBytes, step: np.float32, offset: np.int32
) -> Floats:
    each = coarse.shape[1]
    best, own = np.empty(len(items), np.float32), simd.load(query, 0)
    for i in range(len(items)):
        item, highest = np.uint64(items[i]), np.float32(-np.inf)
        for k in range(each):
            sums = simd.add_products(simd.repeat(0), own, simd.load(coarse, (items[i] * each + k) * COARSE))
            product = np.float32(simd.total(sums) - offset)
            highest = max(highest, product * step * terms[item, k, 0] + terms[item, k, 1])
        best[i] = highest
    return best


@kernel
def _sums(column: Bytes, items: Indices, query: SignedBytes) -> Sums:
    each, width = column.shape[1], column.shape[2]
    out = np.empty((len(items), each), np.int32)
    for i in range(len(items)):
        for k in range(each):
            sums, start = simd.repeat(0), (items[i] * each + k) * width
            for d in range(0, width, LANES):
                sums = simd.add_products(sums, simd.load(query, d), simd.load(column, start + d))
            out[i, k] = simd.total(sums)
    return out
