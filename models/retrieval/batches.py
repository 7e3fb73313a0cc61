"""Writing an index's batches, and knowing which file each row came from."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from inkbus.models.retrieval.describe import File
from inkbus.models.retrieval.folder import (
    CONTENTS,
    SOURCES,
    Batch,
    Contents,
    Manifest,
    Method,
    layouts,
    write,
)
from inkbus.models.retrieval.records import Kind
from inkbus.models.retrieval.table import TableWriter


class FileRows(NamedTuple):
    file: File
    kind: Kind
    start: int
    stop: int
    """Its rows, in the table for its kind."""


Held = dict[File, tuple[FileRows, Path]]
"""For each file that is described already, where."""


def table_of(kind: Kind) -> str:
    return "photos" if kind == "photo" else "drawings"


class BatchWriter:
    def __init__(self, folder: Path, method: Method, stack: ExitStack) -> None:
        self.folder = folder
        self.tables = {
            name: TableWriter(folder / name, layout, stack) for name, layout in layouts(method).items()
        }
        self.sources: list[FileRows] = []

    def seal(self) -> None:
        for table in self.tables.values():
            table.sync()
        write(self.folder / SOURCES, msgspec.msgpack.encode(self.sources))
        kinds = tuple(sorted({source.kind for source in self.sources if source.stop > source.start}))
        write(
            self.folder / CONTENTS, Contents({name: table.rows for name, table in self.tables.items()}, kinds)
        )


@contextmanager
def new_batch(index: Path, method: Method) -> Iterator[BatchWriter]:
    """It is removed again unless it has been sealed."""
    folder = index / f"batch-{secrets.token_hex(6)}"
    folder.mkdir()
    try:
        with ExitStack() as stack:
            yield BatchWriter(folder, method, stack)
    finally:
        if not (folder / CONTENTS).exists():
            shutil.rmtree(folder)


def held_in(index: Path, manifest: Manifest) -> Held:
    """What whole batches hold. The files of a damaged or unfinished one will be described again."""
    held: Held = {}
    # The searched batch has the last word, since an interrupted run leaves others that hold the same files.
    for folder in sorted(index.glob("batch-*"), key=lambda folder: folder.name == manifest.batch):
        try:
            tables = Batch(folder, manifest.method).tables
            sources = msgspec.msgpack.decode((folder / SOURCES).read_bytes(), type=list[FileRows])
        except (FileNotFoundError, ValueError, KeyError, msgspec.DecodeError):
            continue
        if all(0 <= each.start <= each.stop <= tables[table_of(each.kind)].rows for each in sources):
            held |= {source.file: (source, folder) for source in sources}
    return held


def merge(index: Path, method: Method, parts: list[tuple[FileRows, Path]]) -> Path:
    """Copy these files' rows into one new batch."""
    # Each open batch holds file descriptors, and a long run leaves hundreds of batches.
    opened = lru_cache(4)(lambda folder: Batch(folder, method))
    with new_batch(index, method) as batch:
        for source, folder in parts:
            old, new = opened(folder).tables[table_of(source.kind)], batch.tables[table_of(source.kind)]
            start = new.rows
            for row in range(source.start, source.stop):
                new.append(old.row(row))
            batch.sources.append(source._replace(start=start, stop=new.rows))
        batch.seal()
    return batch.folder


def keep_only(index: Path, batch: str) -> None:
    for folder in index.glob("batch-*"):
        if folder.name != batch:
            shutil.rmtree(folder)
