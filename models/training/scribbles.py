"""Random scribbles, made by program, from which a model learns what is no drawing at all."""

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.training.corpus import Corpus


def scribbles(count: int, target: int, rng: np.random.Generator) -> Corpus:
    return Corpus.of((_scribble(rng), target, False) for _ in range(count))


def _scribble(rng: np.random.Generator) -> list[Doubles]:
    kind = rng.integers(4)
    strokes = int(rng.choice([1, 1, 1, 2, 3, 4, 6, 10]))
    size = int(np.exp(rng.uniform(np.log(12), np.log(200))))
    box = np.exp(rng.normal(0, 0.25, 2))
    return [_stroke(kind, max(2, size // strokes), rng) * box for _ in range(strokes)]


def _stroke(kind: np.integer | int, size: int, rng: np.random.Generator) -> Doubles:
    start = rng.uniform(0, 1, 2)
    if kind == 0:  # straight jumps all over the page
        return rng.uniform(0, 1, (size, 2))
    if kind == 1:  # a drunken walk
        return np.asarray(start + rng.normal(0, rng.uniform(0.02, 0.15), (2 * size, 2)).cumsum(0))
    if kind == 2:  # a pen that keeps turning
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, rng.uniform(0.4, 1.2), 3 * size).cumsum()
        steps = rng.uniform(0.02, 0.1) * np.column_stack([np.cos(heading), np.sin(heading)])
        return np.asarray(start + steps.cumsum(0))
    corners = rng.uniform(0, 1, (size + 1, 2))  # loops all over the page
    for _ in range(3):
        corners = (
            np.stack([3 * corners[:-1] + corners[1:], corners[:-1] + 3 * corners[1:]], 1).reshape(-1, 2) / 4
        )
    return corners
