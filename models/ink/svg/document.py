"""Walking an SVG's tree, to list the shapes that it paints. Nothing outside the document is looked at."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink import figures, markup
from inkbus.models.ink.markup import Element
from inkbus.models.ink.points import MAX_POINTS, bounded, check_size
from inkbus.models.ink.svg import curves, styles, values
from inkbus.models.ink.svg.page import ink_of
from inkbus.models.ink.svg.shapes import WHITE, Shape, Stencil, box_of
from inkbus.models.ink.svg.values import Colour, Size, affine, length, shift

LIMITS = {"elements": markup.MAX_ELEMENTS, "coordinates": 2 * MAX_POINTS, "characters": 32 * 1024 * 1024}
"""Each is counted every time that `use`, a marker or a mask repeats it."""

_SHAPES = frozenset(("path", "line", "polyline", "polygon", "rect", "circle", "ellipse"))
_DRAWN = _SHAPES | {"svg", "g", "a", "switch", "use"}
_COORDINATE = re.compile(f"{values.NUMBER.pattern}|[HhVvZz]")
"""These commands imply one."""
_UNSIZED = 1e6
"""The side of a page that states none: whatever is drawn is on it."""
_PATTERN = Colour(0.5, 0.5, 0.5, 0.5)
"""Hatching and the like count as a tint."""


class _Place(NamedTuple):
    """What an element takes from those round it."""

    matrix: Doubles
    size: Size
    style: styles.Style
    opacity: float = 1
    masks: tuple[Stencil, ...] = ()
    depth: int = 0
    is_clip: bool = False
    marked: Shape | None = None
    """In a marker, the shape that it sits on."""


def strokes_of(root: Element) -> list[Doubles]:
    """In the units of the document's viewBox."""
    try:
        with root.blamed(), np.errstate(all="ignore"):
            document = _Document(root)
            shapes = list(document.shapes(root, document.start._replace(style=styles.INITIAL)))
            paper = values.colour(document.start.style.properties.get("background-color", ""))
            strokes = ink_of(shapes, document.page, document.window, paper)
    except RecursionError:
        raise root.error("its styles or its elements are nested too deeply") from None
    if not strokes and document.fault:
        raise document.fault
    if not strokes and (other := next((e for e in root.all() if e.tag in ("image", "text")), None)):
        raise other.error("the file holds no lines or shapes; export it as PNG to have it traced")
    return strokes


