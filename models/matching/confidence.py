"""From logits to what a kiosk or a game can act on: probabilities, `sure` and percentiles."""

import math
from dataclasses import dataclass

import numpy as np

from inkbus.models.arrays import Doubles, Floats
from inkbus.models.jit import brief_kernel

SURE = 0.75
"""The probability, among the allowed labels, from which a guess is sure."""
SURE_AMONG_ALL = 0.3
"""What it also needs among all labels. Under a short list, something else easily wins the first."""
QUANTILES = 21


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


@dataclass(frozen=True)
class Percentiles:
    quantiles: Floats
    """(labels, QUANTILES): evenly spaced quantiles of `log_odds` on each label's held-out drawings."""

    def __call__(self, logits: Floats, label: int) -> float:
        edges = self.quantiles[label]
        return float(np.interp(log_odds(logits, label), edges, np.linspace(0, 100, len(edges))))
