"""From a file, or some of its drawings, to an index's rows. This is what workers run."""

import hashlib
import io
import os
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from PIL import Image

from inkbus.models.arrays import Bytes, Floats
from inkbus.models.errors import InkError
from inkbus.models.ink import Drawing
from inkbus.models.ink.files import PICTURE_SUFFIXES, read_file
from inkbus.models.ink.pictures import open_picture
from inkbus.models.retrieval import drawings, photos
from inkbus.models.retrieval.folder import REGIONS
from inkbus.models.retrieval.line_art import is_drawing
from inkbus.models.retrieval.records import Content, Kind, Record, Size, pack_outline
from inkbus.models.retrieval.space import Space
from inkbus.models.retrieval.table import Row
from inkbus.models.retrieval.tools import Tools

Pictures = Literal["auto", "photos", "drawings"]

LONGEST, SHORTEST = 320, 256
"""A photo's long side is brought between these for segmenting."""
MAX_SVG_BYTES = 256 * 1024
MAX_SHOWN_POINTS = 20_000


class File(NamedTuple):
    """A file is described anew when any of these changes."""

    path: bytes
    size: int
    modified: int
    label: str | None
    pictures: Pictures

    @property
    def location(self) -> Path:
        return Path(os.fsdecode(self.path))

    @property
    def is_picture(self) -> bool:
        return self.location.suffix.lower() in PICTURE_SUFFIXES


class Task(NamedTuple):
    file: File
    drawings: list[Drawing] | None = None
    """A part of a file of many drawings. Without it, the worker reads the file."""
    first: int = 0
    last: bool = True
    error: str | None = None


class Described(NamedTuple):
    file: File
    last: bool
    kind: Kind
    rows: list[Row]
    error: str | None = None


def describe(tools: Tools, task: Task) -> Described:
    file = task.file
    kind: Kind = "icon" if file.location.suffix.lower() in (".svg", ".svgz") else "sketch"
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
        return Described(file, task.last, kind, rows)
    except (InkError, OSError) as error:
        return Described(file, True, kind, [], str(error))


def descriptors(_: None, file: File) -> Floats | None:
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


def _as_photo(file: File) -> tuple[Image.Image, Size] | None:
    if not file.is_picture or file.pictures == "drawings":
        return None
    image, size = open_picture(file.location, LONGEST)
    return None if file.pictures == "auto" and is_drawing(file.location, image) else (image, size)


def _photo_row(tools: Tools, file: File, image: Image.Image, size: Size) -> Row:
    # Imported here, since an index of drawings needs none of what they load.
    from inkbus.models.papers.hu2011 import ranking
    from inkbus.models.photos.regions import regions_of

    rgb, record = working(image), Record("photo", as_text(file.location.name), file.path, file.label, size)
    if tools.codebook is None:
        regions = regions_of(rgb, REGIONS)
        record.outlines = [pack_outline(region.outline, (rgb.shape[1], rgb.shape[0])) for region in regions]
        columns = photos.columns(regions, tools.space)
    else:
        bag = ranking.bag_of(rgb)
        record.segmentation = ranking.packed(bag)
        columns = {"words": tools.codebook.words(ranking.described(ranking.contour_maps(bag)))}
    thumbnail = io.BytesIO()
    image.save(thumbnail, "JPEG", quality=80)
    return columns | _common(file, 0, record, Content(thumbnail=thumbnail.getvalue()))


def _drawing_row(space: Space, file: File, number: int, drawing: Drawing, kind: Kind, alone: bool) -> Row:
    path = file.location
    name = (
        path.stem if kind == "icon" else path.name if alone else f"{path.name}:{drawing.key or drawing.line}"
    )
    step = 1 + sum(map(len, drawing.strokes)) // MAX_SHOWN_POINTS
    # Single precision is enough once the drawing is moved to the origin.
    corner = np.min([stroke[:, :2].min(0) for stroke in drawing.strokes], axis=0)
    thinned = [np.vstack([stroke[:-1:step], stroke[-1:]])[:, :2] - corner for stroke in drawing.strokes]
    content = Content(strokes=[stroke.astype("<f4").tobytes() for stroke in thinned], svg=_svg(file))
    columns = drawings.columns(drawing.strokes, name if kind == "icon" else None, space)
    return columns | _common(file, number, Record(kind, as_text(name), file.path, drawing.label), content)


def _svg(file: File) -> str | None:
    """Where there is none, a client draws the icon's strokes."""
    if file.location.suffix.lower() != ".svg" or file.size > MAX_SVG_BYTES:
        return None
    try:
        return file.location.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        return None


def _common(file: File, number: int, record: Record, content: Content) -> Row:
    digest = hashlib.blake2b(repr((file.path, file.size, file.modified, number)).encode(), digest_size=8)
    return {
        "id": int.from_bytes(digest.digest()),
        "record": msgspec.msgpack.encode(record),
        "content": msgspec.msgpack.encode(content),
    }


def as_text(name: str) -> str:
    """A file's name need not be valid text."""
    return name.encode(errors="replace").decode()
