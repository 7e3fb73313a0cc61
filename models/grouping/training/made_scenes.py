"""Scenes made by program, from single drawings.

Objects that stand side by side teach little. Most scenes here follow the layout of a real one: the labels,
boxes, stroke counts and order of its objects, with other people's drawings in the boxes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from inkbus.models.arrays import Doubles, Indices
from inkbus.models.grouping.training import figures
from inkbus.models.ink import Drawing, LabelledObject

_FIGURES: dict[str, Callable[[Generator], list[Doubles]]] = {
    label: figure
    for figure, labels in (
        (figures.person, ["person"]),
        (figures.road, ["road", "rail", "pathway", "street", "path", "sidewalk"]),
        (figures.ground, ["floor", "beach", "cable", "field", "rope", "sand"]),
        (figures.frame, ["paper", "wall", "room", "box", "carpet", "mirror", "tray"]),
        (figures.plate, ["plate", "stone", "frisbee", "egg", "ice", "orange", "walnut"]),
    )
    for label in labels
}


class Slot(NamedTuple):
    """An object of a layout."""

    label: str
    box: Doubles
    """(2, 2): its top left and bottom right."""
    strokes: int


class Scene(NamedTuple):
    strokes: list[Doubles]
    owners: Indices
    """Each stroke's object."""
    labels: list[str]
    """Each object's."""

    @classmethod
    def of(cls, objects: list[tuple[str, list[Doubles]]]) -> "Scene":
        owners = np.repeat(np.arange(len(objects)), [len(strokes) for _, strokes in objects])
        return cls(
            [each for _, strokes in objects for each in strokes], owners, [name for name, _ in objects]
        )

    def as_page(self) -> Drawing:
        places = [tuple(np.flatnonzero(self.owners == i).tolist()) for i in range(len(self.labels))]
        return Drawing(self.strokes, None, None, "", 1, tuple(map(LabelledObject, self.labels, places)))

    def in_order(self, order: Indices) -> "Scene":
        return Scene([self.strokes[i] for i in order], self.owners[order], self.labels)

    def shuffled(self, rng: Generator) -> "Scene":
        return self.in_order(rng.permutation(len(self.strokes)))

    def unfinished(self, rng: Generator) -> "Scene":
        """Up to a few strokes into one of the objects, often the last."""
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        stop = rng.choice(firsts, 2).max() + rng.geometric(0.5)
        return self.in_order(np.arange(min(stop, len(self.strokes))))

    def with_late_strokes(self, share: float, rng: Generator) -> "Scene":
        """This share of the strokes is put off to some later moment, often the end."""
        size = len(self.strokes)
        moments = np.arange(size) + (rng.random(size) < share) * rng.uniform(1, 2 * size, size)
        return self.in_order(moments.argsort())


def box_of(strokes: list[Doubles]) -> Doubles:
    points = np.concatenate(strokes)
    return np.array([points.min(0), points.max(0)])


def layout_of(page: Drawing) -> list[Slot]:
    inks = [[page.strokes[i][:, :2] for i in each.strokes] for each in page.objects]
    return [Slot(each.label, box_of(ink), len(ink)) for each, ink in zip(page.objects, inks, strict=True)]


def fitted(strokes: list[Doubles], box: Doubles, stretch: float = np.inf) -> list[Doubles]:
    """Moved and scaled into a box, with the proportions changed by a factor of `stretch` at most."""
    own = box_of(strokes)
    scales = (box[1] - box[0] + 1e-6) / (own[1] - own[0] + 1e-6)
    scales = np.minimum(scales, stretch * scales.min())
    shift = (box[0] + box[1] - scales * (own[0] + own[1])) / 2
    return [stroke * scales + shift for stroke in strokes]


