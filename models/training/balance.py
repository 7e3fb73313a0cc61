"""Shifting the SVMs' biases so that their scores compare. Each was fitted without regard to the others."""

import numpy as np
from scipy.special import softmax

from inkbus.models.arrays import Indices, SignedBytes
from inkbus.models.matching.ranking import KNEE
from inkbus.models.training.svm import Svms

_HIGH, _LOW = 4.0, 9.0
"""Logits per unit of response, above and below the knee."""
_PRIOR = 150.0
"""The curvature that holds a bias where the SVM put it."""


def balanced(svms: Svms, vectors: SignedBytes, classes: Indices) -> Svms:
    """One pass of online Newton steps on the cross-entropy over the classes. Samples come in random order."""
    labels = len(svms.biases) // 2
    shifts, curvature, start = np.zeros(2 * labels, np.float32), np.full(2 * labels, _PRIOR), 0
    for responses in svms.responses(vectors):
        above = responses[:, :-1] + (shifts - KNEE)
        slopes = np.where(above > 0, np.float32(_HIGH), np.float32(_LOW))
        shares = softmax(above * slopes, axis=1)
        curvature += (slopes**2 * shares * (1 - shares)).sum(0)
        shares[np.arange(len(shares)), classes[start : start + len(shares)]] -= 1
        shifts -= (slopes * shares).sum(0) / curvature
        start += len(shares)
    return Svms(svms.weights, svms.biases + np.pad(shifts, (0, 1)))
