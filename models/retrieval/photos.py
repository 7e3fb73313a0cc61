"""The default ranking of photos: by what they are known to show, and by their regions' shapes and poses."""

from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Floats, Indices, Mask
from inkbus.models.matching.confidence import softmax
from inkbus.models.retrieval import scan, things
from inkbus.models.retrieval.pose import pose_of
from inkbus.models.retrieval.records import Ranked
from inkbus.models.retrieval.space import SHARPNESS, SearchQuery, Space, unit
from inkbus.models.retrieval.table import Table

MEANING = 0.7
"""On a region's logits, which come from a head that has never seen a photo. Part of the index's format."""
PLACE_STEPS = 16
"""A byte of the column `places` is this many times the logits by which a region trails a thing's best."""
SOFTNESS = 0.5
"""A photo scores a soft maximum over its regions, since several views of an object confirm each other."""
LEADERS = 10
"""The first photos, which expand the query and decide whether the thing is there at all."""
_SPREAD = 3.0
"""Of the logistic curve that brings scores between 0 and 1."""
_SMALL_INDEX = 25
"""Fewer photos than this need as much evidence as this many."""
_POSED = 3
"""Only the best of every so many candidates can come first by its pose."""
_HELD_PHOTOS = 200_000
"""In a larger index, what only the hits need is let go after each search."""


class PhotoWeights(NamedTuple):
    """Scores are in natural logarithms of odds. `python -m benchmarks.retrieval_tuning` tries others."""

    shape: float = 0.07
    """On the likeness of shapes. It carries drawings of things that the encoder has no label for."""
    pose: float = 1.0
    expansion: float = 0.2
    """On the likeness to the best regions of the leaders, each weighed by its odds."""
    thing: float = 2.5
    """On the logarithm of the chance that a photo is known to show the drawing's label."""
    rare: float = 0.003
    """Below this chance, shape decides."""
    place: float = 0.4
    """On how much a region looks like the thing to the photo model, in choosing which to outline."""
    middle: float = 1.0
    """What scores 0.5."""
    candidates: int = 2000
    candidate_share: float = 0.08
    """Whichever is more photos get their whole score."""
    reach: float = 5.0
    """How much of a lead by `thing` the rest of the score can make up."""
    sure_presence: float = 0.47
    """From which a photo that is known to show things is sure, as a share of the best label's chance."""
    least_share: float = 0.4
    """What that label counts as, at least. A scrawl's best label makes nothing sure."""
    sure_evidence: float = -3.57
    """For other photos: what the best leader's regions need, in an index of one photo."""
    evidence_growth: float = 0.42
    """On the logarithm of the number of photos. Among more, some shape resembles anything."""
    evidence_slack: float = 1.0
    """Once the thing is known to be there, a photo needs this much less."""
    twin_likeness: float = 0.84
    """The cosine from which its shape alone makes it sure."""


WITHOUT_MODEL = PhotoWeights()
WITH_MODEL = PhotoWeights(shape=0.15, pose=3, expansion=0, middle=10, candidates=4500, candidate_share=0)


def normalisers(vectors: Floats, space: Space) -> Floats:
    """Less this, a product with a query's meaning is the expected logarithm of its label's probability."""
    return _pooled(np.float32(MEANING) * vectors @ space.classes.T, 1.0)


