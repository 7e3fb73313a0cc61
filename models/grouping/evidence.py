"""What the recogniser says for a candidate being one object, in terms that hold for any model."""

import math

import numpy as np

from inkbus.models.arrays import Floats, Indices
from inkbus.models.grouping.candidates import Candidates
from inkbus.models.grouping.sieve import probability
from inkbus.models.matching.confidence import softmax
from inkbus.models.matching.ranking import highest
from inkbus.models.matching.svm import Verdict

WORTH_ASKING = -4.0
"""The sieve's log-odds above which the recogniser is asked about a candidate."""
_MOST_ASKED = 8
"""How many times over a region's strokes are shown to the recogniser, at most."""
_COMPARED = 3
"""So many of the first numbers of `evidence_of` are compared between rivals."""


def shortlist(candidates: Candidates, log_odds: Floats) -> Indices:
    """The candidates to ask the recogniser about, region by region."""
    likely = np.flatnonzero(log_odds > WORTH_ASKING)
    likely = likely[np.lexsort((-log_odds[likely], candidates.regions[likely]))]
    regions, sizes = candidates.regions[likely], np.diff(candidates.starts)
    asked = np.concatenate([[0], sizes[likely].cumsum()])
    strokes = np.bincount(candidates.regions, sizes == 1)
    return likely.compress(asked[1:] - asked[regions.searchsorted(regions)] <= _MOST_ASKED * strokes[regions])


def evidence_of(logits: Floats, verdict: Verdict) -> tuple[float, ...]:
    shares, (first, second) = softmax(logits), verdict.scores[highest(verdict.scores, 2)].tolist()
    best, labels = shares.max(), len(logits)
    unfinished = float(shares @ (verdict.classes >= labels))
    spread = -math.log(shares @ shares)
    return (
        math.log(best / (1.001 - best)),
        first,
        unfinished,
        second,
        spread,
        verdict.scribble,
        math.log(labels),
    )


def among_rivals(candidates: Candidates, asked: Indices, log_odds: Floats, evidence: Floats) -> Floats:
    """For the `asked` candidates, their log-odds and evidence, and how those of their rivals compare.

    The rivals are of three kinds: those that hold the candidate, those that it holds, and the other ones
    that share a stroke with it. A house is likelier for being recognised better than its roof.
    """
    holds = np.zeros((len(asked), candidates.members.max() + 1), np.float32)
    for row, candidate in enumerate(asked.tolist()):
        holds[row, candidates.places(candidate)] = 1
    shared = holds @ holds.T
    sizes = shared.diagonal().copy()
    np.fill_diagonal(shared, 0)
    ours, theirs = shared.nonzero()
    common = shared[ours, theirs]
    kinds = np.where(common == sizes[ours], 0, np.where(common == sizes[theirs], 1, 2))
    weights = probability(log_odds)[theirs] * common / sizes[ours]
    sums = np.zeros((len(asked), 3, 1 + _COMPARED), np.float32)
    leads = evidence[theirs, :_COMPARED] - evidence[ours, :_COMPARED]
    np.add.at(sums, (ours, kinds), np.column_stack([weights, weights[:, None] * leads]))
    sums[..., 1:] /= sums[..., :1] + 0.02
    return np.column_stack([log_odds, evidence, sums.reshape(len(asked), -1)])
