"""A contact sheet: a row for each drawing, with its results beside it and each photo's object outlined.

It is laid out as SVG, whose renderer draws icons as they are, and finds a font for any script.
"""

import base64
import io
import tempfile
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import resvg_py
from PIL import Image, ImageFont, PngImagePlugin

from inkbus.disk import atomic, outputs
from inkbus.models.arrays import Doubles
from inkbus.models.ink.scaling import fitted
from inkbus.models.retrieval.index import Index
from inkbus.models.retrieval.records import Hit

CELL, CAPTION, GAP = 160, 20, 8
COLUMNS = 12
"""Results in a row. More go on to the next."""
MAX_CELLS = 5000
NOTHING = "Nothing looks like it."
_WIDTH, _HEIGHT = CELL + GAP, CELL + CAPTION + GAP
_ROWS_AT_ONCE = 16
_LETTERS = 22
_INK, _QUERY, _OUTLINE = "#1e1e24", "#145ad2", "#ff285a"
_PAPER = f'<rect width="{CELL}" height="{CELL}" fill="#f6f6f8"/>'
_FONTS = "DejaVu Sans, Noto Sans, Segoe UI, Helvetica, Arial, Aileron"

Searches = Sequence[tuple[list[Doubles], list[Hit]]]


def save_sheet(index: Index, searches: Searches, path: Path) -> None:
    """As PNG or JPEG, signed so that `inkbus search` may replace it."""
    signature, notes = outputs.signature("search"), PngImagePlugin.PngInfo()
    notes.add_text("Software", signature)
    sheet, is_png = contact_sheet(index, searches), path.suffix.lower() == ".png"
    if not is_png and sheet.height > 65_000:
        raise ValueError(f"{path}: the sheet is too tall for JPEG; name it .png")
    with atomic.writing(path) as file:
        sheet.save(file, "PNG" if is_png else "JPEG", pnginfo=notes, comment=signature, quality=90)


def contact_sheet(index: Index, searches: Searches) -> Image.Image:
    rows = [row for strokes, hits in searches for row in _rows(index, strokes, hits)]
    width = max(map(len, rows), default=1) * _WIDTH + GAP
    sheet = Image.new("RGB", (width, len(rows) * _HEIGHT + GAP), "white")
    with tempfile.TemporaryDirectory() as folder:
        # Pillow's own font, for a machine that has none.
        font: Any = ImageFont.load_default(12)
        Path(folder, "font.ttf").write_bytes(font.font_bytes)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            svg = _strip(rows[first : first + _ROWS_AT_ONCE], width)
            png = resvg_py.svg_to_bytes(svg, background="white", font_dirs=[folder])
            sheet.paste(Image.open(io.BytesIO(png)), (0, GAP + first * _HEIGHT))
    return sheet


def _strip(rows: list[list[str]], width: int) -> str:
    cells = "".join(
        f'<svg x="{GAP + x * _WIDTH}" y="{y * _HEIGHT}" width="{CELL}" height="{CELL + CAPTION}">{cell}</svg>'
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{len(rows) * _HEIGHT}" '
        f'font-family="{_FONTS}" font-size="12" stroke-linecap="round" stroke-linejoin="round">{cells}</svg>'
    )


def _rows(index: Index, strokes: list[Doubles], hits: list[Hit]) -> Iterator[list[str]]:
    cells = [_result(index, hit) + _caption(hit) for hit in hits] or [_text(NOTHING, 8, CELL / 2)]
    for first in range(0, len(cells), COLUMNS):
        yield ["" if first else _drawing(strokes, _QUERY), *cells[first : first + COLUMNS]]


def _result(index: Index, hit: Hit) -> str:
    item = index.item(hit.item)
    if item.thumbnail is not None and hit.size is not None:
        size = np.array(hit.size)
        path = ((np.array(hit.outline) - size / 2) * CELL / size.max() + CELL / 2).ravel().tolist()
        return _image("jpeg", item.thumbnail, 0) + _line(path, "white", 4) + _line(path, _OUTLINE, 2)
    if item.svg is not None and _shows_on_paper(icon := _PAPER + _image("svg+xml", item.svg.encode(), 12)):
        return icon
    return _drawing(item.strokes or [], _INK)


def _shows_on_paper(cell: str) -> bool:
    """A white icon does not, nor one that the renderer cannot read."""
    png = resvg_py.svg_to_bytes(_strip([[cell]], _WIDTH), background="white", skip_system_fonts=True)
    return bool(np.asarray(Image.open(io.BytesIO(png)).convert("L")).min() < 220)


def _drawing(strokes: list[Doubles], colour: str) -> str:
    paths = fitted(strokes, 0.84 * CELL, CELL / 2) if strokes else []
    return _PAPER + "".join(_line(path, colour, 3) for path in paths)


def _caption(hit: Hit) -> str:
    title = "".join(c if c.isprintable() else " " for c in hit.title)
    short = title if len(title) <= _LETTERS else title[: _LETTERS - 3] + "..."
    return _text(f"{hit.score:.2f}", 0, CELL + 15) + _text(short, 33, CELL + 15)


def _text(text: str, x: float, y: float) -> str:
    return f'<text x="{x}" y="{y}" fill="{_INK}">{escape(text)}</text>'


def _line(path: list[float], colour: str, width: int) -> str:
    points = " ".join(f"{value:.1f}" for value in path)
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _image(kind: str, content: bytes, margin: int) -> str:
    """An SVG file that is embedded so can load no other file."""
    side, address = CELL - 2 * margin, f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return f'<image x="{margin}" y="{margin}" width="{side}" height="{side}" href="{address}"/>'
