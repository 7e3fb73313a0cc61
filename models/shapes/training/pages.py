"""Whole diagrams, with the truth about each object: flowcharts, loose whiteboards and single figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.shapes.geometry import Path, bends, length, resampled
from inkbus.models.shapes.training.figures import HEADS, PROPORTIONS, connector, figure
from inkbus.models.shapes.training.hand import Hand, as_points, spline, turned
from inkbus.models.shapes.training.writing import Glyphs, Script, corners_of

_FLOWCHART = ("rectangle",) * 4 + ("parallelogram", "diamond", "ellipse") * 2 + ("stadium",)
_WHITEBOARD = (
    *_FLOWCHART,
    "rectangle",
    "ellipse",
    "triangle",
    "polygon",
    "star",
    "other",
    "other",
    "writing",
)
_ALONE = (
    *PROPORTIONS,
    "rectangle",
    "ellipse",
    "diamond",
    "arrow",
    "arrow",
    "line",
    "writing",
    "other",
    "other",
)
_ROOM = {"rectangle": 1.0, "parallelogram": 1.2, "stadium": 1.1, "ellipse": 1.25, "diamond": 1.45}
"""How much larger than its writing a shape must be."""


class Sources(NamedTuple):
    """People's ink to mix in. Pages can be made without."""

    glyphs: Glyphs = MappingProxyType({})
    doodles: Sequence[list[Path]] = ()


_NO_SOURCES = Sources()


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


def diagram(
    rng: np.random.Generator, sources: Sources = _NO_SOURCES, shuffled: bool = False, share: float = 1.0
) -> MadePage:
    """A `shuffled` page is as if traced from a picture. Only the first `share` of the objects is drawn."""
    maker = _Maker(Hand(rng), sources)
    maker.chart()
    return maker.page(shuffled, share)


def single(rng: np.random.Generator, sources: Sources = _NO_SOURCES, label: str | None = None) -> MadePage:
    """One object, at any angle unless it is writing or a doodle."""
    maker = _Maker(Hand(rng), sources)
    maker.alone(label or maker.hand.pick(_ALONE))
    return maker.page(maker.hand.chance(0.2))


