"""Reading Quick, Draw! ndjson, simplified or raw, a line at a time."""

from collections.abc import Iterator
from functools import partial
from io import TextIOWrapper
from typing import BinaryIO

import msgspec
import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink.drawing import Entry, PlacedError
from inkbus.models.ink.points import MAX_COORDINATE, check_size

MAX_LINE_LENGTH = 16 * 1024 * 1024


class _Line(msgspec.Struct):
    drawing: msgspec.Raw
    """Left unparsed until the label is known to be wanted."""
    word: str | None = None
    key_id: str | int | None = None


_lines = msgspec.json.Decoder(_Line)
_strokes = msgspec.json.Decoder(list[list[list[float]]])


def entries(file: BinaryIO) -> Iterator[Entry]:
    text = TextIOWrapper(file, encoding="utf-8-sig")
    number, line = 0, None
    try:
        for number, row in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if len(row) > MAX_LINE_LENGTH:
                raise PlacedError(number, f"the line is longer than {MAX_LINE_LENGTH} characters")
            if row.isspace():
                continue
            line = _lines.decode(row)
            key = None if line.key_id is None else str(line.key_id)
            yield Entry(partial(_parse, line.drawing), line.word, key, number)
    except (msgspec.DecodeError, RecursionError) as error:
        raise PlacedError(number, f"not a line of Quick, Draw! ndjson: {error}") from None
    except UnicodeDecodeError:
        raise InkError("not UTF-8 text; save it as UTF-8, or name it .gz if it is gzipped") from None
    finally:
        text.close()
    if line is None:
        raise InkError("the file is empty")


def _parse(drawing: msgspec.Raw) -> list[Doubles]:
    try:
        columns = _strokes.decode(drawing)
    except msgspec.DecodeError as error:
        raise InkError(str(error).replace("`$", "`drawing")) from None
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
