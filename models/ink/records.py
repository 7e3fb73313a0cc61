"""Reading JSON: Quick, Draw!'s records, requests to the daemon, and what `inkbus watch --ink --json` prints.

They may stand one to a line, which is read as a stream, or be indented, or be in an array.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import msgspec
import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink import quickdraw
from inkbus.models.ink.drawing import Entry, LabelledObject, PlacedError
from inkbus.models.ink.points import as_array, check_size
from inkbus.models.ink.streams import Stream, as_text, lines, whole

MAX_RECORDS = 1_000_000
"""Objects in a file that is read whole."""

_ABSENT = msgspec.Raw()
_SPANS_LINES = re.compile(r"\s*(?:\[|\{(?:[^\r\n]*[^}\s])?[ \t]*[\r\n])")


class _Record(msgspec.Struct):
    """The larger fields are left unparsed until the label is known to be wanted."""

    drawing: msgspec.Raw = _ABSENT
    word: str | int | float | None = None
    key_id: str | int | float | None = None
    objects: msgspec.Raw = _ABSENT
    strokes: msgspec.Raw = _ABSENT
    type: object = None
    canvas: object = None


class _Object(msgspec.Struct):
    word: str | int | float
    strokes: list[int]


class _NumberedStroke(msgspec.Struct):
    points: list[list[float]]


_records = msgspec.json.Decoder(_Record)
_documents: msgspec.json.Decoder[_Record | list[_Record]] = msgspec.json.Decoder(_Record | list[_Record])


def entries(file: Stream) -> Iterator[Entry]:
    is_document = _SPANS_LINES.match(as_text(file.peek(), "replace"))
    canvases = _Canvases()
    for number, record in _in_document(file) if is_document else _in_lines(file):
        if record.drawing:
            objects = partial(_objects, record) if record.objects else tuple
            strokes = partial(quickdraw.strokes_in, record.drawing)
            yield Entry(strokes, _name(record.word), _name(record.key_id), number, objects)
        elif isinstance(record.canvas, str) and record.type in ("ink", "closed", "recognition", "retrieval"):
            yield from canvases.finished_by(record, record.canvas, number)
        elif record.strokes:
            yield Entry(partial(_strokes, record), _name(record.word), _name(record.key_id), number)
        else:
            raise PlacedError(number, "not a drawing: it has neither `drawing` nor `strokes`")
    yield from canvases.remaining()


def _in_lines(file: Stream) -> Iterator[tuple[int, _Record]]:
    for number, line in enumerate(lines(file), 1):
        try:
            if not line.isspace():
                yield number, _records.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise PlacedError(number, f"not a line of Quick, Draw! ndjson: {error}") from None


def _in_document(file: Stream) -> Iterator[tuple[int, _Record]]:
    text = as_text(whole(file))
    if text.count("{") > MAX_RECORDS:
        raise InkError(f"the file has more than {MAX_RECORDS} objects; save it as ndjson, a drawing a line")
    try:
        values = _documents.decode_lines(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InkError(f"not JSON objects with `drawing` or `strokes`: {error}") from None
    return enumerate(
        (each for value in values for each in (value if isinstance(value, list) else [value])), 1
    )


def _name(value: str | int | float | None) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else str(value)


def _strokes(record: _Record) -> list[Doubles]:
    """Each a list of points, or a map with such a list."""
    given = quickdraw.decoded(record.strokes, list[list[list[float]] | _NumberedStroke], "strokes")
    strokes = [each.points if isinstance(each, _NumberedStroke) else each for each in given]
    check_size(sum(map(len, strokes)), len(strokes))
    checked = []
    for i, points in enumerate(strokes):
        try:
            plain = as_array(points)
        except InkError as error:
            raise InkError(f"strokes[{i}]: {error}") from None
        if points:
            checked.append(np.array(points) if min(map(len, points)) == 3 else plain)
    return checked


def _objects(record: _Record) -> tuple[LabelledObject, ...]:
    """With their strokes' places as they are once the empty strokes have gone."""
    has_ink = [bool(stroke[0]) for stroke in quickdraw.columns_in(record.drawing)]
    kept_before = [0, *accumulate(has_ink)]
    objects = []
    for i, each in enumerate(quickdraw.decoded(record.objects, list[_Object] | None, "objects") or ()):
        if wrong := [place for place in each.strokes if not 0 <= place < len(has_ink)]:
            raise InkError(f"objects[{i}]: there is no stroke {wrong[0]}; the drawing has {len(has_ink)}")
        if places := tuple(kept_before[place] for place in each.strokes if has_ink[place]):
            objects.append(LabelledObject(str(_name(each.word)), places))
    return tuple(objects)


class _Canvases:
    """Each update of a canvas is whole, so a drawing is the last one before it is cleared or closed."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[set[bytes], Entry]] = {}

    def finished_by(self, update: _Record, canvas: str, line: int) -> Iterator[Entry]:
        if update.type not in ("ink", "closed"):
            return
        try:
            strokes = _strokes(update) if update.type == "ink" else []
        except InkError as error:
            raise PlacedError(line, str(error)) from None
        # Updates are throttled, so the empty canvas between two drawings may never have been sent.
        starts = {stroke[0].tobytes() for stroke in strokes}
        earlier = self._latest.pop(canvas, None)
        if earlier and starts.isdisjoint(earlier[0]):
            yield earlier[1]
        if strokes:
            self._latest[canvas] = starts, Entry(lambda: strokes, None, canvas, line)

    def remaining(self) -> Iterator[Entry]:
        return (entry for _, entry in self._latest.values())
