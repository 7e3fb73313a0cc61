"""Refining prototypes by gradient descent, to tell apart the labels that the filter confuses."""

import math

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices, Mask
from inkbus.models.features.graph import MASS, Graphs
from inkbus.models.jit import kernel
from inkbus.models.matching.bank import aligned, pack
from inkbus.models.matching.ensemble import (
    FALLOFF,
    SHARPNESS,
    SIMILARITY,
    Prototypes,
    class_scores,
    graph_scores,
    prototypes_of,
)
from inkbus.models.matching.kernel import affinities
from inkbus.models.matching.simd import LANES

GAIN = 30.0
"""Logits per unit of matching score, while learning."""
RATES = (1.75, 0.42, 0.0009, 0.0018)
"""Adagrad's, for descriptors, places, node weights and biases."""
_NEGLIGIBLE = 0.01
"""A prototype that moves the loss less than this is not updated."""


class Refiner:
    def __init__(self, first: list[Floats], nodes: int, per_class: int) -> None:
        """`first` holds each prototype's (nodes, width + 2) descriptors and places."""
        width = first[0].shape[1] - 2
        self._counts = np.array([len(graph) for graph in first])
        # A node's columns: its descriptor, x, y and weight. The row after the last node holds the bias.
        self._values = np.zeros((len(first), nodes + 1, width + 3), np.float32)
        for values, graph in zip(self._values, first, strict=True):
            values[: len(graph), :-1], values[: len(graph), -1] = graph, 1 / max(1, len(graph))
        self._slopes = np.zeros_like(self._values)
        self._squares = np.zeros((len(first), nodes + 1, 3), np.float32)
        self._touched = np.ones(len(first), np.bool_)
        blank = pack(Graphs.of([], nodes, width))
        self.prototypes = Prototypes(
            aligned(np.zeros((len(first), *blank.shape[1:]), np.uint8)),
            np.zeros((len(first), nodes), np.float32),
            np.zeros(len(first), np.float32),
            per_class,
        )
        self._step(0.0)

    def learn(self, graphs: Graphs, shortlists: Indices, priors: Floats, pace: float) -> float:
        """One step on a batch. Each shortlist of classes starts with the right one. Returns the mean loss."""
        p = self.prototypes
        batch = graphs.descriptors, graphs.places, graphs.counts, shortlists, priors
        model = p.bank, p.weights, p.biases, p.per_class
        loss = _descend(*batch, *model, self._values, self._slopes, self._touched)
        self._step(pace)
        return loss / len(shortlists)

    def _step(self, pace: float) -> None:
        p, rates = self.prototypes, np.array(RATES) * pace
        state = self._values, self._slopes, self._squares, self._touched
        _update(*state, self._counts, rates, p.bank, p.weights, p.biases)


@kernel
def _pull(descriptor: Bytes, place: Bytes, node: Floats, slope: Floats, force: float) -> None:
    """Add `force` times the gradient of a pair's affinity. The overlap's corner is rounded off."""
    width, push = len(descriptor), np.float32(force)
    for d in range(width):
        ahead = (np.float32(descriptor[d]) - node[d]) * np.float32(0.25) + np.float32(0.5)
        slope[d] += push * min(max(ahead, np.float32(0)), np.float32(descriptor[d] > 0))
    for axis in range(2):
        slope[width + axis] += push * (place[axis] - node[width + axis]) / 32


