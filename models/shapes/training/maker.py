"""What every kind of made page is built from: its objects, the truth about them, and their order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.shapes.geometry import Path, bends, resampled
from inkbus.models.shapes.training.figures import HEADS, PROPORTIONS, connector, figure
from inkbus.models.shapes.training.hand import Hand, as_points, spline, turned
from inkbus.models.shapes.training.writing import Glyphs, Script, corners_of


class Sources(NamedTuple):
    """People's ink to mix in. Pages can be made without."""

    glyphs: Glyphs = MappingProxyType({})
    doodles: Sequence[list[Path]] = ()


NO_SOURCES = Sources()


@dataclass(eq=False)
class Part:
    """An object of a made page."""

    label: str
    ink: list[Path]
    outline: Path
    source: "Part | None" = None
    to: "Part | None" = None
    inside: "Part | None" = None
    heads: int = 0
    strokes: list[int] = field(default_factory=list)
    """Its places among the page's strokes."""

    @property
    def centre(self) -> complex:
        return sum(corners_of([self.outline])) / 2

    def move(self, offset: complex) -> None:
        self.ink, self.outline = [stroke + offset for stroke in self.ink], self.outline + offset

    def edge(self, way: complex, shift: complex = 0) -> complex:
        """Where a ray from near its centre leaves it."""
        ring = (resampled(self.outline, 200) - self.centre - shift) / way
        near = ring[np.abs(ring.imag) <= np.abs(ring.imag[ring.real > 0]).min(initial=9) + 0.03]
        return complex(self.centre + shift + way * near.real.max())


class MadePage(NamedTuple):
    strokes: list[Doubles]
    parts: list[Part]


class Maker:
    """Draws one page, in one hand."""

    def __init__(self, hand: Hand, sources: Sources) -> None:
        self.hand, self._doodles = hand, sources.doodles
        self._script = Script(hand, sources.glyphs)
        self._parts: list[Part] = []
        self._head, self._head_size = hand.pick(HEADS), hand.scale(0.4, 1.6)
        self._is_loose = hand.chance(0.4)
        """A whiteboard rather than a flowchart."""
        self._wordiness = hand.pick([0, 0.5, 0.9, 0.9, 1])

    def page(self, shuffled: bool, share: float = 1.0) -> MadePage:
        hand, parts = self.hand, self._parts[: math.ceil(share * len(self._parts))]
        if hand.chance(0.3):
            late = hand.pick([("writing",), ("line", "arrow"), ("line", "arrow", "writing")])
            parts = sorted(parts, key=lambda part: part.label in late)
        order = [(part, stroke) for part in parts for stroke in part.ink]
        for part in parts:
            # A box is closed after its writing, or an arrow gets its head once the next box is there.
            if len(part.ink) > 1 and part.label != "writing" and hand.chance(0.08):
                places = [i for i, (owner, _) in enumerate(order) if owner is part]
                cut, after = hand.pick(places[1:]), parts[parts.index(part) + 1 :][: hand.pick([1, 1, 2, 5])]
                end = places[-1] + 1 + sum(len(other.ink) for other in after)
                order[cut:end] = order[places[-1] + 1 : end] + order[cut : places[-1] + 1]
        if shuffled:
            for i, (part, stroke) in enumerate(order.copy()):
                if len(stroke) > 20 and hand.chance(0.15):
                    cut = hand.pick(range(4, len(stroke) - 4))
                    order[i] = part, stroke[: cut + 1]
                    order.append((part, stroke[cut:]))
            order = [
                (order[i][0], order[i][1][:: hand.pick([1, -1])]) for i in hand.rng.permutation(len(order))
            ]
        for place, (part, _) in enumerate(order):
            part.strokes.append(place)
        size = hand.scale(20, 70) * turned(hand.slip(4 if self._is_loose else 1.5).real)
        strokes = [stroke * size for _, stroke in order]
        if hand.chance(0.4):  # Many programs store a stroke by as few points as will do.
            tolerance = hand.scale(0.01, 0.04) * abs(size)
            strokes = [stroke[bends(stroke, tolerance)] for stroke in strokes]
        return MadePage([as_points(stroke).round() for stroke in strokes], parts)

    def _proportioned(self, label: str, half_height: float) -> complex:
        ratio = self.hand.scale(*PROPORTIONS[label]) if self.hand.chance(0.8) else PROPORTIONS[label][0]
        is_tall = label in ("rectangle", "ellipse", "diamond", "triangle") and self.hand.chance(0.15)
        return half_height * (complex(1, min(ratio, 2.5)) if is_tall else complex(ratio, 1))

    def _figure(self, label: str, half: complex, degrees: float) -> Part:
        if label == "other" and self._doodles and self.hand.chance(0.75):
            ink = self.hand.pick(self._doodles)
            low, high = corners_of(ink)
            size = 3.5 * abs(half) / abs(high - low)
            ink = [(stroke - (low + high) / 2) * size for stroke in ink]
            # They come simplified, which must not be what tells them from shapes.
            return _boxed(
                label, [self.hand.stroke(spline(s, 1), 1) for s in ink] if self.hand.chance(0.6) else ink
            )
        return Part(*figure(self.hand, label, half, 0 if label == "other" else degrees))

    def _writing(self, letters: int, lines: int = 1) -> Part:
        size = self.hand.scale(0.7, 1.35)
        return _boxed("writing", [stroke * size for stroke in self._script.block(letters, lines)])

    def _connect(
        self, route: Path, is_curved: bool, headed: bool | None = None, ends: Sequence[Part] = ()
    ) -> None:
        hand = self.hand
        headed = hand.chance(0.75 if self._is_loose else 0.93) if headed is None else headed
        heads = headed * (2 if self._is_loose and hand.chance(0.12) else 1)
        kind = self._head if hand.chance(0.85) else hand.pick(HEADS)
        ink = connector(hand, route, is_curved, heads, kind, self._head_size)
        source, to = ends or (None, None)
        self._parts.append(Part("arrow" if heads else "line", ink, route, source, to, heads=heads))
        if ends and hand.chance(0.35 * self._wordiness):
            text, (a, b) = self._writing(hand.pick([1, 2, 2, 3, 3, 4, 5])), hand.pick(list(pairwise(route)))
            half, across = corners_of(text.ink)[1], 1j * (b - a) / abs(b - a) * hand.pick([1, -1])
            clear = abs(across.real) * half.real + abs(across.imag) * half.imag + hand.between(0.05, 0.6)
            text.move(a + (b - a) * hand.between(0.3, 0.6) + across * clear)
            if not any(_overlap(text, end) for end in ends):
                self._parts.insert(len(self._parts) - hand.chance(0.15), text)


def _boxed(label: str, ink: list[Path]) -> Part:
    low, high = corners_of(ink)
    return Part(label, ink, np.array([low, high.real + 1j * low.imag, high, low.real + 1j * high.imag, low]))


def _overlap(a: Part, b: Part) -> bool:
    (low, high), (other_low, other_high) = corners_of([a.outline]), corners_of([b.outline])
    return (
        min(
            (high - other_low).real, (high - other_low).imag, (other_high - low).real, (other_high - low).imag
        )
        > 0.3
    )
