"""What each line or arrow joins, and in which shape each piece of writing lies."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.recognition.results import DrawnObject, Geometry
from inkbus.models.shapes import BOXES, CONNECTORS
from inkbus.models.shapes.geometry import TINY, Path, bounds, encloses, length, meeting, nearest, touching
from inkbus.models.shapes.paths import frame, lines, pair
from inkbus.models.shapes.routes import levelled

REACH = 0.8
"""No end joins anything that is further from it than this share of its line's diagonal."""
_RELUCTANCE = {"shape": 0.0, "ink": 0.25, "connector": 0.4, "writing": 0.7}
"""Added to a gap that is measured in units of the widest that would be bridged."""


class _Outlined(NamedTuple):
    """An object, without the probabilities, which change with any ink nearby."""

    id: int
    label: str
    box: tuple[float, float, float, float]
    shape: Geometry | None
    kind: str
    """A key of `_RELUCTANCE`, or "mark"."""
    outline: Path
    breadth: float


class Relations:
    """Follows one canvas, and looks again only at what is near an object that came, went or changed form."""

    def __init__(self) -> None:
        self._given: dict[int, DrawnObject] = {}
        """By identity."""
        self._known: dict[int, _Outlined] = {}
        """Like the rest, by id."""
        self._extents: dict[int, bytes] = {}
        self._fields: dict[int, dict[str, Any]] = {}
        self._related: dict[int, DrawnObject] = {}

    def __call__(self, objects: list[DrawnObject]) -> list[DrawnObject]:
        given = dict(zip(map(id, objects), objects, strict=True))
        new = {given[key].id: given[key] for key in given.keys() - self._given.keys()}
        changed = []
        for number in {self._given[key].id for key in self._given.keys() - given.keys()}:
            if number not in new or _form(new[number]) != self._known[number][:4]:
                del self._known[number], self._related[number], self._fields[number]
                changed.append(self._extents.pop(number))
        for number in new.keys() - self._known.keys():
            self._known[number], self._fields[number] = _know(new[number]), {}
            self._extents[number] = _extent(self._known[number]).tobytes()
            changed.append(self._extents[number])
        self._given = given
        for number, fields in self._near(changed):
            if fields != self._fields[number]:
                self._fields[number] = fields
                new[number] = new.get(number) or self._related[number]
        self._related |= {number: drawn._replace(**self._fields[number]) for number, drawn in new.items()}
        return [self._related[drawn.id] for drawn in objects]

    def _near(self, changed: list[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
        """The relations of each connector and writing to which one of the changed extents may matter."""
        numbers = np.fromiter(self._extents, np.int64)
        extents = np.frombuffer(b"".join(self._extents.values())).reshape(-1, 8)
        boxes, surroundings = extents[:, :4].copy(), extents[:, 4:].copy()
        others = np.frombuffer(b"".join(changed)).reshape(-1, 8)[:, :4].copy()
        for place in touching(surroundings, others).nonzero()[0].tolist():
            own = self._known[numbers[place]]
            if own.kind in ("connector", "writing"):
                near = sorted(numbers[touching(boxes, surroundings[place : place + 1])].tolist())
                relate = _joined if own.kind == "connector" else _placed
                yield own.id, relate(own, [self._known[number] for number in near if number != own.id])


def _form(drawn: DrawnObject) -> tuple[int, str, tuple[float, float, float, float], Geometry | None]:
    return drawn.id, drawn.labels[0].label if drawn.labels else "other", drawn.box, drawn.shape


def _know(drawn: DrawnObject) -> _Outlined:
    _, label, (left, top, right, bottom), shape = form = _form(drawn)
    breadth = min(right - left, bottom - top)
    if shape is None:
        return _Outlined(*form, "writing" if label == "writing" else "ink", frame(drawn.box), breadth)
    kind = "shape" if label in BOXES else "connector" if label in CONNECTORS else "mark"
    return _Outlined(*form, kind, lines(label, shape)[0], breadth)


def _extent(known: _Outlined) -> Doubles:
    """Its box, and the box in which others matter to it."""
    left, top, right, bottom = bounds(known.outline)
    reach = REACH * math.hypot(right - left, bottom - top) * (known.kind == "connector")
    return np.array([left, top, right, bottom, left - reach, top - reach, right + reach, bottom + reach])


def _placed(writing: _Outlined, others: list[_Outlined]) -> dict[str, Any]:
    """In the smallest shape that holds its middle, and is not far smaller than it."""
    middle, around = complex(writing.outline[:4].mean()), length(writing.outline)
    holders = [
        (length(other.outline), other.id)
        for other in others
        if other.kind == "shape" and encloses(other.outline, middle) and length(other.outline) > 0.6 * around
    ]
    return {"inside": min(holders)[1] if holders else None}


def _joined(connector: _Outlined, others: list[_Outlined]) -> dict[str, Any]:
    """With what it joins, and with its ends on their outlines."""
    path = connector.outline
    starts, ends = _choices(path[::-1], others), _choices(path, others)
    # A straight line does not lead from a thing to the same thing.
    if len(path) == 2 and starts and ends and starts[0][1] is ends[0][1]:
        (starts if starts[0][0] > ends[0][0] else ends).pop(0)
    source, target = (choices[0][1] if choices else None for choices in (starts, ends))
    points = path.tolist()
    if len(points) == 2 and source and target:
        points = _straightened(points[0], points[1], min(source.breadth, target.breadth))
    is_free = not _attach(points, target, is_free=True) or len(points) > 2
    points.reverse()
    _attach(points, source, is_free)
    shape = connector.shape and connector.shape._replace(points=[pair(z) for z in reversed(points)])
    return {"shape": shape, "from_": source and source.id, "to": target and target.id}


def _straightened(start: complex, end: complex, breadth: float) -> list[complex]:
    """A line that is short beside what it joins may lean further, and still be meant level or upright."""
    way, middle = levelled(end - start, 16), (start + end) / 2
    half = (end - middle) / way
    return (
        [middle - way * half.real, middle + way * half.real]
        if 0 < abs(half.imag) < 0.1 * breadth
        else [start, end]
    )


def _choices(path: Path, others: list[_Outlined]) -> list[tuple[float, _Outlined]]:
    """What the path's last point may join, the likeliest first."""
    tip, way = complex(path[-1]), levelled(complex(path[-1] - path[-2]), 0)
    left, top, right, bottom = bounds(path)
    size = math.hypot(right - left, bottom - top)
    breadths = [other.breadth for other in others if other.kind == "shape"]
    usual = min(size, sorted(breadths)[len(breadths) // 2]) if breadths else size / 3
    choices = []
    for other in others:
        if other.kind == "mark":
            continue
        reach = {"connector": 0.35 * usual, "writing": 1.3 * other.breadth}.get(
            other.kind, 0.7 * other.breadth
        )
        reach, gap = min(reach, REACH * size) + TINY * size, nearest(other.outline, tip)[0]
        if gap >= reach:
            continue
        # An end joins what it points at, or what it has run a little way into from outside.
        is_ahead = nearest(other.outline, tip + way * gap)[0] < 0.65 * gap
        is_within = other.kind != "connector" and encloses(other.outline, tip)
        if is_within and encloses(other.outline, complex(path[len(path) // 2 - 1])) and gap > 0.1 * usual:
            continue
        cost = gap / reach * (1 if is_ahead or is_within else 2.5)
        if cost < 1.5 and (is_ahead or is_within or other.kind != "writing"):
            choices.append((cost + _RELUCTANCE[other.kind], other))
    return sorted(choices, key=lambda choice: choice[0])


def _attach(points: list[complex], other: _Outlined | None, is_free: bool) -> bool:
    """Bring the last point to the other's outline. Returns whether that is at a corner.

    A last leg that `is_free` moves sideways to meet a diamond's corner, and stays level or upright.
    """
    if other is None or other.kind not in ("shape", "connector"):
        return False
    tip, leg = points[-1], points[-1] - points[-2]
    way = levelled(leg, 0.01)
    if other.label == "diamond":
        corner = complex(other.outline[np.abs(other.outline - tip).argmin()])
        offset = (corner - tip) / way
        if abs(offset.imag) < 0.11 * other.breadth and -abs(leg) / 2 < offset.real < 0.5 * other.breadth:
            if is_free and way.real * way.imag == 0:
                points[-2] += way * 1j * offset.imag
            if is_free or way.real * way.imag:
                points[-1] = corner
                return True
    ahead = meeting(other.outline, tip, way)
    if -abs(leg) / 2 < ahead <= 2 * nearest(other.outline, tip)[0] + 0.1 * other.breadth:
        points[-1] = tip + way * ahead
    return False
