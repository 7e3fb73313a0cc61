"""The paper's four methods for one descriptor, on every fold and subset. They share all the work they can."""

import zlib
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.tuberlin import FOLDS, Arrays, Sketches, kept
from inkbus.models.arrays import Indices, Mask
from inkbus.models.matching.bank import aligned
from inkbus.models.papers.li2013 import fitting, training
from inkbus.models.papers.li2013.rbf import gram
from inkbus.models.papers.li2013.two_step import Exemplars
from inkbus.models.papers.li2013.vote import standings
from inkbus.models.papers.li2013.words import unit_length
from inkbus.models.progress import Progress
from inkbus.models.training.split import ranks
from inkbus.models.workers import Workers

SIZES = (20, 40, 60)
"""Sketches a label, of which a quarter is in each fold."""
SHORTLISTS = (10, 15, 20, 25)
METRICS = ("cityblock", "euclidean", "cosine", "correlation")
_PART = 250
"""Queries between two saved steps."""


class Trials:
    """Each method returns, query by query, whether it was right."""

    def __init__(self, sketches: Sketches, name: str, keep: Path, queries: int, progress: Progress) -> None:
        self._corpus, self._labels, self.folds = sketches.corpus, len(sketches.labels), sketches.folds
        self._descriptor, self.ballot = training.SETTINGS[name]
        self._targets, self._name, self._progress = sketches.corpus.targets, name, progress
        self._keep = keep / f"{name}-{zlib.crc32(repr((self._descriptor, self.ballot)).encode()):08x}"
        # Subsets are random and nested, so a sample of the smallest is a fair sample of each.
        self._order = np.random.default_rng(0).permutation(len(self.folds))
        self._turns = ranks((self._targets * len(FOLDS) + self.folds)[self._order])[np.argsort(self._order)]
        self._smallest = np.random.default_rng(1).permutation(np.flatnonzero(self.subset(SIZES[0])))
        self.sample = self._smallest[:queries]

    def subset(self, size: int) -> Mask:
        return self._turns < size // len(FOLDS)

    def of_fold_0(self, right: Mask) -> Mask:
        """Of the results for all sketches, or for the sample."""
        return right[(self.folds if len(right) == len(self.folds) else self.folds[self.sample]) == 0]

    def _learned(self, size: int, fold: int) -> Indices:
        return np.flatnonzero(self.subset(size) & (self.folds != fold))

    @cached_property
    def _graphs(self) -> Exemplars:
        def describe() -> Arrays:
            graphs = Exemplars.of(
                training.describe(self._corpus, self._descriptor, Workers(), self._progress)
            )
            return {"bank": graphs.bank, "counts": graphs.counts}

        found = kept(self._keep / "graphs.npz", describe)
        return Exemplars(aligned(found["bank"]), found["counts"])

    @cached_property
    def _words(self) -> Arrays:
        """The codebook and the search see nothing of fold 0, and serve all four."""

        def learn() -> Arrays:
            graphs, used = list(map(self._graphs.graph, range(len(self.folds)))), self._learned(SIZES[-1], 0)
            seen = [graphs[i] for i in used]
            codebook, choice = fitting.learn_codebook(
                self._descriptor, seen, self._targets[used], 0, Workers(), self._progress
            )
            return {"choice": np.array(choice), "bags": np.array(list(map(codebook.bag, graphs)))}

        return kept(self._keep / "words.npz", learn)

    @property
    def choice(self) -> fitting.Choice:
        return fitting.Choice(*self._words["choice"].tolist())

    def _vote(self, query: int, among: Indices, similarities: np.ndarray, neighbours: int) -> bool:
        winner = standings(similarities, self._targets[among], self._labels, neighbours).argmax()
        return winner == self._targets[query]

    def _bag_similarities(self, queries: Indices, among: Indices, metric: str) -> np.ndarray:
        bags = unit_length(self._words["bags"])
        return (1 / (cdist(bags[queries], bags[among], metric) + 1e-9)).astype(np.float32)

    @cached_property
    def knn_choice(self) -> tuple[int, str]:
        """K and the metric, chosen with queries of fold 1 that are not in the sample."""

        def search() -> Arrays:
            spare = self._smallest[len(self.sample) :]
            queries, among = spare[self.folds[spare] == 1][:500], spare[self.folds[spare] > 1]
            right = np.zeros((5, len(METRICS)))
            for m, metric in enumerate(METRICS):
                for query, own in zip(queries, self._bag_similarities(queries, among, metric), strict=True):
                    right[:, m] += [self._vote(query, among, own, k + 1) for k in range(len(right))]
            return {"right": right}

        right = kept(self._keep / f"knn-choice-{len(self.sample)}.npz", search)["right"]
        k, m = np.unravel_index(right.argmax(), right.shape)
        return int(k) + 1, METRICS[m]

    def _votes(self, size: int, similarities: np.ndarray, neighbours: int, filtered: bool = False) -> Mask:
        """From the sample's similarities to every sketch."""
        right, shortlists = [], self._shortlists(size) if filtered else None
        for query, own in zip(self.sample, similarities, strict=True):
            among = self._candidates(size, query, shortlists)
            right.append(self._vote(query, among, own[among], neighbours))
        return np.array(right)

    def _candidates(self, size: int, query: int, shortlists: Indices | None) -> Indices:
        among = self._learned(size, self.folds[query])
        if shortlists is None:
            return among
        return among[np.isin(self._targets[among], shortlists[query, : self.ballot.shortlist])]

    def bag_knn(self, size: int) -> Mask:
        (neighbours, metric), everything = self.knn_choice, np.arange(len(self.folds))
        found = kept(
            self._keep / f"knn-{len(self.sample)}.npz",
            lambda: {"similarities": self._bag_similarities(self.sample, everything, metric)},
        )
        return self._votes(size, found["similarities"], neighbours)

    def _match(self, query: int, among: Indices) -> np.ndarray:
        return self._graphs.match(self._graphs.graph(query), among, self.ballot.tolerances)[0]

    def _in_parts(self, name: str, queries: Indices, job: Callable[[int], object]) -> np.ndarray:
        def run(part: Indices) -> Arrays:
            return {"found": np.array(list(Workers().map(lambda _, query: job(query), None, part)))}

        parts = []
        for start in range(0, len(queries), _PART):
            part = queries[start : start + _PART]
            self._progress(f"Matching ({self._name}, {name})", start, len(queries))
            parts.append(kept(self._keep / f"{name}-{start}-{start + len(part)}.npz", partial(run, part)))
        return np.concatenate([part["found"] for part in parts])

    @cached_property
    def _similarities(self) -> np.ndarray:
        def against_all(query: int) -> np.ndarray:
            own, among = np.zeros(len(self.folds), np.float32), self._learned(SIZES[-1], self.folds[query])
            own[among] = self._match(query, among)
            return own

        return self._in_parts("ensemble", self.sample, against_all)

    def ensemble(self, size: int, filtered: bool = False) -> Mask:
        return self._votes(size, self._similarities, self.ballot.neighbours, filtered)

    def both_on_all(self) -> Mask:
        """The filter and then matching, for every sketch."""
        shortlists = self._shortlists(SIZES[-1])

        def judge(query: int) -> bool:
            among = self._candidates(SIZES[-1], query, shortlists)
            return self._vote(query, among, self._match(query, among), self.ballot.neighbours)

        return self._in_parts("both", self._order, judge)[np.argsort(self._order)]

    def _shortlists(self, size: int) -> Indices:
        """For each sketch of the subset, the best labels by the SVMs of the other folds."""

        def classify(fold: int) -> Arrays:
            learned, bags = self._learned(size, fold), unit_length(self._words["bags"])
            _, gamma, cost = self.choice
            kernel = gram(bags[learned], bags[learned], gamma)
            weights, biases = fitting.fit_svms(
                kernel, self._targets[learned], cost, Workers(), self._progress
            )
            responses = gram(bags[self.subset(size) & (self.folds == fold)], bags[learned], gamma) @ weights.T
            return {"best": np.argsort(-(responses + biases))[:, : SHORTLISTS[-1]]}

        best = np.full((len(self.folds), min(self._labels, SHORTLISTS[-1])), -1)
        for fold in FOLDS:
            found = kept(self._keep / f"svm-{size}-{fold}.npz", partial(classify, fold))
            best[self.subset(size) & (self.folds == fold)] = found["best"]
        return best

    def svm(self, size: int, top: int = 1) -> Mask:
        """Whether the right label is among the `top`, for every sketch of the subset."""
        return (self._shortlists(size)[:, :top] == self._targets[:, None]).any(1)[self.subset(size)]
