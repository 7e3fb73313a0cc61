"""The varied copies of a corpus that the filter and the prototypes learn from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Indices
from inkbus.models.training.augment import Variation
from inkbus.models.training.corpus import Corpus
from inkbus.models.training.stages import classes_of, random_shares

_CHUNK = 2048


class Samples(NamedTuple):
    """Drawings of a corpus, each cut to a share of its ink. Fields are made on demand, the same each time."""

    corpus: Corpus
    chosen: Indices
    shares: Doubles
    variation: Variation
    seed: int

    def classes(self, labels: int) -> Indices:
        return classes_of(self.corpus.targets[self.chosen], self.shares, labels)

    def chunks(self) -> Iterator["Samples"]:
        for start in range(0, len(self.chosen), _CHUNK):
            yield self.take(slice(start, start + _CHUNK))._replace(seed=self.seed + start)

    def take(self, part: slice | Indices) -> "Samples":
        """Some of the samples. A field is the same as before only where the part begins a chunk."""
        return self._replace(chosen=self.chosen[part], shares=self.shares[part])

    def fields(self) -> Bytes:
        return self.corpus.fields(self.chosen, self.shares, self.variation, self.seed)


def draw(
    corpus: Corpus, chosen: Indices, unfinished: float, variation: Variation, rng: np.random.Generator
) -> Samples:
    shares = random_shares(corpus, chosen, unfinished, rng)
    return Samples(corpus, chosen, shares, variation, int(rng.integers(2**30)))


def evenly(corpus: Corpus, among: Indices, per_label: int, rng: np.random.Generator) -> Indices:
    """`per_label` of each label's drawings, none repeated before all are used, in random order."""
    targets = corpus.targets[among]
    picks = [np.resize(rng.permutation(among[targets == label]), per_label) for label in np.unique(targets)]
    return rng.permutation(np.concatenate(picks))
