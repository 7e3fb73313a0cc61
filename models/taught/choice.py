"""The answer, when taught labels rank among a model's own."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Mask
from inkbus.models.decision import among, answer, decide
from inkbus.models.matching.confidence import log_odds
from inkbus.models.recogniser import Recogniser, Scores
from inkbus.models.results import Options, Recognition
from inkbus.models.taught.examples import Examples
from inkbus.models.taught.likeness import evidence, log_total, merge
from inkbus.models.taught.traits import Reader, Traits
from inkbus.models.vocabulary import Named, Vocabulary

MEDIAN_ODDS, ODDS_SPREAD = 2.9, 2.7
"""The logistic distribution of a taught label's log-odds on other drawings of it, fitted with `WEIGHTS`."""
_USUAL_DOUBT = 0.5
_ANY_LABEL = np.zeros(1, np.float32)
"""One logit for all the model's own labels, where they are not scored."""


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
    alone: bool
    """Whether the options ask about new labels only."""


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
        (_, counts, examples), numbered = self._now()
        allowed = numbered.options.allowed
        if allowed is not None and not len(allowed):
            return Recognition([], sure=False)
        if not counts:
            return decide(self._recogniser, scores, numbered.options, is_dot)
        traits, (total, doubt) = self._reader.of_scores(scores), log_total(scores.logits)
        odds, own_odds = _odds(examples, traits, doubt, numbered)
        logits = own = merge(scores.logits, odds, total)
        if allowed is not None:
            ranked = scores.logits[allowed[: numbered.built_in]]
            if len(ranked) > 1:
                # Their own shortlist divides their chance anew, but leaves its sum as it was.
                anew = among(self._recogniser, scores, allowed[: numbered.built_in])
                ranked = anew + np.float32(log_total(ranked)[0] - log_total(anew)[0])
            own = merge(ranked, own_odds[allowed], total)
        # A signature looks like a scribble to the model, and is none once it has been taught.
        doubtful = is_dot or (scores.verdict.scribble and odds.max() < 0)
        return answer(numbered.vocabulary.labels, logits, own, numbered.options, doubtful, self._percentile)

    def shortcut(self) -> Callable[[Bytes, bool], Recognition] | None:
        """Where the model's own labels need no scores, what answers from the field, and `is_dot`, alone."""
        knowledge, numbered = self._now()
        return partial(self._decide_alone, knowledge.examples, numbered) if numbered.alone else None

    def _decide_alone(
        self, examples: Examples, numbered: _Numbered, field: Bytes, is_dot: bool
    ) -> Recognition:
        odds, own_odds = _odds(examples, self._reader.of_field(field), _USUAL_DOUBT, numbered)
        logits = merge(_ANY_LABEL, odds, 0.0)
        own = own_odds[numbered.options.allowed]
        return answer(numbered.vocabulary.labels, logits, own, numbered.options, is_dot, self._percentile)

    def _now(self) -> tuple[Knowledge, _Numbered]:
        knowledge, numbered = self._knowledge(), self._numbered
        if numbered is None or numbered.vocabulary is not knowledge.vocabulary:
            numbered = self._numbered = self._number(knowledge.vocabulary)
        return knowledge, numbered

    def _number(self, vocabulary: Vocabulary) -> _Numbered:
        options, everything = vocabulary.number(self._named), np.ones(len(vocabulary.labels), np.bool_)
        wanted = everything
        if options.allowed is not None:
            wanted = ~everything
            wanted[options.allowed] = True
        built_in = int(np.count_nonzero(wanted[: len(self._recogniser.labels)]))
        alone = not built_in and bool(wanted.any()) and options.target is None
        return _Numbered(vocabulary, options, everything, wanted, built_in, alone)

    def _percentile(self, logits: Floats, label: int) -> float:
        built_in = len(self._recogniser.labels)
        if label < built_in:
            return self._recogniser.percentiles(logits[:built_in], label)
        return 50 + 50 * math.tanh((log_odds(logits, label) - MEDIAN_ODDS) / (2 * ODDS_SPREAD))


def _odds(examples: Examples, traits: Traits, doubt: float, numbered: _Numbered) -> tuple[Floats, Floats]:
    """Among all labels, and among the allowed. These get a shortlist of their own if they lack the best."""
    odds = evidence(examples, traits, doubt, numbered.everything)
    if numbered.wanted[odds.argmax()]:
        return odds, odds
    return odds, evidence(examples, traits, doubt, numbered.wanted)
