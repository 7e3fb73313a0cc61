"""Fusing the filter's scores with ensemble matching of its shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices, Mask
from inkbus.models.features.graph import Graphs, StarGraph
from inkbus.models.jit import brief_kernel, kernel
from inkbus.models.matching.ensemble import Prototypes, match_classes
from inkbus.models.matching.svm import Verdict

KNEE = -0.6


class Ranking(Protocol):
    def __call__(self, graph: StarGraph, verdict: Verdict) -> Floats:
        """A logit for each of the verdict's labels."""


@brief_kernel
def highest(values: Floats, count: int) -> Indices:
    """The places of the `count` highest values, the highest first and the earlier of equals."""
    best = np.empty(min(count, len(values)), np.int64)
    for i in range(len(values)):
        at = min(i, len(best))
        while at > 0 and values[i] > values[best[at - 1]]:
            if at < len(best):
                best[at] = best[at - 1]
            at -= 1
        if at < len(best):
            best[at] = i
    return best


class Gains(NamedTuple):
    """Logits per unit of each score."""

    high: float
    """Of the filter's score above `KNEE`."""
    low: float
    """Of the filter's score below it, where the hinge loss crowds the unlikely labels together."""
    match: float


@kernel
def fuse(
    scores: Floats, shortlist: Indices, matches: Floats, high: float, low: float, match: float
) -> Floats:
    """A label that was not matched counts as matching like the worst that was."""
    logits = np.empty_like(scores)
    worst = matches[0]
    for k in range(len(shortlist)):
        worst = min(worst, matches[k])
    for label in range(len(scores)):
        above = scores[label] - KNEE
        logits[label] = above * (high if above > 0 else low)
    for k in range(len(shortlist)):
        logits[shortlist[k]] += match * (matches[k] - worst)
    return logits


@kernel
def _rank_all(
    graphs: tuple[Bytes, Bytes, Indices],
    scores: Floats,
    classes: Indices,
    wanted: Mask,
    prototypes: tuple[Bytes, Floats, Floats, int],
    size: int,
    gains: tuple[float, float, float],
    logits: Floats,
) -> None:
    """`wanted` and `logits` are (graphs, 2, labels): each graph has two sets of labels, with a shortlist
    each. A label that is on both lists is matched once.
    """
    labels = scores.shape[1]
    own, places = np.empty(labels, np.float32), np.empty((2, size), np.int64)
    for i in range(len(scores)):
        lists, chosen, count = np.empty((2, size), np.int64), np.empty(2 * size, np.int64), 0
        lengths = np.zeros(2, np.int64)
        for side in range(2):
            for label in range(labels):
                own[label] = scores[i, label] if wanted[i, side, label] else -np.inf
                lengths[side] += wanted[i, side, label]
            lengths[side] = min(size, lengths[side])
            for k, label in enumerate(highest(own, lengths[side])):
                at = 0
                while at < count and chosen[at] != classes[i, label]:
                    at += 1
                chosen[at], count = classes[i, label], max(count, at + 1)
                lists[side, k], places[side, k] = label, at
        nodes = graphs[2][i]
        matches = match_classes(graphs[0][i][:nodes], graphs[1][i][:nodes], chosen[:count], *prototypes)
        for side in range(2):
            for k in range(lengths[side]):
                own[k] = matches[places[side, k]]
            fused = fuse(scores[i], lists[side][: lengths[side]], own, *gains)
            for label in range(labels):
                logits[i, side, label] = fused[label]


@dataclass(frozen=True)
class FusedRanking:
    prototypes: Prototypes
    shortlist: int
    """How many of the filter's best labels are matched."""
    gains: Gains

    def __call__(self, graph: StarGraph, verdict: Verdict) -> Floats:
        return fuse(verdict.scores, *self._matches(graph, verdict), *self.gains)

    def rank_all(
        self,
        graphs: Graphs,
        scores: Floats,
        classes: Indices,
        match: Sequence[bool],
        allowed: Sequence[Indices | None],
    ) -> tuple[Floats, list[Floats | None]]:
        """For each graph and its verdict, the logits of all labels and those of its `allowed` ones."""
        shape, own = (len(scores), 2, scores.shape[1]), self.prototypes
        wanted, logits = np.zeros(shape, np.bool_), np.empty(shape, np.float32)
        for i, labels in enumerate(allowed):
            wanted[i, 0] = match[i]
            if labels is not None:
                wanted[i, 1][labels] = True
        prototypes, gains = (own.bank, own.weights, own.biases, own.per_class), tuple(map(float, self.gains))
        size = min(self.shortlist, shape[2])
        _rank_all(graphs[:], scores, classes, wanted, prototypes, size, gains, logits)  # type: ignore[arg-type]
        return logits[:, 0], [None if each is None else logits[i, 1][each] for i, each in enumerate(allowed)]

    def terms(self, graph: StarGraph, verdict: Verdict) -> Floats:
        """(labels, gains): the logits are linear in the gains."""
        matched = self._matches(graph, verdict)
        return np.column_stack([fuse(verdict.scores, *matched, *unit) for unit in np.eye(len(self.gains))])

    def _matches(self, graph: StarGraph, verdict: Verdict) -> tuple[Indices, Floats]:
        shortlist = highest(verdict.scores, self.shortlist)
        return shortlist, self.prototypes.match(graph, verdict.classes[shortlist])
