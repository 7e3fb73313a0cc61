"""Handing each file of drawings to the reader of its format."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import assert_never
from unicodedata import normalize

from inkbus.models.errors import InkError
from inkbus.models.ink import excalidraw, inkml, markup, quickdraw, records
from inkbus.models.ink.drawing import Drawing, Entry, PlacedError
from inkbus.models.ink.folders import STANDARD_INPUT, Paths, Skip, find_labelled, warn
from inkbus.models.ink.formats import NDJSON_SUFFIXES, SUFFIXES, identify
from inkbus.models.ink.streams import HEAD_BYTES, Stream, as_text, whole

Wanted = Callable[[str | None], bool]


def read_drawings(
    paths: Paths, wanted: Wanted = lambda _: True, on_skip: Skip | None = None
) -> Iterator[Drawing]:
    """The drawings in these files and folders whose label is `wanted`, in order. `-` is standard input.

    A bad file raises an `InkError`. With `on_skip`, and other files to read, that hears of it instead.
    """
    # All paths are looked at first, so that a mistyped one fails before hours of work.
    files = find_labelled(paths, SUFFIXES, on_skip or warn, NDJSON_SUFFIXES, outermost=True)
    for file, label in files:
        try:
            yield from read_file(file, label, wanted)
        except InkError as error:
            if on_skip is None or len(files) == 1:
                raise
            on_skip(str(error))


def find(paths: Paths, suffixes: Iterable[str]) -> list[Path]:
    """The files that are named, and those in the folders that have one of these lower-case suffixes."""
    return [file for file, _ in find_labelled(paths, tuple(suffixes), warn)]


def read_file(
    path: str | PathLike[str], label: str | None = None, wanted: Wanted = lambda _: True
) -> Iterator[Drawing]:
    """The drawings in one file. Those without a label of their own take `label`."""

    def opened() -> Stream:
        if Path(path) == STANDARD_INPUT:
            return io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False), HEAD_BYTES)
        return io.BufferedReader(io.FileIO(path), HEAD_BYTES)

    return _read(opened, str(path), label, wanted)


def read_bytes(data: bytes, name: str = "-") -> Iterator[Drawing]:
    """The drawings in a file's content, of any format. Errors and the drawings' `path` call it `name`."""
    return _read(lambda: io.BufferedReader(io.BytesIO(data), HEAD_BYTES), name, None, lambda _: True)


def _read(opened: Callable[[], Stream], path: str, label: str | None, wanted: Wanted) -> Iterator[Drawing]:
    line = 0
    try:
        with opened() as file:
            zipped = file.peek().startswith(b"\x1f\x8b\x08")
            content = io.BufferedReader(gzip.GzipFile(fileobj=file), HEAD_BYTES) if zipped else file
            entry = None
            for entry in _entries(content, Path(path).name):
                # macOS saves an accent apart from its letter.
                line, name = entry.line, normalize("NFC", entry.label or label or "").strip() or None
                if wanted(name):
                    yield Drawing(entry.strokes(), name, entry.key, path, line or 1, entry.objects())
            if entry is None:
                raise InkError("the file is empty of drawings")
    except PlacedError as error:
        raise InkError(f"{path}:{error.line}: {error.cause}") from None
    except InkError as error:
        raise InkError(f"{path}:{line}: {error}" if line else f"{path}: {error}") from None
    except UnicodeError:
        raise InkError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        past = f" past line {line}" if line else ""
        raise InkError(f"{path}: cannot be read{past}: {getattr(error, 'strerror', None) or error}") from None


def _entries(file: Stream, name: str) -> Iterable[Entry]:
    """Each format's library is imported only when the format is met."""
    match kind := identify(file.peek(), name):
        case "json":
            return records.entries(file)
        case "csv":
            return quickdraw.csv_entries(file)
        case "bin":
            return quickdraw.binary_entries(file, name)
        case "npy":
            return quickdraw.bitmap_entries(file, name)
        case "excalidraw":
            return excalidraw.entries(as_text(whole(file)))
        case "obsidian":
            from inkbus.models.ink import obsidian

            return excalidraw.entries(obsidian.scene_in(as_text(whole(file))))
        case "xml":
            return _markup_entries(markup.parse(whole(file)))
        case "picture":
            from inkbus.models.ink.pictures import tracing

            return [Entry(lambda: tracing.strokes_of(file))]
    assert_never(kind)


def _markup_entries(root: markup.Element) -> Iterable[Entry]:
    if root.tag == "svg":
        from inkbus.models.ink.svg import document

        return [Entry(lambda: document.strokes_of(root))]
    if root.tag == "xournal":
        from inkbus.models.ink import xournal

        return xournal.entries(root)
    if ink := next(root.all("ink"), None):
        return [inkml.entry(ink)]
    raise root.error("the document is not SVG, InkML or Xournal++")
