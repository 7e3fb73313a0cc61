"""Scoring ink, and deciding on the answer, by the built-in labels and the taught examples together."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from inkbus.models.arrays import Floats, Indices, Mask
from inkbus.models.matching.confidence import SURE, SURE_AMONG_ALL, SURE_UNASKED, log_odds, softmax
from inkbus.models.matching.ranking import highest
from inkbus.models.recognition.recogniser import Query, Recogniser, Scores
from inkbus.models.recognition.results import Guess, Options, Recognition, Target
from inkbus.models.recognition.taught.likeness import Taught, log_total, merge
from inkbus.models.recognition.vocabulary import Vocabulary

__all__ = ["Query", "Scorer", "Scores"]

BATCH = 64
"""Queries that are scored at once. More would leave the processor's cache."""
MEDIAN_ODDS, ODDS_SPREAD = 3.0, 2.2
"""The logistic distribution of a taught label's log-odds on other drawings of it, fitted with `WEIGHTS`."""
MOSTLY = 2 / 3
"""A list in which every label has examples, and more than this share are new, is the user's own set. One
of them that shares its name with a built-in label, such as `line`, then goes by its examples alone."""
_USUAL_DOUBT = 0.5
_ANY_LABEL = Options(top=1, prior="even")
_ZERO = np.zeros(1, np.float32)


class Selection(NamedTuple):
    """What some options mean in one vocabulary's numbers."""

    wanted: Mask
    target: int | None
    allowed: Indices | None = None
    """Where `wanted` is true; None if the options allow every label."""
    built_in: Indices | None = None
    """Those of them that need matching."""
    is_own_set: bool = False
    prior: Floats | None = None


