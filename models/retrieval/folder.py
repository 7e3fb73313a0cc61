"""The index folder. docs/retrieval.md describes the format.

Rows live in batches, which never change once `batch.json` is in them. `index.json` names the one that is
searched, and is replaced in one step, so a reader sees a whole index at any moment.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from inkbus.models.errors import IndexFolderError
from inkbus.models.papers.hu2011 import NODES, WORDS
from inkbus.models.retrieval.records import Kind
from inkbus.models.retrieval.table import Layout, Table

FORMAT = 1
MANIFEST, CONTENTS, SOURCES = "index.json", "batch.json", "sources.msgpack"
ENCODER, PROJECTION, CODEBOOK = "encoder.onnx", "projection.npy", "codebook.npy"
PARTIAL = ".partial"
"""Ends the name of a file while it is written."""

REGIONS = 24
"""Of a photo."""
COARSE, FINE = 64, 128
"""A vector's leading values, which every search reads, and the rest."""
GRAPH = (1, 66, 64)
"""A star graph of `Hog(8, 4, 4)`, as `bank.pack` lays it out."""

Method = Literal["default", "paper"]
Count = Annotated[int, Meta(ge=0)]
S = TypeVar("S", bound=Struct)


class _Version(Struct):
    format: int


class Manifest(_Version):
    method: Method
    batch: Annotated[str, Meta(pattern=r"\Abatch-\w+\Z")] | None
    """None until the first run has finished."""
    sha256: dict[str, str]
    labels: tuple[str, ...]
    """The encoder's."""


class Contents(Struct):
    rows: dict[str, Count]
    """In each table."""
    kinds: tuple[Kind, ...]


class Summary(NamedTuple):
    items: int
    kinds: tuple[str, ...]


class Batch:
    def __init__(self, folder: Path, method: Method) -> None:
        self.folder = folder
        self.contents = _decoded(folder / CONTENTS, Contents)
        self.tables = {
            name: Table(folder / name, layout, self.contents.rows[name])
            for name, layout in layouts(method).items()
        }


def layouts(method: Method) -> dict[str, Layout]:
    def vectors(count: int) -> Layout:
        return {
            "coarse": ("u1", (count, COARSE)),
            "fine": ("u1", (count, FINE)),
            "terms": ("<f4", (count, 2)),
        }

    common: Layout = {"id": ("<u8", ()), "record": None, "content": None}
    regions: Layout = {"words": ("<u2", (NODES, WORDS))} if method == "paper" else vectors(REGIONS)
    return {
        "photos": {**common, **regions},
        "drawings": {
            **common,
            **vectors(1),
            "graph": ("u1", GRAPH),
            "nodes": ("u1", ()),
            "named": ("<i4", (2,)),
        },
    }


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


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise IndexFolderError(
            f"{folder}: not an index, since it has no {MANIFEST}; `inkbus index` makes one"
        )
    with blamed(folder, remedy=""):
        version = _decoded(folder / MANIFEST, _Version).format
        if version != FORMAT:
            raise ValueError(
                f"it has format {version}, and this inkbus reads format {FORMAT}; upgrade inkbus"
            )
        return _decoded(folder / MANIFEST, Manifest)


def open_batch(folder: Path) -> tuple[Manifest, Batch]:
    """The batch that is searched."""
    manifest = read_manifest(folder)
    if manifest.batch is None:
        raise IndexFolderError(f"{folder}: the index is unfinished; run `inkbus index` again to finish it")
    try:
        with blamed(folder, "; run `inkbus index` again to mend it"):
            return manifest, Batch(folder / manifest.batch, manifest.method)
    except IndexFolderError:
        if read_manifest(folder) == manifest:
            raise
        return open_batch(folder)  # An update has just replaced it.


def read_checked(folder: Path, manifest: Manifest, name: str) -> bytes:
    content = (folder / name).read_bytes()
    if hashlib.sha256(content).hexdigest() != manifest.sha256.get(name):
        raise ValueError(f"{name} is damaged: its checksum is not the one in {MANIFEST}")
    return content


def summary(folder: str | PathLike[str]) -> Summary:
    """What an index holds. Raises `IndexFolderError` where `Index.open` would."""
    manifest, batch = open_batch(Path(folder))
    with blamed(Path(folder)):
        for name in manifest.sha256:
            read_checked(Path(folder), manifest, name)
    return Summary(sum(batch.contents.rows.values()), batch.contents.kinds)


def write(path: Path, content: bytes | Struct) -> None:
    """All of it or none, even if the power fails."""
    partial = path.with_name(path.name + PARTIAL)
    with partial.open("wb") as file:
        file.write(content if isinstance(content, bytes) else msgspec.json.encode(content) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    # The new name must be on the disk before what it replaces is deleted.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _decoded(path: Path, kind: type[S]) -> S:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"{path.name}: {error}") from None
