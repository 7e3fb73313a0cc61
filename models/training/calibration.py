"""Fitting on held-out drawings what turns scores into probabilities and percentiles."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.matching.confidence import QUANTILES, Percentiles, log_odds
from inkbus.models.recognition.recogniser import Query, Recogniser
from inkbus.models.training.augment import Variation
from inkbus.models.training.samples import Samples, draw
from inkbus.models.training.split import Split

ROUGH = Variation(warp=1.0, pen=0.4)
ROUGH_UNFINISHED = 0.3
"""Live ink is often unfinished or a failed try, so held-out drawings count twice: as they are, and so."""
_MIN_ROUGH = 1000
_SMOOTHING = 2.0
"""As if this many drawings had been wrong, so that a few easy ones do not promise certainty."""

Trial = tuple[Recogniser, Split]
"""A recogniser, and the split that it was fitted on. Its ranking has `gains`, and `terms` that they weigh."""


class Calibration(NamedTuple):
    gains: list[float]
    percentiles: Percentiles

    def applied(self, recogniser: Recogniser) -> Recogniser:
        ranking: Any = recogniser.ranking
        gained = replace(ranking, gains=ranking.gains._make(self.gains))
        return replace(recogniser, ranking=gained, percentiles=self.percentiles)


def uncalibrated(labels: int) -> Percentiles:
    return Percentiles(np.zeros((labels, QUANTILES), np.float32))


def calibrate(trials: list[Trial], rng: np.random.Generator) -> Calibration:
    ranking: Any = trials[0][0].ranking
    first = np.array(ranking.gains)
    sets = [_terms([(own, draw(data.held_corpus, data.held, 0.0, Variation(), rng)) for own, data in trials])]
    if trials[0][0].image_of is None:  # Variations are made as fields, and cannot be drawn as images.
        sets.append(_terms([(own, _rough(data, _MIN_ROUGH // len(trials), rng)) for own, data in trials]))
    held = len(sets[0][1])

    def loss(log_ratios: Doubles) -> float:
        total = (log_ratios**2).sum() / held
        for terms, truth in sets:
            logs = log_softmax(terms @ (np.exp(log_ratios) * first), axis=1)
            total -= logs[np.arange(len(logs)), truth].mean() + _SMOOTHING / held * logs.mean() / 2
        return float(total)

    gains = np.exp(minimize(loss, np.zeros(len(first)), method="L-BFGS-B", options={"ftol": 1e-6}).x) * first
    terms, truth = sets[0]
    return Calibration(gains.tolist(), _percentiles((terms @ gains).astype(np.float32), truth))


def _rough(data: Split, least: int, rng: np.random.Generator) -> Samples:
    return draw(
        data.held_corpus, np.resize(data.held, max(len(data.held), least)), ROUGH_UNFINISHED, ROUGH, rng
    )


def _terms(sets: list[tuple[Recogniser, Samples]]) -> tuple[Floats, Indices]:
    """(samples, labels, gains): the logits for each gain alone; and each sample's label."""
    found = []
    for recogniser, samples in sets:
        ranking: Any = recogniser.ranking
        for chunk in samples.chunks():
            for drawing, field in zip(chunk.chosen, chunk.fields(), strict=True):
                query = Query(field, chunk.corpus.strokes(drawing), match=False)
                [scores] = recogniser.score([query], [None], {})
                found.append(ranking.terms(scores.graph, scores.verdict))
    return np.stack(found), np.concatenate([samples.corpus.targets[samples.chosen] for _, samples in sets])


def _percentiles(logits: Floats, truth: Indices) -> Percentiles:
    odds = np.array([log_odds(row, label) for row, label in zip(logits, truth, strict=True)])
    levels, rows = np.linspace(0, 1, QUANTILES), []
    for label in range(logits.shape[1]):
        own = odds[truth == label]
        # A label with hardly any held-out drawings is measured against those of all labels.
        rows.append(np.quantile(own if len(own) >= 5 else odds, levels, method="hazen"))
    return Percentiles(np.array(rows, np.float32))
