"""One path from an orientation field to each label's score, for training, files and live ink alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from inkbus.models.arrays import Bytes, Doubles, Floats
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
    image_of: Callable[[list[Doubles]], Bytes] | None = None
    """Draws the strokes, for a descriptor that reads an image in place of the field."""

    def view(self, field: Bytes, strokes: Iterable[Doubles]) -> Bytes:
        """What the descriptor reads of a drawing."""
        return field if self.image_of is None else self.image_of(list(strokes))

    def score(self, field: Bytes, seconds: dict[str, float], view: Bytes | None = None) -> Scores:
        """Notes in `seconds` how long each stage took. Without a `view`, the descriptor reads the field."""
        start = perf_counter()
        graph = self.vectoriser.descriptor(field if view is None else view)
        described = perf_counter()
        vector = self.vectoriser(field, graph)
        encoded = perf_counter()
        verdict = self.filter(vector)
        filtered = perf_counter()
        logits = self.ranking(graph, verdict)
        seconds["graph"], seconds["encoder"] = described - start, encoded - described
        seconds["filter"], seconds["matching"] = filtered - encoded, perf_counter() - filtered
        return Scores(field, graph, vector, verdict, logits)
