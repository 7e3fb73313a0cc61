"""Reading SVG. svgelements parses the values; the tree is walked here, so that only what shows is drawn."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from svgelements import Color, Length, Matrix, Viewbox

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink import figures, markup
from inkbus.models.ink.markup import Element
from inkbus.models.ink.points import MAX_POINTS, bounded, check_size
from inkbus.models.ink.svg import curves, styles
from inkbus.models.ink.svg.shapes import Shape, ink_of

MAX_NUMBERS = 2 * MAX_POINTS
"""In paths and polygons, counted each time that `use` repeats them."""
MAX_CHARACTERS = 32 * 1024 * 1024
"""Of attributes, counted likewise."""
MAX_VALUE_LENGTH = 2000
"""Of a transform, a length or a colour."""

_SHAPES = frozenset(("path", "line", "polyline", "polygon", "rect", "circle", "ellipse"))
_DRAWN = _SHAPES | {"svg", "g", "a", "switch", "use"}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_COORDINATE = re.compile(f"{_NUMBER.pattern}|[HhVvZz]")
"""These commands imply one."""
_UNSIZED = 1e6
"""The side of a page that states none: whatever is drawn is on it."""


class _Place(NamedTuple):
    matrix: Any
    size: tuple[float, float]
    """What percentages are shares of."""
    style: styles.Style
    above: frozenset[str]
    """The ancestors' tags, ids and classes."""


def strokes_of(root: Element) -> list[Doubles]:
    """In the units of the document's viewBox."""
    document = _Document(root)
    with root.blamed():
        stated = [_length(root.get(side), _UNSIZED) or _UNSIZED for side in ("width", "height")]
        left, top, width, height = _view_box(root) or (0, 0, *stated)
        page = bounded(np.array([(left, top), (left + width, top + height)]))
    start = _Place(Matrix(), (width, height), styles.INHERITED, frozenset())
    with np.errstate(all="ignore"):
        shapes = list(document.shapes(root, start))
    strokes = ink_of(shapes, page)
    if not strokes and (other := next((e for e in root.all() if e.tag in ("image", "text")), None)):
        raise other.error("the file holds no lines or shapes; export it as PNG to have it traced")
    return strokes


class _Document:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._named = {e.get("id"): e for e in reversed(list(root.all())) if e.get("id")}
        self._sheet = styles.Sheet(root)
        self._weights: dict[Element, tuple[int, int, int, int]] = {}
        self._points = self._strokes = 0
        self._weigh(root, 0)

    def _inside(self, element: Element) -> list[Element]:
        if element.tag == "use":
            links = (link for name, link in element.attributes.items() if name.rpartition(":")[2] == "href")
            link = next(links, "").strip()
            target = self._named.get(link[1:]) if link.startswith("#") else None
            return [target] if target and (target.tag in _DRAWN or target.tag == "symbol") else []
        drawn = [child for child in element.children if child.tag in _DRAWN]
        return drawn[:1] if element.tag == "switch" else [] if element.tag in _SHAPES else drawn

    def _weigh(self, element: Element, depth: int) -> tuple[int, int, int, int]:
        """Its height, elements, numbers and characters with each `use` expanded, before any is."""
        if depth + self._weights.get(element, (0,))[0] > markup.MAX_DEPTH:
            raise element.error(f"it uses itself, or is nested more than {markup.MAX_DEPTH} deep")
        if element not in self._weights:
            height, elements, characters = 0, 1, sum(map(len, element.attributes.values()))
            numbers = _COORDINATE.subn("", element.get("d") + element.get("points"), MAX_NUMBERS + 1)[1]
            for child in self._inside(element):
                h, e, n, c = self._weigh(child, depth + 1)
                height, elements, numbers, characters = (
                    max(height, h + 1),
                    elements + e,
                    numbers + n,
                    characters + c,
                )
                if numbers > MAX_NUMBERS:
                    break
            if elements > markup.MAX_ELEMENTS or numbers > MAX_NUMBERS or characters > MAX_CHARACTERS:
                raise element.error(
                    f"it draws more than {markup.MAX_ELEMENTS} elements, {MAX_NUMBERS} coordinates "
                    f"or {MAX_CHARACTERS} characters"
                )
            self._weights[element] = height, elements, numbers, characters
        return self._weights[element]

    def shapes(self, element: Element, parent: _Place, use: Element | None = None) -> Iterator[Shape]:
        with element.blamed():
            style = self._sheet.style(element, parent.style, parent.above)
            if style.get("display") == "none" or _is_zero(style.get("opacity", "1")):
                return
            matrix, size = parent.matrix, parent.size
            if "transform" in style:
                matrix = _matrix(style["transform"], size) * matrix
            if element.tag == "use":
                matrix = Matrix.translate(*_pair(element, "x", "y", size)) * matrix
            elif element.tag in ("svg", "symbol") and element is not self._root:
                inner, size = _viewport(element, use or element, size)
                matrix = inner * matrix
            place = _Place(matrix, size, style, parent.above | styles.names_of(element))
            if element.tag in _SHAPES and (shape := _shape(element, place)):
                self._points += sum(map(len, shape.lines))
                self._strokes += len(shape.lines)
                check_size(self._points, self._strokes)
                yield shape
        for child in self._inside(element):
            yield from self.shapes(child, place, element if element.tag == "use" else None)


