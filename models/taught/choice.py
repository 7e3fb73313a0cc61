"""The answer, when taught labels rank among a model's own."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Floats, Mask
from inkbus.models.decision import among, answer, decide
from inkbus.models.matching.confidence import log_odds
from inkbus.models.recogniser import Recogniser, Scores
from inkbus.models.results import Options, Recognition
from inkbus.models.taught.examples import Examples
from inkbus.models.taught.likeness import evidence, log_total, merge
from inkbus.models.taught.traits import Reader
from inkbus.models.vocabulary import Named, Vocabulary

MEDIAN_ODDS, ODDS_SPREAD = 2.0, 2.5
"""The logistic distribution of a taught label's log-odds on other drawings of it, fitted with `WEIGHTS`."""


class Knowledge(NamedTuple):
    """What has been taught at one moment. It never changes."""

    vocabulary: Vocabulary
    """The model's own labels, then the new ones."""
    counts: Mapping[str, int]
    examples: Examples


class _Numbered(NamedTuple):
    vocabulary: Vocabulary
    options: Options
    everything: Mask
    wanted: Mask
    built_in: int
    """How many of the allowed labels are the model's own."""


class Choice:
    """Options by name. They follow what is taught later, and pass over a label while it is forgotten."""

    def __init__(
        self, recogniser: Recogniser, reader: Reader, knowledge: Callable[[], Knowledge], named: Named
    ) -> None:
        self._recogniser = recogniser
        self._reader = reader
        self._knowledge = knowledge
        self._named = named
        self._numbered: _Numbered | None = None

    def decide(self, scores: Scores, is_dot: bool) -> Recognition:
        vocabulary, counts, examples = self._knowledge()
        numbered = self._numbered
        if numbered is None or numbered.vocabulary is not vocabulary:
            numbered = self._numbered = self._number(vocabulary)
        _, options, everything, wanted, built_in = numbered
        allowed = options.allowed
        if allowed is not None and not len(allowed):
            return Recognition([], sure=False)
        if not counts:
            return decide(self._recogniser, scores, options, is_dot)

        traits, total = self._reader.of_scores(scores), log_total(scores.logits)
        odds = evidence(examples, traits, everything)
        logits = own = merge(scores.logits, odds, total)
        first = odds.argmax()
        # A signature looks like a scribble to the model, and is none once it has been taught.
        doubtful = is_dot or (scores.verdict.scribble and odds[first] < 0)
        if allowed is not None:
            # The allowed labels have shortlists of their own, unless the best taught label is among them.
            odds = odds if wanted[first] else evidence(examples, traits, wanted)
            ranked = scores.logits[:0]
            if built_in:
                ranked = among(self._recogniser, scores, allowed[:built_in])
                ranked = ranked + (log_total(scores.logits[allowed[:built_in]]) - log_total(ranked))
            own = merge(ranked, odds[allowed], total)
        return answer(vocabulary.labels, logits, own, options, doubtful, self._percentile)

    def _number(self, vocabulary: Vocabulary) -> _Numbered:
        options, everything = vocabulary.number(self._named), np.ones(len(vocabulary.labels), np.bool_)
        wanted = everything
        if options.allowed is not None:
            wanted = ~everything
            wanted[options.allowed] = True
        built_in = int(np.count_nonzero(wanted[: len(self._recogniser.labels)]))
        return _Numbered(vocabulary, options, everything, wanted, built_in)

    def _percentile(self, logits: Floats, label: int) -> float:
        built_in = len(self._recogniser.labels)
        if label < built_in:
            return self._recogniser.percentiles(logits[:built_in], label)
        return 50 + 50 * math.tanh((log_odds(logits, label) - MEDIAN_ODDS) / (2 * ODDS_SPREAD))