def side_by_side(drawings: list[tuple[str, list[Doubles]]], rng: Generator) -> Scene:
    """Each drawing, from half to twice the usual size, is put beside an earlier one. Some boxes overlap."""
    objects: list[tuple[str, list[Doubles]]] = []
    boxes = np.empty((0, 2, 2))
    for label, strokes in drawings:
        own = box_of(strokes)
        extent = (own[1] - own[0]) / max(1e-6, (own[1] - own[0]).max()) * 100 * 2 ** rng.uniform(-1, 1)
        box = np.array([np.zeros(2), extent])
        while len(boxes):
            other, axis = boxes[rng.integers(len(boxes))], rng.choice([0, 0, 1])
            smaller = min(extent[axis], other[1, axis] - other[0, axis])
            gap = rng.uniform(-0.1, 0) * smaller if rng.random() < 0.25 else rng.uniform(3, 70)
            corner = rng.uniform(other[0] - extent * 0.7, other[1] - extent * 0.3)
            corner[axis] = other[1, axis] + gap if rng.random() < 0.6 else other[0, axis] - gap - extent[axis]
            box = np.array([corner, corner + extent])
            shared = np.minimum(boxes[:, 1], box[1]) - np.maximum(boxes[:, 0], box[0])
            if (shared <= 0.1 * np.minimum(extent, boxes[:, 1] - boxes[:, 0]) + 1e-6).any(1).all():
                break
        boxes = np.concatenate([boxes, box[None]])
        objects.append((label, fitted(strokes, box)))
    return Scene.of(objects)


class SceneMaker:
    def __init__(
        self, drawings: Iterable[Drawing], traced: Iterable[Drawing], layouts: list[list[Slot]]
    ) -> None:
        """The strokes of the `traced` drawings are not in the order in which they were drawn."""
        self._drawings = [(str(each.label), [s[:, :2] for s in each.strokes]) for each in drawings]
        self._traced = [(str(each.label), [s[:, :2] for s in each.strokes]) for each in traced]
        self._layouts = layouts
        by_label = defaultdict(list)
        for number, (label, _) in enumerate(self._drawings):
            by_label[label].append(number)
        self._by_label = {label: np.array(numbers) for label, numbers in by_label.items()}
        self._traits = np.array([_traits(box_of(strokes), len(strokes)) for _, strokes in self._drawings])

    def __call__(self, rng: Generator) -> Scene:
        kind, order = rng.random(2)
        is_traced = order < 0.05
        if kind < 0.4:
            scene = self._laid_out(rng)
        else:
            scene = self._loose(1 if kind < 0.68 else int(rng.integers(2, 7)), is_traced, rng)
        if is_traced:  # A tracer goes down the page.
            return scene.in_order(np.argsort([stroke[:, 1].min() for stroke in scene.strokes]))
        if order < 0.2:
            return scene.shuffled(rng)
        if order < (0.28 if kind < 0.4 else 0.52):
            return scene.with_late_strokes(rng.uniform(0.03, 0.15), rng)
        return scene.unfinished(rng) if rng.random() < 0.35 else scene

    def _loose(self, count: int, is_traced: bool, rng: Generator) -> Scene:
        source = self._traced if is_traced and self._traced else self._drawings
        drawings = [source[i] for i in rng.integers(len(source), size=count)]
        for i in range(count):
            if rng.random() < 0.04:
                drawings[i] = "person", figures.person(rng)
            elif i and rng.random() < 0.15 and drawings[i - 1][0] in self._by_label:
                drawings[i] = self._drawings[rng.choice(self._by_label[drawings[i - 1][0]])]
            elif rng.random() < 0.05:
                drawings[i] = drawings[i][0], _sketchy(drawings[i][1], rng)
        scene = side_by_side(drawings, rng)
        if rng.random() < (0.08 if count == 1 else 0.35):
            scene = _on_ground(scene, rng) if rng.random() < 0.7 else _framed(scene, rng)
        return scene

    def _laid_out(self, rng: Generator) -> Scene:
        layout = self._layouts[rng.integers(len(self._layouts))]
        slots = [slot for slot in layout if rng.random() < 0.92] or layout
        if rng.random() < 0.2:
            slots = [slots[i] for i in rng.permutation(len(slots))]
        page = np.ptp(np.concatenate([slot.box for slot in layout]), axis=0).max()
        scales = np.exp(rng.normal(0, 0.1, 2)) * [rng.choice([-1, 1]), 1]
        objects, swapped = [], {}
        for label, box, count in slots:
            box = np.sort((box + rng.normal(0, 0.025, (2, 2)) * (box[1] - box[0])) * scales, 0)
            if label not in swapped:
                is_known = label in self._by_label or label in _FIGURES
                swapped[label] = (
                    label if is_known and rng.random() < 0.8 else self._like(None, box, count, rng)[0]
                )
            label, strokes = self._like(swapped[label], box, count, rng)
            objects.append((label, _unsteady(fitted(strokes, box, 2.5), page * rng.uniform(0, 0.002), rng)))
        return Scene.of(objects)

    def _like(self, label: str | None, box: Doubles, count: int, rng: Generator) -> tuple[str, list[Doubles]]:
        """A drawing of this label, or of any, with about this box's proportions and this many strokes."""
        if label in _FIGURES:
            if label != "person" or rng.random() < 0.8 or "yoga" not in self._by_label:
                return label, _FIGURES[label](rng)
            label = "yoga"
        among = np.arange(len(self._drawings)) if label is None else self._by_label[label]
        tried = among[rng.integers(len(among), size=6)]
        label, strokes = self._drawings[
            tried[np.abs(self._traits[tried] - _traits(box, count)).sum(1).argmin()]
        ]
        return label, _broken(strokes, min(4, count - len(strokes)), rng) if rng.random() < 0.5 else strokes