class _Document:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._named = {e.get("id"): e for e in reversed(list(root.all())) if e.get("id")}
        self._sheet = styles.Sheet(root)
        self._spent: Counter[str] = Counter()
        self._masks: dict[tuple[Element, bytes], Stencil | None] = {}
        self._servers: dict[Element, Colour | None] = {}
        self.fault: InkError | None = None
        """The first path that is drawn only up to a mistake in it."""
        stated = [length(root.get(side), _UNSIZED) or _UNSIZED for side in ("width", "height")]
        box = values.view_box(root.get("viewBox")) or [0, 0, *stated]
        page = np.array([box[:2], np.add(box[:2], box[2:])])
        if max(stated) < _UNSIZED / 100 and min(stated) > 0:
            # A viewport of other proportions shows more than the viewBox, or less.
            fit = values.fitted(box, (stated[0], stated[1]), root.get("preserveAspectRatio"))
            self.window = bounded((np.array([(0, 0), stated]) - fit[2, :2]) / fit.diagonal()[:2])
        else:
            self.window = page
        self.page = bounded(page)
        self.start = _Place(affine(), (box[2], box[3]), self._sheet.style(root, styles.INITIAL))

    def shapes(self, element: Element, parent: _Place, use: Element | None = None) -> Iterator[Shape]:
        with element.blamed():
            self._spend("elements", 1 + len(element.children) // 16)
            self._spend("characters", sum(map(len, element.attributes.values())))
            if parent.depth > markup.MAX_DEPTH:
                raise InkError(f"it uses itself, or is nested more than {markup.MAX_DEPTH} deep")
            style = self._sheet.style(element, parent.style)
            opacity = parent.opacity * _share(style.properties.get("opacity", ""))
            if style.properties.get("display") == "none" or not (opacity or parent.is_clip):
                return
            place = parent._replace(style=style, opacity=opacity, depth=parent.depth + 1)
            yield from self._content(element, self._entered(element, place, use or element))

    def _content(self, element: Element, place: _Place) -> Iterator[Shape]:
        if element.tag in _SHAPES:
            yield from self._painted(element, place)
        elif element.tag == "use":
            target = self._linked(element)
            if target and (target.tag in _DRAWN or target.tag == "symbol"):
                yield from self.shapes(target, place, element)
        else:
            drawn = [child for child in element.children if child.tag in _DRAWN]
            for child in drawn[:1] if element.tag == "switch" else drawn:
                yield from self.shapes(child, place)

    def _entered(self, element: Element, place: _Place, sized: Element) -> _Place:
        """With the element's own transform, viewport, clip and mask."""
        style = place.style.properties
        if "transform" in style:
            corner, size = np.zeros(2), place.size
            if style.get("transform-box", "view-box") != "view-box":
                corner, size = self._bounds(element, place)
            pivot = corner + values.origin(style.get("transform-origin") or "0 0", size)
            turn = shift(*-pivot) @ values.transform(style["transform"], size) @ shift(*pivot)
            place = place._replace(matrix=turn @ place.matrix)
        if element.tag == "use":
            place = place._replace(matrix=shift(*_pair(element, "x", "y", place.size)) @ place.matrix)
        elif element.tag in ("svg", "symbol") and element is not self._root:
            place = _viewport(element, sized, place)
        for name, tag in ("clip-path", "clipPath"), ("mask", "mask"):
            target = self._named.get(values.link(style[name]) or "") if name in style else None
            if target and target.tag == tag and (mask := self._mask(target, element, place)):
                place = place._replace(masks=(*place.masks, mask))
        return place

    def _bounds(self, element: Element, place: _Place) -> tuple[Doubles, Size]:
        """The corner and the size of its geometry, in its own coordinates."""
        shapes = list(self._content(element, place._replace(matrix=affine(), is_clip=True)))
        low, high = box_of([shape.box for shape in shapes] or [np.zeros((1, 2))])
        return low, (high[0] - low[0], high[1] - low[1])

    def _mask(self, target: Element, element: Element, place: _Place) -> Stencil | None:
        """None if it holds text or a picture, which are not drawn here and so would hide everything."""
        matrix, is_clip = place.matrix, target.tag == "clipPath"
        if target.get("clipPathUnits" if is_clip else "maskContentUnits") == "objectBoundingBox":
            corner, size = self._bounds(element, place)
            matrix = affine(size[0], 0, 0, size[1], *corner) @ matrix
        if (key := (target, matrix.tobytes())) not in self._masks:
            inside = [each.tag for each in target.all()]
            self._spend("elements", len(inside))
            start = self.start._replace(matrix=matrix, size=place.size, depth=place.depth, is_clip=is_clip)
            shapes = list(self.shapes(target, start))
            if self._sheet.style(target, styles.INITIAL).properties.get("mask-type") == "alpha":
                shapes = [replace(s, stroke=_whitened(s.stroke), fill=_whitened(s.fill)) for s in shapes]
            self._masks[key] = None if {"text", "image"}.intersection(inside) else Stencil(shapes)
        return self._masks[key]

    def _painted(self, element: Element, place: _Place) -> Iterator[Shape]:
        style, matrix = place.style.properties, place.matrix
        scale = math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))
        if style["visibility"] in ("hidden", "collapse") or not scale:
            return
        pen = length(style["stroke-width"], math.hypot(*place.size) / math.sqrt(2), 1)
        stroke = self._paint("stroke", place) if pen > 0 and not place.is_clip else None
        fill = WHITE if place.is_clip else self._paint("fill", place)
        outline = self._outline(element, place.size)
        if not (lines := [bounded(line @ matrix[:2, :2] + matrix[2, :2]) for line in outline]):
            return
        self._spent.update(points=sum(map(len, lines)), strokes=len(lines))
        check_size(self._spent["points"], self._spent["strokes"])
        width = pen if style.get("vector-effect") == "non-scaling-stroke" else pen * scale
        even_odd = style["clip-rule" if place.is_clip else "fill-rule"] == "evenodd"
        if max(map(len, lines)) < 3 and not place.is_clip:
            fill = None  # A straight line has no inside.
        shape = Shape(lines, stroke, fill, width, even_odd, style["stroke-linecap"], place.masks)
        if stroke or fill:
            yield shape
        if element.tag not in ("rect", "circle", "ellipse") and not place.is_clip:
            for name in "start", "mid", "end":
                marker = self._named.get(values.link(style[f"marker-{name}"]) or "")
                if marker and marker.tag == "marker":
                    inside = place._replace(style=self.start.style, marked=shape)
                    for point, heading in _vertices(element, outline, name):
                        yield from self.shapes(marker, _on_vertex(marker, name, point, heading, pen, inside))

    def _outline(self, element: Element, size: Size) -> list[Doubles]:
        if element.tag in ("path", "polyline", "polygon"):
            points, close = element.get("points"), "z" if element.tag == "polygon" else ""
            data = element.get("d") if element.tag == "path" else points and f"M{points}{close}"
            self._spend("coordinates", _COORDINATE.subn("", data, LIMITS["coordinates"] + 1)[1])
            lines, mistake = curves.flatten("" if data == "none" else data)
            if mistake and not self.fault:
                self.fault = element.error(mistake)
            return lines
        if element.tag == "line":
            return [np.array([_pair(element, "x1", "y1", size), _pair(element, "x2", "y2", size)])]
        rx, ry = _pair(element, "rx", "ry", size)
        rx, ry = rx or ry, ry or rx
        if element.tag == "rect":
            corner, sides = _pair(element, "x", "y", size), _pair(element, "width", "height", size)
            return [figures.rectangle(*corner, *sides, rx, ry)] if min(sides) > 0 else []
        if element.tag == "circle":
            rx = ry = length(element.get("r"), math.hypot(*size) / math.sqrt(2))
        return [figures.ellipse(*_pair(element, "cx", "cy", size), rx, ry)] if min(rx, ry) > 0 else []

    def _paint(self, kind: str, place: _Place) -> Colour | None:
        style = place.style.properties
        text = style["color"] if style[kind].lower() == "currentcolor" else style[kind]
        if text.startswith("context-"):
            colour = place.marked and (place.marked.fill if text == "context-fill" else place.marked.stroke)
        elif server := self._named.get(values.link(text) or ""):
            colour = self._mean_colour(server)
        else:
            colour = values.colour(text.partition(")")[2] if text[:4].lower() == "url(" else text)
        alpha = colour.alpha * place.opacity * _share(style[f"{kind}-opacity"]) if colour else 0
        return colour._replace(alpha=alpha) if colour and alpha > 0.02 else None

    def _mean_colour(self, server: Element) -> Colour | None:
        """Of a gradient's stops, which may be another's."""
        if server not in self._servers:
            self._servers[server], stops = None, []
            for stop in server.children:
                style = self._sheet.style(stop, self.start.style).properties
                colour = values.colour(style.get("stop-color", "")) or Colour(0, 0, 0)
                stops.append((*colour[:3], colour.alpha * _share(style.get("stop-opacity", ""))))
            if server.tag == "pattern":
                self._servers[server] = _PATTERN
            elif stops:
                self._servers[server] = Colour(*np.mean(stops, axis=0).tolist())
            elif template := self._linked(server):
                self._servers[server] = self._mean_colour(template)
        return self._servers[server]

    def _linked(self, element: Element) -> Element | None:
        links = (link for name, link in element.attributes.items() if name.rpartition(":")[2] == "href")
        link = next(links, "").strip()
        return self._named.get(link[1:]) if link.startswith("#") else None

    def _spend(self, what: str, count: int) -> None:
        self._spent[what] += count
        if self._spent[what] > LIMITS[what]:
            raise InkError(f"it draws more than {LIMITS[what]} {what}")


