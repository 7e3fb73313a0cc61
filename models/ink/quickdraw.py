"""Reading Quick, Draw! ndjson, simplified or raw, plain or gzipped, a line at a time."""

import gzip
import zlib
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np

from inkbus.models.arrays import Doubles
from inkbus.models.errors import InkError
from inkbus.models.ink.drawing import Drawing
from inkbus.models.ink.points import MAX_COORDINATE, check_size

MAX_LINE_LENGTH = 16 * 1024 * 1024
SUFFIXES = (".ndjson", ".ndjson.gz", ".jsonl", ".jsonl.gz")


class _Line(msgspec.Struct):
    drawing: msgspec.Raw
    """Left unparsed until the label is known to be wanted."""
    word: str | None = None
    key_id: str | int | None = None


_lines = msgspec.json.Decoder(_Line)
_strokes = msgspec.json.Decoder(list[list[list[float]]])


def read_drawings(
    paths: Iterable[str | PathLike[str]], wanted: Callable[[str | None], bool] = lambda _: True
) -> Iterator[Drawing]:
    """The drawings in these files and folders whose label is `wanted`, in order."""
    # All paths are looked at first, so that a mistyped one fails before hours of work.
    files = [file for path in paths for file in _files(Path(path))]
    for file in files:
        yield from _read(file, wanted)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise InkError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.name.lower().endswith(SUFFIXES) and not file.name.startswith(".") and file.is_file()
    ]
    if not found:
        raise InkError(f"{path}: the folder holds no {', '.join(SUFFIXES)} file")
    return found


def _read(path: Path, wanted: Callable[[str | None], bool]) -> Iterator[Drawing]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number, line = 0, None
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
                if len(text) > MAX_LINE_LENGTH:
                    raise InkError(f"the line is longer than {MAX_LINE_LENGTH} characters")
                if text.isspace():
                    continue
                line = _lines.decode(text)
                if wanted(line.word):
                    key = None if line.key_id is None else str(line.key_id)
                    yield Drawing(_parse(line.drawing), line.word, key, str(path), number)
    except InkError as error:
        raise InkError(f"{path}:{number}: {error}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InkError(f"{path}:{number}: not a line of Quick, Draw! ndjson: {error}") from None
    except UnicodeDecodeError:
        raise InkError(f"{path}: not UTF-8 text; save it as UTF-8, or name it .gz if it is gzipped") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InkError(f"{path}: cannot be read past line {number}: {error}") from None
    if line is None:
        raise InkError(f"{path}: the file is empty")


def _parse(drawing: msgspec.Raw) -> list[Doubles]:
    try:
        columns = _strokes.decode(drawing)
    except msgspec.ValidationError as error:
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
