"""Fusing the filter's scores with ensemble matching of its shortlist."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from inkbus.models.arrays import Floats, Indices
from inkbus.models.features.graph import StarGraph
from inkbus.models.jit import kernel
from inkbus.models.matching.ensemble import Prototypes
from inkbus.models.matching.svm import Verdict

KNEE = -0.6


class Ranking(Protocol):
    def __call__(self, graph: StarGraph, verdict: Verdict) -> Floats:
        """A logit for each of the verdict's labels."""


@kernel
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
    for each in matches:
        worst = min(worst, each)
    for label in range(len(scores)):
        above = scores[label] - KNEE
        logits[label] = above * (high if above > 0 else low)
    for k in range(len(shortlist)):
        logits[shortlist[k]] += match * (matches[k] - worst)
    return logits


@dataclass(frozen=True)
class FusedRanking:
    prototypes: Prototypes
    shortlist: int
    """How many of the filter's best labels are matched."""
    gains: Gains

    def __call__(self, graph: StarGraph, verdict: Verdict) -> Floats:
        return fuse(verdict.scores, *self._matches(graph, verdict), *self.gains)

    def terms(self, graph: StarGraph, verdict: Verdict) -> Floats:
        """(labels, gains): the logits are linear in the gains."""
        matched = self._matches(graph, verdict)
        return np.column_stack([fuse(verdict.scores, *matched, *unit) for unit in np.eye(len(self.gains))])

    def _matches(self, graph: StarGraph, verdict: Verdict) -> tuple[Indices, Floats]:
        shortlist = highest(verdict.scores, self.shortlist)
        return shortlist, self.prototypes.match(graph, verdict.classes[shortlist])
