"""Choose what Li, Song and Gong leave open (patch size, D, S_L and equation 2's scale), without fold 0.

One value moves at a time, while the mean average precision of matching rises. It takes some minutes.
"""

from functools import cache

import numpy as np

from benchmarks.common import arguments, heading, row
from benchmarks.tuberlin import sketches
from inkbus.models.papers.li2013.descriptors import BinaryPatterns, PatchHog, SelfSimilarity
from inkbus.models.papers.li2013.image import image_of
from inkbus.models.papers.li2013.two_step import Exemplars, Tolerances
from inkbus.models.training.split import ranks

AXES = {
    "Patch": (30, 40, 60, 80, 100, 120, 140, 160),
    "D": (2, 4, 8, 16, 32),
    "Spread": (30, 45, 60, 90, 130, 180, 260),
    "Steepness": (0.5, 1, 2, 3, 5, 8, 12),
}
START = (3, 3, 3, 3)


def climb(merit, at: tuple[int, ...]) -> tuple[int, ...]:
    start = at
    for axis, values in enumerate(AXES.values()):
        for step in 1, -1:
            while 0 <= at[axis] + step < len(values):
                further = (*at[:axis], at[axis] + step, *at[axis + 1 :])
                if merit(further) <= merit(at):
                    break
                at = further
    return at if at == start else climb(merit, at)


def tune(kind: type, images: list[np.ndarray], targets: np.ndarray) -> None:
    queries, gallery = (np.flatnonzero(side) for side in (ranks(targets) < 5, ranks(targets) >= 5))

    @cache
    def graphs(patch: int, spacing: int) -> Exemplars:
        return Exemplars.of(list(map(kind(patch, spacing), images)))

    def settings(at: tuple[int, ...]) -> list[float]:
        return [values[i] for values, i in zip(AXES.values(), at, strict=True)]

    @cache
    def precision(at: tuple[int, ...], spacing: int = 2) -> float:
        patch, nearest, *others = settings(at)
        # D is a share of the nodes, of which there are some three times as many at the closer spacing.
        known, within = graphs(patch, spacing), Tolerances(nearest * (3 if spacing == 1 else 1), *others)
        scores = np.array([known.match(known.graph(query), gallery, within)[0] for query in queries])
        right = targets[gallery][np.argsort(-scores)] == targets[queries, None]
        return float((right.cumsum(1) / np.arange(1, len(gallery) + 1))[right].mean())

    best = climb(precision, START)
    row(kind.__name__, *settings(best), f"{precision(best):.1%}", f"{precision(best, 1):.1%}")


def main() -> None:
    corpus, _, folds = sketches(arguments(__doc__).parse_args().data)
    used = np.flatnonzero((folds != 0) & (corpus.targets % 6 == 0) & (ranks(corpus.targets) < 20))
    images = [image_of(corpus.strokes(i)) for i in used]
    heading("Descriptor", *AXES, "mAP", "With a node at every sample point")
    for kind in PatchHog, SelfSimilarity, BinaryPatterns:
        tune(kind, images, corpus.targets[used])


if __name__ == "__main__":
    main()