@kernel
def _descend(
    descriptors: Bytes,
    places: Bytes,
    counts: Indices,
    shortlists: Indices,
    priors: Floats,
    bank: Bytes,
    weights: Floats,
    biases: Floats,
    per_class: int,
    values: Floats,
    slopes: Floats,
    touched: Mask,
) -> float:
    """Add to `slopes` the direction in which the cross-entropy over each shortlist falls."""
    loss = 0.0
    for s in range(len(counts)):
        n = counts[s]
        own, own_places = descriptors[s, :n], places[s, :n]
        chosen = prototypes_of(shortlists[s], per_class)
        table = np.empty((len(chosen), bank.shape[1], n, LANES), np.uint8)
        forward, backward = affinities(own, own_places, bank, chosen, table)
        scores = graph_scores(forward, backward, chosen, weights, biases)
        pooled = class_scores(scores, per_class)
        logits = GAIN * pooled + priors[s]
        odds = np.exp(logits - logits.max())
        odds /= odds.sum()
        loss -= math.log(odds[0] + 1e-12)
        for k in range(len(chosen)):
            c, g = k // per_class, chosen[k]
            force = ((c == 0) - odds[c]) * math.exp(SHARPNESS * (scores[k] - pooled[c]))
            if abs(force) < _NEGLIGIBLE:
                continue
            touched[g] = True
            slopes[g, -1, -1] += force
            for i in range(n):
                j = 0
                while table[k, j // LANES, i, j % LANES] != forward[k, i]:
                    j += 1
                pull = force * SIMILARITY[forward[k, i]] / (n * FALLOFF)
                _pull(own[i], own_places[i], values[g, j], slopes[g, j], pull)
            for j in range(weights.shape[1]):
                if backward[k, j] == 0:
                    continue
                i = 0
                while table[k, j // LANES, i, j % LANES] != backward[k, j]:
                    i += 1
                similarity = SIMILARITY[backward[k, j]]
                slopes[g, j, -1] += force * (similarity - 0.5)
                _pull(
                    own[i],
                    own_places[i],
                    values[g, j],
                    slopes[g, j],
                    force * weights[g, j] * similarity / FALLOFF,
                )
    return loss


@kernel
def _adagrad(values: Floats, slopes: Floats, squares: Floats, at: int, rate: float) -> None:
    """Step some values that share one history of gradient sizes."""
    square = 0.0
    for slope in slopes:
        square += slope * slope
    squares[at] += square / len(slopes)
    step = np.float32(rate / math.sqrt(squares[at] + 1e-20))
    for d in range(len(values)):
        values[d] += step * slopes[d]


@kernel
def _update(
    values: Floats,
    slopes: Floats,
    squares: Floats,
    touched: Mask,
    counts: Indices,
    rates: np.typing.NDArray[np.float64],
    bank: Bytes,
    weights: Floats,
    biases: Floats,
) -> None:
    """Step the touched prototypes, keep each descriptor a histogram, and round them into the bank."""
    width = values.shape[2] - 3
    for g in np.flatnonzero(touched):
        _adagrad(values[g, -1, -1:], slopes[g, -1, -1:], squares[g, -1], 0, rates[3])
        total_weight = 0.0
        for j in range(counts[g]):
            node, slope, column = values[g, j], slopes[g, j], bank[g, j // LANES, :, j % LANES]
            along = np.float32(0)
            for d in range(width):
                along += slope[d] * node[d]
            for d in range(width):
                slope[d] -= along / np.float32(MASS)
            _adagrad(node[:width], slope[:width], squares[g, j], 0, rates[0])
            _adagrad(node[width:-1], slope[width:-1], squares[g, j], 1, rates[1])
            _adagrad(node[-1:], slope[-1:], squares[g, j], 2, rates[2])
            mass = np.float32(1e-6)
            for d in range(width + 2):
                node[d] = min(max(node[d], np.float32(0)), np.float32(255))
                mass += node[d] * (d < width)
            for d in range(width + 2):
                node[d] *= np.float32(MASS) / mass if d < width else np.float32(1)
                column[d] = np.int32(node[d] + np.float32(0.5))
            weights[g, j] = node[-1] = max(node[-1], np.float32(0))
            total_weight += node[-1]
        # Weights act about the typical similarity, so that learning them does not shift the score.
        biases[g] = values[g, -1, -1] + 0.5 * (1 - total_weight)
        slopes[g] = 0
        touched[g] = False
