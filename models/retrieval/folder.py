"""The index folder. docs/retrieval.md describes the format.

Rows live in batches, which never change once `batch.json` is in them. `index.json` names the one that is
searched, and is replaced in one step, so a reader sees a whole index at any moment.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from inkbus.disk import atomic
from inkbus.models.arrays import Mask
from inkbus.models.errors import IndexFolderError
from inkbus.models.papers.hu2011 import NODES, WORDS
from inkbus.models.retrieval import format1
from inkbus.models.retrieval.records import Kind
from inkbus.models.retrieval.table import Layout, Table

FORMAT = 2
MANIFEST, CONTENTS, SOURCES = "index.json", "batch.json", "sources.msgpack"
ENCODER, PROJECTION, CODEBOOK = "encoder.onnx", "projection.npy", "codebook.npy"
BATCH_NAME = r"\Abatch-[0-9a-f]{12}\Z"
MEND = "; run `inkbus index` again to mend it"

REGIONS, REGIONS_WITH_MODEL = 24, 12
"""Of a photo. A photo model helps to choose them, so fewer do."""
COARSE, FINE = 64, 128
"""A vector's leading values, which every search reads, and the rest."""
POSE = 64
THINGS = 6
"""The most labels that an item is known to show."""
GRAPH = (1, 66, 64)
"""A star graph of `Hog(8, 4, 4)`, as `bank.pack` lays it out."""

Method = Literal["default", "paper"]
Count = Annotated[int, Meta(ge=0)]
S = TypeVar("S", bound=Struct)


class _Version(Struct):
    format: int


class PhotoModelName(Struct):
    name: str
    """On the Hugging Face hub, or a folder."""
    fingerprint: str
    """Of its weights."""


class IndexManifest(_Version, omit_defaults=True):
    method: Method
    batch: Annotated[str, Meta(pattern=BATCH_NAME)] | None
    """None until the first run has finished."""
    sha256: dict[str, str]
    labels: tuple[str, ...]
    """The encoder's."""
    photo_model: PhotoModelName | None = None


class BatchContents(Struct):
    rows: dict[str, Count]
    """In each table."""
    kinds: tuple[Kind, ...]
    checksums: dict[str, list[int]] | None = None
    """Of each file's blocks."""


class Summary(NamedTuple):
    items: int
    kinds: tuple[str, ...]


class RowBatch:
    def __init__(self, folder: Path, manifest: IndexManifest) -> None:
        self.folder = folder
        self.contents = _decoded(folder / CONTENTS, BatchContents)
        self._layouts = layouts(manifest)
        self._tables: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        """Opened on first use, so that one that is damaged does not take the other with it."""
        if name not in self._tables:
            rows, checksums = self.contents.rows[name], self.contents.checksums
            self._tables[name] = Table(self.folder / name, self._layouts[name], rows, checksums)
        return self._tables[name]

    def damaged(self, name: str, blobs: bool) -> dict[str, Mask]:
        """What of a table is damaged, and in which rows."""
        check = format1.damaged if self.contents.checksums is None else Table.damaged
        return check(self.table(name), blobs)

    def check(self, blobs: bool) -> None:
        for name in self._layouts:
            for what in self.damaged(name, blobs):
                raise ValueError(f"{what} is damaged")


def layouts(manifest: IndexManifest) -> dict[str, Layout]:
    """An index keeps its format when it is updated."""

    def vectors(count: int) -> Layout:
        return {
            "coarse": ("u1", (count, COARSE)),
            "fine": ("u1", (count, FINE)),
            "terms": ("<f4", (count, 2)),
        }

    common: Layout = {"id": ("<u8", ()), "record": None, "content": None}
    things: Layout = {"things": ("<u2", (THINGS, 2))}
    photos, count = dict(common), REGIONS_WITH_MODEL if manifest.photo_model else REGIONS
    if manifest.method == "paper":
        photos["words"] = "<u2", (NODES, WORDS)
    elif manifest.format == 1:
        photos |= vectors(count)
    else:
        photos |= {**vectors(count), **things, "pose": ("u1", (count, POSE))}
    if manifest.photo_model:
        photos["places"] = "u1", (THINGS, count)
    names: Layout = {"named": ("<i4", (2,))} if manifest.format == 1 else things
    drawings: Layout = {**common, **vectors(1), "graph": ("u1", GRAPH), "nodes": ("u1", ()), **names}
    return {"photos": photos, "drawings": drawings}


@contextmanager
def blamed(folder: Path, remedy: str = "; make the index again, in a new folder") -> Iterator[None]:
    """Turns whatever a damaged folder raises into one kind of error."""
    try:
        yield
    except IndexFolderError:
        raise
    except PermissionError as error:
        raise IndexFolderError(f"{folder}: the index cannot be read: {error}") from None
    except (OSError, ValueError, LookupError, msgspec.DecodeError) as error:
        raise IndexFolderError(f"{folder}: the index cannot be read: {error}{remedy}") from None


def read_manifest(folder: Path) -> IndexManifest:
    if not (folder / MANIFEST).is_file():
        raise IndexFolderError(
            f"{folder}: not an index, since it has no {MANIFEST}; `inkbus index` makes one"
        )
    with blamed(folder, remedy=""):
        version = _decoded(folder / MANIFEST, _Version).format
        if not 1 <= version <= FORMAT:
            raise ValueError(f"it has format {version}, and this inkbus reads up to {FORMAT}; upgrade inkbus")
        return _decoded(folder / MANIFEST, IndexManifest)


def open_batch(folder: Path, blobs: bool = False) -> tuple[IndexManifest, RowBatch]:
    """The batch that is searched, once its columns are found sound, and if need be its `blobs`."""
    manifest = read_manifest(folder)
    if manifest.batch is None:
        raise IndexFolderError(f"{folder}: the index is unfinished; run `inkbus index` again to finish it")
    try:
        with blamed(folder, MEND):
            batch = RowBatch(folder / manifest.batch, manifest)
            batch.check(blobs)
            return manifest, batch
    except IndexFolderError:
        if read_manifest(folder) == manifest:
            raise
        return open_batch(folder, blobs)  # An update has just replaced it.


def read_checked(folder: Path, manifest: IndexManifest, name: str) -> bytes:
    content = (folder / name).read_bytes()
    if hashlib.sha256(content).hexdigest() != manifest.sha256.get(name):
        raise ValueError(f"{name} is damaged: its checksum is not the one in {MANIFEST}")
    return content


def summary(folder: str | PathLike[str], *, thorough: bool = False) -> Summary:
    """What an index holds. Raises `IndexFolderError` where `Index.open` would.

    A `thorough` look also checks the thumbnails and the ink, which are otherwise checked as they are read.
    """
    manifest, batch = open_batch(Path(folder), thorough)
    with blamed(Path(folder)):
        for name in manifest.sha256:
            read_checked(Path(folder), manifest, name)
    return Summary(sum(batch.contents.rows.values()), batch.contents.kinds)


def write_json(path: Path, content: Struct) -> None:
    atomic.write(path, msgspec.json.encode(content) + b"\n")


def _decoded(path: Path, kind: type[S]) -> S:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"{path.name}: {error}") from None
