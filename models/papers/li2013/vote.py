"""The paper's ranking (section 3.3): the K nearest drawings of the filter's N best labels vote."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from inkbus.models.arrays import Floats, Indices
from inkbus.models.features.graph import StarGraph
from inkbus.models.matching.ranking import highest
from inkbus.models.matching.svm import Verdict
from inkbus.models.papers.li2013.two_step import Exemplars, Tolerances


def standings(similarities: Floats, owners: Indices, labels: int, neighbours: int) -> Floats:
    """Each label's votes, and less than one more for its nearest drawing, which breaks ties.

    `owners` are the drawings' labels. Equation 6's distance is 1 over the similarity, so the order is one.
    """
    nearest = np.zeros(labels, np.float32)
    np.maximum.at(nearest, owners, similarities)
    votes = np.bincount(owners[highest(similarities, neighbours)], minlength=labels)
    return np.asarray(votes + 0.99 * nearest / max(nearest.max(), 1e-30), np.float32)


class VoteGains(NamedTuple):
    """Logits per unit of each. They make probabilities of the vote, and cannot change its order."""

    standing: float = 1.0
    voted: float = 1.0
    """Having any vote."""
    shortfall: float = 5.0
    """The filter's score, below that of the last label that it kept."""


class Ballot(Struct, frozen=True):
    tolerances: Tolerances
    shortlist: Annotated[int, Meta(ge=1)]
    """N"""
    neighbours: Annotated[int, Meta(ge=1)] = 5
    """K"""


@dataclass(frozen=True)
class Vote:
    exemplars: Exemplars
    owners: Indices
    """Each exemplar's label. Every label has some."""
    ballot: Ballot
    gains: VoteGains

    def __call__(self, graph: StarGraph, verdict: Verdict) -> Floats:
        return self.terms(graph, verdict) @ np.array(self.gains, np.float32)

    def terms(self, graph: StarGraph, verdict: Verdict) -> Floats:
        """(labels, gains): the logits are linear in the gains."""
        kept = highest(verdict.scores, self.ballot.shortlist)
        chosen, among_kept = np.nonzero(self.owners[:, None] == verdict.classes[kept])
        similarities = self.exemplars.match(graph, chosen, self.ballot.tolerances)[0]
        standing = standings(similarities, kept[among_kept], len(verdict.scores), self.ballot.neighbours)
        return np.column_stack(
            [standing, standing >= 1, np.minimum(0, verdict.scores - verdict.scores[kept[-1]])]
        )
