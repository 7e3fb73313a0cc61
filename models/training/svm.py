"""Fitting the category filter with scikit-learn, in time and memory that suit a million samples.

Each class is fitted on a working set: its own samples, and the others that come within its margin.
The rest would add nothing to the loss.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.svm import LinearSVC

from inkbus.models.arrays import Floats, Indices, SignedBytes
from inkbus.models.matching.svm import SvmFilter, products
from inkbus.models.progress import Progress
from inkbus.models.training.basis import Basis
from inkbus.models.workers import Workers

POSITIVE_WEIGHT = 6.0
"""Against each negative. It keeps the scores of unlikely labels apart."""
ROUNDS = 3
NEGATIVES_PER_POSITIVE = 18
_ROWS = 16_384
"""How many vectors are scored at a time."""


@dataclass(frozen=True)
class Svms:
    """Over the vectors of a `Basis`."""

    weights: Floats
    biases: Floats

    def responses(self, vectors: SignedBytes) -> Iterator[Floats]:
        for start in range(0, len(vectors), _ROWS):
            yield vectors[start : start + _ROWS].astype(np.float32) @ self.weights.T + self.biases

    def as_filter(self, basis: Basis) -> SvmFilter:
        return SvmFilter.quantised(self.weights @ basis.matrix.T, self.biases, basis.centre)


def fit_svms(
    vectors: SignedBytes, classes: Indices, labels: int, cost: float, workers: Workers, progress: Progress
) -> Svms:
    """One SVM for each class, against all but the other class of its own label.

    `cost` is C for a class of one sample and vectors of unit variance, so it holds for any amount of data.
    """
    count = 2 * labels + 1
    svms = Svms(np.empty((count, vectors.shape[1]), np.float32), np.empty(count, np.float32))
    for c, fitted in enumerate(
        workers.map(_Problem.fit, _Problem(vectors, classes, labels, cost), range(count))
    ):
        svms.weights[c], svms.biases[c] = fitted
        progress("Fitting the SVMs", c + 1, count)
    return svms


class _Problem:
    def __init__(self, vectors: SignedBytes, classes: Indices, labels: int, cost: float) -> None:
        some = vectors[:: max(1, len(vectors) // _ROWS)].astype(np.float32)
        variance = float(some.var(0).sum()) + 1
        self._vectors, self._classes, self._mean = vectors, classes, some.mean(0)
        self._labels = np.where(classes == 2 * labels, labels, classes % labels)
        self._sums = products(vectors, np.ones(vectors.shape[1], np.uint8))
        self._settings = {
            "C": cost * (2 * labels + 1) / (len(classes) * variance),
            # liblinear penalises the bias like any weight, unless its constant input is large.
            "intercept_scaling": variance**0.5,
            "class_weight": {1: POSITIVE_WEIGHT},
        }

    def fit(self, c: int) -> tuple[Floats, float]:
        positives = np.flatnonzero(self._classes == c)
        others = np.flatnonzero(self._labels != self._labels[positives[0]])
        size = min(len(others), max(2000, NEGATIVES_PER_POSITIVE * len(positives)))
        # The first working set: samples near the class's mean, and an even sprinkling of the rest.
        near = self._responses(self._vectors[positives].mean(0) - self._mean, 0.0)[others]
        sprinkled = np.arange(0, len(others), max(1, 12 * len(others) // size))
        negatives = np.union1d(_highest(near, size // 4), sprinkled)
        svm = LinearSVC(dual=False, tol=0.03, **self._settings)
        for rounds_left in reversed(range(ROUNDS)):
            rows = np.concatenate([positives, others[negatives]])
            svm.fit(self._vectors[rows], (np.arange(len(rows)) < len(positives)).astype(int))
            if not rounds_left:
                break
            responses = self._responses(svm.coef_[0], svm.intercept_[0])[others]
            hardest = _highest(responses, size)
            missed = np.setdiff1d(hardest[responses[hardest] > -1], negatives)
            if len(missed) < len(negatives) / 100:
                break
            negatives = np.union1d(missed, negatives[responses[negatives] > -1.02])
        return svm.coef_[0], svm.intercept_[0]

    def _responses(self, weights: Floats, bias: float) -> Floats:
        """With the weights rounded to bytes, which is close enough to choose a working set."""
        step = float(np.abs(weights).max()) / 127 + 1e-12
        levels = np.rint(weights / step + 128).astype(np.uint8)
        return np.asarray((products(self._vectors, levels) - 128 * self._sums) * step + bias)


def _highest(values: Floats, count: int) -> Indices:
    return np.argpartition(values, -count)[-count:]
