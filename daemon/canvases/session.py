"""One open canvas: the protocol's view of its ink, and the recogniser's, which follows it."""

import time
from array import array
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inkbus.models import Model, Options, Recognition, Work
from inkbus.models.recognition.jobs import run
from inkbus.protocol.ledger import Entry, Ledger
from inkbus.protocol.replies import Ink
from inkbus.protocol.requests import Change, Clear, WithOptions
from inkbus.protocol.topics import topic

LARGE_POINTS = 5000
"""From this size on, a recognition may take milliseconds."""
STROKE_POINTS = 20
"""A stroke costs about as much as this many points."""


class Choice(NamedTuple):
    """A request's options, and what they mean for one model."""

    asked: WithOptions
    model: Model
    options: Options


class Outcome(NamedTuple):
    result: Recognition
    work: Work | None
    ink_seconds: float


class Easel:
    """A recogniser's canvas, under the client's numbers for the strokes."""

    def __init__(self, model: Model) -> None:
        self._canvas = model.canvas()
        self._numbers: dict[int, int] = {}

    def recognize(self, erased: list[int], drawn: dict[int, "array[float]"], options: Options) -> Outcome:
        start = time.perf_counter()
        for stroke in erased:
            self._canvas.erase(self._numbers.pop(stroke))
        for stroke, coordinates in drawn.items():
            points = np.frombuffer(coordinates).reshape(-1, 2)
            if stroke in self._numbers:
                self._canvas.extend_stroke(self._numbers[stroke], points)
            else:
                self._numbers[stroke] = self._canvas.add_stroke(points)
        seconds = time.perf_counter() - start
        run([job := self._canvas.prepare(options)])
        return Outcome(job.result(), job.work if job.strokes else None, seconds)


def is_large(points: int, strokes: int) -> bool:
    return points + STROKE_POINTS * strokes >= LARGE_POINTS


class Session:
    def __init__(self, name: str, epoch: str, seq: int, ledger: Ledger, choice: Choice, key: str) -> None:
        self.name = name
        self.epoch = epoch
        self.seq = seq
        self.ledger = ledger
        self.choice = choice
        self.key = key
        """The public key that it belongs to; empty where the daemon has no keys."""
        self.peer = b""
        """The routing id that it was last used from."""
        self.used = time.monotonic()
        self.ended = False
        self.waiting: dict[bytes, int | None] = {}
        """The peers that are owed a recognition, each with the `id` of its last request."""
        self.arrivals: list[float] = []
        """When each unanswered event was read."""
        self.aside = False
        """Whether the lane for large drawings has it, so that the event loop must not recognise it."""
        self.published_seq = -1
        self.recognition_topic = topic("recognition", name)
        self.retrieval_topic = topic("retrieval", name)
        self.ink_topic = topic("ink", name)
        self.start_afresh()

    @property
    def is_large(self) -> bool:
        """Taking ink away costs as much as adding it, so its last size counts too."""
        return self._was_large or is_large(self.ledger.points, len(self.ledger.entries))

    def apply(self, change: Change, make_room: Callable[[int], None] | None = None) -> None:
        self._touched.update(self.ledger.apply(change, make_room))
        if isinstance(change, Clear):
            self.start_afresh()

    def choose(self, choice: Choice) -> None:
        before, self.choice = self.choice, choice
        if choice.model is not before.model:
            self.start_afresh()

    def start_afresh(self) -> None:
        self._easel = Easel(self.choice.model)
        self._shown: dict[int, tuple[Entry, int]] = {}
        """The strokes on the easel, each with how many of its coordinates are."""
        self._touched = set(self.ledger.entries)
        self._was_large = False

    def take_waiting(self) -> tuple[dict[bytes, int | None], list[float]]:
        taken = self.waiting, self.arrivals
        self.waiting, self.arrivals = {}, []
        return taken

    def recognition(self) -> Callable[[], Outcome]:
        """A call that recognises the ink as it is now. Any thread may make it, before the next is asked."""
        erased, drawn = [], {}
        for stroke in self._touched:
            entry = self.ledger.entries.get(stroke)
            old, shown = self._shown.pop(stroke, (None, 0))
            # After `cancel`, the number may have gone to a new stroke.
            if old is not None and (old is not entry or old.hidden):
                erased.append(stroke)
                shown = 0
            if entry is not None and not entry.hidden:
                drawn[stroke] = entry.coordinates[shown:]
                self._shown[stroke] = entry, len(entry.coordinates)
        self._touched.clear()
        self._was_large = is_large(self.ledger.points, len(self.ledger.entries))
        easel, options = self._easel, self.choice.options
        return lambda: easel.recognize(erased, drawn, options)

    def strokes(self) -> list["array[float]"]:
        """A copy of the visible ink."""
        return [entry.coordinates[:] for entry in self.ledger.entries.values() if not entry.hidden]

    def ink(self) -> Ink:
        return Ink(canvas=self.name, epoch=self.epoch, seq=self.seq, strokes=self.ledger.visible())
