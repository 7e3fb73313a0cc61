"""A picture of drawings, with each object in a colour of its own beside its name."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkbus.models.arrays import Doubles
from inkbus.models.recognition.results import Recognition
from inkbus.models.shapes.paths import lines

_MARGIN = 30
_TEXT = 14
_OVERSAMPLING = 2
_GOLDEN_ANGLE = 137.5
"""Hues that follow each other at this angle are never alike."""

_Box = tuple[float, float, float, float]


def picture_of(drawings: Sequence[tuple[str, list[Doubles], Recognition]]) -> Image.Image:
    """A panel for each title, strokes and result. A fitted shape lies in grey under its ink."""
    columns = max(1, math.ceil(math.sqrt(len(drawings))))
    side = max(400, 900 // columns)
    sheet = Image.new("RGB", (columns * side, max(1, math.ceil(len(drawings) / columns)) * side), "white")
    for i, drawing in enumerate(drawings):
        sheet.paste(_panel(*drawing, side), (i % columns * side, i // columns * side))
    return sheet


def _panel(title: str, strokes: list[Doubles], result: Recognition, side: int) -> Image.Image:
    side, margin, width = side * _OVERSAMPLING, _MARGIN * _OVERSAMPLING, 2 * _OVERSAMPLING
    panel = Image.new("RGB", (side, side), "white")
    pen, font = ImageDraw.Draw(panel), ImageFont.load_default(_TEXT * _OVERSAMPLING)
    pen.rectangle((0, 0, side - 1, side - 1), outline="lightgray")
    pen.text((side - width, side - width), title, "gray", font, "rd")
    if not strokes:
        return panel.reduce(_OVERSAMPLING)
    ink = np.concatenate(strokes)[:, :2]
    middle, zoom = (ink.min(0) + ink.max(0)) / 2, (side - 2 * margin) / (np.ptp(ink, axis=0).max() or 1)
    paths = [(stroke[:, :2] - middle) * zoom + side / 2 for stroke in strokes]
    for each in result.objects or ():
        for line in [] if each.shape is None else lines(each.labels[0].label, each.shape):
            clean = (np.column_stack([line.real, line.imag]) - middle) * zoom + side / 2
            pen.line(clean.ravel().tolist(), "gainsboro", 3 * width, "curve")
    objects = [(each.strokes, each.labels, each.sure) for each in result.objects or ()]
    captions = []
    for i, (places, labels, sure) in enumerate(
        objects or [(list(range(len(paths))), result.labels, result.sure)]
    ):
        colour = f"hsl({i * _GOLDEN_ANGLE % 360:.0f},85%,36%)"
        for place in places:
            pen.line(paths[place].ravel().tolist(), colour, width, "curve")
            pen.circle(paths[place][0].tolist(), width * 0.6, colour)
        if labels:
            left, top = np.concatenate([paths[place] for place in places]).min(0).tolist()
            captions.append((labels[0].label + ("" if sure else "?"), colour, left, top))
    taken: list[_Box] = []
    for text, colour, left, top in captions:
        extent = font.getlength(text), 1.2 * _TEXT * _OVERSAMPLING
        taken.append(_free_box(min(left, side - extent[0]), top - extent[1], *extent, taken))
        pen.text(taken[-1][:2], text, colour, font, stroke_width=width, stroke_fill="white")
    return panel.reduce(_OVERSAMPLING)


def _free_box(x: float, y: float, width: float, height: float, taken: list[_Box]) -> _Box:
    """Moved by a line or two, where that keeps it clear of the other captions."""
    boxes = [(x, y + step * height, x + width, y + (step + 1) * height) for step in (0, 1, -1, 2)]
    return min(
        boxes, key=lambda a: any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for b in taken)
    )
