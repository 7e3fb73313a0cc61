"""Fitting the category filter with scikit-learn, in time and memory that suit a million samples.

Each class is fitted on a working set: its own samples, and the others that come within its margin.
The rest would add nothing to the loss.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from sklearn.svm import LinearSVC

from inkbus.models.arrays import Floats, Indices, SignedBytes
from inkbus.models.matching.svm import SvmFilter, products
from inkbus.models.progress import Progress
from inkbus.models.training.whitening import STEP, Whitening

POSITIVE_WEIGHT = 10.0
"""Against each negative, when there are hundreds of labels. It keeps the scores of unlikely labels apart."""
C = 0.003
ROUNDS = 3
NEGATIVES_PER_POSITIVE = 12
UNFINISHED_HANDICAP = 0.0
"""Taken off the response of unfinished classes. It trades early guesses for right ones on finished drawings."""
_ROWS = 16_384
"""How many vectors are scored at a time."""
_NEVER = -10.0
"""The response of a class that has no samples."""


@dataclass(frozen=True)
class Svms:
    """Over whitened vectors."""

    weights: Floats
    biases: Floats

    def responses(self, vectors: SignedBytes) -> Iterator[Floats]:
        for start in range(0, len(vectors), _ROWS):
            values = vectors[start : start + _ROWS] * np.float32(STEP)
            yield values @ self.weights.T + self.biases

    def as_filter(self, whitening: Whitening) -> SvmFilter:
        return SvmFilter.quantised(self.weights @ whitening.matrix.T, self.biases, whitening.centre)


def fit_svms(vectors: SignedBytes, classes: Indices, labels: int, progress: Progress) -> Svms:
    """One SVM for each class, against all but the other class of its own label."""
    count = 2 * labels + 1
    svms = Svms(np.zeros((count, vectors.shape[1]), np.float32), np.full(count, _NEVER, np.float32))
    label_of = np.where(classes == 2 * labels, labels, classes % labels)
    weight = float(np.clip(labels / 4, 1, POSITIVE_WEIGHT))
    present = np.unique(classes)

    def fit(c: int) -> None:
        positives = np.flatnonzero(classes == c)
        others = np.flatnonzero(label_of != label_of[positives[0]])
        svms.weights[c], svms.biases[c] = _fit_one(vectors, positives, others, weight)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, _ in enumerate(pool.map(fit, present), 1):
            progress("Fitting the SVMs", done, len(present))
    svms.biases[labels:-1] -= UNFINISHED_HANDICAP
    return svms


def _fit_one(
    vectors: SignedBytes, positives: Indices, others: Indices, weight: float
) -> tuple[Floats, float]:
    size = min(len(others), max(2000, NEGATIVES_PER_POSITIVE * len(positives)))
    # The first working set: samples near the class's mean, and an even sprinkling of the rest.
    near = _responses(vectors, vectors[positives].mean(0), 0.0)[others]
    negatives = np.union1d(
        _highest(near, size // 2), np.arange(0, len(others), max(1, 8 * len(others) // size))
    )
    svm = LinearSVC(C=C, dual=False, tol=0.01, class_weight={1: weight}, intercept_scaling=10)
    for rounds_left in reversed(range(ROUNDS)):
        rows = np.concatenate([positives, others[negatives]])
        svm.fit(vectors[rows] * STEP, (np.arange(len(rows)) < len(positives)).astype(int))
        if not rounds_left:
            break
        responses = _responses(vectors, svm.coef_[0], svm.intercept_[0])[others]
        hardest = _highest(responses, size)
        missed = np.setdiff1d(hardest[responses[hardest] > -1], negatives)
        if len(missed) < len(negatives) / 100:
            break
        negatives = np.union1d(missed, negatives[responses[negatives] > -1.05])
    return svm.coef_[0], svm.intercept_[0]


def _highest(values: Floats, count: int) -> Indices:
    return np.argpartition(values, -count)[-count:]


def _responses(vectors: SignedBytes, weights: Floats, bias: float) -> Floats:
    step = float(np.abs(weights).max()) / 2047 + 1e-12
    return np.asarray(products(vectors, np.rint(weights / step).astype(np.int16)) * (step * STEP) + bias)
