"""One open canvas: the protocol's view of its ink, and the library's, which follows it."""

import time
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inkbus.daemon.canvases.encoding import RecognitionEncoder
from inkbus.models import Model, Options
from inkbus.models.recognition.jobs import Job
from inkbus.protocol.ledger import Ledger, LedgerStroke
from inkbus.protocol.replies import Ink, Recognition, Tidied
from inkbus.protocol.requests import Change, Clear, WithOptions
from inkbus.protocol.topics import topic

STROKE_POINTS = 20
"""A stroke costs about as much as this many points."""


class Answered(NamedTuple):
    """A state of a canvas that has been recognised."""

    version: int
    seq: int
    job: Job


class Session:
    """A `recognize` or a `tidy` is one too, without a name, which ends as soon as it begins."""

    def __init__(self, name: str, epoch: str, key: str, model: Model) -> None:
        self.name = name
        self.epoch = epoch
        self.key = key
        """The public key that it belongs to; empty where the daemon has no keys."""
        self.seq = 0
        self.version = 0
        """One more with each change. `seq` will not do, since a `sync` may change the ink and keep it."""
        self.ledger = Ledger()
        self.asked, self.options = WithOptions(), Options()
        """The options as the client gave them, and as the library takes them."""
        self.peer = b""
        """The routing id that it was last used from."""
        self.used = time.monotonic()
        self.ended = False
        self.waiting: dict[bytes, int | None] = {}
        """The peers that are owed a recognition, each with the `id` of its last request."""
        self.arrivals: list[float] = []
        """When each unanswered event was read."""
        self.urgent: float | None = None
        """When the first was read that is more than a chunk in mid-stroke."""
        self.is_slow = False
        """Whether its last recognition took long."""
        self.answered: Answered | None = None
        self.reply_to: Callable[[Job], Recognition | Tidied] = RecognitionEncoder()
        """It is called on the thread that ran the job."""
        self.recognition_topic = topic("recognition", name)
        self.retrieval_topic = topic("retrieval", name)
        self.ink_topic = topic("ink", name)
        self.use(model)

    @property
    def size(self) -> int:
        """In points."""
        return self.ledger.points + STROKE_POINTS * len(self.ledger.entries)

    @property
    def stale_strokes(self) -> int:
        """How many strokes the next recognition must look at anew. After teaching, that is all."""
        return len(self._touched if self._scorer() is self.model.scorer else self.ledger.entries)

    def use(self, model: Model) -> None:
        """Begin afresh, with all the ink still to be handed to the library."""
        self.model, self._canvas = model, model.canvas()
        self._handed: dict[int, tuple[LedgerStroke, int]] = {}
        """The strokes on the library's canvas, each with how many of its coordinates are."""
        self._touched = set(self.ledger.entries)
        self._scorer = weakref.ref(model.scorer)
        self.last_size = 0
        """At the last recognition. Taking ink away costs as much as adding it."""

    def configure(self, asked: WithOptions, options: Options) -> None:
        if replace(options, groups=()) != replace(self.options, groups=()):
            self._touched.update(self.ledger.entries)
        self.asked, self.options = asked, options

    def apply(self, change: Change, make_room: Callable[[int], None] | None = None) -> None:
        self._touched.update(self.ledger.apply(change, make_room))
        if isinstance(change, Clear):
            self.use(self.model)

    def restore(self, ledger: Ledger) -> None:
        """Take a `sync` as a difference, so that what is known of the other strokes is kept."""
        for stroke, entry in ledger.entries.items():
            old = self.ledger.entries.get(stroke)
            if old is not None and (old.hidden, old.coordinates) == (entry.hidden, entry.coordinates):
                old.done, ledger.entries[stroke] = entry.done, old
            else:
                self._touched.add(stroke)
        self._touched.update(self.ledger.entries.keys() - ledger.entries.keys())
        self.ledger = ledger

    def snapshot(self) -> Callable[[], Job]:
        """A call that prepares the ink as it is now. Any thread may make it, before the next is taken."""
        erased, drawn = [], []
        for stroke in self._touched:
            entry = self.ledger.entries.get(stroke)
            old, handed = self._handed.pop(stroke, (None, 0))
            # After `cancel` or `sync`, the number may have gone to a new stroke.
            if old is not None and (old is not entry or old.hidden):
                erased.append(stroke)
                handed = 0
            if entry is not None and not entry.hidden:
                drawn.append((stroke, entry.coordinates[handed:]))
                self._handed[stroke] = entry, len(entry.coordinates)
        self._touched, self.last_size, self._scorer = set(), self.size, weakref.ref(self.model.scorer)
        canvas, options = self._canvas, self.options

        def prepare() -> Job:
            for stroke in erased:
                canvas.erase(stroke)
            for stroke, coordinates in drawn:
                canvas.draw(stroke, np.frombuffer(coordinates).reshape(-1, 2))
            return canvas.prepare(options)

        return prepare

    def ink(self) -> Ink:
        return Ink(canvas=self.name, epoch=self.epoch, seq=self.seq, strokes=self.ledger.visible())
