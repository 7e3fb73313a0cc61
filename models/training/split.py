"""Which drawings a model learns from, and which are held out to calibrate it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from inkbus.models.arrays import Indices
from inkbus.models.errors import TrainingError
from inkbus.models.ink import Drawing
from inkbus.models.ink.folders import Skip
from inkbus.models.progress import Progress, silent
from inkbus.models.training.corpus import Corpus, Paths, read_corpus

HELD_OUT_SHARE = 0.15
MAX_HELD_OUT = 50
"""Drawings of a label."""
ENOUGH_HELD_OUT, MAX_ROTATIONS = 100, 5
"""With fewer held out in all, other drawings take turns at it."""


@dataclass(frozen=True)
class Split:
    labels: tuple[str, ...]
    corpus: Corpus
    learned: Indices
    held_corpus: Corpus
    held: Indices
    turns: Indices | None = None
    """For each drawing of `corpus`, the rotation that holds it out. None with a separate `held_corpus`."""
    unknown: Corpus | None = None
    """Drawings of things that the model has no label for."""

    def rotations(self) -> list["Split"]:
        """This split, and as many others as a fair report needs. No drawing is held out twice."""
        if self.turns is None:
            return [self]
        count = min(MAX_ROTATIONS, -(-ENOUGH_HELD_OUT // len(self.held)), self.turns.max() + 1)
        sides = (self.turns == turn for turn in range(count))
        return [replace(self, learned=np.flatnonzero(~held), held=np.flatnonzero(held)) for held in sides]

    def held_drawings(self) -> Iterator[Drawing]:
        for i in self.held:
            yield Drawing(self.held_corpus.strokes(i), self.labels[self.held_corpus.targets[i]], None, "", 0)


def ranks(targets: Indices) -> Indices:
    """For each drawing, how many of its label come before it."""
    order = np.argsort(targets, kind="stable")
    return np.asarray(
        (np.arange(len(order)) - np.searchsorted(targets[order], targets[order]))[np.argsort(order)]
    )


def read(
    paths: Paths,
    valid: Paths = (),
    extra: Paths = (),
    per_label: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
    on_skip: Skip | None = None,
) -> Split:
    corpus, labels = read_corpus(paths, per_label, extra, progress=progress, on_skip=on_skip)
    if len(labels) < 2:
        raise TrainingError(f"a model needs two labels or more, and all the drawings are of {labels[0]!r}")
    everything = np.arange(len(corpus))
    if valid:
        held_corpus, _ = read_corpus(valid, MAX_HELD_OUT, labels=labels, progress=progress, on_skip=on_skip)
        return Split(labels, corpus, everything, held_corpus, np.arange(len(held_corpus)))
    rng, turns = np.random.default_rng(seed), np.full(len(corpus), -1)
    for number, label in enumerate(labels):
        own = np.flatnonzero((corpus.targets == number) & corpus.primary)
        if len(own) < 2:
            raise TrainingError(
                f"{label!r} has one drawing; a label needs one to learn from and one to hold out"
            )
        turns[own] = rng.permutation(len(own)) // int(np.clip(HELD_OUT_SHARE * len(own), 1, MAX_HELD_OUT))
    return Split(labels, corpus, np.flatnonzero(turns != 0), corpus, np.flatnonzero(turns == 0), turns)
