"""The mode of a canvas with many objects. It keeps what it found, and redoes only what changed."""

import weakref
from collections.abc import Callable, Generator
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import Protocol, TypeVar

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.grouping.candidates import MAX_REGION, Candidates, candidates_in, regions_of
from inkbus.models.grouping.choosing import choose
from inkbus.models.grouping.links import Links
from inkbus.models.grouping.page import Group, Page, box_round
from inkbus.models.recognition.jobs import Job, Steps
from inkbus.models.recognition.results import DrawnObject, Options, Recognition, last_drawn
from inkbus.models.recognition.scoring import Query, Scorer, Scores

T = TypeVar("T")
Asking = Generator[list[Query], list[Scores], T]
"""Work that may ask the recogniser on its way, as in `jobs.Steps`."""


class GroupScorer(Protocol):
    """What makes an object, in one mode. Each canvas has its own, and a new one when a label is taught.

    Its answers must follow from the page alone, whatever it remembers.
    """

    reads_context: bool
    """Whether a group must be described again when the row of one of its strokes in `links` changes."""

    def links(self, page: Page) -> Links: ...

    def values(self, job: Job, page: Page, links: Links, candidates: Candidates) -> Asking[Doubles]:
        """The choice with the highest sum wins. -inf rules a candidate out, but no lone stroke may have it.

        A region's values must depend only on its own strokes and their rows of `links`, and on no option.
        """

    def describe(self, job: Job, page: Page, groups: list[Group]) -> Asking[list[DrawnObject]]:
        """Each is kept while its strokes and the options stay the same."""

    def relate(self, page: Page, objects: list[DrawnObject]) -> list[DrawnObject]:
        """The last pass, over all the objects by id."""


def drawn_object(group: Group, found: Recognition) -> DrawnObject:
    numbers = [stroke.number for stroke in group]
    return DrawnObject(numbers[0], numbers, box_round(group), found.sure, found.labels, found.target)


class Grouper:
    def __init__(self, new_scorer: Callable[[], GroupScorer]) -> None:
        self._new_scorer = new_scorer
        self._scorer = new_scorer()
        self._model: weakref.ref[Scorer] | None = None
        self._options: Options | None = None
        self._page = Page.empty()
        self._newest = -1
        """The highest version that a row of the links has had."""
        self._regions: dict[bytes, list[Group]] = {}
        """The chosen groups, by the versions of a region's rows."""
        self._objects: dict[Group, DrawnObject] = {}

    def recognize(self, job: Job) -> Steps:
        if self._model is not None and self._model() is not job.scorer:
            self._scorer, self._regions, self._objects = self._new_scorer(), {}, {}
            self._newest = -1
        options = replace(job.options, groups=())
        if options != self._options:
            self._objects = {}
        self._model, self._options = weakref.ref(job.scorer), options
        page = self._page = self._page.changed({number: job.strokes.get(number) for number in job.changed})

        groups = _overruled((yield from self._group(job, page)), page, job.options.groups)
        yield from self._describe(job, page, groups)
        self._objects = {group: self._objects[group] for group in groups}
        objects = self._scorer.relate(page, sorted(self._objects.values(), key=attrgetter("id")))
        last = last_drawn(objects)
        return Recognition(last.labels, last.sure, last.target, objects)

    def _group(self, job: Job, page: Page) -> Asking[list[Group]]:
        links = self._scorer.links(page)
        if self._scorer.reads_context:
            fresh = set(page.group((links.versions > self._newest).nonzero()[0]))
            self._objects = {group: each for group, each in self._objects.items() if fresh.isdisjoint(group)}
            self._newest = max(self._newest, links.versions.max())
        places, starts = regions_of(links)
        versions, width = links.versions[places].tobytes(), links.versions.itemsize
        keys = [versions[start:stop] for start, stop in pairwise((starts * width).tolist())]
        changed = [i for i, key in enumerate(keys) if key not in self._regions]
        batch: dict[bytes, Indices] = {}
        for i in changed:
            batch[keys[i]] = places[starts[i] : starts[i + 1]]
            if i == changed[-1] or sum(map(len, batch.values())) >= MAX_REGION // 2:
                chosen = yield from self._choose(job, page, links, list(batch.values()))
                self._regions.update(zip(batch, chosen, strict=True))
                # Now, while the scorer still has what it asked of the recogniser.
                yield from self._describe(job, page, [group for groups in chosen for group in groups])
                batch = {}
        self._regions = {key: self._regions[key] for key in keys}
        return [group for groups in self._regions.values() for group in groups]

    def _choose(
        self, job: Job, page: Page, links: Links, regions: list[Indices]
    ) -> Asking[list[list[Group]]]:
        candidates = candidates_in(page, links, regions)
        values = yield from self._scorer.values(job, page, links, candidates)
        return [[page.group(candidates.places(c)) for c in chosen] for chosen in choose(candidates, values)]

    def _describe(self, job: Job, page: Page, groups: list[Group]) -> Asking[None]:
        new = [group for group in groups if group not in self._objects]
        for start in range(0, len(new), MAX_REGION):
            part = new[start : start + MAX_REGION]
            self._objects.update(zip(part, (yield from self._scorer.describe(job, page, part)), strict=True))


def _overruled(groups: list[Group], page: Page, wanted: tuple[tuple[int, ...], ...]) -> list[Group]:
    """The user's groups take their strokes out of the others. They are sorted, and share no stroke."""
    if not wanted:
        return groups
    visible = {stroke.number: stroke for stroke in page.strokes}
    theirs = [tuple(visible[number] for number in numbers if number in visible) for numbers in wanted]
    taken = {stroke for group in theirs for stroke in group}
    rest = [
        g if taken.isdisjoint(g) else tuple(stroke for stroke in g if stroke not in taken) for g in groups
    ]
    return [group for group in theirs + rest if group]
