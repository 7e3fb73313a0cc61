"""One drawing in progress."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.grouping.diagrams import DiagramScorer
from inkbus.models.grouping.grouper import Grouper
from inkbus.models.grouping.scenes import SceneScorer
from inkbus.models.ink.points import Points, as_array, check_size
from inkbus.models.jit import brief_kernel
from inkbus.models.recognition.jobs import Job, Mode, run
from inkbus.models.recognition.one_object import ObjectMode
from inkbus.models.recognition.results import Options, Recognition
from inkbus.models.recognition.scoring import Scorer

_DEFAULTS = Options()
_NO_POINTS = np.empty((0, 2))


MODES: dict[str, Callable[[], Mode]] = {
    "object": ObjectMode,
    "scene": lambda: Grouper(SceneScorer),
    "diagram": lambda: Grouper(DiagramScorer),
}


class Canvas:
    """Made by `Model.canvas`. The result depends on the ink alone, not on how it came to be there."""

    def __init__(self, scorer: Callable[[], Scorer]) -> None:
        self._scorer = scorer
        self._strokes: dict[int, Doubles] = {}
        """Each is the start of a buffer with room to grow. Points once written stay, so jobs share them."""
        self._points = 0
        self._next = 0
        self._changed: set[int] = set()
        self._last: tuple[Mode, Job] | None = None

    @property
    def strokes(self) -> Mapping[int, Doubles]:
        """By number, without times or repeated points."""
        return MappingProxyType(self._strokes)

    def add_stroke(self, points: Points, stroke: int | None = None) -> int:
        """Returns the stroke's number: the one given, or else one that is higher than all before."""
        array, stroke = as_array(points), self._next if stroke is None else stroke
        if not len(array):
            raise InkError("points: a stroke needs at least one point")
        if stroke in self._strokes:
            raise InkError(f"stroke: the canvas already has a stroke {stroke!r}")
        self.draw(stroke, array)
        return stroke

    def extend_stroke(self, stroke: int, points: Points) -> None:
        """Lengthen a stroke, while the pen is down."""
        array = as_array(points)
        self._check(stroke)
        self.draw(stroke, array)

    def draw(self, stroke: int, points: Doubles) -> None:
        """Begin or lengthen a stroke, with points that are known to be as `as_array` gives them."""
        if not len(points):
            return
        old = self._strokes.get(stroke, _NO_POINTS)
        check_size(self._points + len(points), len(self._strokes) + (old is _NO_POINTS))
        self._next = max(self._next, stroke + 1)
        new = self._strokes[stroke] = _lengthened(old, points)
        self._points += len(new) - len(old)
        self._changed.add(stroke)

    def erase(self, stroke: int) -> None:
        """Equal to never having drawn it."""
        self._check(stroke)
        self._points -= len(self._strokes.pop(stroke))
        self._changed.add(stroke)

    def clear(self) -> None:
        self._strokes, self._points, self._last = {}, 0, None

    def sync(self, strokes: Mapping[int, Points]) -> None:
        """Make these all the ink. What is known of the strokes that stay the same is kept."""
        new = {stroke: _lengthened(_NO_POINTS, array) for stroke, array in checked(strokes).items()}
        check_size(sum(map(len, new.values())), len(new))
        for stroke, old in list(self._strokes.items()):
            if stroke in new and np.array_equal(old, new[stroke]):
                del new[stroke]
            else:
                self.erase(stroke)
        self._next = max(self._next, max(new, default=-1) + 1)
        self._strokes |= new
        self._points += sum(map(len, new.values()))
        self._changed.update(new)

    def prepare(self, options: Options | None = None) -> Job:
        """A job for `jobs.run`, on any thread. The canvas may be drawn on meanwhile."""
        options, last, changed = options or _DEFAULTS, self._last, self._changed
        if last and isinstance(last[1].outcome, Recognition) and last[1].options.mode == options.mode:
            mode = last[0]
        else:  # A mode whose job failed, or is still running, cannot be built on.
            mode, changed = MODES[options.mode](), set(self._strokes)
        job = Job(mode, self._strokes.copy(), changed, self._scorer(), options)
        self._last, self._changed = (mode, job) if job.strokes else None, set()
        if not job.strokes:
            job.outcome = Recognition([], sure=False, objects=None if options.mode == "object" else [])
        return job

    def recognize(self, options: Options | None = None) -> Recognition:
        job = self.prepare(options)
        run((job,))
        return job.result()

    def _check(self, stroke: int) -> None:
        if stroke not in self._strokes:
            raise InkError(f"stroke: the canvas has no stroke {stroke!r}")


def checked(strokes: Mapping[int, Points]) -> dict[int, Doubles]:
    """The strokes that are not empty, or an `InkError` that names the first bad one."""
    arrays = {}
    for stroke, points in strokes.items():
        try:
            if len(array := as_array(points)):
                arrays[stroke] = array
        except InkError as error:
            raise InkError(f"strokes[{stroke}]: {error}") from None
    return arrays


def _lengthened(stroke: Doubles, chunk: Doubles) -> Doubles:
    buffer, had = stroke.base, len(stroke)
    if buffer is None or had + len(chunk) > len(buffer):
        buffer = np.empty((2 * had + len(chunk), 2))
        if had:
            buffer[:had] = stroke
    return buffer[: _append(buffer, had, chunk)]


@brief_kernel
def _append(stroke: Doubles, count: int, chunk: Doubles) -> int:
    """Copy `chunk` in after the first `count` points, without repeats. Returns the new count."""
    for i in range(len(chunk)):
        x, y = chunk[i, 0], chunk[i, 1]
        if count == 0 or x != stroke[count - 1, 0] or y != stroke[count - 1, 1]:
            stroke[count, 0], stroke[count, 1] = x, y
            count += 1
    return count
