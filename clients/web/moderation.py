"""What the operator has taken off the wall. It is stored, so that a restart shows nothing again.

A hidden drawing is known by its ink: by its epoch, and a fingerprint of each stroke. So it stays hidden in a
copy of its tab or when its clearing is undone, and the next drawing on the same canvas is shown.
"""

import zlib
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from inkbus.clients.web import state
from inkbus.clients.web.messages import Moderate
from inkbus.clients.web.relay import owner
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Ink

K = TypeVar("K")
V = TypeVar("V")

MAX_KEPT = 1000
"""Of each kind of thing here. Past it, the oldest are forgotten."""
_STROKES, _POINTS = 100, 8
"""How many of a drawing's first strokes have a fingerprint, and how many of their first points make it."""


class Moderator(Struct):
    format: Literal[1, 2] = 2
    """Format 1 had only `icons` and `hidden`."""
    icons: bool = False
    hidden: dict[str, str] = {}
    """By canvas, the epoch of a drawing that was hidden and has no fingerprints yet."""
    fingerprints: dict[str, list[int]] = {}
    """By epoch."""
    blocked: dict[str, None] = {}
    """Pads, the latest last."""

    @classmethod
    def read(cls, path: Path) -> "Moderator":
        return msgspec.structs.replace(state.read(path, cls) or cls(), format=2)

    def apply(self, request: Moderate, ink: Ink | None) -> None:
        """`ink` is the latest of the request's canvas."""
        canvas = request.canvas
        if canvas is not None and request.block is not None:
            self.blocked.pop(owner(canvas), None)
            if request.block:
                _keep(self.blocked, owner(canvas), None)
        elif canvas is not None and request.hide:
            if request.epoch is None:
                raise ProtocolError(Code.BAD_FIELD, "epoch: hiding a canvas needs its epoch", "epoch")
            _keep(self.hidden, canvas, request.epoch)
            if ink is not None:
                self.hides(ink)
        elif canvas is not None:
            self.hidden.pop(canvas, None)
            if ink is not None and ink.epoch in self.fingerprints:
                shown = _fingerprints(ink)
                self.fingerprints[ink.epoch] = [
                    old for old in self.fingerprints[ink.epoch] if old not in shown
                ]
        if request.icons is not None:
            self.icons = request.icons

    def blocks(self, canvas: str) -> bool:
        return bool(self.blocked) and owner(canvas) in self.blocked

    def hides(self, ink: Ink) -> bool:
        """Whether this is a hidden drawing. If so, the strokes that it has gained count as hidden too."""
        asked, known = self.hidden.get(ink.canvas) == ink.epoch, self.fingerprints.get(ink.epoch, [])
        if not asked and not known:
            return False
        own = _fingerprints(ink)
        if asked and (own or not ink.strokes):
            del self.hidden[ink.canvas]
        if not asked and own.isdisjoint(known):
            return False
        _keep(self.fingerprints, ink.epoch, [*(old for old in known if old not in own), *own][-MAX_KEPT:])
        return bool(ink.strokes)


def _fingerprints(ink: Ink) -> set[int]:
    """A stroke that has only just begun has none, since it would change."""
    starts = [
        each.points[:_POINTS] for each in ink.strokes[:_STROKES] if each.done or len(each.points) >= _POINTS
    ]
    return {zlib.crc32(msgspec.msgpack.encode(start)) for start in starts}


def _keep(kept: dict[K, V], key: K, value: V) -> None:
    kept.pop(key, None)
    kept[key] = value
    if len(kept) > MAX_KEPT:
        del kept[next(iter(kept))]
