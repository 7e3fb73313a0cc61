"""From logits to what a kiosk or a game can act on: probabilities, `sure` and percentiles."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from inkbus.models.arrays import Bytes, Doubles, Floats
from inkbus.models.jit import brief_kernel

SURE = 0.75
"""The probability, among the allowed labels, from which a guess is sure."""
SURE_UNASKED = 0.82
"""The same under the everyday prior. Unasked, people also draw what has no label, or only a part of it."""
SURE_AMONG_ALL = 0.3
"""What it also needs among all labels. Under a short list, something else easily wins the first."""
QUANTILES = 21
DETAIL = 2.5
"""What e times the ink is worth, in log-odds."""
_LEVELS = np.linspace(0, 100, QUANTILES)


@brief_kernel
def softmax(logits: Floats) -> Doubles:
    peak = logits[0]
    for logit in logits:
        peak = max(peak, logit)
    shares, total = np.empty(len(logits)), 0.0
    for i in range(len(logits)):
        shares[i] = math.exp(logits[i] - peak)
        total += shares[i]
    for i in range(len(logits)):
        shares[i] *= 1 / total
    return shares


def log_odds(logits: Floats, label: int) -> float:
    """A label against all others. Unlike a probability, it still tells excellent drawings apart."""
    others = np.delete(logits, label)
    peak = others.max()
    return float(logits[label] - peak - np.log(np.exp(others - peak).sum()))


def detail(field: Bytes) -> float:
    return math.log1p(int(field.sum()))


def merit(odds: ArrayLike, enough: ArrayLike, details: ArrayLike) -> Doubles:
    """How good a drawing of a label is, from its `log_odds` and its `detail`.

    The plainest emblem of a thing has the best odds: a cat's bare head beats the whole cat, which is a little
    like a tiger. So odds count only until they are `enough`, and detail decides from there on.
    """
    return np.asarray(np.multiply(DETAIL, details) - np.logaddexp(np.negative(odds), np.negative(enough)))


@dataclass(frozen=True)
class Percentiles:
    quantiles: Floats
    """(labels, QUANTILES): evenly spaced quantiles of `merit` on each label's held-out drawings."""
    enough: Floats | None = None
    """For each label. Without it, as in formats 1 and 2, the quantiles are those of `log_odds` alone."""

    def __call__(self, logits: Floats, label: int, field: Bytes) -> float:
        edges, value = self.quantiles[label], log_odds(logits, label)
        if self.enough is not None:
            value = float(merit(value, self.enough[label], detail(field)))
        return float(np.interp(value, edges, _LEVELS))
