"""The endless stream of varied fields that the encoder learns from."""

from dataclasses import dataclass

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Indices
from inkbus.models.training.augment import Variation
from inkbus.models.training.corpus import Corpus
from inkbus.models.training.scribbles import scribbles
from inkbus.models.training.stages import classes_of, random_shares

SIZE = 256
"""Fields that go through the network together. More would not fit the processor's cache."""
SCRIBBLES, SCRIBBLE_POOL = 3, 12_000
"""How many of those are scribbles, and from how many these are taken."""
MAX_REPEATS = 3.0
"""How much oftener than usual the drawings of a rare label may come."""
EXTRA_WEIGHT, EXTRA_SHARE = 1.5, 0.5
"""An extra drawing comes this much oftener, for its other style, until a label's add this share to it."""


@dataclass(frozen=True)
class Schedule:
    epochs: float = 80
    seed: int = 0
    unfinished: float = 0.42
    """The share of samples that are cut short."""
    variation: Variation = Variation(warp=1.0, mirror=0.25, pen=0.4, habits=1.1)  # noqa: RUF009 (a tuple)
    weight_decay: float = 0.02
    fading_extra: float = 0.0
    """For extra drawings that outnumber the others: their share of the first batch, which then falls
    to none. Epochs count the others alone."""


def weights(corpus: Corpus, labels: int) -> Doubles:
    """How often each drawing comes in an epoch, so that no label crowds out another."""
    own, extra = (
        np.bincount(corpus.targets[part], minlength=labels) for part in (corpus.primary, ~corpus.primary)
    )
    usual = np.median(own)
    own_weights = np.minimum(MAX_REPEATS, usual / np.maximum(own, 1))
    extra_weights = np.minimum(EXTRA_WEIGHT, EXTRA_SHARE * usual / np.maximum(extra, 1))
    return np.where(corpus.primary, own_weights[corpus.targets], extra_weights[corpus.targets])


class Batches:
    def __init__(self, corpus: Corpus, labels: int, schedule: Schedule) -> None:
        self._corpus, self._labels, self._schedule = corpus, labels, schedule
        fading = ~corpus.primary & (schedule.fading_extra > 0)
        self._fading, self._weights = np.flatnonzero(fading), weights(corpus, labels) * ~fading
        self.epoch_size = max(1, int(self._weights.sum()))
        self._scribbles = scribbles(
            corpus,
            np.arange(len(corpus)),
            SCRIBBLE_POOL,
            2 * labels,
            np.random.default_rng([schedule.seed, 3]),
        )
        self._epoch, self._order = -1, np.empty(0, np.int64)

    def batch(self, number: int, warp: float, left: float, rng: np.random.Generator) -> tuple[Bytes, Indices]:
        """Fields and their classes. `warp` scales the schedule's; `left` is the share of the run to come."""
        schedule, size = self._schedule, SIZE - SCRIBBLES
        chosen = self._drawings(number * size, size)
        if len(self._fading):
            count = round(size * schedule.fading_extra * left)
            chosen = np.concatenate([rng.choice(self._fading, count), chosen[count:]])
        noise = rng.integers(len(self._scribbles), size=SCRIBBLES)
        shares = random_shares(self._corpus, chosen, schedule.unfinished, rng)
        variation = schedule.variation._replace(warp=warp * schedule.variation.warp)
        seed = int(rng.integers(2**31))
        fields = (
            self._corpus.fields(chosen, shares, variation, seed),
            self._scribbles.fields(noise, 1, variation, seed),
        )
        truth = classes_of(self._corpus.targets[chosen], shares, self._labels), self._scribbles.targets[noise]
        return np.concatenate(fields), np.concatenate(truth)

    def _drawings(self, start: int, count: int) -> Indices:
        """A stretch of the endless order in which each epoch is a fresh shuffle."""
        epoch, offset = divmod(start, self.epoch_size)
        if epoch != self._epoch:
            rng = np.random.default_rng([self._schedule.seed, 0, epoch])
            mixed = rng.permutation(len(self._weights))
            # Even steps along the weights take each drawing as often as its weight says, to within one.
            taken = np.cumsum(self._weights[mixed]).searchsorted(np.arange(self.epoch_size) + rng.random())
            self._epoch, self._order = epoch, rng.permutation(mixed.take(taken, mode="clip"))
        head = self._order[offset : offset + count]
        if len(head) == count:
            return head
        return np.concatenate([head, self._drawings(start + len(head), count - len(head))])
