"""What the filter knows beside its samples: the encoder's own head, and which mistakes cost more."""

import numpy as np

from inkbus.models.arrays import Floats
from inkbus.models.training.svm import Svms

HEAD_SHARE = 0.8
"""The head saw many times the samples that the SVMs do, and saw them before the encoder knew them."""
UNFINISHED_HANDICAP = 0.15
"""Taken off unfinished classes' responses. It trades early guesses for right ones on finished drawings."""
SCRIBBLE_MARGIN = 0.5
"""Added to the scribbles' response, so that what only resembles one is not `sure` either."""
_LOGITS_PER_MARGIN, _MEAN_RESPONSE = 5.0, -1.4


def toward_head(svms: Svms, head: Floats) -> Svms:
    """Both are linear in the code, so this costs nothing when serving. The scribbles' SVM stays as it is."""
    rows = np.column_stack([svms.weights, svms.biases])
    theirs = np.zeros_like(rows)
    theirs[:, -head.shape[1] :] = (head - head.mean(0)) / _LOGITS_PER_MARGIN
    theirs[:, -1] += _MEAN_RESPONSE
    rows[:-1] += HEAD_SHARE * (theirs - rows)[:-1]
    return Svms(rows[:, :-1].copy(), rows[:, -1].copy())


def with_costs(svms: Svms) -> Svms:
    """After the prototypes are refined, which would otherwise learn to undo it."""
    biases = svms.biases.copy()
    biases[len(biases) // 2 : -1] -= UNFINISHED_HANDICAP
    biases[-1] += SCRIBBLE_MARGIN
    return Svms(svms.weights, biases)
