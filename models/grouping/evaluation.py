"""How well objects are found and named, on pages whose objects are known."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from inkbus.models.errors import InkError
from inkbus.models.grouping.page import measure
from inkbus.models.ink import Drawing, LabelledObject
from inkbus.models.labels import label_key
from inkbus.models.progress import Progress, silent
from inkbus.models.recognition.results import DrawnObject, Recognition

SHARED_INK = 0.9
"""An object is found by a group that shares this much of their joint ink, by length."""
LISTED = 10


@dataclass(frozen=True)
class LabelScore:
    label: str
    objects: int
    found: float
    named: float


@dataclass(frozen=True)
class PageReport:
    pages: int
    skipped: int
    """Drawings with neither objects nor a label."""
    objects: int
    groups: int
    """How many objects the pages were taken to have."""
    found: float
    named: float
    """The share of all objects that are found and have their label first."""
    commonest_labels: list[LabelScore]


def true_objects(page: Drawing) -> tuple[LabelledObject, ...]:
    """A drawing with a label and no list of objects is one object."""
    if page.objects or page.label is None or not page.strokes:
        return page.objects
    return (LabelledObject(page.label, tuple(range(len(page.strokes)))),)


def matches(page: Drawing, groups: list[DrawnObject]) -> list[DrawnObject | None]:
    """For each of the page's true objects, the group that finds it."""
    lengths = measure(page.strokes).lengths
    lengths += 1e-6 * (lengths.max() or 1)  # An object may be all dots.
    owners = np.empty(len(lengths), np.int64)
    for number, group in enumerate(groups):
        owners[group.strokes] = number
    ink, found = np.bincount(owners, lengths), []
    for each in true_objects(page):
        shared = np.bincount(owners.take(each.strokes), lengths.take(each.strokes), len(groups))
        shares = shared / (ink + shared.sum() - shared)
        found.append(groups[shares.argmax()] if shares.max() >= SHARED_INK else None)
    return found


def evaluate_pages(results: Iterable[tuple[Drawing, Recognition]], progress: Progress = silent) -> PageReport:
    """From what `Model.recognize_all` gives in a mode with objects."""
    seen, found, named = Counter[str](), Counter[str](), Counter[str]()
    count = pages = groups = 0
    for count, (page, result) in enumerate(results, 1):
        progress("Evaluating", count, None)
        if (truth := true_objects(page)) and result.objects:
            pages, groups = pages + 1, groups + len(result.objects)
            for (label, _), group in zip(truth, matches(page, result.objects), strict=True):
                guesses = [] if group is None else [label_key(guess.label) for guess in group.labels[:1]]
                seen[label] += 1
                found[label] += group is not None
                named[label] += guesses == [label_key(label)]
    if not pages:
        raise InkError(f"none of the {count} drawings has `objects` or a label")
    total = seen.total()
    labels = [LabelScore(name, n, found[name] / n, named[name] / n) for name, n in seen.most_common(LISTED)]
    return PageReport(
        pages, count - pages, total, groups, found.total() / total, named.total() / total, labels
    )
