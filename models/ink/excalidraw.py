"""Reading Excalidraw: a scene or copied elements as one drawing, a library as a drawing an item."""

import math
from functools import partial
from typing import Literal

import msgspec
import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink import figures
from inkbus.models.ink.drawing import Entry
from inkbus.models.ink.points import bounded, check_size

MAX_PARTS = 1_000_000
"""Lists and objects in a file, of which each point is one."""
_STEPS = np.arange(8)[:, None] / 8
"""Along each span of a rounded line."""


class _Roundness(msgspec.Struct):
    type: int = 2
    value: float | None = None


class _Element(msgspec.Struct, rename="camel"):
    """JavaScript saves a number that became NaN as `null`."""

    type: str
    x: float | None = 0
    y: float | None = 0
    width: float | None = 0
    height: float | None = 0
    angle: float | None = 0
    points: list[list[float | None] | None] | None = None
    is_deleted: bool | None = False
    opacity: float | None = 100
    stroke_color: str | None = None
    background_color: str | None = "transparent"
    roundness: _Roundness | None = None
    stroke_sharpness: str | None = None
    """What older files have in place of `roundness`."""
    elbowed: bool | None = False
    start_arrowhead: str | None = None
    end_arrowhead: str | msgspec.UnsetType | None = msgspec.UNSET


class _Item(msgspec.Struct):
    elements: list[_Element]
    id: str | None = None
    name: str | None = None


class _File(msgspec.Struct, rename="camel"):
    type: Literal["excalidraw", "excalidraw/clipboard", "excalidraw-api/clipboard", "excalidrawlib"]
    elements: list[_Element] = []
    library_items: list[_Item] = []
    library: list[list[_Element]] = []
    """In a library of version 1."""


def entries(text: str) -> list[Entry]:
    if text.count("[") + text.count("{") > MAX_PARTS:
        raise InkError(f"the file has more than {MAX_PARTS} points and elements")
    try:
        file = msgspec.json.decode(text, type=_File)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InkError(f"not an Excalidraw file: {error}") from None
    if file.type != "excalidrawlib":
        return [Entry(partial(_strokes, file.elements))]
    items = file.library_items or [_Item(elements) for elements in file.library]
    return [Entry(partial(_strokes, i.elements), i.name or None, i.id, n) for n, i in enumerate(items, 1)]


def _strokes(elements: list[_Element]) -> list[Doubles]:
    strokes: list[Doubles] = []
    points = 0
    for i, element in enumerate(elements):
        unpainted = element.stroke_color == element.background_color == "transparent"
        if element.is_deleted or element.opacity == 0 or unpainted:
            continue
        try:
            check_size(points + len(element.points or ()), len(strokes))
            with np.errstate(all="ignore"):
                lines = _placed(element, _lines(element))
            strokes += lines
            check_size(points := points + sum(map(len, lines)), len(strokes))
        except InkError as error:
            raise InkError(f"elements[{i}]: {error}") from None
    return strokes


def _placed(element: _Element, lines: list[Doubles]) -> list[Doubles]:
    """An element turns about the middle of its box."""
    if not lines:
        return []
    middle = (lines[0].min(axis=0) + lines[0].max(axis=0)) / 2
    cos, sin = math.cos(element.angle or 0), math.sin(element.angle or 0)
    corner = element.x or 0, element.y or 0  # As Excalidraw mends it.
    return [bounded((line - middle) @ [(cos, sin), (-sin, cos)] + middle + corner) for line in lines]


def _lines(element: _Element) -> list[Doubles]:
    """From the element's own corner. Text, pictures and frames have none."""
    width, height = element.width or 0, element.height or 0
    roundness = element.roundness or (_Roundness() if element.stroke_sharpness == "round" else None)
    if element.type == "ellipse":
        return [figures.ellipse(width / 2, height / 2, width / 2, height / 2)]
    if element.type == "diamond":
        return [np.array([(1, 0), (2, 1), (1, 2), (0, 1), (1, 0)]) * (width / 2, height / 2)]
    if element.type == "rectangle":
        radius = min(width, height) / 4 if roundness else 0
        radius = min(radius, roundness.value or 32) if roundness and roundness.type == 3 else radius
        return [figures.rectangle(0, 0, width, height, radius, radius)]
    points = [point[:2] for point in element.points or () if point is not None and None not in point[:2]]
    if element.type not in ("freedraw", "draw", "line", "arrow") or not points:
        return []
    if min(map(len, points)) < 2:
        raise InkError("points: expected pairs of x and y")
    corners = np.array(points, np.float64)
    if np.ptp(corners, axis=0).max() < 0.001:
        # A dot is saved as a line 0.0001 long.
        return [corners[:1]]
    is_curve = roundness and element.type != "freedraw" and not element.elbowed and len(corners) > 2
    line = _spline(corners) if is_curve else corners
    if element.type != "arrow":
        return [line]
    end = "arrow" if element.end_arrowhead is msgspec.UNSET else element.end_arrowhead
    tips = (element.start_arrowhead, line[::-1], corners[::-1]), (end, line, corners)
    return [line, *(_head(kind, way, math.dist(*given[-2:])) for kind, way, given in tips if kind)]


def _spline(corners: Doubles) -> Doubles:
    """Catmull-Rom, as Excalidraw rounds a line."""
    padded = np.vstack([corners[:1], corners, corners[-1:]])[:, None]
    a, b, c, d, t = padded[:-3], padded[1:-2], padded[2:-1], padded[3:], _STEPS
    spans = b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2
    return np.vstack([spans.reshape(-1, 2), corners[-1:]])


def _head(kind: str, line: Doubles, last_span: float) -> Doubles:
    size = min(25 if kind == "arrow" else 15, last_span / 2)
    tip = line[-1]
    if kind.startswith(("dot", "circle")):
        return figures.ellipse(tip[0], tip[1], size / 2, size / 2)
    back = math.atan2(*(line[-2] - tip)[::-1])
    spread = math.radians({"arrow": 20, "bar": 90}.get(kind, 25))
    left, right = (tip + size * np.array([np.cos(a), np.sin(a)]) for a in (back - spread, back + spread))
    if kind.startswith("diamond"):
        return np.array([left, tip, right, left + right - tip, left])
    return np.array([left, tip, right, left] if kind.startswith("triangle") else [left, tip, right])
