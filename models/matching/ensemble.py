"""Scoring a star graph against each class's prototypes."""

import math
from dataclasses import dataclass

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices
from inkbus.models.features.graph import MASS, StarGraph
from inkbus.models.jit import kernel
from inkbus.models.matching.kernel import affinities
from inkbus.models.matching.simd import LANES

FALLOFF = 100.0
"""The drop in affinity over which two nodes' similarity falls by a factor of e."""
SIMILARITY = np.exp((np.arange(256) - MASS) / FALLOFF).astype(np.float32)
"""The product of equations 2 and 3, by affinity."""
SHARPNESS = 20.0
"""How much a class's best prototype outweighs its others."""


@kernel
def graph_scores(forward: Bytes, backward: Bytes, chosen: Indices, weights: Floats, biases: Floats) -> Floats:
    """The sum rule on both sides (equations 4 and 5). A target's nodes count by their learned weights."""
    scores = np.empty(len(chosen), np.float32)
    for k in range(len(chosen)):
        own, theirs = np.float32(0), np.float32(0)
        for i in range(forward.shape[1]):
            own += SIMILARITY[forward[k, i]]
        node_weights = weights[chosen[k]]
        for j in range(len(node_weights)):
            theirs += node_weights[j] * SIMILARITY[backward[k, j]]
        scores[k] = own / max(1, forward.shape[1]) + theirs + biases[chosen[k]]
    return scores


@kernel
def prototypes_of(classes: Indices, per_class: int) -> Indices:
    chosen = np.empty(len(classes) * per_class, np.int64)
    for k in range(len(chosen)):
        chosen[k] = classes[k // per_class] * per_class + k % per_class
    return chosen


@kernel
def class_scores(scores: Floats, per_class: int) -> Floats:
    """A soft maximum over each class's prototypes."""
    pooled = np.empty(len(scores) // per_class, np.float32)
    for c in range(len(pooled)):
        total = 0.0
        for k in range(c * per_class, (c + 1) * per_class):
            total += math.exp(SHARPNESS * scores[k])
        pooled[c] = math.log(total) / SHARPNESS
    return pooled


@kernel
def match_classes(
    descriptors: Bytes,
    places: Bytes,
    classes: Indices,
    bank: Bytes,
    weights: Floats,
    biases: Floats,
    per_class: int,
) -> Floats:
    chosen = prototypes_of(classes, per_class)
    forward, backward = affinities(descriptors, places, bank, chosen, None)
    return class_scores(graph_scores(forward, backward, chosen, weights, biases), per_class)


def pair_table(graph: StarGraph, bank: Bytes) -> Bytes:
    """(graphs of the bank, nodes of `graph`, lanes): the affinity of every pair of nodes."""
    table = np.empty((*bank.shape[:2], len(graph.places), LANES), np.uint8)
    affinities(*graph, bank, np.arange(len(bank)), table)
    return table.swapaxes(1, 2).reshape(len(bank), len(graph.places), bank.shape[1] * LANES)


@dataclass(frozen=True)
class Prototypes:
    """`per_class` star graphs for each class, one class after another."""

    bank: Bytes
    weights: Floats
    """(graphs, nodes); zero for a lane without a node."""
    biases: Floats
    per_class: int

    def match(self, graph: StarGraph, classes: Indices) -> Floats:
        return match_classes(*graph, classes, self.bank, self.weights, self.biases, self.per_class)
