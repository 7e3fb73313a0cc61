"""Fit the constants in models/taught: what each cue is worth, and the spread of the log-odds.

Lessons are simulated with model-made symbols, and with TU-Berlin's labels that the default model has
not seen. What must not be mistaken for them are Quick, Draw!'s `valid` drawings, other symbols, and
TU-Berlin's sketches of built-in labels. The gestures that benchmarks/teaching.py reports on take no part.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import logistic

from benchmarks import common
from inkbus.models import Model
from inkbus.models.arrays import Doubles
from inkbus.models.recognition.model import checked_strokes
from inkbus.models.recognition.taught.likeness import CUES, SHORTLIST, compare
from inkbus.models.recognition.taught.table import ExampleTable
from inkbus.models.recognition.taught.traits import Reader, Traits
from inkbus.models.training import default_data

Ink = list[Doubles]
Seen = tuple[Traits, float]
"""A drawing, and the model's doubt of its own best label for it."""
LESSONS, LABELS, TRIES, MOST = 40, 16, 4, 30
"""Simulated users; labels that each teaches; drawings of each label that are then tried; and the
most examples of a label."""
OTHERS = 8
"""Drawings of built-in labels for each one of a taught label. It sets how easily a taught label wins."""
NOTHING = SHORTLIST
"""The right answer for a drawing of something that was not taught."""


def tu_berlin(data: Path, model: Model, half: int) -> tuple[dict[str, list[Ink]], list[tuple[str, Ink]]]:
    """Things that the model has no label for, by name; and sketches of its own labels in the same style.

    Every other one of each: half 0 to tune, half 1 to report.
    """
    unknown, built_in = defaultdict(list), []
    for part, label, ink in default_data.tu_berlin(data, set(model.labels)):
        if part == "unknown":
            unknown[label].append(ink)
        else:
            built_in.append((label, ink))
    return {label: unknown[label] for label in sorted(unknown)[half::2]}, built_in[half::2]


def symbol(rng: np.random.Generator) -> Ink:
    """A few lines and arcs between the points of a 3 by 3 grid."""
    strokes = []
    for _ in range(rng.integers(2, 5)):
        corners = np.transpose(np.divmod(rng.choice(9, rng.integers(2, 4), replace=False), 3)) / 2
        if rng.random() < 0.3:
            angles = np.pi / 2 * (rng.integers(4) + np.linspace(0, rng.integers(2, 5), 24))
            strokes.append(corners[0] / 2 + rng.choice([0.25, 0.5]) * np.c_[np.cos(angles), np.sin(angles)])
        else:
            strokes.append(np.concatenate(np.linspace(corners[:-1], corners[1:], 12, axis=1)))
    return strokes


def redrawn(ink: Ink, rng: np.random.Generator) -> Ink:
    """As another hand might: each stroke a little astray, and the whole slanted and bent."""
    points = np.concatenate(ink)[:, :2]
    low, size = points.min(0), np.ptp(points, axis=0).max() or 1.0
    slant, waves = np.eye(2) + rng.normal(0, 0.1, (2, 2)), rng.normal(0, 3, (2, 2))
    phases, heights = rng.uniform(0, 2 * np.pi, 2), rng.normal(0, 0.05, 2)
    strokes = []
    for stroke in ink:
        unit = (stroke[:, :2] - low) / size
        unit += (unit - unit.mean(0)) @ rng.normal(0, 0.07, (2, 2)) + rng.normal(0, 0.03, 2)
        strokes.append((unit + heights * np.sin(unit @ waves + phases)) @ slant)
    return strokes


def trials(
    reader: Reader, sets: list[list[Seen]], others: list[Seen], rng: np.random.Generator
) -> Iterator[tuple[Doubles, int]]:
    """One user's: the shortlist's cues, and the place on it of the right label."""
    counts, tried = rng.choice([[1, 1], [3, 3], [1, 8], [10, MOST]]), [(each, -1) for each in others]
    taught, owners = [], []
    for label, drawings in enumerate(sets):
        count, order = rng.integers(*counts, endpoint=True), rng.permutation(len(drawings))
        taught += [drawings[i][0] for i in order[:count]]
        owners += [label] * count
        tried += [(drawings[i], label) for i in order[-TRIES:]]
    examples = ExampleTable.none(reader.width).plus(taught, owners, [""] * len(owners))
    for seen, label in tried:
        _, shortlist, cues, _ = compare(examples, *seen, np.ones(len(sets), np.bool_))
        if label < 0 or label in shortlist:
            yield cues, NOTHING if label < 0 else shortlist.tolist().index(label)


def simulate(data: Path) -> tuple[Doubles, np.ndarray]:
    rng, model = np.random.default_rng(0), Model.load()
    reader, even = Reader(model.recogniser), model.options(prior="even")

    def read(ink: Ink) -> Seen:
        return reader.of_ink(checked_strokes(ink)), 1 - model.recognize(ink, even).labels[0].probability

    built_in = [read(drawing.strokes) for drawing in common.quickdraw(data, "valid")]
    unknown, alike = tu_berlin(data, model, 0)
    things, same_style = [list(map(read, inks)) for inks in unknown.values()], [read(ink) for _, ink in alike]
    found = []
    for _ in range(LESSONS):
        symbols = [symbol(rng) for _ in range(LABELS)]
        strangers = [read(redrawn(symbol(rng), rng)) for _ in range(LABELS)]
        for sets, others in (
            ([[read(redrawn(ink, rng)) for _ in range(MOST + TRIES)] for ink in symbols], strangers),
            (things, [same_style[i] for i in rng.integers(len(same_style), size=OTHERS * LABELS * TRIES)]),
        ):
            others += [built_in[i] for i in rng.integers(len(built_in), size=OTHERS * LABELS * TRIES)]
            found += trials(reader, sets, others, rng)
    cues, truth = zip(*found, strict=True)
    return np.array(cues), np.array(truth)


def log_odds(weights: Doubles, cues: Doubles, truth: np.ndarray) -> Doubles:
    """Of the right answer against the others."""
    logits, rows = np.pad(cues @ weights, ((0, 0), (0, 1))), np.arange(len(truth))
    right = logits[rows, truth]
    logits[rows, truth] = -np.inf
    return right - logsumexp(logits, axis=1)


def main() -> None:
    cues, truth = simulate(common.arguments(__doc__).parse_args().data)
    fit = minimize(lambda w: np.logaddexp(0, -log_odds(w, cues, truth)).mean(), np.zeros(len(CUES)))
    median, spread = logistic.fit(log_odds(fit.x, cues, truth)[truth != NOTHING])
    common.heading(*CUES, "MEDIAN_ODDS", "ODDS_SPREAD", "loss")
    common.row(*np.round([*fit.x, median, spread], 1), f"{fit.fun:.4f}")


if __name__ == "__main__":
    main()
