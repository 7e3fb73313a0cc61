"""A contact sheet: a row for each drawing, with its results beside it and each photo's object outlined."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from inkbus.models.arrays import Doubles
from inkbus.models.ink.scaling import fitted
from inkbus.models.retrieval.index import Index
from inkbus.models.retrieval.records import Hit

CELL, CAPTION, GAP = 160, 18, 8
COLUMNS = 12
"""Results in a row. More go on to the next."""
MAX_CELLS = 5000
_FINER = 2
"""Cells are drawn this much larger and shrunk, since Pillow's lines are not smooth."""
_INK, _QUERY, _OUTLINE = (30, 30, 36), (20, 90, 210), (255, 40, 90)


def contact_sheet(index: Index, searches: Sequence[tuple[list[Doubles], list[Hit]]]) -> Image.Image:
    placed, row = [], 0
    for strokes, hits in searches:
        placed.append((row, 0, _drawing(strokes, _QUERY), ""))
        for k, hit in enumerate(hits):
            placed.append((row + k // COLUMNS, 1 + k % COLUMNS, _result(index, hit), hit.name))
        row += max(1, -(-len(hits) // COLUMNS))
    columns = 1 + max((column for _, column, *_ in placed), default=0)
    sheet = Image.new("RGB", (columns * (CELL + GAP) + GAP, row * (CELL + CAPTION + GAP) + GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(11)
    for row, column, cell, caption in placed:
        x, y = GAP + column * (CELL + GAP), GAP + row * (CELL + CAPTION + GAP)
        sheet.paste(
            cell.reduce(_FINER),
            (x + (CELL - cell.width // _FINER) // 2, y + (CELL - cell.height // _FINER) // 2),
        )
        short = caption if len(caption) <= 26 else f"{caption[:12]}...{caption[-12:]}"
        pen.text((x + CELL / 2, y + CELL + 3), " ".join(short.split()), _INK, font, "ma")
    return sheet


def _result(index: Index, hit: Hit) -> Image.Image:
    item = index.item(hit.item)
    if item.thumbnail is None or hit.size is None:
        return _drawing(item.strokes or [], _INK)
    photo = ImageOps.contain(Image.open(io.BytesIO(item.thumbnail), formats=["JPEG"]), (_FINER * CELL,) * 2)
    path = (np.array(hit.outline) * photo.size / hit.size).ravel().tolist()
    for colour, width in ("white", 4), (_OUTLINE, 2):
        ImageDraw.Draw(photo).line(path, colour, _FINER * width, "curve")
    return photo


def _drawing(strokes: list[Doubles], colour: tuple[int, int, int]) -> Image.Image:
    side = _FINER * CELL
    image = Image.new("RGB", (side, side), (246, 246, 248))
    if strokes:
        pen = ImageDraw.Draw(image)
        for path in fitted(strokes, 0.84 * side, side / 2):
            pen.line(path, colour, 3 * _FINER, "curve")
            for end in path[:2], path[-2:]:
                pen.circle(end, 1.5 * _FINER, colour)
    return image