class Scorer:
    """A model at one moment. It never changes, so threads may share it."""

    def __init__(self, recogniser: Recogniser, vocabulary: Vocabulary, taught: Taught | None = None) -> None:
        self.recogniser = recogniser
        self.vocabulary = vocabulary
        """The built-in labels, then the new ones."""
        self.taught = taught
        self._selections: WeakKeyDictionary[Options, Selection] = WeakKeyDictionary()
        self._everything = Selection(np.ones(len(vocabulary.labels), np.bool_), None)
        self._everyday = self._everything._replace(prior=recogniser.prior)

    def score(self, queries: Sequence[Query], seconds: dict[str, float] | None = None) -> list[Scores]:
        """Adds to `seconds` how long each stage took."""
        found, seconds = [], {} if seconds is None else seconds
        for start in range(0, len(queries), BATCH):
            batch, allowed = [], []
            for query in queries[start : start + BATCH]:
                selection = self._everything if query.options is None else self.select(query.options)
                by_examples = selection.is_own_set and selection.target is None
                batch.append(query._replace(match=False) if by_examples else query)
                allowed.append(selection.built_in if query.match else None)
            found += self.recogniser.score(batch, allowed, seconds)
        return found

    def decide(self, scores: Scores, options: Options) -> Recognition:
        """The same, whichever `match` and `options` the query had."""
        selection = self.select(options)
        allowed, target, labels = selection.allowed, selection.target, self.vocabulary.labels
        if allowed is not None and not len(allowed):
            return Recognition([], sure=False)
        logits, own, doubtful = self._logits(scores, selection)
        among_all, best = softmax(logits), highest(own, min(options.top, len(own)))
        if allowed is None:
            numbers, shares = best.tolist(), among_all[best].tolist()
        else:
            numbers, shares = allowed[best].tolist(), softmax(own)[best].tolist()
        guesses = list(map(Guess._make, zip(map(labels.__getitem__, numbers), shares, strict=True)))
        least = SURE if selection.prior is None else SURE_UNASKED
        sure = bool(shares[0] >= least and among_all[numbers[0]] >= SURE_AMONG_ALL)
        sure = sure and not (doubtful or scores.is_dot)
        if target is None:
            return Recognition(guesses, sure)
        rank = 1 + int((logits > logits[target]).sum())
        percentile = self._percentile(scores, logits, target, selection.prior)
        return Recognition(guesses, sure, Target(labels[target], rank, float(among_all[target]), percentile))

    def is_taught(self, label: str) -> bool:
        return self.taught is not None and label in self.taught.counts

    def taught_guess(self, scores: Scores) -> Guess:
        """The first guess among all labels, with a probability of 0 unless its label is taught."""
        [best] = self.decide(scores, _ANY_LABEL).labels
        return best if self.is_taught(best.label) else Guess(best.label, 0.0)

    def select(self, options: Options) -> Selection:
        if options.labels is None and not options.exclude and options.target is None:
            return self._everything if options.prior == "even" else self._everyday
        selection = self._selections.get(options)
        if selection is None:
            selection = self._selections[options] = self._select(options)
        return selection

    def _select(self, options: Options) -> Selection:
        find, labels = self.vocabulary.find, self.vocabulary.labels
        target = None if options.target is None else find(options.target)
        # Whoever names labels or a target has told people what to draw.
        usual = "everyday" if options.labels is None and options.target is None else "even"
        prior = self.recogniser.prior if (options.prior or usual) == "everyday" else None
        if options.labels is None and not options.exclude:
            return self._everything._replace(target=target, prior=prior)
        wanted = np.full(len(labels), options.labels is None)
        for names, value in (options.labels or (), True), (options.exclude, False):
            wanted[[number for number in map(find, names) if number is not None]] = value
        allowed, built_in = np.flatnonzero(wanted), np.flatnonzero(wanted[: len(self.recogniser.labels)])
        is_own_set = (
            self.taught is not None
            and len(allowed) - len(built_in) > MOSTLY * len(allowed)
            and all(labels[number] in self.taught.counts for number in built_in)
        )
        needs_matching = len(built_in) > 1 and not is_own_set
        return Selection(wanted, target, allowed, built_in if needs_matching else None, is_own_set, prior)

    def _logits(self, scores: Scores, selection: Selection) -> tuple[Floats, Floats, bool]:
        """Those of all labels and of the allowed ones, and whether the drawing is a scribble."""
        allowed, prior, taught = selection.allowed, selection.prior, self.taught
        if taught is not None and selection.is_own_set and selection.target is None:
            odds, own_odds = taught.odds(scores, _USUAL_DOUBT, selection.wanted)
            # One more logit, of 0, stands for all the built-in labels.
            return np.concatenate((odds, _ZERO)), own_odds[allowed], False
        scores = self.recogniser.matched(scores, selection.built_in)
        logits = own = scores.logits if prior is None else scores.logits + prior
        if allowed is not None:
            own = before = logits[selection.wanted[: len(logits)]]
            if selection.built_in is not None and scores.allowed_logits is not None:
                own = scores.allowed_logits + (0 if prior is None else prior[selection.built_in])
                if taught is not None:  # Their own shortlist divides their chance anew, but keeps its sum.
                    own = own + np.float32(log_total(before)[0] - log_total(own)[0])
        if taught is None:
            return logits, own, scores.verdict.scribble
        total, doubt = log_total(logits)[0], log_total(scores.logits)[1]
        odds, own_odds = taught.odds(scores, doubt, selection.wanted)
        logits = merge(logits, odds, total)
        if allowed is None:
            own = logits
        else:
            own = own_odds[allowed] if selection.is_own_set else merge(own, own_odds[allowed], total)
        # A signature looks like a scribble to the model, and is none once it has been taught.
        return logits, own, scores.verdict.scribble and odds.max() < 0

    def _percentile(self, scores: Scores, logits: Floats, label: int, prior: Floats | None) -> float:
        built_in = len(self.recogniser.labels)
        if label < built_in:
            even = logits[:built_in] if prior is None else logits[:built_in] - prior
            return self.recogniser.percentiles(even, label, scores.field)
        return 50 + 50 * math.tanh((log_odds(logits, label) - MEDIAN_ODDS) / (2 * ODDS_SPREAD))
