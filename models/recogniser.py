"""One path from an orientation field to each label's score, for training, files and live ink alike."""

from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.features.graph import StarGraph
from inkbus.models.features.vector import Vectoriser
from inkbus.models.matching.confidence import Percentiles
from inkbus.models.matching.ranking import Ranking
from inkbus.models.matching.svm import Filter, Verdict


class Scores(NamedTuple):
    """All that follows from the ink alone, whatever the options."""

    field: Bytes
    graph: StarGraph
    vector: Bytes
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
        return Scores(field, graph, vector, verdict, logits)
