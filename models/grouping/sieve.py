"""A first guess at which candidates are whole objects, from their links and geometry alone."""

import numpy as np

from inkbus.models.arrays import Floats
from inkbus.models.grouping.candidates import Candidates
from inkbus.models.grouping.links import Links
from inkbus.models.grouping.weights import Weights, linear, relu


def features_of(candidates: Candidates, links: Links) -> Floats:
    return np.concatenate([candidates.traits, candidates.pooled(np.ascontiguousarray(links.states))], 1)


def log_odds_of(weights: Weights, features: Floats) -> Floats:
    """That each row is exactly one object, by a network from `training.sieve`."""
    hidden = relu(linear(weights, "second", relu(linear(weights, "first", features))))
    return linear(weights, "odds", hidden)[:, 0]


def probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
