"""A trained model: what programs load, and make canvases from."""

from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink import Drawing
from inkbus.models.ink.points import Points, as_array
from inkbus.models.recognition import storage
from inkbus.models.recognition.canvas import Canvas
from inkbus.models.recognition.recogniser import Recogniser
from inkbus.models.recognition.results import Options, Recognition
from inkbus.models.recognition.vocabulary import Vocabulary
from inkbus.models.workers import Workers

if TYPE_CHECKING:
    from inkbus.models.recognition.taught.model import TeachableModel

DEFAULT_FOLDER = Path(__file__).parents[1] / "default"
_BATCH = 32


class Model:
    """Immutable, so threads may share one. A canvas belongs to one thread at a time."""

    def __init__(self, recogniser: Recogniser) -> None:
        self.recogniser = recogniser
        self._vocabulary = Vocabulary(recogniser.labels)

    @property
    def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    @property
    def labels(self) -> tuple[str, ...]:
        return self.vocabulary.labels

    @classmethod
    def load(cls, folder: str | PathLike[str] | None = None) -> "Model":
        """Open a model folder; by default, the one for Quick, Draw!'s 345 labels."""
        return cls(storage.load(DEFAULT_FOLDER if folder is None else Path(folder)))

    def save(self, folder: str | PathLike[str]) -> None:
        storage.save(self.recogniser, Path(folder))

    def teachable(self) -> "TeachableModel":
        """A model with the same built-in labels that can be taught more. This one stays as it is."""
        from inkbus.models.recognition.taught.model import TeachableModel

        return TeachableModel(self.recogniser)

    def canvas(self) -> Canvas:
        return Canvas(self.recogniser)

    def recognize(self, strokes: Iterable[Points], options: Options | None = None) -> Recognition:
        """Recognise a whole drawing."""
        canvas = self.canvas()
        for points in checked_strokes(strokes):
            canvas.add_stroke(points)
        return canvas.recognize() if options is None else canvas.recognize(options)

    def recognize_all(
        self, drawings: Iterable[Drawing], options: Options | None = None, *, ahead: bool = True
    ) -> Iterator[tuple[Drawing, Recognition]]:
        """Each drawing with its result, in order. It reads some hundreds `ahead`, to use all cores."""

        def job(_: None, batch: list[Drawing]) -> list[tuple[Drawing, Recognition]]:
            return [(drawing, self.recognize(drawing.strokes, options)) for drawing in batch]

        def sound() -> Iterator[Drawing]:
            try:
                yield from drawings
            except InkError as error:
                faults.append(error)  # It waits until the drawings before it have had their results.

        faults: list[InkError] = []
        source = sound()
        batches = iter(lambda: list(islice(source, _BATCH if ahead else 1)), [])
        for results in Workers().map(job, None, batches) if ahead else (job(None, one) for one in batches):
            yield from results
        if faults:
            raise faults[0]

    def options(
        self,
        top: int = 5,
        labels: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        target: str | None = None,
    ) -> Options:
        """How many labels to list, which to allow, which to leave out, and one to score against."""
        return self.vocabulary.number(self.vocabulary.check(top, labels, exclude, target))

    def warm_up(self) -> None:
        """Compile, or load from the cache, every kernel that a canvas can reach."""
        canvas = self.canvas()
        canvas.add_stroke([(0, 0), (9, 9)])
        canvas.recognize()
        stroke = canvas.add_stroke([(2, 7), (3, 7)])
        canvas.extend_stroke(stroke, [(4, 7)])
        canvas.erase(stroke)
        canvas.recognize(self.options(labels=self.labels[:2], target=self.labels[0]))


def checked_strokes(strokes: Iterable[Points]) -> list[Doubles]:
    """A drawing's strokes that are not empty, or an `InkError` that names the first bad one."""
    arrays = []
    for i, points in enumerate(strokes):
        try:
            arrays.append(as_array(points))
        except InkError as error:
            raise InkError(f"strokes[{i}]: {error}") from None
    return [array for array in arrays if len(array)]
