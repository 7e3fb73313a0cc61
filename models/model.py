"""A trained model: what programs load, and make canvases from."""

import difflib
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from inkbus.models import storage
from inkbus.models.canvas import Canvas
from inkbus.models.errors import InkError, OptionError, UnknownLabelError
from inkbus.models.ink.points import Points, as_array
from inkbus.models.recogniser import Recogniser
from inkbus.models.results import Options, Recognition

DEFAULT_FOLDER = Path(__file__).parent / "default"


class Model:
    """Immutable, so threads may share one. A canvas belongs to one thread at a time."""

    def __init__(self, recogniser: Recogniser) -> None:
        self.recogniser = recogniser
        self.labels = recogniser.labels
        self._numbers = {label: number for number, label in enumerate(self.labels)}

    @classmethod
    def load(cls, folder: str | PathLike[str] | None = None) -> "Model":
        """Open a model folder; by default, the one for Quick, Draw!'s 345 labels."""
        return cls(storage.load(DEFAULT_FOLDER if folder is None else Path(folder)))

    def save(self, folder: str | PathLike[str]) -> None:
        storage.save(self.recogniser, Path(folder))

    def canvas(self) -> Canvas:
        return Canvas(self.recogniser)

    def recognize(self, strokes: Iterable[Points], options: Options | None = None) -> Recognition:
        """Recognise a whole drawing."""
        canvas = self.canvas()
        for i, points in enumerate(strokes):
            try:
                array = as_array(points)
            except InkError as error:
                raise InkError(f"strokes[{i}]: {error}") from None
            if len(array):
                canvas.add_stroke(array)
        return canvas.recognize(options or Options())

    def options(
        self,
        top: int = 5,
        labels: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        target: str | None = None,
    ) -> Options:
        """How many labels to list, which to allow, which to leave out, and one to score against."""
        if top < 1:
            raise OptionError("top", f"expected 1 or more, got {top}")
        allowed = None
        if labels is not None or exclude:
            numbers = range(len(self.labels)) if labels is None else self._find(labels, "labels")
            allowed = np.array(sorted(set(numbers) - set(self._find(exclude or (), "exclude"))), np.int64)
            if not len(allowed):
                raise OptionError("exclude" if exclude else "labels", "no label is left to guess")
        return Options(top, allowed, None if target is None else self._find([target], "target")[0])

    def warm_up(self) -> None:
        """Compile, or load from the cache, every kernel that a canvas can reach."""
        canvas = self.canvas()
        canvas.add_stroke([(0, 0), (9, 9)])
        canvas.recognize()
        stroke = canvas.add_stroke([(2, 7), (3, 7)])
        canvas.extend_stroke(stroke, [(4, 7)])
        canvas.erase(stroke)
        canvas.recognize(self.options(labels=self.labels[:2], target=self.labels[0]))

    def _find(self, labels: Iterable[str], option: str) -> list[int]:
        if isinstance(labels, str):
            raise OptionError(option, f"expected a list of labels, got the text {labels!r}")
        try:
            return [self._numbers[label] for label in labels]
        except KeyError as error:
            close = difflib.get_close_matches(str(error.args[0]), self.labels, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise UnknownLabelError(option, f"the model has no label {error}{hint}") from None
