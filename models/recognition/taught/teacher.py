"""Adding and removing examples, while other threads go on recognising."""

import hashlib
import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.labels import label_key, tidied
from inkbus.models.recognition.recogniser import Recogniser
from inkbus.models.recognition.scoring import Scorer
from inkbus.models.recognition.taught import MAX_EXAMPLES, MAX_TAUGHT_LABELS
from inkbus.models.recognition.taught.likeness import Taught
from inkbus.models.recognition.taught.table import ExampleTable
from inkbus.models.recognition.taught.traits import Reader, Traits
from inkbus.models.recognition.vocabulary import Vocabulary


class FullError(ValueError):
    """No more can be taught until something is forgotten."""


class Example(NamedTuple):
    id: str
    label: str
    traits: Traits


def example_id(label: str, strokes: list[Doubles]) -> str:
    """A digest of the label and the ink."""
    digest = hashlib.sha256(repr((label, [len(stroke) for stroke in strokes])).encode())
    digest.update((np.concatenate(strokes) + 0.0).astype("<f8").tobytes())  # The sum makes -0.0 into 0.0.
    return digest.hexdigest()[:24]


class Teacher:
    def __init__(self, recogniser: Recogniser) -> None:
        self.scorer = Scorer(recogniser, Vocabulary(recogniser.labels))
        """Each change replaces it."""
        self.lock = threading.RLock()
        self._held: dict[str, set[str]] = {}
        """Each taught label's examples."""

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.scorer.recogniser)

    @property
    def counts(self) -> Mapping[str, int]:
        taught = self.scorer.taught
        return {} if taught is None else taught.counts

    def prepare(self, label: str, strokes: list[Doubles]) -> Example:
        """All of teaching that can fail. It changes nothing, so that the example can be stored first."""
        label, counts = self.scorer.vocabulary.spelling(label), self.counts
        if not strokes:
            raise InkError("strokes: an example needs some ink")
        id = example_id(label, strokes)
        if label not in counts and len(counts) >= MAX_TAUGHT_LABELS:
            raise FullError(f"{MAX_TAUGHT_LABELS} labels are taught, which is the limit; forget some")
        if id not in self._held.get(label, ()) and sum(counts.values()) >= MAX_EXAMPLES:
            raise FullError(f"{MAX_EXAMPLES} examples are taught, which is the limit; forget some")
        return Example(id, label, self.reader.of_ink(strokes))

    def add(self, examples: Sequence[Example]) -> None:
        """Twins of a label become examples of that label, in its first spelling."""
        with self.lock:
            vocabulary, taught = self.scorer.vocabulary, self.scorer.taught
            unknown: dict[str, str] = {}
            new: dict[str, Example] = {}
            for id, label, traits in examples:
                if (number := vocabulary.find(label)) is None:
                    label = unknown.setdefault(label_key(label), tidied(label) or label)
                else:
                    label = vocabulary.labels[number]
                if id not in self._held.get(label, ()):
                    new[id] = Example(id, label, traits)
            if not new:
                return
            if unknown:
                vocabulary = Vocabulary((*vocabulary.labels, *unknown.values()))
            ids, labels, rows = map(list, zip(*new.values(), strict=True))
            table = ExampleTable.none(self.reader.width) if taught is None else taught.table
            table = table.plus(rows, [vocabulary.numbers[label] for label in labels], ids)
            for label, id in zip(labels, ids, strict=True):
                self._held.setdefault(label, set()).add(id)
            self._publish(vocabulary, table, dict.fromkeys(labels))

    def remove(self, label: str, example: str | None) -> int:
        with self.lock:
            vocabulary, taught = self.scorer.vocabulary, self.scorer.taught
            if taught is None or (number := vocabulary.find(str(label))) is None:
                return 0
            label = vocabulary.labels[number]
            held = self._held.get(label, set())
            gone = list(held if example is None else held & {example})
            if gone:
                vanishes = len(gone) == len(held) and number >= len(self.scorer.recogniser.labels)
                if vanishes:
                    vocabulary = Vocabulary(vocabulary.labels[:number] + vocabulary.labels[number + 1 :])
                table = taught.table.without(number, gone, vanishes)
                held.difference_update(gone)
                self._publish(vocabulary, table, [label])
        return len(gone)

    def _publish(self, vocabulary: Vocabulary, table: ExampleTable, changed: Iterable[str]) -> None:
        counts = dict(self.counts)
        for label in changed:
            counts[label] = len(self._held[label])
            if not counts[label]:
                del counts[label], self._held[label]
        taught = Taught(counts, table, self.reader) if counts else None
        self.scorer = Scorer(self.scorer.recogniser, vocabulary, taught)
