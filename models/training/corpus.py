"""Labelled drawings in flat arrays, read as a stream."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from os import PathLike

import numpy as np

from inkbus.models.arrays import Bytes, Doubles, Floats, Indices, Mask
from inkbus.models.errors import InkError, TrainingError
from inkbus.models.features.field import SHAPE
from inkbus.models.ink import Drawing, read_drawings
from inkbus.models.ink.folders import Skip
from inkbus.models.labels import label_key, tidied
from inkbus.models.progress import Progress, silent
from inkbus.models.training.augment import Variation, varied_fields

Paths = Sequence[str | PathLike[str]]


@dataclass(frozen=True)
class Corpus:
    points: Floats
    starts: Indices
    """Stroke `s` is `points[starts[s]:starts[s + 1]]`."""
    firsts: Indices
    """Drawing `d` has the strokes from `firsts[d]` up to `firsts[d + 1]`."""
    targets: Indices
    """Each drawing's label, by number."""
    primary: Mask
    """False for extra drawings: they are learned from whole, and never held out."""

    @classmethod
    def of(cls, examples: Iterable[tuple[list[Doubles], int, bool]]) -> "Corpus":
        points, starts, firsts = array("f"), array("q", [0]), array("q", [0])
        targets, primary = array("q"), array("b")
        for strokes, target, is_primary in examples:
            # Single precision is enough once the drawing is moved to the origin.
            ink = np.concatenate([stroke[:, :2] for stroke in strokes])
            points.frombytes((ink - ink[0]).astype(np.float32).tobytes())
            for stroke in strokes:
                starts.append(starts[-1] + len(stroke))
            firsts.append(len(starts) - 1)
            targets.append(target)
            primary.append(is_primary)
        return cls(
            np.frombuffer(points, np.float32).reshape(-1, 2),
            np.frombuffer(starts, np.int64),
            np.frombuffer(firsts, np.int64),
            np.frombuffer(targets, np.int64),
            np.frombuffer(primary, np.bool_),
        )

    def __len__(self) -> int:
        return len(self.targets)

    def strokes(self, drawing: int) -> list[Doubles]:
        starts = self.starts[self.firsts[drawing] : self.firsts[drawing + 1] + 1]
        return [self.points[start:stop].astype(np.float64) for start, stop in pairwise(starts)]

    def fields(
        self,
        chosen: Indices,
        shares: Doubles | float = 1.0,
        variation: Variation | None = None,
        seed: int = 0,
    ) -> Bytes:
        """The orientation fields of the first `shares` of the `chosen` drawings' ink."""
        out = np.empty((len(chosen), *SHAPE), np.uint8)
        each = np.full(len(chosen), shares, np.float64)
        ink = self.points, self.starts, self.firsts
        varied_fields(*ink, np.ascontiguousarray(chosen), each, variation or Variation(), seed, out)
        return out


def read_corpus(
    paths: Paths,
    per_label: int,
    extra: Paths = (),
    labels: Sequence[str] | None = None,
    progress: Progress = silent,
    on_skip: Skip | None = None,
) -> tuple[Corpus, tuple[str, ...]]:
    """The first `per_label` drawings of each label, and the labels in order.

    Drawings in `extra` join where their label agrees with one in `paths`. Given `labels`, no others are read.
    Labels that differ only in case or the like are one, spelt as it first comes.
    """
    numbers = {label: number for number, label in enumerate(labels or ())}

    def examples() -> Iterator[tuple[list[Doubles], int, bool]]:
        for drawing, label in _first_of_each(paths, per_label, labels, progress, on_skip):
            yield drawing.strokes, numbers.setdefault(label, len(numbers)), True
        by_spelling = {spelling(label): number for label, number in numbers.items()}
        for drawing, label in _first_of_each(extra, per_label, None, progress, on_skip):
            number = numbers.get(label, by_spelling.get(spelling(label)))
            if number is not None:
                yield drawing.strokes, number, False

    corpus = Corpus.of(examples())
    if not len(corpus):
        raise TrainingError(f"no drawings to use in {', '.join(map(str, paths))}")
    names = tuple(labels or sorted(numbers))
    renumbered = np.argsort([numbers[name] for name in names])
    return replace(corpus, targets=renumbered[corpus.targets]), names


def _first_of_each(
    paths: Paths, limit: int, only: Sequence[str] | None, progress: Progress, on_skip: Skip | None
) -> Iterator[tuple[Drawing, str]]:
    taken: Counter[str] = Counter()
    lines, key_of, spelt = 0, cache(label_key), {label_key(label): label for label in only or ()}

    def wanted(label: str | None) -> bool:
        nonlocal lines
        lines += 1
        if lines % 1000 == 0:
            progress("Reading drawings", lines, None)
        return label is None or (taken[key_of(label)] < limit and (only is None or key_of(label) in spelt))

    for drawing in read_drawings(paths, wanted, on_skip):
        if not drawing.label or not (key := key_of(drawing.label)):
            raise InkError(
                f"{drawing.path}:{drawing.line}: the drawing has no `word` to learn it under; "
                "give it one, or put it in a folder named after its label"
            )
        if drawing.strokes:
            taken[key] += 1
            yield drawing, spelt.setdefault(key, tidied(drawing.label))


def spelling(label: str) -> str:
    """Equal for `Frying-pan` and `frying pan`, and for `bear (animal)` and `bear`."""
    return re.sub(r"\(.*?\)|[\W_]", "", label.casefold()) or label
