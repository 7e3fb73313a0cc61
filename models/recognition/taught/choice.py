"""The answer, when taught labels rank among a model's own."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Floats, Indices, Mask
from inkbus.models.matching.confidence import log_odds
from inkbus.models.recognition.decision import among, answer, decide
from inkbus.models.recognition.recogniser import Recogniser, Scores
from inkbus.models.recognition.results import Options, Recognition
from inkbus.models.recognition.taught.examples import Examples
from inkbus.models.recognition.taught.likeness import evidence, log_total, merge
from inkbus.models.recognition.taught.traits import Reader, Traits
from inkbus.models.recognition.vocabulary import Named, Vocabulary

MEDIAN_ODDS, ODDS_SPREAD = 2.9, 2.7
"""The logistic distribution of a taught label's log-odds on other drawings of it, fitted with `WEIGHTS`."""
MOSTLY = 2 / 3
"""A list in which every label has examples, and more than this share are new, is the user's own set. One
of them that shares its name with a built-in label, such as `line`, then goes by its examples alone."""
_USUAL_DOUBT = 0.5
_ZERO = np.zeros(1, np.float32)


class Knowledge(NamedTuple):
    """What has been taught at one moment. It never changes."""

    vocabulary: Vocabulary
    """The model's own labels, then the new ones."""
    counts: Mapping[str, int]
    examples: Examples


class _Numbered(NamedTuple):
    counts: Mapping[str, int]
    """Of the knowledge that this was made for."""
    labels: tuple[str, ...]
    options: Options
    everything: Mask
    wanted: Mask
    own_set: bool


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
        examples, numbered = self._now()
        allowed = numbered.options.allowed
        if allowed is not None and not len(allowed):
            return Recognition([], sure=False)
        if not numbered.counts:
            return decide(self._recogniser, scores, numbered.options, is_dot)
        traits, (total, doubt) = self._reader.of_scores(scores), log_total(scores.logits)
        odds, own_odds = _odds(examples, traits, doubt, numbered)
        logits = own = merge(scores.logits, odds, total)
        if allowed is not None:
            own = own_odds[allowed]
            if not numbered.own_set:
                own = merge(self._built_in(scores, allowed), own, total)
        # A signature looks like a scribble to the model, and is none once it has been taught.
        doubtful = is_dot or (scores.verdict.scribble and odds.max() < 0)
        return answer(numbered.labels, logits, own, numbered.options, doubtful, self._percentile)

    def shortcut(self) -> Callable[[Bytes, bool], Recognition] | None:
        """Where the model's own labels need no scores, what answers from the field, and `is_dot`, alone."""
        examples, numbered = self._now()
        is_enough = numbered.own_set and numbered.options.target is None
        return partial(self._decide_alone, examples, numbered) if is_enough else None

    def _decide_alone(
        self, examples: Examples, numbered: _Numbered, field: Bytes, is_dot: bool
    ) -> Recognition:
        odds, own_odds = _odds(examples, self._reader.of_field(field), _USUAL_DOUBT, numbered)
        # One more logit, of 0, stands for all the model's own labels.
        logits, own = np.concatenate((odds, _ZERO)), own_odds[numbered.options.allowed]
        return answer(numbered.labels, logits, own, numbered.options, is_dot, self._percentile)

    def _built_in(self, scores: Scores, allowed: Indices) -> Floats:
        """Logits for those of the allowed labels that are the model's own."""
        built_in = allowed[: allowed.searchsorted(len(scores.logits))]
        logits = scores.logits[built_in]
        if len(logits) < 2:
            return logits
        # Their own shortlist divides their chance anew, but leaves its sum as it was.
        anew = among(self._recogniser, scores, built_in)
        return anew + np.float32(log_total(logits)[0] - log_total(anew)[0])

    def _now(self) -> tuple[Examples, _Numbered]:
        (vocabulary, counts, examples), numbered = self._knowledge(), self._numbered
        if numbered is None or numbered.counts is not counts:
            numbered = self._numbered = self._number(vocabulary, counts)
        return examples, numbered

    def _number(self, vocabulary: Vocabulary, counts: Mapping[str, int]) -> _Numbered:
        options, labels = vocabulary.number(self._named), vocabulary.labels
        wanted = everything = np.ones(len(labels), np.bool_)
        own_set = False
        if options.allowed is not None:
            wanted = ~everything
            wanted[options.allowed] = True
            built_in = np.flatnonzero(wanted[: len(self._recogniser.labels)])
            own_set = len(options.allowed) - len(built_in) > MOSTLY * len(options.allowed)
            own_set = own_set and all(labels[number] in counts for number in built_in)
        return _Numbered(counts, labels, options, everything, wanted, own_set)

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
