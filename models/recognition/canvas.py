"""One drawing in progress."""

from collections import deque
from time import perf_counter

from inkbus.models.errors import InkError
from inkbus.models.features.live import LiveField
from inkbus.models.ink.points import Points, as_array
from inkbus.models.recognition.decision import decide
from inkbus.models.recognition.recogniser import Recogniser, Scores
from inkbus.models.recognition.results import Options, Recognition, Work

REMEMBERED_STATES = 5
"""Ink states whose scores are kept, for undo, redo and a change of options."""

_DEFAULTS = Options()


class Canvas:
    """Made by `Model.canvas`. The result depends on the ink alone, not on how it came to be there."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._field = LiveField()
        self._next = 0
        self._known: deque[tuple[bytes, Scores]] = deque(maxlen=REMEMBERED_STATES)
        self._passing = False
        """Whether the newest known state was in mid-stroke, and so will not return."""
        self.work: Work | None = None
        """What the last recognition took, unless the canvas was empty."""

    def add_stroke(self, points: Points) -> int:
        """Returns the stroke's number."""
        array = as_array(points)
        if not len(array):
            raise InkError("points: a stroke needs at least one point")
        self._field.append(self._next, array)
        self._next += 1
        return self._next - 1

    def extend_stroke(self, stroke: int, points: Points) -> None:
        """Lengthen a stroke, while the pen is down."""
        array = as_array(points)
        self._check(stroke)
        if len(array):
            self._field.append(stroke, array)
            self._passing = True

    def erase(self, stroke: int) -> None:
        """Equal to never having drawn it."""
        self._check(stroke)
        self._field.remove(stroke)

    def clear(self) -> None:
        self._field = LiveField()
        self._known.clear()

    def recognize(self, options: Options = _DEFAULTS) -> Recognition:
        if not self._field.strokes:
            self.work = None
            return Recognition([], sure=False)
        start = perf_counter()
        rebuilt = self._field.stale
        field = self._field.read()
        view = self._recogniser.view(field, self._field.strokes.values())
        key = view.tobytes()
        seconds = {"field": perf_counter() - start}
        scores = self._recall(key)
        self.work = Work(rebuilt, scores is not None, seconds)
        if scores is None:
            scores = self._recogniser.score(field, seconds, view)
            if self._passing and self._known:
                self._known.popleft()
            self._known.appendleft((key, scores))
        self._passing = False
        start = perf_counter()
        result = decide(self._recogniser, scores, options, is_dot=self._field.frame[2] == 0)
        seconds["ranking"] = perf_counter() - start
        return result

    def _recall(self, key: bytes) -> Scores | None:
        for known, scores in self._known:
            if known == key:
                return scores
        return None

    def _check(self, stroke: int) -> None:
        if stroke not in self._field.strokes:
            raise InkError(f"stroke: the canvas has no stroke {stroke!r}")
