"""Handing each file of drawings to the reader of its format."""

import gzip
import logging
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from os import PathLike
from pathlib import Path
from typing import Any

from inkbus.models.errors import InkError
from inkbus.models.ink import excalidraw, inkml, markup, quickdraw
from inkbus.models.ink.drawing import Drawing, Entry, PlacedError
from inkbus.models.ink.folders import Paths, find_labelled

MAX_DOCUMENT_BYTES = 32 * 1024 * 1024
"""Of a file that is read whole, after unzipping."""

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif")
NDJSON_SUFFIXES = (".ndjson", ".ndjson.gz", ".jsonl", ".jsonl.gz")
_MARKUP = (".svg", ".svgz", ".inkml", ".xml")
_EXCALIDRAW = (".excalidraw", ".excalidrawlib", ".excalidraw.json")
SUFFIXES = (*NDJSON_SUFFIXES, *_MARKUP, *_EXCALIDRAW, *PICTURE_SUFFIXES)
"""The files that are taken from a folder. A file that is named is read whatever its name."""

_PICTURE_START = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF|II\*\0|MM\0\*|BM")
_MARKUP_START = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*<")
_EXCALIDRAW_START = re.compile(rb'[\xef\xbb\xbf\s]*\{\s*"type"\s*:\s*"excalidraw')

Wanted = Callable[[str | None], bool]


def read_drawings(paths: Paths, wanted: Wanted = lambda _: True) -> Iterator[Drawing]:
    """The drawings in these files and folders whose label is `wanted`, in order."""
    # All paths are looked at first, so that a mistyped one fails before hours of work.
    for file, label in find_labelled(paths, SUFFIXES, _left_out, exclusive=NDJSON_SUFFIXES):
        yield from read_file(file, label, wanted)


def find(paths: Paths, suffixes: Iterable[str]) -> list[Path]:
    """The files that are named, and those in the folders that have one of these lower-case suffixes."""
    return [file for file, _ in find_labelled(paths, tuple(suffixes), _left_out)]


def _left_out(reason: str) -> None:
    logging.getLogger(__name__).warning("inkbus: skipped %s", repr(reason)[1:-1])  # A name may hold escapes.


def read_file(
    path: str | PathLike[str], label: str | None = None, wanted: Wanted = lambda _: True
) -> Iterator[Drawing]:
    """The drawings in one file. Those without a label of their own take `label`."""
    zipped = Path(path).suffix.lower() in (".gz", ".svgz")
    line = 0
    try:
        with BufferedReader(gzip.open(path)) if zipped else Path(path).open("rb") as file:
            for entry in _entries(Path(path), file):
                line, name = entry.line, label if entry.label is None else entry.label
                if wanted(name):
                    yield Drawing(entry.strokes(), name, entry.key, str(path), line or 1)
    except PlacedError as error:
        raise InkError(f"{path}:{error.line}: {error.cause}") from None
    except InkError as error:
        raise InkError(f"{path}:{line}: {error}" if line else f"{path}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        past = f" past line {line}" if line else ""
        raise InkError(f"{path}: cannot be read{past}: {getattr(error, 'strerror', None) or error}") from None


def _entries(path: Path, file: "BufferedReader[Any]") -> Iterable[Entry]:
    """Each format's library is imported only when the format is met."""
    head = file.peek()
    if not head:
        raise InkError("the file is empty")
    name = path.name.lower()
    if _PICTURE_START.match(head) or name.endswith(PICTURE_SUFFIXES):
        from inkbus.models.ink import raster

        return [Entry(lambda: raster.strokes_of(file))]
    if _MARKUP_START.match(head) or name.endswith(_MARKUP):
        return [_markup_entry(markup.parse(_whole(file)))]
    if _EXCALIDRAW_START.match(head) or name.endswith(_EXCALIDRAW):
        return excalidraw.entries(_whole(file))
    return quickdraw.entries(file)


def _markup_entry(root: markup.Element) -> Entry:
    if root.tag == "svg":
        from inkbus.models.ink import svg

        return Entry(lambda: svg.strokes_of(root))
    if ink := next(root.all("ink"), None):
        return inkml.entry(ink)
    raise root.error("the document is neither SVG nor InkML")


def _whole(file: "BufferedReader[Any]") -> bytes:
    data = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InkError(f"the file is larger than {MAX_DOCUMENT_BYTES >> 20} MiB")
    return data
