"""A diagram as SVG: a group for each object, which says what it is and what it joins."""

import math
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

import numpy as np

from inkbus.models.shapes import BOXES
from inkbus.models.shapes.export.page import SIGNATURE, Drawable, TidyPage
from inkbus.models.shapes.geometry import Path, length
from inkbus.models.shapes.paths import barbs

_STYLE = {"fill": "none", "stroke": "#1e1e1e", "stroke-linecap": "round", "stroke-linejoin": "round"}


def document(page: TidyPage) -> str:
    points = np.concatenate(
        [line for item in page.items for line in item.lines + item.ink] or [np.zeros(1, complex)]
    )
    margin = page.unit / 6
    left, top = points.real.min() - margin, points.imag.min() - margin
    width, height = (_number(np.ptp(axis) + 2 * margin) for axis in (points.real, points.imag))
    view = f"{_number(left)} {_number(top)} {width} {height}"
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=view, width=width, height=height)
    root.attrib |= _STYLE | {"stroke-width": _number(max(1.5, page.unit / 100))}
    root.append(Comment(f" {SIGNATURE} "))
    for item in page.items:
        drawn = item.drawn
        label = "".join(filter(str.isprintable, item.label))
        group = SubElement(root, "g", {"id": f"object-{drawn.id}", "data-label": label})
        for name, other in ("from", drawn.from_), ("to", drawn.to), ("inside", drawn.inside):
            if other is not None:
                group.set(f"data-{name}", f"object-{other}")
        group.extend([*_elements(item, page.unit), *map(_polyline, item.ink)])
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def _elements(item: Drawable, unit: float) -> list[Element]:
    shape, lines = item.shape, item.lines
    if shape is not None and shape.centre is not None and shape.radii is not None:
        (x, y), (across, down) = shape.centre, shape.radii
        tag, sizes = "ellipse", {"cx": x, "cy": y, "rx": across, "ry": down}
        if item.label == "stadium":
            sizes = {"x": x - across, "y": y - down, "width": 2 * across, "height": 2 * down}
            tag, sizes["rx"] = "rect", min(across, down)
        element = Element(tag, {name: _number(value) for name, value in sizes.items()})
        if shape.angle:
            element.set("transform", f"rotate({' '.join(map(_number, (math.degrees(shape.angle), x, y)))})")
        return [element]
    if shape is not None and item.label in BOXES:
        return [Element("polygon", points=_points(lines[0][:-1]))]
    if shape is not None and item.label == "arrow":
        size = min(unit / 11, length(lines[0]) / 2.5)
        lines = [lines[0], *(barbs(way, size) for way in (lines[0], lines[0][::-1])[: shape.heads or 1])]
    return list(map(_polyline, lines))


def _polyline(line: Path) -> Element:
    """A line of one point would not be drawn."""
    return Element("polyline", points=_points(line if len(line) > 1 else line.repeat(2)))


def _points(line: Path) -> str:
    return " ".join(f"{_number(z.real)},{_number(z.imag)}" for z in line.tolist())


def _number(value: float) -> str:
    return f"{value:z.2f}".rstrip("0").rstrip(".")
