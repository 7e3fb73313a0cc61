"""What makes an object in a diagram.

A candidate is worth more the better it agrees with the links, and the better one label suits both its ink
and the roles of its strokes. The sketch recogniser is asked only about taught symbols.
"""

import math
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from inkbus.models.arrays import Doubles, Floats, Indices
from inkbus.models.features.frame import POINT_SIZE
from inkbus.models.grouping.candidates import Candidates
from inkbus.models.grouping.grouper import Asking, drawn_object
from inkbus.models.grouping.links import Linker, Links
from inkbus.models.grouping.page import Group, Page
from inkbus.models.grouping.weights import load_weights
from inkbus.models.matching.confidence import SURE, SURE_AMONG_ALL
from inkbus.models.recognition.jobs import Job
from inkbus.models.recognition.results import DrawnObject, Geometry, Guess, Options, Recognition, Target
from inkbus.models.recognition.scoring import Query
from inkbus.models.shapes import LABELS, LINKS, ROLE_OF, ROLES, naming
from inkbus.models.shapes.connectors import Relations
from inkbus.models.shapes.fitting import fit
from inkbus.models.shapes.ink import Ink

LINK_WEIGHT, ROLE_WEIGHT = 0.3, 0.5
"""Beside the log-probability by the ink, which has a weight of 1."""
SHAPELESS_COST = 2.0
"""Of a group that is writing or `other`."""
HOPELESS = 9.0
"""A candidate that its links and roles alone cost more than this is not measured as a shape."""
TAUGHT_WORTH = 4.0
"""For each stroke of a candidate that is certainly a taught symbol."""
_DISCORD = [7, 8]
"""The traits that sum how far a candidate's inner links are against it, and its outer links for more."""
_ITS_KIND = 0.2
"""The least probability, summed over the labels of its role, at which an object is given a geometry."""
_SPARE = 256
"""So many candidates are remembered, and four more for each stroke."""


@dataclass(slots=True)
class _Known:
    """What follows from a group's own ink. Each part is found when it is first needed."""

    look: Doubles | None = None
    taught: Guess | None = None
    """The recogniser's first label; with a probability of 0 unless it is taught."""
    shapes: dict[str, Geometry | None] = field(default_factory=dict)


