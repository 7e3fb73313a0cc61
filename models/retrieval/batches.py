"""Writing an index's batches, and knowing which file each row came from."""

import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from inkbus.disk import atomic
from inkbus.models.retrieval.checked_file import CheckedFile
from inkbus.models.retrieval.folder import (
    BATCH_NAME,
    CONTENTS,
    SOURCES,
    BatchContents,
    IndexManifest,
    RowBatch,
    layouts,
    write_json,
)
from inkbus.models.retrieval.records import Kind
from inkbus.models.retrieval.sources import SourceFile
from inkbus.models.retrieval.table import TableWriter

_COPIED_ROWS = 1024
"""At a time."""
_OWN_FILE = re.compile(rf"(photos|drawings)-[a-z-]+\.bin|{CONTENTS}|{SOURCES}|\.inkbus-\w+\.draft")
_UNREADABLE = (FileNotFoundError, ValueError, KeyError, msgspec.DecodeError)


class FileRows(NamedTuple):
    file: SourceFile
    kind: Kind
    start: int
    stop: int
    """Its rows, in the table for its kind."""


Held = dict[SourceFile, tuple[FileRows, Path]]
"""For each file that is described already, where."""


class Inventory(NamedTuple):
    held: Held
    """Only what is sound."""
    listed: list[FileRows] | None
    """The files of the batch that is searched, sound or not. None if the list itself is damaged."""


def table_of(kind: Kind) -> str:
    return "photos" if kind == "photo" else "drawings"


class BatchWriter:
    def __init__(self, folder: Path, manifest: IndexManifest, stack: ExitStack) -> None:
        self.folder = folder
        self.tables = {
            name: TableWriter(folder / name, layout, stack) for name, layout in layouts(manifest).items()
        }
        self.sources: list[FileRows] = []

    def seal(self) -> None:
        atomic.write(self.folder / SOURCES, msgspec.msgpack.encode(self.sources))
        checksums = {SOURCES: CheckedFile(self.folder / SOURCES, None, None).checksums()}
        for table in self.tables.values():
            checksums |= table.finish()
        kinds = tuple(sorted({source.kind for source in self.sources if source.stop > source.start}))
        rows = {name: table.rows for name, table in self.tables.items()}
        write_json(self.folder / CONTENTS, BatchContents(rows, kinds, checksums))


@contextmanager
def new_batch(index: Path, manifest: IndexManifest) -> Iterator[BatchWriter]:
    """It is removed again unless it has been sealed."""
    folder = index / f"batch-{secrets.token_hex(6)}"
    folder.mkdir()
    try:
        with ExitStack() as stack:
            yield BatchWriter(folder, manifest, stack)
    finally:
        if not (folder / CONTENTS).exists():
            shutil.rmtree(folder)


def batches_in(index: Path) -> list[Path]:
    """Not the user's own folders, whatever they are called."""
    return [
        folder
        for folder in index.glob("batch-*")
        if re.match(BATCH_NAME, folder.name)
        and folder.is_dir()
        and not folder.is_symlink()
        and any(_OWN_FILE.fullmatch(file.name) for file in folder.iterdir())
    ]


def inventory(index: Path, manifest: IndexManifest) -> Inventory:
    """Reads every byte. The files whose rows are damaged or unfinished will be described again."""
    held: Held = {}
    listed: list[FileRows] | None = None if manifest.batch else []
    # The searched batch has the last word, since an interrupted run leaves others that hold the same files.
    for folder in sorted(batches_in(index), key=lambda folder: folder.name == manifest.batch):
        batch, sources = None, None
        with suppress(*_UNREADABLE):
            batch = RowBatch(folder, manifest)
        with suppress(*_UNREADABLE):
            checksums = batch and batch.contents.checksums
            file = CheckedFile(folder / SOURCES, None, checksums[SOURCES] if checksums else None)
            sources = msgspec.msgpack.decode(file.read(0, len(file.bytes)), type=list[FileRows])
        if batch and sources:
            held |= {source.file: (source, folder) for source in _sound(batch, sources)}
        if folder.name == manifest.batch:
            listed = sources
    return Inventory(held, listed)


def _sound(batch: RowBatch, sources: list[FileRows]) -> Iterator[FileRows]:
    for name in "photos", "drawings":
        try:
            rows, damage = batch.table(name).rows, list(batch.damaged(name, blobs=True).values())
        except _UNREADABLE:
            continue
        damaged = np.any(damage, axis=0) if damage else None
        for source in sources:
            within = table_of(source.kind) == name and 0 <= source.start <= source.stop <= rows
            if within and (damaged is None or not damaged[source.start : source.stop].any()):
                yield source


def merge(index: Path, manifest: IndexManifest, parts: list[tuple[FileRows, Path]]) -> Path:
    """Copy these files' rows into one new batch."""
    # Each open batch holds file descriptors, and a long run leaves hundreds of batches.
    opened = lru_cache(4)(lambda folder: RowBatch(folder, manifest))
    with new_batch(index, manifest) as batch:
        for name, new in batch.tables.items():
            own, rows = [part for part in parts if table_of(part[0].kind) == name], 0
            for source, _ in own:
                batch.sources.append(source._replace(start=rows, stop=rows + source.stop - source.start))
                rows = batch.sources[-1].stop
            for folder, start, stop in _runs(own):
                old = opened(folder).table(name)
                for first in range(start, stop, _COPIED_ROWS):
                    new.extend(old.part(first, min(stop, first + _COPIED_ROWS)))
                    old.release()
        batch.seal()
    return batch.folder


def _runs(parts: Iterable[tuple[FileRows, Path]]) -> list[tuple[Path, int, int]]:
    """The same rows, with those that follow each other in one batch joined."""
    runs: list[tuple[Path, int, int]] = []
    for source, folder in parts:
        follows = runs and (runs[-1][0], runs[-1][2]) == (folder, source.start)
        runs.append((folder, runs.pop()[1] if follows else source.start, source.stop))
    return runs


def keep_only(index: Path, batch: str) -> None:
    """Deletes no file that a batch does not have."""
    for folder in batches_in(index):
        # Windows refuses while a search has the batch open. A later run deletes it.
        with suppress(OSError):
            if folder.name != batch:
                for file in folder.iterdir():
                    if _OWN_FILE.fullmatch(file.name):
                        file.unlink()
                folder.rmdir()
