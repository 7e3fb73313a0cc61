"""A diagram as an Excalidraw scene, in which an arrow follows its boxes and writing moves with its shape."""

import cmath
import json
import math
from typing import Any

import numpy as np

from inkbus.models.recognition.results import Geometry
from inkbus.models.shapes import BOXES, CONNECTORS
from inkbus.models.shapes.export.page import SIGNATURE, Drawable, TidyPage
from inkbus.models.shapes.geometry import Path, bends, bounds, length

Element = dict[str, Any]

_DEFAULTS: Element = {
    "angle": 0,
    "strokeColor": "#1e1e1e",
    "backgroundColor": "transparent",
    "fillStyle": "solid",
    "strokeWidth": 2,
    "strokeStyle": "solid",
    "roughness": 0,
    "opacity": 100,
    "roundness": None,
    "seed": 1,
    "version": 1,
    "versionNonce": 0,
    "index": None,
    "isDeleted": False,
    "frameId": None,
    "updated": 1,
    "link": None,
    "locked": False,
}
_NO_ENDS = dict.fromkeys(("startBinding", "endBinding", "startArrowhead", "endArrowhead"))
_BINDABLE = ("rectangle", "diamond", "ellipse")
_MANY_BENDS = 12
"""A line with more is a curve."""


def document(page: TidyPage) -> str:
    items = {item.drawn.id: item for item in page.items}
    elements = {number: _elements(item) for number, item in items.items()}
    for number, item in items.items():
        if item.shape is not None and item.label in CONNECTORS:
            for end, other in ("start", item.drawn.from_), ("end", item.drawn.to):
                if other in items and (items[other].shape is None or items[other].label in BOXES):
                    _bind(elements[number][0], end, items[other], elements[other])
    holders = {item.drawn.inside for item in page.items}
    for number, own in elements.items():
        # From the innermost group outwards.
        groups = [f"parts-{number}"] * (len(own) > 1)
        holder = number if number in holders else items[number].drawn.inside
        for place, element in enumerate(own):
            element["groupIds"] = groups + [f"labelled-{holder}"] * (holder is not None)
            element.setdefault("id", f"object-{number}-{place}")
    scene = {
        "type": "excalidraw",
        "version": 2,
        "source": SIGNATURE,
        "elements": [element for own in elements.values() for element in own],
        "appState": {"viewBackgroundColor": "#ffffff"},
        "files": {},
    }
    return json.dumps(scene, separators=(",", ":")) + "\n"


def _elements(item: Drawable) -> list[Element]:
    # A pen's stroke comes out about four times as wide as its `strokeWidth`, and a dot is a very short one.
    pen = {"strokeWidth": 0.5, "pressures": [], "simulatePressure": True}
    strokes = [line if len(line) > 1 else line + np.array([0, 1e-4]) for line in item.ink]
    own = [] if item.shape is None else _clean(item, item.shape)
    own += [_linear("freedraw", stroke) | pen for stroke in strokes]
    own[0]["id"] = f"object-{item.drawn.id}"
    return own


def _clean(item: Drawable, shape: Geometry) -> list[Element]:
    first = item.lines[0]
    if item.label in CONNECTORS:
        is_curve = len(first) > _MANY_BENDS
        element = _linear("line", first[bends(first, length(first) / 150)] if is_curve else first) | _NO_ENDS
        element["roundness"] = {"type": 2} if is_curve else None
        if item.label == "arrow":
            element |= {"type": "arrow", "elbowed": False, "endArrowhead": "arrow"}
            element["startArrowhead"] = "arrow" if shape.heads == 2 else None
        return [element]
    if item.label == "ellipse" and shape.centre and shape.radii:
        return [_boxed("ellipse", complex(*shape.centre), complex(*shape.radii), shape.angle or 0)]
    if item.label in _BINDABLE:
        a, b, c, d, _ = first.tolist()
        across, down = (b - a, d - a) if item.label == "rectangle" else (b - d, c - a)
        if abs(across.imag) > abs(across.real):
            across, down = down, across
        angle = cmath.phase(across * math.copysign(1, across.real))
        return [_boxed(item.label, (a + c) / 2, complex(abs(across), abs(down)) / 2, angle)]
    return [_linear("line", line) | _NO_ENDS | {"polygon": item.label in BOXES} for line in item.lines]


def _element(kind: str, corner: complex, size: complex) -> Element:
    place = {"x": corner.real, "y": corner.imag, "width": size.real, "height": size.imag}
    return {
        "type": kind,
        **{name: round(value, 2) for name, value in place.items()},
        **_DEFAULTS,
        "boundElements": [],
    }


def _boxed(kind: str, centre: complex, half: complex, angle: float) -> Element:
    return _element(kind, centre - half, 2 * half) | {"angle": round(angle, 5) % math.tau}


def _linear(kind: str, line: Path) -> Element:
    """Its points are measured from the first."""
    offsets = line - line[0]
    points = np.column_stack([offsets.real, offsets.imag]).round(4 if len(line) == 2 else 2).tolist()
    return _element(kind, complex(line[0]), complex(np.ptp(line.real), np.ptp(line.imag))) | {
        "points": points
    }


def _bind(arrow: Element, end: str, target: Drawable, elements: list[Element]) -> None:
    """Only an arrow can be bound, and only to three kinds of shape. Others get an unseen box to hold it."""
    if not any(element["type"] in _BINDABLE for element in elements):
        left, top, right, bottom = bounds(np.concatenate(target.lines or target.ink))
        unseen = {"id": f"anchor-{target.drawn.id}", "strokeColor": "transparent"}
        elements.append(
            _element("rectangle", complex(left, top), complex(right - left, bottom - top)) | unseen
        )
    box = next(element for element in elements if element["type"] in _BINDABLE)
    size = complex(box["width"] or 1, box["height"] or 1)
    tip = complex(arrow["x"], arrow["y"]) + complex(*arrow["points"][0 if end == "start" else -1])
    place = (tip - complex(box["x"], box["y"]) - size / 2) * cmath.rect(1, -box["angle"]) + size / 2
    arrow |= {"type": "arrow", "elbowed": False}
    arrow[f"{end}Binding"] = {
        "elementId": box["id"],
        "fixedPoint": [round(place.real / size.real, 4), round(place.imag / size.imag, 4)],
        "mode": "orbit" if box is elements[0] else "inside",
        # What versions up to 0.18 read in place of those two.
        "focus": 0,
        "gap": 1,
    }
    if (entry := {"id": arrow["id"], "type": "arrow"}) not in box["boundElements"]:
        box["boundElements"].append(entry)
