"""Learning the paper's codebook and SVMs, and searching for sigma, gamma and C (section 4.1)."""

from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import sklearn
from sklearn.cluster import MiniBatchKMeans
from sklearn.svm import SVC

from inkbus.models.arrays import Floats, Indices
from inkbus.models.features.graph import StarGraph
from inkbus.models.papers.li2013.descriptors import PaperDescriptor
from inkbus.models.papers.li2013.rbf import gram
from inkbus.models.papers.li2013.words import Codebook, unit_length
from inkbus.models.progress import Progress, silent
from inkbus.models.training.split import ranks
from inkbus.models.workers import Workers

WORDS = 1000
FEATURES = 1_000_000
"""Sampled for k-means, at most."""
SIGMAS = (0.1, 0.01, 0.05, 0.15, 0.25, 0.5)
LEAST, MOST, COARSE, FINE = -2, 8, 2, 0.25
"""The range and the steps of the search for gamma and C, as powers of 2."""
SEARCHED_LABELS, SEARCHED_EACH, VALIDATED = 40, 45, 600
"""The search takes so many drawings, and cross-validates until it has classified so many."""
_FIRST_NEGATIVES = 300


def _learn_words(graphs: list[StarGraph], seed: int) -> Floats:
    features = np.concatenate([graph.descriptors for graph in graphs])
    sample = unit_length(features[np.random.default_rng(seed).permutation(len(features))[:FEATURES]])
    means = MiniBatchKMeans(
        min(WORDS, len(sample)), init="random", n_init=1, batch_size=4096, max_iter=2, random_state=seed
    )
    return np.asarray(means.set_params(compute_labels=False).fit(sample).cluster_centers_, np.float32)


def fit_svms(
    kernel: Floats, targets: Indices, cost: float, workers: Workers, progress: Progress = silent
) -> tuple[Floats, Floats]:
    """Each label's weights, one a row of the `kernel` matrix, and its bias."""
    labels, fitted = int(targets.max()) + 1, []
    for each in workers.map(_fit, (kernel, targets, cost), range(labels)):
        fitted.append(each)
        progress("Fitting the SVMs", len(fitted), labels)
    weights, biases = zip(*fitted, strict=True)
    return np.array(weights, np.float32), np.array(biases, np.float32)


def _fit(problem: tuple[Floats, Indices, float], label: int) -> tuple[Floats, float]:
    """On a working set, to which the negatives within the margin are added until none is left out."""
    kernel, targets, cost = problem
    own = targets == label
    working = own.copy()
    working[np.argsort(np.where(own, np.inf, -kernel[own].sum(0)))[:_FIRST_NEGATIVES]] = True
    while True:
        rows = np.flatnonzero(working)
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(C=cost, kernel="precomputed", tol=0.01, random_state=0)
            svm.fit(np.array([kernel[row].take(rows) for row in rows], np.float64), own[rows])
        support, weights = rows[svm.support_], np.zeros(len(targets), np.float32)
        weights[support] = svm.dual_coef_[0]
        responses = weights[support] @ kernel[support] + svm.intercept_[0]
        missed = np.flatnonzero(~working & (responses > -0.99))
        if not len(missed):
            return weights, float(svm.intercept_[0])
        working[missed[np.argsort(-responses[missed])[: len(rows)]]] = True


class Choice(NamedTuple):
    sigma: float
    gamma: float
    cost: float
    """C"""


def learn_codebook(
    descriptor: PaperDescriptor,
    graphs: list[StarGraph],
    targets: Indices,
    seed: int,
    workers: Workers,
    progress: Progress = silent,
) -> tuple[Codebook, Choice]:
    """The words; then sigma; a coarse grid of gamma and C; and for each, a fine line through the best."""
    progress("Clustering the features", 0, None)
    words = _learn_words(graphs, seed)
    labels = int(targets.max()) + 1
    some = np.unique(np.linspace(0, labels - 1, SEARCHED_LABELS).astype(int))
    used = np.flatnonzero(np.isin(targets, some) & (ranks(targets) < SEARCHED_EACH))
    targets, merits = np.searchsorted(some, targets[used]), dict[Choice, float]()

    @cache
    def bags(sigma: float) -> Floats:
        codebook = Codebook(descriptor, words, sigma)
        return unit_length(np.array([codebook.bag(graphs[i]) for i in used]))

    def best_with(choices: Iterable[Choice]) -> Choice:
        """Of equals, the one tried first."""
        new = [choice for choice in choices if choice not in merits and _in_range(choice)]
        trials = ((bags(choice.sigma), choice) for choice in new)
        for choice, merit in zip(new, workers.map(_merit, targets, trials), strict=True):
            merits[choice] = merit
            progress("Searching for sigma, gamma and C", len(merits), None)
        return max(merits, key=merits.__getitem__)

    def usual_gamma(sigma: float) -> float:
        return float(2 ** np.clip(np.round(-np.log2(2 * bags(sigma).var(0).sum() + 1e-12)), LEAST, MOST))

    best = best_with(Choice(sigma, usual_gamma(sigma), 8.0) for sigma in SIGMAS)
    coarse = (2.0 ** np.arange(LEAST, MOST + 1, COARSE)).tolist()
    best = best_with([Choice(best.sigma, gamma, cost) for gamma, cost in product(coarse, coarse)])
    fine = (2 ** np.arange(-COARSE / 2, COARSE / 2 + FINE, FINE)).tolist()
    best = best_with([best._replace(gamma=best.gamma * factor) for factor in fine])
    best = best_with([best._replace(cost=best.cost * factor) for factor in fine])
    return Codebook(descriptor, words, best.sigma), best


def _in_range(choice: Choice) -> bool:
    return all(2.0**LEAST <= value <= 2.0**MOST for value in (choice.gamma, choice.cost))


def _merit(targets: Indices, trial: tuple[Floats, Choice]) -> float:
    """The sum of the right label's reciprocal rank, in 3-fold cross-validation."""
    bags, choice = trial
    kernel, rank = gram(bags, bags, choice.gamma), ranks(targets)
    merit, validated = 0.0, 0
    for fold in range(3):
        # A label's first drawing is always learned from, since it may have no other.
        held = (rank % 3 == fold) & (rank > 0)
        if validated < VALIDATED - SEARCHED_LABELS and held.any():
            problem = kernel[~held][:, ~held].copy(), targets[~held], choice.cost
            weights, biases = zip(*(_fit(problem, label) for label in range(targets.max() + 1)), strict=True)
            responses = kernel[held][:, ~held] @ np.array(weights).T + biases
            right = responses[np.arange(len(responses)), targets[held], None]
            merit += float((1 / (responses >= right).sum(1)).sum())
            validated += len(responses)
    return merit
