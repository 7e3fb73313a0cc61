"""Which drawings a model learns from, and which are held out to calibrate it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from inkbus.models.arrays import Indices
from inkbus.models.errors import TrainingError
from inkbus.models.ink import Drawing
from inkbus.models.progress import Progress, silent
from inkbus.models.training.corpus import Corpus, Paths, read_corpus

HELD_OUT_SHARE = 0.15
MAX_HELD_OUT = 50
"""Drawings of a label."""


@dataclass(frozen=True)
class Split:
    labels: tuple[str, ...]
    corpus: Corpus
    learned: Indices
    held_corpus: Corpus
    held: Indices

    def held_drawings(self) -> Iterator[Drawing]:
        for i in self.held:
            yield Drawing(self.held_corpus.strokes(i), self.labels[self.held_corpus.targets[i]], None, "", 0)


def read(
    paths: Paths,
    valid: Paths = (),
    extra: Paths = (),
    per_label: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
) -> Split:
    corpus, labels = read_corpus(paths, per_label, extra, progress=progress)
    if len(labels) < 2:
        raise TrainingError(f"a model needs two labels or more, and all the drawings are of {labels[0]!r}")
    everything = np.arange(len(corpus))
    if valid:
        held_corpus, _ = read_corpus(valid, MAX_HELD_OUT, labels=labels, progress=progress)
        return Split(labels, corpus, everything, held_corpus, np.arange(len(held_corpus)))
    rng, picks = np.random.default_rng(seed), []
    for number, label in enumerate(labels):
        own = np.flatnonzero((corpus.targets == number) & corpus.primary)
        if len(own) < 2:
            raise TrainingError(
                f"{label!r} has one drawing; a label needs one to learn from and one to hold out"
            )
        picks.append(rng.choice(own, int(np.clip(HELD_OUT_SHARE * len(own), 1, MAX_HELD_OUT)), replace=False))
    held = np.sort(np.concatenate(picks))
    return Split(labels, corpus, np.setdiff1d(everything, held), corpus, held)
