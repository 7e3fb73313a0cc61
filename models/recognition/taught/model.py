"""A model that learns symbols while it is in use."""

import hashlib
import threading
from collections.abc import Container, Iterable, Mapping, Sequence
from time import perf_counter
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError, OptionError
from inkbus.models.ink.points import Points
from inkbus.models.recognition.canvas import Canvas
from inkbus.models.recognition.model import Model, checked_strokes
from inkbus.models.recognition.recogniser import Recogniser
from inkbus.models.recognition.results import Options, Recognition, Work
from inkbus.models.recognition.taught import MAX_EXAMPLES, MAX_TAUGHT_LABELS
from inkbus.models.recognition.taught.choice import Choice, Knowledge
from inkbus.models.recognition.taught.examples import Examples
from inkbus.models.recognition.taught.traits import Reader, Traits
from inkbus.models.recognition.vocabulary import Vocabulary


class FullError(ValueError):
    """No more can be taught until something is forgotten."""


class Lesson(NamedTuple):
    example: str
    """A digest of the label and the ink."""
    label: str
    traits: Traits


class TeachableModel(Model):
    """Made by `Model.teachable`. Threads may teach it while others recognise.

    Its canvases and options know a lesson from their next recognition on. `save` leaves lessons out.
    """

    def __init__(self, recogniser: Recogniser) -> None:
        super().__init__(recogniser)
        self.reader = Reader(recogniser)
        self._knowledge = Knowledge(self._vocabulary, {}, Examples.none(self.reader.width))
        self._held: dict[str, set[str]] = {}
        """Each taught label's examples."""
        self._changing = threading.RLock()

    @property
    def vocabulary(self) -> Vocabulary:
        return self._knowledge.vocabulary

    @property
    def taught(self) -> Mapping[str, int]:
        """How many examples each taught label has."""
        return MappingProxyType(self._knowledge.counts)

    def teach(self, label: str, strokes: Iterable[Points]) -> str:
        """Add an example of a label, new or built in. Returns what `forget` knows it by."""
        with self._changing:
            lesson = self.prepare(label, checked_strokes(strokes))
            self.learn([lesson])
        return lesson.example

    def prepare(self, label: str, strokes: list[Doubles]) -> Lesson:
        """All of `teach` that can fail. It changes nothing, so that the lesson can be stored first."""
        if not isinstance(label, str) or not label.strip():
            raise OptionError("label", f"expected a name, got {label!r}")
        if not strokes:
            raise InkError("strokes: an example needs some ink")
        digest = hashlib.sha256(repr((label, [len(stroke) for stroke in strokes])).encode())
        digest.update((np.concatenate(strokes) + 0.0).astype("<f8").tobytes())  # The sum makes -0.0 into 0.0.
        example, counts = digest.hexdigest()[:24], self._knowledge.counts
        if label not in counts and len(counts) >= MAX_TAUGHT_LABELS:
            raise FullError(f"{MAX_TAUGHT_LABELS} labels are taught, which is the limit; forget some")
        if example not in self._held.get(label, ()) and sum(counts.values()) >= MAX_EXAMPLES:
            raise FullError(f"{MAX_EXAMPLES} examples are taught, which is the limit; forget some")
        return Lesson(example, label, self.reader.of_ink(strokes))

    def learn(self, lessons: Sequence[Lesson]) -> None:
        with self._changing:
            vocabulary, _, examples = self._knowledge
            new = {
                each.example: each for each in lessons if each.example not in self._held.get(each.label, ())
            }
            if not new:
                return
            keys, labels, traits = map(list, zip(*new.values(), strict=True))
            if unknown := [label for label in dict.fromkeys(labels) if label not in vocabulary.numbers]:
                vocabulary = Vocabulary((*vocabulary.labels, *unknown))
            examples = examples.plus(traits, [vocabulary.numbers[label] for label in labels], keys)
            for label, key in zip(labels, keys, strict=True):
                self._held.setdefault(label, set()).add(key)
            self._publish(vocabulary, examples, labels)

    def forget(self, label: str, example: str | None = None) -> int:
        """Remove one of a label's examples, or all. Returns how many. A built-in label itself stays."""
        with self._changing:
            vocabulary, _, examples = self._knowledge
            held = self._held.get(label, set())
            gone = list(held if example is None else held & {example})
            if not gone:
                return 0
            number = vocabulary.numbers[label]
            vanishes = len(gone) == len(held) and number >= len(self.recogniser.labels)
            if vanishes:
                vocabulary = Vocabulary(vocabulary.labels[:number] + vocabulary.labels[number + 1 :])
            examples = examples.without(number, gone, vanishes)
            held.difference_update(gone)
            self._publish(vocabulary, examples, [label])
        return len(gone)

    def canvas(self) -> Canvas:
        # Options refer to their model, which would outlive its last use if it kept any.
        return _Canvas(self.recogniser, self.options())

    def options(
        self,
        top: int = 5,
        labels: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        target: str | None = None,
        forgotten: Container[str] = (),
    ) -> Options:
        """Labels in `forgotten` are no error, and count again once they are taught again."""
        named = self.vocabulary.check(top, labels, exclude, target, forgotten)
        return Options(top, choice=Choice(self.recogniser, self.reader, lambda: self._knowledge, named))

    def warm_up(self) -> None:
        super().warm_up()
        pupil, ink = TeachableModel(self.recogniser), [[(0, 0), (9, 9)]]
        pupil.teach(self.labels[0], ink)
        pupil.recognize(ink, pupil.options(labels=self.labels[:2]))

    def _publish(self, vocabulary: Vocabulary, examples: Examples, changed: Iterable[str]) -> None:
        counts = dict(self._knowledge.counts)
        for label in changed:
            counts[label] = len(self._held[label])
            if not counts[label]:
                del counts[label], self._held[label]
        self._knowledge = Knowledge(vocabulary, counts, examples)


class _Canvas(Canvas):
    def __init__(self, recogniser: Recogniser, defaults: Options) -> None:
        super().__init__(recogniser)
        self._defaults = defaults

    def recognize(self, options: Options | None = None) -> Recognition:
        options = options or self._defaults
        shortcut = None if options.choice is None else options.choice.shortcut()
        if shortcut is None or not self._field.strokes:
            return super().recognize(options)
        start, rebuilt = perf_counter(), self._field.stale
        field, read = self._field.read(), perf_counter()
        result = shortcut(field, self._field.frame[2] == 0)
        self.work = Work(rebuilt, False, {"field": read - start, "ranking": perf_counter() - read})
        return result
