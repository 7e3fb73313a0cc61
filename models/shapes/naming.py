"""What a group of strokes is, by its own ink and by the roles that its strokes seem to have on the page."""

import numpy as np

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.grouping.sieve import probability
from inkbus.models.grouping.weights import linear, load_weights, relu
from inkbus.models.shapes import LABELS, NAMES, ROLE_OF
from inkbus.models.shapes.features import features
from inkbus.models.shapes.ink import Ink

MOST_STROKES = 16
"""No shape has more."""
SHAPES = LABELS.index("writing")
"""So many of the labels have a geometry, and they come first."""
ROLE_OF_LABEL = np.array([ROLE_OF[label] for label in LABELS])
NO_SHAPE = np.where(np.arange(len(LABELS)) < SHAPES, -30.0, 0.0)
"""In place of `looks`, for ink that is not worth measuring."""

_ANY_INK = -2.0
"""Writing and doodles can look like anything, so their log-probability by the ink is at least this."""


def looks(inks: list[Ink]) -> Doubles:
    """(inks, labels): log-probabilities by the ink alone."""
    weights, rows = load_weights(NAMES), np.array([features(ink) for ink in inks])
    hidden = relu(linear(weights, "2", relu(linear(weights, "0", rows))))
    return normalised(linear(weights, "4", hidden).astype(np.float64))


def normalised(logits: Doubles) -> Doubles:
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


def role_logs(log_odds: Floats) -> Floats:
    """(strokes, roles): log-probabilities, of which none rules a role out."""
    return np.asarray(np.log(0.002 + 0.998 * probability(log_odds)))


def probabilities(look: Doubles, roles: Floats, sizes: Indices) -> Doubles:
    """(groups, labels), from the groups' `looks`, the sums of their `role_logs` and their numbers of strokes.

    Strokes that are near each other err together, so their evidence grows only as the root of their number.
    """
    logits = look + roles[:, ROLE_OF_LABEL] / np.sqrt(sizes)[:, None]
    logits[:, SHAPES:] += np.maximum(0, _ANY_INK - look[:, SHAPES:])
    return np.exp(normalised(logits))
