"""One path from an orientation field to ranked labels, for training, files and live ink alike."""

from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.features.graph import StarGraph
from inkbus.models.features.vector import Vectoriser
from inkbus.models.matching.confidence import SURE, SURE_AMONG_ALL, Percentiles, softmax
from inkbus.models.matching.ranking import Ranking, highest
from inkbus.models.matching.svm import Filter, Verdict
from inkbus.models.results import Guess, Options, Recognition, Target


class Scores(NamedTuple):
    """All that follows from the ink alone, whatever the options."""

    graph: StarGraph
    verdict: Verdict
    logits: Floats


@dataclass(frozen=True)
class Recogniser:
    """Its parts are replaceable. It holds no state, so threads may share it."""

    labels: tuple[str, ...]
    vectoriser: Vectoriser
    filter: Filter
    ranking: Ranking
    percentiles: Percentiles

    def score(self, field: Bytes, seconds: dict[str, float]) -> Scores:
        """Notes in `seconds` how long each stage took."""
        start = perf_counter()
        graph = self.vectoriser.descriptor(field)
        described = perf_counter()
        vector = self.vectoriser(field, graph)
        encoded = perf_counter()
        verdict = self.filter(vector)
        filtered = perf_counter()
        logits = self.ranking(graph, verdict)
        seconds["graph"], seconds["encoder"] = described - start, encoded - described
        seconds["filter"], seconds["matching"] = filtered - encoded, perf_counter() - filtered
        return Scores(graph, verdict, logits)

    def decide(self, scores: Scores, options: Options, is_dot: bool) -> Recognition:
        graph, verdict, logits = scores
        among_all = softmax(logits)
        allowed = options.allowed
        if allowed is None:
            numbers = highest(logits, options.top)
            shares = among_all[numbers].tolist()
        else:
            # The allowed labels have a shortlist of their own.
            own = self.ranking(
                graph, Verdict(verdict.scores[allowed], verdict.classes[allowed], verdict.scribble)
            )
            best = highest(own, options.top)
            numbers, shares = allowed[best], softmax(own)[best].tolist()
        guesses = [
            Guess(self.labels[number], share) for number, share in zip(numbers.tolist(), shares, strict=True)
        ]
        sure = (
            shares[0] >= SURE and among_all[numbers[0]] >= SURE_AMONG_ALL and not (verdict.scribble or is_dot)
        )
        if options.target is None:
            return Recognition(guesses, bool(sure))
        label = options.target
        rank = 1 + int((logits > logits[label]).sum())
        target = Target(self.labels[label], rank, float(among_all[label]), self.percentiles(logits, label))
        return Recognition(guesses, bool(sure), target)