class _Maker:
    def __init__(self, hand: Hand, sources: Sources) -> None:
        self.hand, self._doodles = hand, sources.doodles
        self._script = Script(hand, sources.glyphs)
        self._parts: list[Part] = []
        self._head, self._head_size = hand.pick(HEADS), hand.scale(0.4, 1.6)
        self._is_loose = hand.chance(0.4)
        """A whiteboard rather than a flowchart."""
        self._wordiness = hand.pick([0, 0.5, 0.9, 0.9, 1])

    def alone(self, label: str) -> None:
        hand = self.hand
        degrees = hand.between(0, 360) if hand.chance(0.25 if label == "parallelogram" else 0.6) else 0
        if label == "writing":
            self._parts.append(self._writing(hand.pick(range(1, 16)), hand.pick([1, 1, 1, 2, 3])))
        elif label in ("line", "arrow"):
            a, b = hand.scale(1.2, 14), hand.scale(1.2, 14) * hand.pick([1j, -1j])
            straight = [0, a], [0, a], [0, a / 2 + a * hand.slip(0.15), a]
            route = np.array(
                hand.pick([*straight, [0, a, a + b], [0, a, a + b, 2 * a + b], [0, a, a + b, b]])
            )
            self._head_size = min(
                hand.scale(0.08, 0.7) * min(length(route), 2 * a), abs(b) if len(route) > 2 else 9
            )
            is_curved = hand.chance(0.3) or (len(route) == 3 and abs(route[2] - a) < 1e-9)
            self._connect(
                route * turned(degrees or hand.pick([0, 90, 180, 270])), is_curved, label == "arrow"
            )
        else:
            half = self._proportioned(label, 1.5)
            # Turned, a short parallelogram could as well be a diamond.
            self._parts.append(
                self._figure(label, half + 1.2 * (label == "parallelogram" and degrees > 0), degrees)
            )

    def chart(self) -> None:
        hand = self.hand
        rows, columns = hand.pick(
            [(1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 2), (3, 2), (3, 2), (2, 3), (4, 2)]
        )
        cells = [(r, c) for r in range(rows) for c in range(columns) if r + c == 0 or hand.chance(0.85)]
        nodes = {cell: self._node() for cell in cells}
        sizes = np.zeros((rows, columns), np.complex128)
        for cell, (node, *_) in nodes.items():
            low, high = corners_of([node.outline])
            sizes[cell] = high - low
        gap = hand.scale(1.5, 7 if self._is_loose else 4)
        widths, heights = (
            extent + gap * hand.rng.uniform(0.8, 1.4, len(extent))
            for extent in (sizes.real.max(0), sizes.imag.max(1))
        )
        xs, ys = widths.cumsum() - widths / 2, heights.cumsum() - heights / 2
        for (r, c), parts in nodes.items():
            offset = complex(xs[c], ys[r]) + hand.slip(gap * (0.12 if self._is_loose else 0.05))
            for part in parts:
                part.move(offset)
        for (r, c), parts in nodes.items():
            for before in (r - 1, c), (r, c - 1):
                if before in nodes and hand.chance(0.8):
                    self._join(*[nodes[before][0], parts[0]][:: hand.pick([1, 1, 1, -1])])
            self._parts += parts[:: hand.pick([1, 1, 1, -1])]
            for side in -1, 1:
                if (r - 1, c + side) in nodes and ((r, c + side) not in nodes or hand.chance(0.1)):
                    has_room = (r, c + side) not in nodes and not (self._is_loose and hand.chance(0.5))
                    self._corner(parts[0], nodes[r - 1, c + side][0], has_room)
            above = [cell for cell in nodes if cell[1] == c and cell[0] < r]
            if above and c in (0, columns - 1) and hand.chance(0.35):
                x = widths.sum() + hand.between(0, 2) if c else -hand.between(0, 2)
                self._go_round(parts[0], nodes[hand.pick(above)][0], x)
        self._extras()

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

    def _node(self) -> list[Part]:
        """A shape about the origin, and then what is in it."""
        hand = self.hand
        label = hand.pick(_WHITEBOARD if self._is_loose else _FLOWCHART)
        if label == "writing":
            return [self._writing(hand.pick(range(3, 9)))]
        if label == "ellipse" and hand.chance(0.3):
            return [self._figure(label, hand.scale(0.6, 1.6) * complex(hand.scale(0.85, 1.4), 1), 0)]
        if label == "rectangle" and self._is_loose and hand.chance(0.25):
            return self._compound()
        if (
            (label not in _ROOM and hand.chance(0.7))
            or not hand.chance(self._wordiness)
            or label in ("star", "other")
        ):
            degrees = hand.between(0, 360) if self._is_loose and hand.chance(0.15) else 0
            return [self._figure(label, self._proportioned(label, hand.scale(0.7, 2.5)), degrees)]
        letters = hand.pick([1, 3, 4, 5, 5, 6, 7, 8, 10, 13] if label in _ROOM else [1, 2, 4])
        text = self._writing(letters, hand.pick([1, 1, 1, 1, 2, 2, 3]) if letters > 4 else 1)
        corner = corners_of(text.ink)[1]
        half = corner * _ROOM.get(label, 2) + complex(hand.scale(0.15, 1.6), hand.scale(0.15, 1.1))
        low, high = PROPORTIONS[label]
        half = complex(max(half.real, half.imag * low), max(half.imag, half.real / high, 0.7))
        text.inside = self._figure(label, half, 0)
        text.move(hand.slip(0.15) + (half - corner * _ROOM.get(label, 2)).real * hand.between(-0.6, 0.3))
        return [text.inside, text]

    def _compound(self) -> list[Part]:
        """A box that is divided by a line, or that holds or overlaps another shape."""
        hand = self.hand
        half = complex(hand.between(3.5, 6), hand.between(2.2, 3.5))
        outer = self._figure("rectangle", half, 0)
        if hand.chance(0.4):
            y = 1j * (hand.between(1.6, 2.2) - half.imag)
            ends = np.array([y - half.real, y + half.real]) + hand.slips(2, 0.1)
            title, body = self._writing(4), self._writing(5, hand.pick([1, 2]))
            title.move(y - 0.9j)
            body.move((y + 1j * half.imag) / 2)
            title.inside = body.inside = outer
            return [outer, title, Part("line", connector(hand, ends, False, 0, "", 0), ends), body]
        inner = self._figure(hand.pick(_FLOWCHART), complex(2.2, 1) * hand.between(0.6, 1.3), 0)
        inner.move(hand.slip(0.3) + hand.pick([0, 0, half]))
        return [outer, inner]

    def _port(self, part: Part, way: complex, shift: complex = 0) -> complex:
        clear = 0.3 if part.label in ("writing", "other") else 0.0
        return part.edge(way, shift) + way * (
            clear + self.hand.pick([0.1, 0.1, 0.3]) * self.hand.between(-0.8, 1.6)
        )

    def _join(self, source: Part, to: Part) -> None:
        hand, between = self.hand, to.centre - source.centre
        way = between / abs(between)
        shift = 1j * way * hand.slip(0.3).real if source.label == to.label == "rectangle" else 0
        start, end = self._port(source, way, shift), self._port(to, -way, shift)
        if abs(end - start) < 0.9:
            return
        if self._is_loose and hand.chance(0.3):
            bow = (end - start) * (0.5 + 1j * hand.between(0.15, 0.5) * hand.pick([1, -1]))
            self._connect(np.array([start, start + bow, end]), True, ends=(source, to))
        else:
            self._connect(np.array([start, end]), False, ends=(source, to))

    def _corner(self, lower: Part, upper: Part, has_room: bool) -> None:
        """Between diagonal neighbours: by one bend if there is room for it, or else straight."""
        if not has_room:
            return self._join(lower, upper)
        start = self._port(lower, complex(np.sign((upper.centre - lower.centre).real)))
        end = self._port(upper, 1j)
        route, step = np.array([start, end.real + 1j * start.imag, end]), self.hand.pick([1, -1])
        route[1] += self.hand.slip(0.2)
        self._connect(route[::step], self._is_loose and self.hand.chance(0.6), ends=(lower, upper)[::step])

    def _go_round(self, lower: Part, upper: Part, x: float) -> None:
        """By the margin, to a node or to the arrow that enters it."""
        hand, way = self.hand, complex(np.sign(x - lower.centre.real))
        start, end = self._port(lower, way), self._port(upper, way)
        route = [start, x + 1j * start.imag, x + 1j * end.imag, end]
        entering = [p for p in self._parts if p.to is upper and p.centre.imag < upper.edge(-1j).imag - 0.6]
        if entering and len(entering[0].outline) == 2 and hand.chance(0.6):
            upper = entering[0]
            route[2:] = x + 1j * upper.centre.imag, upper.centre + way * hand.between(0, 0.25)
        elif hand.chance(0.25) and not any(
            p.to is upper or p.source is upper for p in self._parts if p.centre.imag < upper.centre.imag - 1
        ):
            end = self._port(upper, -1j)
            top = end.imag - hand.between(0.7, 1.5)
            route[2:] = x + 1j * top, end.real + 1j * top, end
        corners, step = np.array(route), hand.pick([1, 1, -1]) if upper.label not in ("line", "arrow") else 1
        corners[1:-1] += hand.slips(len(route) - 2, 0.15)
        self._connect(
            corners[::step], hand.chance(0.5 if self._is_loose else 0.1), ends=(lower, upper)[::step]
        )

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

    def _extras(self) -> None:
        """Marks beside things, loops, a frame round all, and a title or a list."""
        hand, often = self.hand, 1 if self._is_loose else 0.15
        for part in [part for part in self._parts if part.label in _ROOM and hand.chance(0.15 * often)]:
            low, high = corners_of([part.outline])
            self._mark(complex(high.real + hand.between(0.7, 1.3), low.imag - hand.between(0, 0.8)))
        for part in [part for part in self._parts if part.label in _ROOM and hand.chance(0.06 * often)]:
            way, reach = hand.pick([1, -1, -1j]), hand.between(1.3, 2.5)
            start, end = (self._port(part, way, side * 0.55j * way) for side in (1, -1))
            far = [start + reach * way * (1 + 0.3j), end + reach * way * (1 - 0.3j)]
            self._connect(np.array([start, *far, end]), True, True, ends=(part, part))
        low, high = corners_of([stroke for part in self._parts for stroke in part.ink])
        if hand.chance(0.15 * often):
            frame = self._figure("rectangle", (high - low) / 2 * 1.1 + hand.between(0.7, 2) * (1 + 1j), 0)
            frame.move((low + high) / 2)
            self._parts.insert(hand.pick([0, len(self._parts)]), frame)
            low, high = corners_of(frame.ink)
        if hand.chance(0.4 * often):
            is_list, place = hand.chance(0.5), complex(low.real, high.imag + hand.between(1.5, 3))
            for _ in range(hand.pick([2, 3]) if is_list else 1):
                text = self._writing(hand.pick(range(4, 14)))
                half = corners_of(text.ink)[1]
                text.move(place + half.real)
                self._parts.append(text)
                if is_list:
                    self._mark(
                        place + hand.pick([-hand.between(1.4, 2.2), 2 * half.real + hand.between(1.4, 2.5)])
                    )
                elif hand.chance(0.6):
                    under = place + 1j * (half.imag + hand.between(0.05, 0.5))
                    self._connect(np.array([under, under + 2 * half.real]), False, False)
                place += 1j * hand.between(2.6, 3.5)

    def _mark(self, place: complex) -> None:
        label = self.hand.pick(["tick", "tick", "cross", "cross", "star"])
        mark = self._figure(label, self.hand.scale(0.55, 1) * (1 + 1j), 0)
        mark.move(place)
        self._parts.append(mark)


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
