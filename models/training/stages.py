"""A label has two classes: its finished drawings, and its unfinished ones. Scribbles are one more."""

import numpy as np

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.training.corpus import Corpus

FINISHED = 0.8
"""A drawing counts as finished from this share of its ink."""


def random_shares(corpus: Corpus, chosen: Indices, chance: float, rng: np.random.Generator) -> Doubles:
    """How much of each drawing to use: all of it or, by `chance`, its beginning."""
    cut = (rng.random(len(chosen)) < chance) & corpus.primary[chosen]
    return np.where(cut, rng.triangular(0.2, 0.5, 0.95, len(chosen)), 1.0)


def classes_of(targets: Indices, shares: Doubles, labels: int) -> Indices:
    """Finished classes come first, then unfinished ones; the scribbles' class is `2 * labels`."""
    return np.where(shares < FINISHED, targets + labels, targets)
