"""Quick, Draw!'s strokes, and the forms besides ndjson that it comes in: CSV, binary and bitmaps."""

import csv
import math
import re
import struct
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from typing import Any

import msgspec
import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink.drawing import Entry, PlacedError
from inkbus.models.ink.formats import CSV_HEADER
from inkbus.models.ink.points import MAX_COORDINATE, MAX_POINTS, check_size
from inkbus.models.ink.streams import MAX_LINE_LENGTH, Stream, lines

BITMAP_SIDE = 28

Json = msgspec.Raw | str

_Columns = list[list[list[float]]]
_RECORD = struct.Struct("<Q2sbIH")
"""The key, the country, whether the game recognised it, the time, and how many strokes follow."""


def decoded(text: Json, shape: Any, field: str) -> Any:
    # Parsed, the smallest list takes thirty times its text.
    if len(text) > 2 * MAX_POINTS and _bytes(text).count(b"[") > 2 * MAX_POINTS:
        raise InkError(f"{field}: it has more lists than {MAX_POINTS} points can need")
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        cause = str(error)
        raise InkError(cause.replace("`$", f"`{field}") if "`$" in cause else f"{field}: {cause}") from None


def _bytes(text: Json) -> bytes:
    return text.encode() if isinstance(text, str) else bytes(text)


def columns_in(drawing: Json) -> _Columns:
    columns: _Columns = decoded(drawing, _Columns, "drawing")
    return columns


def strokes_in(drawing: Json) -> list[Doubles]:
    """From lists of x, y and perhaps t."""
    columns = columns_in(drawing)
    check_size(sum(len(stroke[0]) for stroke in columns if stroke), len(columns))
    strokes = []
    for i, stroke in enumerate(columns):
        if len(stroke) not in (2, 3) or len(set(map(len, stroke))) != 1:
            raise InkError(f"drawing[{i}]: expected lists of x, y and perhaps t, of one length")
        if stroke[0]:
            if max(map(abs, stroke[0] + stroke[1])) > MAX_COORDINATE:
                raise InkError(f"drawing[{i}]: a coordinate is beyond {MAX_COORDINATE:g}")
            strokes.append(np.array(stroke).T)
    return strokes


def csv_entries(file: Stream) -> Iterator[Entry]:
    """Kaggle's form. What stands above the header is passed over."""
    import chardet

    text = lines(file, chardet.detect(file.peek())["encoding"])
    found = ((i, line, cell) for i, line in enumerate(text) if (cell := re.search(CSV_HEADER, line)))
    above, header, cell = next(found, (0, "", None))
    if cell is None:
        raise InkError("not Quick, Draw! CSV: no column is named `drawing`")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    rows = csv.reader(chain([header], text), delimiter=cell[1] or cell[2] or ",", skipinitialspace=True)
    try:
        names = [name.strip().lower() for name in next(rows)]
        for row in rows:
            cells = {name: value.strip() for name, value in zip(names, row, strict=False)}
            if any(cells.values()):
                strokes = partial(strokes_in, cells.get("drawing", ""))
                label, key = cells.get("word") or None, cells.get("key_id") or None
                yield Entry(strokes, label, key, above + rows.line_num)
    except csv.Error as error:
        raise PlacedError(above + rows.line_num, f"not CSV: {error}") from None


def binary_entries(file: Stream, name: str) -> Iterator[Entry]:
    for number in count(1):
        if not file.peek():
            return
        key, country, _, _, strokes = _RECORD.unpack(_exactly(file, _RECORD.size, number))
        if not country.isalnum():
            raise PlacedError(number, "not a record of Quick, Draw!'s binary format")
        runs, points = [], 0
        for _ in range(strokes):
            length = int.from_bytes(_exactly(file, 2, number), "little")
            runs.append(_exactly(file, 2 * length, number))
            if (points := points + length) > MAX_POINTS:
                break
        yield Entry(partial(_unpacked, runs), _label_in(name), str(key), number)


def _unpacked(runs: list[bytes]) -> list[Doubles]:
    """A byte for each x, and then for each y."""
    check_size(sum(map(len, runs)) // 2, len(runs))
    return [np.frombuffer(run, np.uint8).reshape(2, -1).T.astype(np.float64) for run in runs if run]


def bitmap_entries(file: Stream, name: str) -> Iterator[Entry]:
    """NumPy's format, read a row at a time. Ink is bright."""
    from inkbus.models.ink.pictures import tracing

    shape, is_transposed, kind = _array_header(file)
    if kind.hasobject:
        raise InkError("the array holds pickled objects, which are not safe to open; save them as ndjson")
    is_bitmaps = shape[-1:] == (BITMAP_SIDE**2,) or shape[-2:] == (BITMAP_SIDE, BITMAP_SIDE)
    if not is_bitmaps or kind.kind not in "buif" or is_transposed:
        raise InkError(f"not rows of Quick, Draw!'s 28 x 28 bitmaps, but {shape} of {kind!s:.40}")
    for number in range(1, math.prod(shape) // BITMAP_SIDE**2 + 1):
        levels = np.frombuffer(_exactly(file, BITMAP_SIDE**2 * kind.itemsize, number), kind)
        strokes = partial(tracing.strokes_of_levels, levels.reshape(BITMAP_SIDE, BITMAP_SIDE))
        yield Entry(strokes, _label_in(name), None, number)


def _array_header(file: Stream) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    from tokenize import TokenError

    try:
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError("it is not of version 1.0")
        return np.lib.format.read_array_header_1_0(file)
    except (ValueError, SyntaxError, TypeError, TokenError) as error:
        raise InkError(f"not a NumPy array of bitmaps: {error!s:.100}") from None


def _exactly(file: Stream, size: int, number: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise PlacedError(number, "the file ends in the middle of this drawing")
    return data


def _label_in(name: str) -> str | None:
    """Google names a file after its label, and a browser's download puts the folders' names before that."""
    found = re.fullmatch(r"(?i)(?:full[_-](?:binary|numpy_bitmap)[_-])?(.+)\.(?:bin|npy)(?:\.gz)?", name)
    return found[1] if found else None