class DiagramScorer:
    reads_context = True

    def __init__(self) -> None:
        self._linker = Linker(load_weights(LINKS))
        self._states: Floats = np.empty((0, 0), np.float32)
        self._known: dict[Group, _Known] = {}
        """The stalest first."""
        self._relations = Relations()

    def links(self, page: Page) -> Links:
        links = self._linker(page)
        self._states = links.states
        return links

    def values(self, job: Job, page: Page, links: Links, candidates: Candidates) -> Asking[Doubles]:
        sizes, roles = np.diff(candidates.starts), np.zeros((len(page.strokes), len(ROLES)), np.float32)
        places = candidates.members[candidates.starts[:-1][sizes == 1]]
        roles[places] = self._roles(places)
        by_links = -LINK_WEIGHT * np.expm1(candidates.traits[:, _DISCORD].astype(np.float64)).sum(1)
        by_role = by_links[:, None] + ROLE_WEIGHT * sizes[:, None] * candidates.pooled(roles)[:, : len(ROLES)]
        shapeless, shapely = by_role[:, ROLE_OF["writing"] :].max(1), by_role[:, : ROLE_OF["writing"]].max(1)
        values: Doubles = shapeless - SHAPELESS_COST
        is_small = sizes <= naming.MOST_STROKES

        asked = np.flatnonzero(is_small & (shapely > np.maximum(values, -HOPELESS - sizes)))
        looks = self._looks([page.group(candidates.places(c)) for c in asked.tolist()])
        as_shape = (looks + by_role[asked][:, naming.ROLE_OF_LABEL])[:, : naming.SHAPES]
        values[asked] = np.maximum(values[asked], np.logaddexp.reduce(as_shape, axis=1))

        if job.scorer.taught is not None:
            asked = np.flatnonzero(is_small & (by_links > -HOPELESS - sizes))
            guesses = yield from self._taught(job, [page.group(candidates.places(c)) for c in asked.tolist()])
            excess = (np.array([guess.probability for guess in guesses]) - SURE).clip(0) / (1 - SURE)
            values[asked] += TAUGHT_WORTH * excess * (sizes[asked] - 0.5)
        while len(self._known) > _SPARE + 4 * len(page.strokes):
            del self._known[next(iter(self._known))]
        return values

    def describe(self, job: Job, page: Page, groups: list[Group]) -> Asking[list[DrawnObject]]:
        sizes = np.array([len(group) for group in groups])
        places = page.numbers.searchsorted([stroke.number for group in groups for stroke in group])
        roles = np.add.reduceat(self._roles(places), sizes.cumsum() - sizes)
        # Several strokes that are plainly writing need no measuring, however often one more is added.
        is_writing = (sizes > 3) & (roles[:, ROLE_OF["writing"]] > -0.1 * sizes)
        is_measured = (sizes <= naming.MOST_STROKES) & ~is_writing
        looks = np.tile(naming.NO_SHAPE, (len(groups), 1))
        looks[is_measured] = self._looks(list(compress(groups, is_measured)))
        chances = naming.probabilities(looks, roles, sizes)
        if job.scorer.taught is not None:
            yield from self._taught(job, groups)
        rows = (dict(zip(LABELS, row, strict=True)) for row in chances.tolist())
        return [self._object(group, row, job.options) for group, row in zip(groups, rows, strict=True)]

    def relate(self, page: Page, objects: list[DrawnObject]) -> list[DrawnObject]:
        return self._relations(objects)

    def _roles(self, places: Indices) -> Floats:
        return naming.role_logs(self._linker.marks(self._states[places]))

    def _recall(self, group: Group) -> _Known:
        known = self._known[group] = self._known.pop(group) if group in self._known else _Known()
        return known

    def _looks(self, groups: list[Group]) -> Doubles:
        known = list(map(self._recall, groups))
        if new := [group for group in groups if self._known[group].look is None]:
            for group, look in zip(new, naming.looks(list(map(_ink, new))), strict=True):
                self._known[group].look = look
        return np.array([each.look for each in known]).reshape(-1, len(LABELS))

    def _taught(self, job: Job, groups: list[Group]) -> Asking[list[Guess]]:
        new = [group for group in groups if self._recall(group).taught is None]
        scores = yield [Query.of([stroke.points for stroke in group]) for group in new]
        for group, own in zip(new, scores, strict=True):
            best = job.scorer.taught_guess(own)
            self._known[group].taught = Guess(best.label, 0.0) if own.is_dot else best
        return [guess for group in groups if (guess := self._known[group].taught)]

    def _object(self, group: Group, chances: dict[str, float], options: Options) -> DrawnObject:
        known = self._recall(group)
        drawn = drawn_object(group, _decide(_with_taught(chances, known.taught), options))
        if math.dist(drawn.box[:2], drawn.box[2:]) <= POINT_SIZE:
            return drawn._replace(sure=False)
        label = drawn.labels[0].label if drawn.labels else "other"
        # A label that is first only among those allowed lends its geometry only to ink of its own kind.
        if (
            label not in LABELS[: naming.SHAPES]
            or sum(map(chances.__getitem__, ROLES[ROLE_OF[label]])) < _ITS_KIND
        ):
            return drawn
        if label not in known.shapes:
            known.shapes[label] = fit(label, _ink(group))
        if known.shapes[label] is None and chances[label]:
            return self._object(
                group, chances | {label: 0.0, "other": chances["other"] + chances[label]}, options
            )
        return drawn._replace(shape=known.shapes[label])


def _ink(group: Group) -> Ink:
    return Ink([stroke.points for stroke in group])


def _with_taught(chances: dict[str, float], taught: Guess | None) -> dict[str, float]:
    """The recogniser knows few plain shapes, so ink that is one needs more likeness to be a taught symbol."""
    if taught is None or not taught.probability:
        return chances
    against = (1 - taught.probability) * (4 - 3 * (chances["writing"] + chances["other"]))
    share = taught.probability / (taught.probability + against)
    chances = {label: chance * (1 - share) for label, chance in chances.items()}
    return chances | {taught.label: share + chances.get(taught.label, 0)}


def _decide(chances: dict[str, float], options: Options) -> Recognition:
    ranked = sorted(chances, key=chances.__getitem__, reverse=True)
    allowed = [each for each in ranked if each in (options.labels or chances) and each not in options.exclude]
    total = sum(map(chances.__getitem__, allowed)) or 1.0
    guesses = [Guess(label, chances[label] / total) for label in allowed[: options.top]]
    sure = bool(guesses) and guesses[0].probability >= SURE and chances[allowed[0]] >= SURE_AMONG_ALL
    if options.target is None:
        return Recognition(guesses, sure)
    chance = chances.get(options.target, 0.0)
    rank = 1 + sum(other > chance for other in chances.values())
    return Recognition(guesses, sure, Target(options.target, rank, chance, 100 * chance))
