"""Fitting on held-out drawings what turns scores into probabilities and percentiles."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.matching.confidence import QUANTILES, Percentiles, log_odds
from inkbus.models.matching.ranking import FusedRanking, Gains
from inkbus.models.recogniser import Recogniser
from inkbus.models.training.augment import Variation
from inkbus.models.training.samples import Samples, draw
from inkbus.models.training.split import Split

ROUGH = Variation(warp=1.0, pen=0.4)
ROUGH_UNFINISHED = 0.3
"""Live ink is often unfinished or a failed try, so held-out drawings count twice: as they are, and so."""
_MIN_ROUGH = 1000
FIRST_GAINS = Gains(3.0, 6.0, 15.0)
_SMOOTHING = 2.0
"""As if this many drawings had been wrong, so that a few easy ones do not promise certainty."""


def calibrate(
    recogniser: Recogniser, ranking: FusedRanking, data: Split, rng: np.random.Generator
) -> Recogniser:
    corpus, held = data.held_corpus, data.held
    clean = draw(corpus, held, 0.0, Variation(), rng)
    rough = draw(corpus, np.resize(held, max(len(held), _MIN_ROUGH)), ROUGH_UNFINISHED, ROUGH, rng)
    sets = [(_terms(recogniser, ranking, each), corpus.targets[each.chosen]) for each in (clean, rough)]

    def loss(log_ratios: Doubles) -> float:
        total = (log_ratios**2).sum() / len(held)
        for terms, truth in sets:
            logs = log_softmax(terms @ (np.exp(log_ratios) * FIRST_GAINS), axis=1)
            total -= logs[np.arange(len(logs)), truth].mean() + _SMOOTHING / len(held) * logs.mean() / 2
        return float(total)

    best = minimize(loss, np.zeros(len(FIRST_GAINS)), method="L-BFGS-B", options={"ftol": 1e-6})
    gains = np.exp(best.x) * FIRST_GAINS
    terms, truth = sets[0]
    percentiles = _percentiles((terms @ gains).astype(np.float32), truth)
    return replace(
        recogniser, ranking=replace(ranking, gains=Gains(*gains.tolist())), percentiles=percentiles
    )


def _terms(recogniser: Recogniser, ranking: FusedRanking, samples: Samples) -> Floats:
    """(samples, labels, gains): the logits for each gain alone. Logits are linear in the gains."""
    probes = [replace(ranking, gains=Gains(*unit)) for unit in np.eye(len(FIRST_GAINS)).tolist()]
    scored = (recogniser.score(field, {}) for chunk in samples.chunks() for field in chunk.fields())
    return np.stack([np.column_stack([probe(s.graph, s.verdict) for probe in probes]) for s in scored])


def _percentiles(logits: Floats, truth: Indices) -> Percentiles:
    odds = np.array([log_odds(row, label) for row, label in zip(logits, truth, strict=True)])
    levels, rows = np.linspace(0, 1, QUANTILES), []
    for label in range(logits.shape[1]):
        own = odds[truth == label]
        # A label with hardly any held-out drawings is measured against those of all labels.
        rows.append(np.quantile(own if len(own) >= 5 else odds, levels, method="hazen"))
    return Percentiles(np.array(rows, np.float32))
