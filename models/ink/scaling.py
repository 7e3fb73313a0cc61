"""Fitting a drawing into a square picture."""

from collections.abc import Sequence

import numpy as np

from inkbus.models.arrays import Doubles


def fitted(strokes: Sequence[Doubles], span: float, middle: float) -> list[list[float]]:
    """Each stroke as Pillow draws it, with the drawing `span` pixels across. A dot gets two points."""
    points = np.concatenate([stroke[:, :2] for stroke in strokes])
    low, high = points.min(0), points.max(0)
    scale = span / max((high - low).max(), 1e-12)
    paths = [
        ((stroke[:, :2] - (low + high) / 2) * scale + middle).round().ravel().tolist() for stroke in strokes
    ]
    return [path[:2] + path for path in paths]
