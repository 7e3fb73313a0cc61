"""Products of a query with stored vectors, a byte a value.

A search reads only the leading third of every vector, and then all of the best candidates'.
"""

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices, SignedBytes
from inkbus.models.jit import kernel
from inkbus.models.matching import simd
from inkbus.models.matching.simd import LANES
from inkbus.models.retrieval.folder import COARSE, FINE
from inkbus.models.retrieval.table import Row, Table

ZERO = 128


def stored(vectors: Floats, biases: Floats | float) -> Row:
    """One item's columns. A vector's score is its product with the query, plus its bias."""
    steps = np.maximum(np.abs(vectors).max(1) / 127, 1e-12)
    levels = np.rint(vectors / steps[:, None]) + ZERO
    terms = np.column_stack(np.broadcast_arrays(steps, biases))
    return {"coarse": levels[:, :COARSE], "fine": levels[:, COARSE:], "terms": terms}


def vectors_at(table: Table, items: Indices, places: Indices) -> Floats:
    levels = np.hstack([table["coarse"][items, places], table["fine"][items, places]])
    return np.asarray((levels - np.float32(ZERO)) * table["terms"][items, places, :1])


def candidates(table: Table, query: Floats, count: int) -> Indices:
    """The `count` items whose best vector scores highest by its leading values, in the table's order."""
    if count >= table.rows:
        return np.arange(table.rows)
    best = _best(table["coarse"], table["terms"], *_quantised(query[:COARSE]))
    return np.sort(np.argpartition(best, -count)[-count:])


def products(table: Table, items: Indices, query: Floats) -> Floats:
    """(items, vectors), without the biases."""
    return _products(table["coarse"], table["fine"], table["terms"], items, *_quantised(query))


def _quantised(query: Floats) -> tuple[SignedBytes, np.float32, np.int32]:
    step = np.float32(max(np.abs(query).max() / 127, 1e-12))
    levels = np.rint(query / step).astype(np.int8)
    return levels, step, ZERO * levels.sum(dtype=np.int32)


@kernel
def _best(coarse: Bytes, terms: Floats, query: SignedBytes, step: np.float32, offset: np.int32) -> Floats:
    items, each = coarse.shape[:2]
    best, own = np.empty(items, np.float32), simd.load(query, 0)
    for item in range(items):
        highest = np.float32(-np.inf)
        for k in range(each):
            sums = simd.add_products(simd.repeat(0), own, simd.load(coarse, (item * each + k) * COARSE))
            product = np.float32(simd.total(sums) - offset)
            highest = max(highest, product * step * terms[item, k, 0] + terms[item, k, 1])
        best[item] = highest
    return best


@kernel
def _products(
    coarse: Bytes,
    fine: Bytes,
    terms: Floats,
    items: Indices,
    query: SignedBytes,
    step: np.float32,
    offset: np.int32,
) -> Floats:
    each = coarse.shape[1]
    out = np.empty((len(items), each), np.float32)
    for i in range(len(items)):
        for k in range(each):
            row = items[i] * each + k
            sums = simd.add_products(simd.repeat(0), simd.load(query, 0), simd.load(coarse, row * COARSE))
            for d in range(0, FINE, LANES):
                sums = simd.add_products(sums, simd.load(query, COARSE + d), simd.load(fine, row * FINE + d))
            out[i, k] = np.float32(simd.total(sums) - offset) * step * terms[items[i], k, 0]
    return out
