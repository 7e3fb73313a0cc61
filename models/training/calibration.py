"""Fitting on held-out drawings what turns scores into probabilities and percentiles."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.matching.confidence import QUANTILES, Percentiles, log_odds
from inkbus.models.matching.ranking import FusedRanking
from inkbus.models.recogniser import Recogniser
from inkbus.models.training.augment import Variation
from inkbus.models.training.samples import Samples, draw
from inkbus.models.training.split import Split

ROUGH = Variation(warp=1.0, pen=0.4)
ROUGH_UNFINISHED = 0.3
"""Live ink is often unfinished or a failed try, so the held-out drawings count once as they are and once so."""
_MIN_ROUGH = 1000
_FIRST_GAINS = np.array([4.0, 10.0])
_SMOOTHING = 2.0
"""As if this many drawings had been wrong, so that a few easy ones do not promise certainty."""


class _Parts(NamedTuple):
    """Logits are `filter_gain * filtered + match_gain * matched`."""

    filtered: Floats
    matched: Floats
    truth: Indices


def calibrate(
    recogniser: Recogniser, ranking: FusedRanking, data: Split, rng: np.random.Generator
) -> Recogniser:
    corpus, held = data.held_corpus, data.held
    probe = replace(recogniser, ranking=replace(ranking, filter_gain=0.0, match_gain=1.0))
    clean = _parts(probe, draw(corpus, held, 0.0, Variation(), rng))
    rough = _parts(
        probe, draw(corpus, np.resize(held, max(len(held), _MIN_ROUGH)), ROUGH_UNFINISHED, ROUGH, rng)
    )

    def loss(log_gains: Doubles) -> float:
        total = 0.0
        for part in clean, rough:
            logs = log_softmax(_logits(part, np.exp(log_gains) * _FIRST_GAINS).astype(np.float64), axis=1)
            total -= logs[np.arange(len(logs)), part.truth].mean() + _SMOOTHING / len(held) * logs.mean() / 2
        return float(total + (log_gains**2).sum() / len(held))

    gains = (
        np.exp(minimize(loss, np.zeros(2), method="Nelder-Mead", options={"xatol": 0.005}).x) * _FIRST_GAINS
    )
    return replace(
        recogniser,
        ranking=replace(ranking, filter_gain=float(gains[0]), match_gain=float(gains[1])),
        percentiles=_percentiles(_logits(clean, gains), clean.truth),
    )


def _parts(probe: Recogniser, samples: Samples) -> _Parts:
    scored = [probe.score(field, {})[1:] for chunk in samples.chunks() for field in chunk.fields()]
    filtered = np.stack([verdict.scores for verdict, _ in scored])
    return _Parts(
        filtered, np.stack([logits for _, logits in scored]), samples.corpus.targets[samples.chosen]
    )


def _logits(parts: _Parts, gains: Doubles) -> Floats:
    return float(gains[0]) * parts.filtered + float(gains[1]) * parts.matched


def _percentiles(logits: Floats, truth: Indices) -> Percentiles:
    odds = np.array([log_odds(row, label) for row, label in zip(logits, truth, strict=True)])
    levels, rows = np.linspace(0, 1, QUANTILES), []
    for label in range(logits.shape[1]):
        own = odds[truth == label]
        # A label with hardly any held-out drawings is measured against those of all labels.
        rows.append(np.quantile(own if len(own) >= 5 else odds, levels, method="hazen"))
    return Percentiles(np.array(rows, np.float32))
