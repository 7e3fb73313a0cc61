"""One open canvas: the protocol's view of its ink, kept in step with the recogniser's."""

import time
from collections.abc import Iterable

import numpy as np

from inkbus.models import Model, OptionError, Options, UnknownLabelError
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.ledger import Ledger
from inkbus.protocol.replies import Ink
from inkbus.protocol.requests import Change, Clear, WithOptions


def options_of(request: WithOptions, model: Model) -> Options:
    try:
        return model.options(request.top, request.labels, request.exclude, request.target)
    except OptionError as error:
        code = Code.UNKNOWN_LABEL if isinstance(error, UnknownLabelError) else Code.BAD_FIELD
        raise ProtocolError(code, str(error), error.option) from None


class Session:
    def __init__(
        self, name: str, epoch: str, seq: int, ledger: Ledger, options: Options, model: Model
    ) -> None:
        self.name = name
        self.epoch = epoch
        self.seq = seq
        self.ledger = ledger
        self.options = options
        self.canvas = model.canvas()
        self.peer = b""
        """The routing id that it was last used from."""
        self.used = time.monotonic()
        self.waiting: dict[bytes, int | None] = {}
        """The peers that are owed a recognition, each with the `id` of its last request."""
        self.arrivals: list[float] = []
        """When each unanswered event was read."""
        self.published_seq = -1
        self._shown: dict[int, tuple[int, int]] = {}
        """For each visible stroke, its number on `canvas` and how many coordinates that has."""
        self._show(ledger.entries)

    def apply(self, change: Change) -> None:
        touched = self.ledger.apply(change)
        if isinstance(change, Clear):
            self.canvas.clear()
            self._shown.clear()
        else:
            self._show(touched)

    def ink(self) -> Ink:
        return Ink(canvas=self.name, epoch=self.epoch, seq=self.seq, strokes=self.ledger.visible())

    def _show(self, strokes: Iterable[int]) -> None:
        for stroke in strokes:
            entry = self.ledger.entries.get(stroke)
            number, shown = self._shown.pop(stroke, (-1, 0))
            if entry is None or entry.hidden:
                if shown:
                    self.canvas.erase(number)
                continue
            points = np.frombuffer(entry.coordinates[shown:]).reshape(-1, 2)
            if shown:
                self.canvas.extend_stroke(number, points)
            else:
                number = self.canvas.add_stroke(points)
            self._shown[stroke] = number, len(entry.coordinates)
