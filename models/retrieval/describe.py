"""From a file, or some of its drawings, to an index's rows. This is what workers run."""

import hashlib
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec
import numpy as np
from PIL import Image

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.errors import InkError
from inkbus.models.ink import Drawing
from inkbus.models.ink.files import read_file
from inkbus.models.ink.pictures import open_picture
from inkbus.models.retrieval import drawings, names
from inkbus.models.retrieval.line_art import is_drawing
from inkbus.models.retrieval.records import Content, Kind, Record, Size, pack_outline
from inkbus.models.retrieval.sources import SourceFile, valid_text
from inkbus.models.retrieval.space import Space
from inkbus.models.retrieval.table import Row
from inkbus.models.retrieval.tags import tags_in
from inkbus.models.retrieval.tools import IndexTools

CHUNK = 256
"""Drawings of one file that a worker gets at a time."""
LONGEST, SHORTEST = 320, 256
"""A photo's long side is brought between these for segmenting."""
MAX_SVG_BYTES = 256 * 1024
MAX_SHOWN_POINTS = 20_000
_SMALL_FILE = 16 * 1024


class Task(NamedTuple):
    file: SourceFile
    drawings: list[Drawing] | None = None
    """A part of a file of many drawings. Without it, the worker reads the file."""
    first: int = 0
    last: bool = True
    error: str | None = None


class Described(NamedTuple):
    file: SourceFile
    last: bool
    kind: Kind
    rows: list[Row]
    error: str | None = None
    blank: int = 0
    """Drawings that have no ink, and so no row."""


def tasks(files: list[SourceFile]) -> Iterator[Task]:
    """A file that may hold a million drawings is dealt out in chunks."""
    for file in files:
        if file.is_picture or file.is_icon or file.size < _SMALL_FILE:
            yield Task(file)
            continue
        found, first = read_file(file.location, file.label), 0
        try:
            while len(chunk := list(islice(found, CHUNK))) == CHUNK:
                yield Task(file, chunk, first, last=False)
                first += CHUNK
            yield Task(file, chunk, first)
        except InkError as error:
            yield Task(file, error=str(error))


def describe(tools: IndexTools, task: Task) -> Described:
    file = task.file
    kind: Kind = "icon" if file.is_icon else "sketch"
    try:
        if task.error is not None:
            raise InkError(task.error)
        if (photo := _as_photo(file)) is not None:
            return Described(file, True, "photo", [_photo_row(tools, file, *photo)])
        found = list(read_file(file.location, file.label)) if task.drawings is None else task.drawings
        alone = task.first == 0 and task.last and len(found) == 1
        rows = [
            _drawing_row(tools.space, file, number, drawing, kind, alone)
            for number, drawing in enumerate(found, task.first)
            if drawing.strokes
        ]
        if task.first == 0 and task.last and not rows:
            raise InkError(f"{file.location}: it shows no ink")
        return Described(file, task.last, kind, rows, blank=len(found) - len(rows))
    except (InkError, OSError) as error:
        return Described(file, True, kind, [], str(error))


def is_photo(file: SourceFile) -> bool:
    try:
        return _as_photo(file) is not None
    except (InkError, OSError):
        return False  # `describe` will name it.


def descriptors(_: None, file: SourceFile) -> Floats | None:
    """A photo's GF-HOG, to learn the paper's codebook from."""
    from inkbus.models.papers.hu2011 import ranking

    try:
        photo = _as_photo(file)
    except (InkError, OSError):
        return None  # `describe` will name it.
    return (
        None
        if photo is None
        else np.concatenate(ranking.described(ranking.contour_maps(ranking.bag_of(working(photo[0])))))
    )


def working(image: Image.Image) -> Bytes:
    scale = max(1, SHORTEST / max(image.size))
    return np.asarray(image.resize((max(2, round(image.width * scale)), max(2, round(image.height * scale)))))


def _as_photo(file: SourceFile) -> tuple[Image.Image, Size] | None:
    if not file.is_picture or file.pictures == "drawings":
        return None
    image, size = open_picture(file.location, LONGEST)
    return None if file.pictures == "auto" and is_drawing(file.location, image) else (image, size)


def _photo_row(tools: IndexTools, file: SourceFile, image: Image.Image, size: Size) -> Row:
    # Imported here, since an index of drawings needs none of what they load.
    from inkbus.models.papers.hu2011 import ranking
    from inkbus.models.retrieval import photo_rows

    rgb = working(image)
    record = Record(
        "photo", valid_text(file.location.name), file.path, file.label, size, given_title=file.title
    )
    if tools.codebook is None:
        tagged = names.of_tags(file.tags, tools.space.labels)
        columns, outlines = photo_rows.columns(image, rgb, tagged, tools.space, tools.photo_model)
        record.outlines = [pack_outline(outline) for outline in outlines]
    else:
        bag = ranking.bag_of(rgb)
        record.segmentation = ranking.packed(bag)
        columns = {"words": tools.codebook.words(ranking.described(ranking.contour_maps(bag)))}
    thumbnail = io.BytesIO()
    image.save(thumbnail, "JPEG", quality=80)
    return columns | _common(file, 0, record, Content(thumbnail=thumbnail.getvalue()))


def _drawing_row(
    space: Space, file: SourceFile, number: int, drawing: Drawing, kind: Kind, alone: bool
) -> Row:
    path = file.location
    name = (
        path.stem if kind == "icon" else path.name if alone else f"{path.name}:{drawing.key or drawing.line}"
    )
    step = 1 + sum(map(len, drawing.strokes)) // MAX_SHOWN_POINTS
    # Single precision is enough once the drawing is moved to the origin.
    corner = np.min([stroke[:, :2].min(0) for stroke in drawing.strokes], axis=0)
    thinned = [np.vstack([stroke[:-1:step], stroke[-1:]])[:, :2] - corner for stroke in drawing.strokes]
    content = Content(strokes=[stroke.astype("<f4").tobytes() for stroke in thinned], svg=_svg(file))
    tags = *file.tags, *tags_in(content.svg or "")
    strengths = names.of_icon(name if kind == "icon" else "", tags, space.labels)
    record = Record(kind, valid_text(name), file.path, drawing.label, given_title=file.title)
    return drawings.columns(drawing.strokes, strengths, space) | _common(file, number, record, content)


def _svg(file: SourceFile) -> str | None:
    """Where there is none, a client draws the icon's strokes."""
    if file.location.suffix.lower() != ".svg" or file.size > MAX_SVG_BYTES:
        return None
    try:
        return file.location.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        return None


def _common(file: SourceFile, number: int, record: Record, content: Content) -> Row:
    digest = hashlib.blake2b(repr((file.path, file.size, file.modified, number)).encode(), digest_size=8)
    return {
        "id": int.from_bytes(digest.digest()),
        "record": msgspec.msgpack.encode(record),
        "content": msgspec.msgpack.encode(content),
    }
