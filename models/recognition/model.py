"""A trained model: what programs load, and make canvases from."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from operator import index
from os import PathLike
from pathlib import Path
from types import MappingProxyType

from inkbus.models import shapes
from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError, OptionError
from inkbus.models.features.subject import find_subject
from inkbus.models.ink import Drawing
from inkbus.models.ink.points import Points
from inkbus.models.recognition import storage
from inkbus.models.recognition.canvas import MODES, Canvas, checked
from inkbus.models.recognition.jobs import Job, run
from inkbus.models.recognition.recogniser import Query, Recogniser
from inkbus.models.recognition.results import PRIORS, Options, Recognition
from inkbus.models.recognition.scoring import Scorer
from inkbus.models.recognition.storage import DEFAULT_FOLDER
from inkbus.models.recognition.taught.teacher import Teacher
from inkbus.models.recognition.vocabulary import Vocabulary
from inkbus.models.workers import Workers

__all__ = ["DEFAULT_FOLDER", "Model", "checked_strokes"]

_BATCH = 32


class Model:
    """Threads may share one, and teach it while others recognise. A canvas belongs to one at a time."""

    def __init__(self, recogniser: Recogniser) -> None:
        self.recogniser = recogniser
        self.teacher = Teacher(recogniser)

    @property
    def scorer(self) -> Scorer:
        """The model as it is now. Teaching and forgetting make a new one."""
        return self.teacher.scorer

    @property
    def labels(self) -> tuple[str, ...]:
        """The built-in labels, then the new ones that were taught."""
        return self.scorer.vocabulary.labels

    @property
    def taught(self) -> Mapping[str, int]:
        """How many examples each taught label has."""
        return MappingProxyType(self.teacher.counts)

    @classmethod
    def load(cls, folder: str | PathLike[str] | None = None) -> "Model":
        """Open a model folder; by default, the one that comes with inkbus."""
        return cls(storage.load(DEFAULT_FOLDER if folder is None else Path(folder)))

    def save(self, folder: str | PathLike[str]) -> None:
        """Taught examples are left out."""
        storage.save(self.recogniser, Path(folder))

    def teachable(self) -> "Model":
        """Another model with the same built-in labels and no examples. Teaching it leaves this one alone."""
        return Model(self.recogniser)

    def teach(self, label: str, strokes: Iterable[Points]) -> str:
        """Add an example of a label, new or built in. Returns what `forget` knows it by."""
        with self.teacher.lock:
            example = self.teacher.prepare(label, checked_strokes(strokes))
            self.teacher.add([example])
        return example.id

    def forget(self, label: str, example: str | None = None) -> int:
        """Remove one of a label's examples, or all. Returns how many. A built-in label itself stays."""
        return self.teacher.remove(label, example)

    def canvas(self) -> Canvas:
        return Canvas(lambda: self.teacher.scorer)

    def prepare(self, strokes: Iterable[Points], options: Options | None = None) -> Job:
        """A whole drawing's job, for `jobs.run`. A stroke's number is its place in the list."""
        canvas = self.canvas()
        canvas.sync(dict(enumerate(strokes)))
        return canvas.prepare(options)

    def recognize(self, strokes: Iterable[Points], options: Options | None = None) -> Recognition:
        """Recognise a whole drawing."""
        job = self.prepare(strokes, options)
        run((job,))
        return job.result()

    def recognize_all(
        self, drawings: Iterable[Drawing], options: Options | None = None, *, ahead: bool = True
    ) -> Iterator[tuple[Drawing, Recognition]]:
        """Each drawing with its result, in order. It reads some hundreds `ahead`, to use all cores."""

        def work(_: None, batch: list[Drawing]) -> list[tuple[Drawing, Recognition]]:
            jobs = [self.prepare(drawing.strokes, options) for drawing in batch]
            run(jobs)
            return [(drawing, job.result()) for drawing, job in zip(batch, jobs, strict=True)]

        def sound() -> Iterator[Drawing]:
            try:
                yield from drawings
            except InkError as error:
                faults.append(error)  # It waits until the drawings before it have had their results.

        faults: list[InkError] = []
        source = sound()
        batches = iter(lambda: list(islice(source, _BATCH if ahead else 1)), [])
        for results in Workers().map(work, None, batches) if ahead else (work(None, one) for one in batches):
            yield from results
        if faults:
            raise faults[0]

    def options(
        self,
        top: int = 5,
        labels: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        target: str | None = None,
        *,
        mode: str = "object",
        prior: str | None = None,
        groups: Iterable[Iterable[int]] | None = None,
        forgotten: Collection[str] = (),
    ) -> Options:
        """How many labels to list, which to allow, which to leave out, and one to score against.

        Each of `groups` has the numbers of strokes that are one object, in a scene or a diagram.
        Labels in `forgotten` are no error, and count again once they are taught again.
        """
        if top < 1:
            raise OptionError("top", f"expected 1 or more, got {top}")
        if mode not in MODES:
            raise OptionError("mode", f"expected {' or '.join(MODES)}, got {mode!r}")
        if prior is not None and prior not in PRIORS:
            raise OptionError("prior", f"expected {' or '.join(PRIORS)}, got {prior!r}")
        vocabulary = self.scorer.vocabulary
        if mode == "diagram":
            vocabulary = Vocabulary(tuple(dict.fromkeys((*shapes.LABELS, *vocabulary.labels))))
        listed = None if labels is None else vocabulary.known(labels, "labels", forgotten)
        left_out = vocabulary.known(() if exclude is None else exclude, "exclude", forgotten)
        if not forgotten and (
            len(left_out) == len(vocabulary.labels) if listed is None else listed <= left_out
        ):
            raise OptionError("exclude" if left_out else "labels", "no label is left to guess")
        if target is not None:
            [target] = vocabulary.known([target], "target", forgotten)
        return Options(top, listed, left_out, target, mode, prior, _checked_groups(groups or ()))

    def warm_up(self) -> None:
        """Compile, or load from the cache, every kernel that drawing one object or teaching can reach."""
        model, ink = self.teachable(), [(0, 0), (9, 9)]
        canvas, options = model.canvas(), model.options(labels=model.labels[:2], target=model.labels[0])
        canvas.add_stroke(ink)
        canvas.recognize()
        canvas.add_stroke([(2, 7), (3, 7)])
        canvas.recognize()
        find_subject(strokes := list(canvas.strokes.values()))
        Query.of(strokes)
        model.teach(model.labels[0], [ink])
        canvas.recognize(options)


def checked_strokes(strokes: Iterable[Points]) -> list[Doubles]:
    """A drawing's strokes that are not empty, or an `InkError` that names the first bad one."""
    return list(checked(dict(enumerate(strokes))).values())


def _checked_groups(groups: Iterable[Iterable[int]]) -> tuple[tuple[int, ...], ...]:
    try:
        checked = tuple(tuple(sorted(set(map(index, group)))) for group in groups)
    except TypeError:
        raise OptionError("groups", f"expected lists of stroke numbers, got {groups!r:.60}") from None
    for stroke, count in Counter(chain(*checked)).most_common(1):
        if count > 1:
            raise OptionError("groups", f"stroke {stroke} is in {count} groups, and can be in only one")
    return checked
