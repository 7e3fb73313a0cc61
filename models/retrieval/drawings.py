"""Ranking sketches and icons: the encoder picks candidates, and ensemble matching compares their ink."""

import re
from functools import cache

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Floats, Indices
from inkbus.models.features.field import drawn
from inkbus.models.features.graph import Graphs
from inkbus.models.features.hog import Hog
from inkbus.models.matching.bank import pack
from inkbus.models.matching.ensemble import SIMILARITY
from inkbus.models.matching.kernel import affinities
from inkbus.models.retrieval import scan
from inkbus.models.retrieval.space import Query, Space, mirrored, unit
from inkbus.models.retrieval.table import Row, Table

HOG = Hog(grid=8, cells=4, pitch=4)
"""Part of the index's format."""
MEANING, SHAPE, MATCHING = 0.45, 0.2, 0.35
"""Shares of the score."""
MIRRORING = 0.03
"""Taken off the matching score of a mirror image, so that an arrow finds its own direction first."""
NAME = 0.5
"""How far an icon's score moves toward 1 when it is named after the drawing's certain label."""
NAME_PART = 0.4
"""The share of that for a name that only holds the label, as `umbrella-off` does."""
CANDIDATES = 2000
MATCHED = 48
"""Of the candidates, at least."""


def columns(strokes: list[Doubles], icon_name: str | None, space: Space) -> Row:
    field = drawn(strokes)
    graph = HOG(field)
    return scan.stored(unit(space.vector([field]))[None], 0.0) | {
        "graph": pack(Graphs.of([graph], HOG.nodes, HOG.width))[0],
        "nodes": len(graph.places),
        "named": _named(icon_name or "", space.labels),
    }


def _words(name: str) -> str:
    return " ".join(word.removesuffix("s") for word in re.findall(r"[^\W\d_]+", name.casefold()))


@cache
def _longest_first(labels: tuple[str, ...]) -> list[tuple[str, int]]:
    return sorted(((_words(label), i) for i, label in enumerate(labels)), key=lambda pair: -len(pair[0]))


def _named(name: str, labels: tuple[str, ...]) -> tuple[int, int]:
    """The label that a name holds, or -1; and whether it holds nothing else."""
    own = _words(name)
    for words, number in _longest_first(labels):
        if words.replace(" ", "") == own.replace(" ", "") or f" {words} " in f" {own} ":
            return number, len(own) <= len(words) + 1
    return -1, False


def rank(table: Table, query: Query, top: int, names: float = NAME) -> tuple[Indices, Floats]:
    """Rows and their scores, the best first."""
    direction = np.float32(MEANING) * unit(query.meaning) + np.float32(SHAPE) * query.shape
    named, whole = table["named"].T
    likely = np.append(query.shares > 0.05, False)
    # A drawing's twin need not be typical of its label, so shape has a shortlist of its own.
    rows = np.unique(
        np.concatenate(
            [
                scan.candidates(table, direction, max(CANDIDATES, 2 * top)),
                scan.candidates(table, query.shape, MATCHED),
                np.flatnonzero(likely.take(named, mode="wrap")),
            ]
        )
    )
    shape, likeness = (scan.products(table, rows, each)[:, 0] for each in (query.shape, direction))
    pull = (
        names
        * np.append(query.shares, 0).take(named[rows], mode="wrap")
        * np.where(whole[rows], 1, NAME_PART)
    )
    kept = np.union1d(np.argsort(-likeness - pull)[: MATCHED + 2 * top], np.argsort(-shape)[: MATCHED // 4])
    rows = rows[kept]
    straight, turned = (_matches(table, rows, field) for field in (query.field, mirrored(query.field)))
    scores = likeness[kept] + MATCHING * np.maximum(straight, turned - MIRRORING)
    scores += pull[kept] * (1 - scores)
    best = np.argsort(-scores, kind="stable")[:top]
    return rows[best], scores[best].clip(0, 1)


def _matches(table: Table, rows: Indices, field: Bytes) -> Floats:
    """From 0 to 1: the sum rule on both sides, each side's nodes counting equally."""
    graph, counts = HOG(field), table["nodes"][rows]
    forward, backward = affinities(*graph, table["graph"], rows, None)
    theirs = (SIMILARITY[backward] * (np.arange(backward.shape[1]) < counts[:, None])).sum(1)
    return np.asarray((SIMILARITY[forward].sum(1) / max(1, len(graph.places)) + theirs / counts.clip(1)) / 2)