def _shape(element: Element, place: _Place) -> Shape | None:
    style, m = place.style, place.matrix
    stroke = None if _is_zero(style["stroke-width"]) else _paint(style, "stroke")
    fill = None if element.tag == "line" else _paint(style, "fill")
    if style["visibility"] in ("hidden", "collapse") or (stroke is None and fill is None):
        return None
    turn = np.array([(m.a, m.b), (m.c, m.d)], np.float64)
    lines = [bounded(line @ turn + (m.e, m.f)) for line in _outline(element, place.size)]
    return Shape(lines, stroke, fill, style["fill-rule"] == "evenodd") if lines and turn.any() else None


def _outline(element: Element, size: tuple[float, float]) -> list[Doubles]:
    if element.tag == "path":
        return curves.flatten(element.get("d"))
    if element.tag in ("polyline", "polygon"):
        points = element.get("points")
        return curves.flatten(f"M{points}{'z' if element.tag == 'polygon' else ''}") if points else []
    if element.tag == "line":
        return [np.array([_pair(element, "x1", "y1", size), _pair(element, "x2", "y2", size)])]
    rx, ry = _pair(element, "rx", "ry", size)
    rx, ry = rx or ry, ry or rx
    if element.tag == "rect":
        sides = _pair(element, "width", "height", size)
        return [figures.rectangle(*_pair(element, "x", "y", size), *sides, rx, ry)] if min(sides) > 0 else []
    if element.tag == "circle":
        rx = ry = _length(element.get("r"), np.hypot(*size) / np.sqrt(2))
    return [figures.ellipse(*_pair(element, "cx", "cy", size), rx, ry)] if min(rx, ry) > 0 else []


def _viewport(element: Element, sized: Element, size: tuple[float, float]) -> tuple[Any, tuple[float, float]]:
    """The transform into a nested `svg` or a `symbol`, and the size that percentages have there."""
    x, y = _pair(element, "x", "y", size)
    width, height = (
        _length(sized.get(side) or element.get(side), whole) or whole
        for side, whole in zip(("width", "height"), size, strict=True)
    )
    if (box := _view_box(element)) is None:
        return Matrix.translate(x, y), (width, height)
    fit = Viewbox.viewbox_transform(x, y, width, height, *box, element.get("preserveAspectRatio") or None)
    return _matrix(fit, size), (box[2], box[3])


def _view_box(element: Element) -> list[float] | None:
    box = [float(number) for number in _NUMBER.findall(_short(element.get("viewBox")))]
    return box if len(box) == 4 and min(box[2:]) > 0 else None


def _pair(element: Element, x: str, y: str, size: tuple[float, float]) -> tuple[float, float]:
    return _length(element.get(x), size[0]), _length(element.get(y), size[1])


def _length(text: str, whole: float) -> float:
    if text in ("", "auto"):
        return 0.0
    if _NUMBER.match(_short(text)):
        value = Length(text).value(ppi=96, relative_length=float(whole), font_size=16, font_height=8)
        if isinstance(value, int | float):
            return float(value)
    raise InkError(f"{text!r:.40} is not a length")


def _matrix(text: str, size: tuple[float, float]) -> Any:
    try:
        matrix = Matrix(_short(text), ppi=96, width=size[0], height=size[1], font_size=16)
        return Matrix(*(float(getattr(matrix, name)) for name in "abcdef"))
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError):
        raise InkError(f"{text!r:.60} is not a transform") from None


def _paint(style: styles.Style, kind: str) -> int | None:
    """A colour as 0xRRGGBB, or None where nothing shows. A gradient or pattern counts as black."""
    text = _short(style["color"] if style[kind] == "currentcolor" else style[kind])
    if text == "none" or _is_zero(style[f"{kind}-opacity"]):
        return None
    try:
        colour = Color(text)
    except (ValueError, ArithmeticError):
        raise InkError(f"{text!r:.40} is not a colour") from None
    return int(colour.rgb) if colour.alpha else None


def _is_zero(text: str) -> bool:
    number = _NUMBER.match(_short(text))
    return number is not None and float(number[0]) <= 0


def _short(text: str) -> str:
    if len(text) > MAX_VALUE_LENGTH:
        raise InkError(f"a value is longer than {MAX_VALUE_LENGTH} characters")
    return text
