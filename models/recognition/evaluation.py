"""How good a model is on labelled drawings."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from inkbus.models.arrays import Doubles, Mask
from inkbus.models.errors import InkError
from inkbus.models.features.field import flattened
from inkbus.models.ink import Drawing
from inkbus.models.progress import Progress, silent
from inkbus.models.recognition.model import Model
from inkbus.models.training.augment import beginning

TOP = (1, 3, 5, 10)
BINS = 15
LISTED = 10


@dataclass(frozen=True)
class Confusion:
    label: str
    guess: str
    count: int


@dataclass(frozen=True)
class Report:
    drawings: int
    skipped: int
    """Drawings without a label that the model knows."""
    top: dict[int, float]
    calibration_error: float
    sure: float
    right_when_sure: float | None
    worst_labels: dict[str, float]
    confusions: list[Confusion]


def first_share(strokes: list[Doubles], share: float) -> list[Doubles]:
    """The first `share` of a drawing's ink, by length."""
    if share >= 1 or not strokes:
        return strokes
    points, starts = beginning(*flattened(strokes), share)
    return np.split(points, starts[1:-1])


def calibration_error(probabilities: Doubles, right: Mask) -> float:
    """The mean gap between the top label's probability and its accuracy, over equal bins of probability."""
    bins = np.minimum(probabilities * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - right)).sum() / len(bins))


def evaluate(
    model: Model,
    drawings: Iterable[Drawing],
    share: float = 1.0,
    progress: Progress = silent,
    prior: str | None = None,
) -> Report:
    return evaluate_each(((model, drawing) for drawing in drawings), share, progress, prior)


def evaluate_each(
    pairs: Iterable[tuple[Model, Drawing]],
    share: float = 1.0,
    progress: Progress = silent,
    prior: str | None = None,
) -> Report:
    """One report on drawings that each have their own model, as in cross-validation."""
    options = cache(lambda model: model.options(top=max(TOP), prior=prior))
    ranks, probabilities, sure = [], [], []
    seen: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    confused: Counter[tuple[str, str]] = Counter()
    count = 0
    for count, (model, drawing) in enumerate(pairs, 1):
        progress("Evaluating", count, None)
        if drawing.label is None or (number := model.scorer.vocabulary.find(drawing.label)) is None:
            continue
        label = model.labels[number]
        result = model.recognize(first_share(drawing.strokes, share), options(model))
        guesses = [guess.label for guess in result.labels]
        ranks.append(guesses.index(label) + 1 if label in guesses else max(TOP) + 1)
        probabilities.append(result.labels[0].probability if guesses else 0.0)
        sure.append(result.sure)
        seen[label] += 1
        hits[label] += ranks[-1] == 1
        if ranks[-1] > 1 and guesses:
            confused[label, guesses[0]] += 1
    if not ranks:
        raise InkError(
            f"none of the {count} drawings has a label (a `word`, or its folder's name) that the model knows"
        )
    rank = np.array(ranks)
    worst = sorted((hits[label] / seen[label], label) for label in seen)[:LISTED]
    return Report(
        drawings=len(rank),
        skipped=count - len(rank),
        top={k: float((rank <= k).mean()) for k in TOP},
        calibration_error=calibration_error(np.array(probabilities), rank == 1),
        sure=float(np.mean(sure)),
        right_when_sure=float((rank[sure] == 1).mean()) if any(sure) else None,
        worst_labels={label: accuracy for accuracy, label in worst},
        confusions=[Confusion(*pair, times) for pair, times in confused.most_common(LISTED)],
    )
