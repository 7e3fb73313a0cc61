"""Flowcharts and whiteboards: nodes on a loose grid, joined by arrows, with labels and marks."""

import numpy as np

from inkbus.models.shapes.training.figures import PROPORTIONS, connector
from inkbus.models.shapes.training.maker import Maker, Part
from inkbus.models.shapes.training.writing import corners_of

FLOWCHART = ("rectangle",) * 4 + ("parallelogram", "diamond", "ellipse") * 2 + ("stadium",)
_WHITEBOARD = (
    *FLOWCHART,
    "rectangle",
    "ellipse",
    "triangle",
    "polygon",
    "star",
    "other",
    "other",
    "writing",
)
_ROOM = {"rectangle": 1.0, "parallelogram": 1.2, "stadium": 1.1, "ellipse": 1.25, "diamond": 1.45}
"""How much larger than its writing a shape must be."""


class ChartMaker(Maker):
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

    def _node(self) -> list[Part]:
        """A shape about the origin, and then what is in it."""
        hand = self.hand
        label = hand.pick(_WHITEBOARD if self._is_loose else FLOWCHART)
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
        inner = self._figure(hand.pick(FLOWCHART), complex(2.2, 1) * hand.between(0.6, 1.3), 0)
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
