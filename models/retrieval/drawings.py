"""Ranking sketches and icons: the encoder picks candidates, and ensemble matching compares their ink."""

from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Floats, Indices
from inkbus.models.features.field import drawn
from inkbus.models.features.graph import Graphs
from inkbus.models.features.hog import Hog
from inkbus.models.matching.bank import pack
from inkbus.models.matching.ensemble import SIMILARITY
from inkbus.models.matching.kernel import affinities
from inkbus.models.retrieval import names, scan, things
from inkbus.models.retrieval.pose import mirrored
from inkbus.models.retrieval.records import Ranked
from inkbus.models.retrieval.space import SearchQuery, Space, unit
from inkbus.models.retrieval.table import Row, Table

HOG = Hog(grid=8, cells=4, pitch=4)
"""Part of the index's format."""
MEANING, SHAPE, MATCHING = 0.45, 0.2, 0.35
"""Shares of the score."""
MIRRORING = 0.03
"""Taken off the matching score of a mirror image, so that an arrow finds its own direction first."""
CANDIDATES = 2000
MATCHED = 48
"""Of the candidates, at least."""


class DrawingWeights(NamedTuple):
    """`python -m benchmarks.retrieval_tuning` tries others."""

    name: float = 0.5
    """How far an icon's score moves toward 1 when it is named after the drawing's certain label."""
    sure: float = 0.415
    """The score from which a hit is sure."""


WEIGHTS = DrawingWeights()


def columns(strokes: list[Doubles], strengths: Floats, space: Space) -> Row:
    """`strengths` say how clearly the drawing is called by each label."""
    field, label = drawn(strokes), int(strengths.argmax())
    graph = HOG(field)
    return scan.stored(unit(space.vector([field]))[None], 0.0) | {
        "graph": pack(Graphs.of([graph], HOG.nodes, HOG.width))[0],
        "nodes": len(graph.places),
        "things": things.stored(strengths),
        "named": (label if strengths[label] else -1, strengths[label] >= names.SYNONYM),
    }


def rank(table: Table, query: SearchQuery, top: int, weights: DrawingWeights = WEIGHTS) -> Ranked:
    direction = np.float32(MEANING) * unit(query.meaning) + np.float32(SHAPE) * query.shape
    pulls = _pulls(table, query, weights)
    # A drawing's twin need not be typical of its label, so shape has a shortlist of its own.
    rows = np.unique(
        np.concatenate(
            [
                scan.candidates(table, direction, max(CANDIDATES, 2 * top)),
                scan.candidates(table, query.shape, MATCHED),
                np.flatnonzero(pulls > 0.01),
            ]
        )
    )
    shape, likeness = (scan.products(table, rows, each)[:, 0] for each in (query.shape, direction))
    kept = np.union1d(
        np.argsort(-likeness - pulls[rows])[: MATCHED + 2 * top], np.argsort(-shape)[: MATCHED // 4]
    )
    rows = rows[kept]
    straight, turned = (_matches(table, rows, field) for field in (query.field, mirrored(query.field)))
    scores = likeness[kept] + MATCHING * np.maximum(straight, turned - MIRRORING)
    scores += pulls[rows] * (1 - scores)
    best = np.argsort(-scores, kind="stable")[:top]
    return Ranked(rows[best], scores[best].clip(0, 1), scores[best] >= weights.sure, np.zeros_like(best))


def _pulls(table: Table, query: SearchQuery, weights: DrawingWeights) -> Floats:
    """How far each row's name moves its score toward 1."""
    if query.by_shape:
        return np.zeros(table.rows, np.float32)
    if "named" in table:  # Format 1 has one label a row, and whether the name holds nothing else.
        named, whole = table["named"].T
        shares = np.append(query.shares, 0).take(named, mode="wrap")
        return np.asarray(weights.name * shares * np.where(whole, 1, names.PART), np.float32)
    return weights.name * things.presence(table, query.belief)


def _matches(table: Table, rows: Indices, field: Bytes) -> Floats:
    """From 0 to 1: the sum rule on both sides, each side's nodes counting equally."""
    graph, counts = HOG(field), table["nodes"][rows]
    forward, backward = affinities(*graph, table["graph"], rows, None)
    theirs = (SIMILARITY[backward] * (np.arange(backward.shape[1]) < counts[:, None])).sum(1)
    return np.asarray((SIMILARITY[forward].sum(1) / max(1, len(graph.places)) + theirs / counts.clip(1)) / 2)