def _viewport(element: Element, sized: Element, place: _Place) -> _Place:
    """Inside a nested `svg` or a `symbol`, which hides what overflows it."""
    width, height = (
        length(sized.get(side) or element.get(side), whole) or whole
        for side, whole in zip(("width", "height"), place.size, strict=True)
    )
    matrix, masks = shift(*_pair(element, "x", "y", place.size)) @ place.matrix, place.masks
    if place.style.properties.get("overflow") not in ("visible", "auto"):
        edge = bounded(figures.rectangle(0, 0, width, height) @ matrix[:2, :2] + matrix[2, :2])
        masks += (Stencil([Shape([edge], None, WHITE)]),)
    if box := values.view_box(element.get("viewBox")):
        matrix = values.fitted(box, (width, height), element.get("preserveAspectRatio")) @ matrix
        width, height = box[2:]
    return place._replace(matrix=matrix, size=(width, height), masks=masks)


def _vertices(element: Element, outline: list[Doubles], name: str) -> Iterator[tuple[complex, complex]]:
    """Where the start, mid or end markers go, and which way the line runs there."""
    if name == "mid" and re.search("[acqstACQST]", element.get("d")):
        return  # A curve's own vertices are lost among the points that follow it.
    for line in {"start": outline[:1], "mid": outline, "end": outline[-1:]}[name]:
        points = line @ (1, 1j)
        points = points[np.append(True, np.diff(points) != 0)]
        ways = np.pad(np.exp(1j * np.angle(np.diff(points))), 1)
        for i in {"start": [0], "mid": range(1, len(points) - 1), "end": [len(points) - 1]}[name]:
            yield points[i], ways[i] + ways[i + 1]


def _on_vertex(marker: Element, name: str, point: complex, way: complex, pen: float, place: _Place) -> _Place:
    size = length(marker.get("markerWidth"), 0, 3), length(marker.get("markerHeight"), 0, 3)
    box, orient = values.view_box(marker.get("viewBox")), marker.get("orient")
    fit = values.fitted(box, size, marker.get("preserveAspectRatio")) if box else affine()
    anchor = np.array([*_pair(marker, "refX", "refY", size), 1]) @ fit
    if orient.startswith("auto"):
        angle = float(np.angle(-way if (orient, name) == ("auto-start-reverse", "start") else way))
    else:
        angle = values.angle(orient)
    scale = 1 if marker.get("markerUnits") == "userSpaceOnUse" else pen
    placed = values.rotation(angle, scale) @ shift(point.real, point.imag)
    return place._replace(matrix=fit @ shift(*-anchor[:2]) @ placed @ place.matrix)


def _pair(element: Element, x: str, y: str, size: Size) -> tuple[float, float]:
    return length(element.get(x), size[0]), length(element.get(y), size[1])


def _share(text: str) -> float:
    return min(1.0, max(0.0, length(text, 1, 1)))


def _whitened(colour: Colour | None) -> Colour | None:
    return colour and WHITE._replace(alpha=colour.alpha)