def _traits(box: Doubles, strokes: int) -> Doubles:
    width, height = box[1] - box[0] + 1e-6 + 0.05 * (box[1] - box[0]).max()
    return np.log([width / height, strokes])


def _broken(strokes: list[Doubles], breaks: int, rng: Generator) -> list[Doubles]:
    """As by someone who lifts the pen more often."""
    strokes = list(strokes)
    for _ in range(breaks):
        i = int(rng.integers(len(strokes)))
        if len(strokes[i]) > 3:
            at = rng.integers(1, len(strokes[i]) - 1)
            strokes[i : i + 1] = strokes[i][: at + 1], strokes[i][at:]
    return strokes


def _sketchy(strokes: list[Doubles], rng: Generator) -> list[Doubles]:
    """In many short strokes, or gone over again, or both."""
    pieces, passes = _broken(strokes, int(rng.integers(25)), rng), int(rng.integers(1, 4))
    again = pieces * passes if rng.random() < 0.5 else [piece for piece in pieces for _ in range(passes)]
    return _unsteady(again, rng.uniform(0.003, 0.02) * np.ptp(box_of(strokes), axis=0).max(), rng)


def _unsteady(strokes: list[Doubles], error: float, rng: Generator) -> list[Doubles]:
    """The hand misses by as much on a small object as on a large one."""
    return [
        stroke + shift for stroke, shift in zip(strokes, rng.normal(0, error, (len(strokes), 2)), strict=True)
    ]


def _with(scene: Scene, label: str, strokes: list[Doubles], rng: Generator) -> Scene:
    owners = np.full(len(strokes), len(scene.labels))
    if rng.random() < 0.5:
        return Scene(strokes + scene.strokes, np.append(owners, scene.owners), [*scene.labels, label])
    return Scene(scene.strokes + strokes, np.append(scene.owners, owners), [*scene.labels, label])


def _on_ground(scene: Scene, rng: Generator) -> Scene:
    """The lower objects are let down on to a line, unless it is a horizon that passes behind them."""
    (left, top), (right, bottom) = box_of(scene.strokes)
    strokes, level = list(scene.strokes), bottom - (bottom - top) * rng.choice([0, 0, rng.uniform(0, 0.6)])
    for owner in range(len(scene.labels)):
        places = np.flatnonzero(scene.owners == owner)
        own = box_of([strokes[i] for i in places])
        if 0 < level - own[1, 1] < 0.5 * (own[1, 1] - own[0, 1]):
            for i in places:
                strokes[i] = strokes[i] + [0, level - own[1, 1]]
    before, after = rng.uniform(0.15, 0.8, 2) * max(right - left, bottom - top) / len(scene.labels)
    ground = figures.ground(rng)[0] * (right - left + before + after) + [left - before, level]
    return _with(scene._replace(strokes=strokes), "line", [ground], rng)


def _framed(scene: Scene, rng: Generator) -> Scene:
    box = box_of(scene.strokes)
    margins = rng.uniform(0.1, 0.5, (2, 2)) * [[-1], [1]] * (box[1] - box[0]).max() / len(scene.labels) ** 0.5
    return _with(scene, "square", fitted(figures.frame(rng), box + margins), rng)
