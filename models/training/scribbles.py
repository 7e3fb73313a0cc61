"""What is no one thing, made by program: random scribbles, and drawings that stand side by side."""

import numpy as np

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.training.corpus import Corpus


def scribbles(drawings: Corpus, among: Indices, count: int, target: int, rng: np.random.Generator) -> Corpus:
    made = (_scribble(rng) if i % 3 else _side_by_side(drawings, among, rng) for i in range(count))
    return Corpus.of((strokes, target, False) for strokes in made)


def _side_by_side(drawings: Corpus, among: Indices, rng: np.random.Generator) -> list[Doubles]:
    """Two or three, of like sizes, in a rough row."""
    row, left = [], 0.0
    for drawing in among[rng.integers(len(among), size=rng.choice([2, 2, 3]))]:
        strokes = drawings.strokes(drawing)
        points = np.concatenate(strokes)
        scale = rng.uniform(0.65, 1) / max(np.ptp(points, axis=0).max(), 1e-9)
        place = np.array([left, rng.normal(0, 0.3)])
        row += [(stroke - (points[:, 0].min(), points[:, 1].max())) * scale + place for stroke in strokes]
        left += np.ptp(points[:, 0]) * scale + rng.uniform(0.05, 0.5)
    return row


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
