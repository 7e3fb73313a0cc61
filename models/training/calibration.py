"""Fitting on held-out drawings what turns scores into probabilities and percentiles."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.matching.confidence import QUANTILES, Percentiles, detail, log_odds, merit
from inkbus.models.recognition.recogniser import Query, Recogniser
from inkbus.models.training.augment import Variation
from inkbus.models.training.samples import Samples, draw
from inkbus.models.training.split import Split

ROUGH = Variation(warp=1.0, pen=0.4, habits=1.0)
ROUGH_UNFINISHED = 0.3
"""Live ink is often unfinished, or drawn with some habit, so held-out drawings count twice: as they are,
and so."""
UNKNOWN_SHARE = 0.25
"""Drawings of things without a label, for each held-out one. The first guess is wrong for all of them."""
ENOUGH_BELOW_USUAL = 3.5
"""A drawing is plain enough to see when its log-odds are within this of its label's median."""
_MIN_ROUGH = 1000
_MIN_OWN = 5
"""A label with fewer held-out drawings is measured against those of all labels."""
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


class _Judged(NamedTuple):
    terms: Floats
    """(samples, labels, gains): the logits for each gain alone."""
    truth: Indices
    details: Doubles


def uncalibrated(labels: int) -> Percentiles:
    return Percentiles(np.zeros((labels, QUANTILES), np.float32))


def calibrate(trials: list[Trial], rng: np.random.Generator) -> Calibration:
    recogniser, unknown = trials[0][0], trials[0][1].unknown
    ranking: Any = recogniser.ranking
    first, reads_fields = np.array(ranking.gains), recogniser.image_of is None
    plain = _judge([(own, draw(data.held_corpus, data.held, 0.0, Variation(), rng)) for own, data in trials])
    sets, held, strange = [plain], len(plain.truth), None
    if reads_fields:  # Variations are made as fields, and cannot be drawn as images.
        sets.append(_judge([(own, _rough(data, _MIN_ROUGH // len(trials), rng)) for own, data in trials]))
    if unknown is not None:
        strange = _judge([(recogniser, draw(unknown, np.arange(len(unknown)), 0.0, Variation(), rng))])

    def loss(log_ratios: Doubles) -> float:
        gains, total = np.exp(log_ratios) * first, (log_ratios**2).sum() / held
        for terms, truth, _ in sets:
            logs = log_softmax(terms @ gains, axis=1)
            total -= logs[np.arange(len(logs)), truth].mean() + _SMOOTHING / held * logs.mean() / 2
        if strange is not None:
            highest = np.exp(log_softmax(strange.terms @ gains, axis=1).max(1))
            total -= UNKNOWN_SHARE * np.log(1 + 1e-9 - highest).mean()
        return float(total)

    gains = np.exp(minimize(loss, np.zeros(len(first)), method="L-BFGS-B", options={"ftol": 1e-6}).x) * first
    return Calibration(gains.tolist(), _percentiles(plain, gains, reads_fields))


def _rough(data: Split, least: int, rng: np.random.Generator) -> Samples:
    return draw(
        data.held_corpus, np.resize(data.held, max(len(data.held), least)), ROUGH_UNFINISHED, ROUGH, rng
    )


def _judge(sets: list[tuple[Recogniser, Samples]]) -> _Judged:
    terms, details = [], []
    for recogniser, samples in sets:
        ranking: Any = recogniser.ranking
        for chunk in samples.chunks():
            for drawing, field in zip(chunk.chosen, chunk.fields(), strict=True):
                query = Query(field, chunk.corpus.strokes(drawing), match=False)
                [scores] = recogniser.score([query], [None], {})
                terms.append(ranking.terms(scores.graph, scores.verdict))
                details.append(detail(field))
    truth = np.concatenate([samples.corpus.targets[samples.chosen] for _, samples in sets])
    return _Judged(np.stack(terms), truth, np.array(details))


def _percentiles(held: _Judged, gains: Doubles, with_detail: bool) -> Percentiles:
    """Twenty drawings say where a label's middle is, but not its tails. Those are shared by all labels."""
    logits, truth = (held.terms @ gains).astype(np.float32), held.truth

    def medians(values: Doubles) -> Doubles:
        owns = (values[truth == label] for label in range(logits.shape[1]))
        return np.array([np.median(own if len(own) >= _MIN_OWN else values) for own in owns])

    values, enough = np.array([log_odds(row, label) for row, label in zip(logits, truth, strict=True)]), None
    if with_detail:
        enough = (medians(values) - ENOUGH_BELOW_USUAL).astype(np.float32)
        values = merit(values, enough[truth], held.details)
    middles = medians(values)
    spread = np.quantile(values - middles[truth], np.linspace(0, 1, QUANTILES), method="hazen")
    return Percentiles((middles[:, None] + spread).astype(np.float32), enough)
