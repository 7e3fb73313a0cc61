"""Pages made by program: whole diagrams, single figures, and clusters of shapes."""

import numpy as np

from inkbus.models.shapes.geometry import length
from inkbus.models.shapes.training.charts import FLOWCHART, ChartMaker
from inkbus.models.shapes.training.figures import PROPORTIONS
from inkbus.models.shapes.training.hand import Hand, turned
from inkbus.models.shapes.training.maker import NO_SOURCES, MadePage, Maker, Sources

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


def diagram(
    rng: np.random.Generator, sources: Sources = NO_SOURCES, shuffled: bool = False, share: float = 1.0
) -> MadePage:
    """A `shuffled` page is as if traced from a picture. Only the first `share` of the objects is drawn."""
    maker = ChartMaker(Hand(rng), sources)
    maker.chart()
    return maker.page(shuffled, share)


def single(rng: np.random.Generator, sources: Sources = NO_SOURCES, label: str | None = None) -> MadePage:
    """One object, at any angle unless it is writing or a doodle."""
    maker = _SmallMaker(Hand(rng), sources)
    maker.alone(label or maker.hand.pick(_ALONE))
    return maker.page(maker.hand.chance(0.2))


def cluster(rng: np.random.Generator, sources: Sources = NO_SOURCES) -> MadePage:
    """Shapes or arrows that touch, and are nevertheless not one doodle."""
    maker = _SmallMaker(Hand(rng), sources)
    maker.cluster()
    return maker.page(maker.hand.chance(0.15))


class _SmallMaker(Maker):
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

    def cluster(self) -> None:
        hand, kind = self.hand, self.hand.pick(["boxes", "boxes", "overlapping", "nested", "rays"])
        if kind == "rays":  # Axes, or the branches of a tree.
            first, step = hand.pick([(0, -90), (0, -90), (hand.between(0, 360), hand.between(30, 120))])
            headed = hand.chance(0.7)
            for number in range(2 if first == 0 else hand.pick([2, 3])):
                way = hand.between(6, 14) * turned(first + step * number)
                start = hand.pick([0, 0, -0.1, -1 if first == 0 else 0.05]) * way + hand.slip(0.1)
                self._connect(np.array([start, way]), False, headed)
            return
        label = "rectangle" if kind == "boxes" else hand.pick(["ellipse", "ellipse", hand.pick(FLOWCHART)])
        half = self._proportioned(label, hand.between(1, 3))
        if label == "ellipse" and hand.chance(0.6):
            half = hand.between(2, 4) * (1 + 1j)
        if kind == "boxes":
            rows, columns = hand.pick([(1, 2), (1, 3), (1, 5), (2, 1), (3, 1), (4, 1), (2, 2), (3, 3)])
            pitch = 2 * half + hand.pick([0, 0, 0.3, 0.8]) * (1 + 1j)
            places = [
                (half, complex(c * pitch.real, r * pitch.imag)) for r in range(rows) for c in range(columns)
            ]
        elif kind == "overlapping":
            apart = hand.between(0.9, 1.6)
            centres = [0j, apart * half.real + 0j, apart * complex(half.real / 2, 0.87 * half.imag)]
            places = [(half, centre) for centre in centres[: hand.pick([2, 3])]]
        else:
            margin = hand.scale(0.3, 1.5) * (1 + 1j)
            places = [(half + margin * i, 0j) for i in range(hand.pick([2, 2, 3]))][:: hand.pick([1, -1])]
        is_labelled = hand.chance(0.5)
        for size, centre in places:
            parts = [self._figure(label, size, 0)]
            if is_labelled and size == half:
                parts.append(self._writing(max(1, min(int(half.real), hand.pick([1, 2, 5])))))
            for part in parts:
                part.move(centre + hand.slip(0.08))
            self._parts += parts
