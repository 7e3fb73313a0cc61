"""What makes an object in a scene.

The sieve rules out most candidates by their geometry. The recogniser is asked about the few that are left,
and a last network, the judge, weighs its answers.
"""

from pathlib import Path

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.grouping.candidates import Candidates
from inkbus.models.grouping.evidence import among_rivals, evidence_of, shortlist
from inkbus.models.grouping.grouper import Asking, drawn_object
from inkbus.models.grouping.links import Linker, Links
from inkbus.models.grouping.page import Group, Page
from inkbus.models.grouping.sieve import features_of, log_odds_of, probability
from inkbus.models.grouping.weights import load_weights
from inkbus.models.recognition.jobs import Job
from inkbus.models.recognition.results import DrawnObject, Options
from inkbus.models.recognition.scoring import Query, Scorer, Scores

LINKS, SIEVE, JUDGE = (Path(__file__).with_name(f"scene_{name}.npz") for name in ("links", "sieve", "judge"))

EARSHOT = 0.3
"""Short, so that an object stays as it is while the user draws elsewhere."""
OBJECT_COST = 0.03
"""Taken off each object's probability, so that ink which is like nothing stays in few pieces."""
TAUGHT_WORTH = 1.0
"""For each stroke of a candidate that is certainly a taught symbol, so that it outweighs its parts."""
_SPARE = 128
"""The recogniser's answers are remembered for so many candidates, and two more for each stroke."""


class SceneScorer:
    reads_context = False

    def __init__(self) -> None:
        self._linker = Linker(load_weights(LINKS), EARSHOT)
        self._known: dict[Group, tuple[tuple[float, ...], float]] = {}
        """A candidate's evidence, and how surely it is a taught symbol. The stalest first."""
        self._fresh: dict[Group, Scores] = {}
        """Of the candidates that were just asked about. They are too large to keep."""

    def links(self, page: Page) -> Links:
        return self._linker(page)

    def values(self, job: Job, page: Page, links: Links, candidates: Candidates) -> Asking[Doubles]:
        features = features_of(candidates, links)
        log_odds, is_allowed = log_odds_of(load_weights(SIEVE), features), candidates.in_tree.copy()
        asked, as_taught = shortlist(candidates, log_odds), np.zeros(len(log_odds))
        if len(asked):
            yield from self._ask(job, groups := [page.group(candidates.places(c)) for c in asked.tolist()])
            evidence, taught = zip(*(self._known[group] for group in groups), strict=True)
            heard = among_rivals(candidates, asked, log_odds[asked], np.array(evidence, np.float32))
            judged = log_odds_of(load_weights(JUDGE), np.concatenate([heard, features[asked]], 1))
            log_odds[asked], is_allowed[asked] = judged, True
            as_taught[asked] = TAUGHT_WORTH * np.array(taught) * (np.diff(candidates.starts)[asked] - 0.5)
        while len(self._known) > _SPARE + 2 * len(page.strokes):
            del self._known[next(iter(self._known))]
        return np.where(is_allowed, probability(log_odds) + as_taught - OBJECT_COST, -np.inf)

    def describe(self, job: Job, page: Page, groups: list[Group]) -> Asking[list[DrawnObject]]:
        scores, self._fresh = self._fresh, {}
        scores |= yield from _scores_of([group for group in groups if group not in scores], job.options)
        return [drawn_object(group, job.scorer.decide(scores[group], job.options)) for group in groups]

    def relate(self, page: Page, objects: list[DrawnObject]) -> list[DrawnObject]:
        return objects

    def _ask(self, job: Job, groups: list[Group]) -> Asking[None]:
        self._fresh = yield from _scores_of([group for group in groups if group not in self._known], None)
        for group, scores in self._fresh.items():
            self._known[group] = evidence_of(scores.logits, scores.verdict), _taught_share(job.scorer, scores)
        for group in groups:
            self._known[group] = self._known.pop(group)


def _scores_of(groups: list[Group], options: Options | None) -> Asking[dict[Group, Scores]]:
    scores = yield [Query.of([stroke.points for stroke in group], options=options) for group in groups]
    return dict(zip(groups, scores, strict=True))


def _taught_share(scorer: Scorer, scores: Scores) -> float:
    return 0.0 if scorer.taught is None else scorer.taught_guess(scores).probability ** 2
