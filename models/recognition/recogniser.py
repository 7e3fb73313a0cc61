"""One path from orientation fields to the built-in labels' scores, for training, files and live ink alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Floats, Indices
from inkbus.models.features.field import field_of, flattened, new_field
from inkbus.models.features.graph import Graphs, StarGraph
from inkbus.models.features.hog import Hog
from inkbus.models.features.vector import Vectoriser
from inkbus.models.matching.confidence import Percentiles
from inkbus.models.matching.ranking import FusedRanking, Ranking
from inkbus.models.matching.svm import Filter, SvmFilter, Verdict
from inkbus.models.recognition.results import STAGES, Options


class Query(NamedTuple):
    """Some ink to be scored as one thing."""

    field: Bytes
    strokes: Iterable[Doubles] = ()
    """For a recogniser that reads an image in place of the field."""
    is_dot: bool = False
    match: bool = True
    """Whether ensemble matching follows the filter."""
    options: Options | None = None
    """Those that it will be decided under, so that one matching serves their labels too."""

    @classmethod
    def of(cls, strokes: Sequence[Doubles], match: bool = True, options: Options | None = None) -> "Query":
        """None of the strokes may be empty."""
        field = new_field()
        return cls(field, strokes, field_of(*flattened(strokes), field), match, options)


class Scores(NamedTuple):
    field: Bytes
    is_dot: bool
    graph: StarGraph
    vector: Bytes
    verdict: Verdict
    logits: Floats
    """Of the built-in labels. Unless `matched`, they are the filter's alone."""
    matched: bool
    allowed: Indices | None = None
    allowed_logits: Floats | None = None
    """Of the `allowed` labels, which have a shortlist of their own."""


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
    prior: Floats | None = None
    """What is added to each label's logit for how often people draw it unasked."""

    def view(self, field: Bytes, strokes: Iterable[Doubles]) -> Bytes:
        """What the descriptor reads of a drawing."""
        return field if self.image_of is None else self.image_of(list(strokes))

    def score(
        self, queries: Sequence[Query], allowed: Sequence[Indices | None], seconds: dict[str, float]
    ) -> list[Scores]:
        """Each query with its `allowed` labels. Adds to `seconds` how long each stage took."""
        hog, svm, ranking = self.vectoriser.descriptor, self.filter, self.ranking
        if not (isinstance(hog, Hog) and isinstance(svm, SvmFilter) and isinstance(ranking, FusedRanking)):
            return [self._score_one(*pair, seconds) for pair in zip(queries, allowed, strict=True)]
        # inkbus's own parts take the whole batch in one kernel each, so the GIL is seldom handed over.
        start = perf_counter()
        fields = np.array([query.field for query in queries]) if queries[1:] else queries[0].field[None]
        graphs, vectors = hog.describe_all(fields, self.vectoriser.width)
        described = perf_counter()
        if self.vectoriser.encoder is not None:
            self.vectoriser.encoder.encode_all(fields, vectors)
        encoded = perf_counter()
        scores, classes, scribbles = svm.judge_all(vectors)
        filtered = perf_counter()
        logits, own = ranking.rank_all(graphs, scores, classes, [query.match for query in queries], allowed)
        _add(seconds, start, described, encoded, filtered, perf_counter())
        # Copies, or one row that a canvas remembers would keep its whole batch in memory.
        return [
            Scores(
                query.field,
                query.is_dot,
                StarGraph(graphs.descriptors[i, :count].copy(), graphs.places[i, :count].copy()),
                vectors[i].copy(),
                Verdict(scores[i].copy(), classes[i].copy(), bool(scribbles[i])),
                logits[i].copy(),
                query.match,
                allowed[i],
                own[i],
            )
            for i, (query, count) in enumerate(zip(queries, graphs.counts.tolist(), strict=True))
        ]

    def matched(self, scores: Scores, allowed: Indices | None) -> Scores:
        """With whatever matching they still lack for the `allowed` labels."""
        if scores.matched and (allowed is None or allowed is scores.allowed):
            return scores
        graph, verdict, logits, own = scores.graph, scores.verdict, scores.logits, None
        if isinstance(self.ranking, FusedRanking):
            graphs = Graphs(graph.descriptors[None], graph.places[None], np.array([len(graph.places)]))
            rows = verdict.scores[None], verdict.classes[None]
            [logits], [own] = self.ranking.rank_all(graphs, *rows, [True], [allowed])
        else:
            logits = logits if scores.matched else self.ranking(graph, verdict)
            if allowed is not None:
                among = Verdict(verdict.scores[allowed], verdict.classes[allowed], verdict.scribble)
                own = self.ranking(graph, among)
        return scores._replace(logits=logits, matched=True, allowed=allowed, allowed_logits=own)

    def _score_one(self, query: Query, allowed: Indices | None, seconds: dict[str, float]) -> Scores:
        start = perf_counter()
        graph = self.vectoriser.descriptor(self.view(query.field, query.strokes))
        described = perf_counter()
        vector = self.vectoriser(query.field, graph)
        encoded = perf_counter()
        verdict = self.filter(vector)
        filtered = perf_counter()
        scores = Scores(query.field, query.is_dot, graph, vector, verdict, verdict.scores, matched=False)
        scores = self.matched(scores, allowed) if query.match else scores
        _add(seconds, start, described, encoded, filtered, perf_counter())
        return scores


def _add(seconds: dict[str, float], *times: float) -> None:
    for i in range(1, len(times)):
        seconds[STAGES[i]] = seconds.get(STAGES[i], 0.0) + times[i] - times[i - 1]