def rank(
    table: Table, space: Space, query: SearchQuery, top: int, weights: PhotoWeights | None = None
) -> Ranked:
    weights = weights or (WITH_MODEL if "places" in table else WITHOUT_MODEL)
    known = "things" in table and not query.by_shape
    presence = things.presence(table, query.shares) if known else np.zeros(table.rows, np.float32)
    direction = np.float32(MEANING) * query.meaning + np.float32(weights.shape) * query.shape
    rows = _candidates(table, direction, presence, max(top, LEADERS), weights)
    scores = scan.products(table, rows, direction) + table["terms"][rows, :, 1]
    scores += _gains(presence[rows], weights)[:, None]
    if weights.expansion:
        pooled = _pooled(scores)
        first = np.argsort(-pooled, kind="stable")[:LEADERS]
        like = softmax(pooled[first]) @ unit(scan.vectors_at(table, rows[first], scores[first].argmax(1)))
        scores += weights.expansion * scan.products(table, rows, like.astype(np.float32))
    poses = np.zeros_like(scores)
    if "pose" in table:
        near = np.argsort(-_pooled(scores), kind="stable")[: max(weights.candidates // _POSED, 4 * top)]
        rows, scores = rows[near], scores[near]
        poses = weights.pose * scan.unit_products(table, "pose", rows, pose_of(query.field))
    pooled = _pooled(scores + poses)
    best = np.argsort(-pooled, kind="stable")[: max(top, LEADERS)]
    # An object is outlined whichever way it faces.
    rows, scores = rows[best], scores[best]
    if known and "places" in table:
        scores -= weights.place * _misfits(table, rows, query, weights)
    regions = scores.argmax(1)
    likeness = unit(scan.vectors_at(table, rows, regions)) @ query.shape
    sure = _sure(table, space, query, rows, presence[rows], likeness, weights)
    if table.rows > _HELD_PHOTOS and "places" in table:
        table.release("fine", "places", "record")
    shown = (1 + np.tanh((pooled[best] - weights.middle) / (2 * _SPREAD))) / 2
    return Ranked(rows[:top], shown[:top], sure[:top], regions[:top])


def _gains(presence: Floats, weights: PhotoWeights) -> Floats:
    return np.asarray(np.float32(weights.thing) * np.log1p(presence / np.float32(weights.rare)))


def _candidates(
    table: Table, direction: Floats, presence: Floats, top: int, weights: PhotoWeights
) -> Indices:
    """Where enough photos show the thing, the regions of the others are not even read."""
    count = max(weights.candidates, int(weights.candidate_share * table.rows), 4 * top)
    likely, least = presence[presence > weights.rare], 0.0
    if len(likely) >= top and count < table.rows:
        bar = _gains(np.partition(likely, -top)[-top:].min(), weights) - weights.reach
        least = weights.rare * float(np.expm1(bar / weights.thing))
    among = np.flatnonzero(presence >= np.float32(least))
    return scan.candidates(table, direction, count, among, _gains(presence[among], weights))


def _misfits(table: Table, rows: Indices, query: SearchQuery, weights: PhotoWeights) -> Floats:
    """(rows, regions): by how many logits each region trails the best one for the drawing's thing."""
    chances = things.chances(table, rows, query.shares)
    chances /= chances.sum(1, keepdims=True) + weights.rare
    return np.asarray(np.einsum("pt,ptr->pr", chances, table["places"][rows]) / PLACE_STEPS)


def _sure(
    table: Table,
    space: Space,
    query: SearchQuery,
    rows: Indices,
    presence: Floats,
    likeness: Floats,
    weights: PhotoWeights,
) -> Mask:
    """What a photo is known to show decides. Failing that, its shapes do."""
    if query.is_scribble and not query.by_shape:
        return np.zeros(len(rows), np.bool_)
    shown: Mask = presence >= weights.sure_presence * max(query.shares.max(), weights.least_share)
    tagged = np.zeros(len(rows), np.bool_)
    if "things" in table and not query.by_shape:
        if "places" in table:
            return shown
        tagged = table["things"][rows, 0, 1] > 0
    needed = weights.sure_evidence + weights.evidence_growth * np.log(max(table.rows, _SMALL_INDEX))
    alike = likeness >= weights.twin_likeness
    if any(_evidence(table, space, query, row) >= needed for row in rows[:LEADERS][~tagged[:LEADERS]]):
        alike |= [_evidence(table, space, query, row) >= needed - weights.evidence_slack for row in rows]
    return np.where(tagged, shown, alike)


def _evidence(table: Table, space: Space, query: SearchQuery, row: int) -> float:
    """The logarithm of the chance that a photo's subject has the drawing's label, by its regions' shapes."""
    vectors = scan.vectors_at(table, row, slice(None))
    logits = vectors @ space.classes.T
    priors = table["terms"][row, :, 1] + _pooled(MEANING * logits, 1.0)
    chances = np.exp(SHARPNESS * logits - _pooled(SHARPNESS * logits, 1.0)[:, None]) @ query.shares
    return float(np.log(chances @ np.exp(priors) + 1e-12))


def _pooled(scores: Floats, softness: float = SOFTNESS) -> Floats:
    peaks = scores.max(1)
    return np.asarray(peaks + softness * np.log(np.exp((scores - peaks[:, None]) / softness).sum(1)))
