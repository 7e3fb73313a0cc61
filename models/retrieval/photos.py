"""The default ranking of photos: by what each region is taken for, by its shape, and by query expansion."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inkbus.models.arrays import Floats, Indices
from inkbus.models.matching.confidence import softmax
from inkbus.models.retrieval import scan
from inkbus.models.retrieval.folder import REGIONS
from inkbus.models.retrieval.space import Query, Space, unit
from inkbus.models.retrieval.table import Row, Table

if TYPE_CHECKING:
    from inkbus.models.photos.regions import Region

MEANING = 0.7
"""On a region's logits, which come from a head that has never seen a photo."""
SHAPE = 0.07
"""On the likeness of shapes. It carries drawings of things that the encoder has no label for."""
EXPANSION, EXPANDED_FROM = 0.2, 10
"""On the likeness to the best regions of the first few photos, each weighed by its odds."""
SOFTNESS = 0.5
"""A photo scores a soft maximum over its regions, since several views of an object confirm each other."""
CANDIDATES, CANDIDATE_SHARE = 2000, 0.08
"""Whichever is more photos."""
_MIDDLE, _SPREAD = 1.0, 3.0
"""Of the logistic curve that brings scores between 0 and 1."""
_ABSENT = -1e4


class Ranked(NamedTuple):
    """The best first."""

    rows: Indices
    scores: Floats
    regions: Indices
    """Each photo's best."""


def normalisers(vectors: Floats, space: Space) -> Floats:
    """Less this, a product with a query's meaning is the expected logarithm of its label's probability."""
    logits = np.float32(MEANING) * vectors @ space.classes.T
    return _pooled(logits, 1.0)


def columns(regions: "list[Region]", space: Space) -> Row:
    vectors = np.stack([space.vector(list(region.fields)) for region in regions])
    biases = np.array([region.prior for region in regions], np.float32) - normalisers(vectors, space)
    missing = REGIONS - len(regions)
    return scan.stored(
        np.pad(vectors, ((0, missing), (0, 0))), np.pad(biases, (0, missing), constant_values=_ABSENT)
    )


def rank(table: Table, query: Query, top: int, candidates: int = CANDIDATES) -> Ranked:
    direction = np.float32(MEANING) * query.meaning + np.float32(SHAPE) * query.shape
    rows = scan.candidates(table, direction, max(candidates, int(CANDIDATE_SHARE * table.rows), 4 * top))
    scores = scan.products(table, rows, direction) + table["terms"][rows, :, 1]
    pooled = _pooled(scores)
    first = np.argsort(-pooled, kind="stable")[:EXPANDED_FROM]
    like = softmax(pooled[first]) @ unit(scan.vectors_at(table, rows[first], scores[first].argmax(1)))
    scores += EXPANSION * scan.products(table, rows, like.astype(np.float32))
    pooled = _pooled(scores)
    best = np.argsort(-pooled, kind="stable")[:top]
    return Ranked(
        rows[best], (1 + np.tanh((pooled[best] - _MIDDLE) / (2 * _SPREAD))) / 2, scores[best].argmax(1)
    )


def _pooled(scores: Floats, softness: float = SOFTNESS) -> Floats:
    peaks = scores.max(1)
    return np.asarray(peaks + softness * np.log(np.exp((scores - peaks[:, None]) / softness).sum(1)))
