"""Making an index mirror some files: describing what is new or changed, and dropping what is gone."""

import fcntl
import hashlib
import io
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from inkbus.models.arrays import Floats
from inkbus.models.errors import IndexFolderError, InkError
from inkbus.models.ink.files import NDJSON_SUFFIXES, SUFFIXES, read_file
from inkbus.models.ink.folders import Paths, Skip, find_labelled
from inkbus.models.papers.hu2011.words import RegionCodebook
from inkbus.models.progress import Progress, silent
from inkbus.models.recognition.model import Model
from inkbus.models.retrieval import batches, describe
from inkbus.models.retrieval.batches import FileRows, Held
from inkbus.models.retrieval.describe import Described, File, Pictures, Task, as_text
from inkbus.models.retrieval.folder import (
    CODEBOOK,
    ENCODER,
    FORMAT,
    MANIFEST,
    PARTIAL,
    PROJECTION,
    Manifest,
    Method,
    read_manifest,
    write,
)
from inkbus.models.retrieval.space import Space
from inkbus.models.retrieval.tools import load_tools
from inkbus.models.workers import Workers

CHECKPOINT_SECONDS = 10.0
CHUNK = 256
"""Drawings of one file that a worker gets at a time."""
_LOCK = "lock"
_WORTH_PROCESSES = 20
"""Photos. Fewer are done before other processes could start."""


class Changes(NamedTuple):
    """Numbers of files, and then of what the index now holds."""

    added: int
    changed: int
    removed: int
    unchanged: int
    skipped: int
    items: int


def build(
    paths: Paths,
    folder: str | os.PathLike[str],
    method: Method | None = None,
    pictures: Pictures = "auto",
    workers: Workers = Workers(),  # noqa: B008 (frozen)
    progress: Progress = silent,
    on_skip: Skip = lambda _: None,
) -> Changes:
    """Without `method`, an index keeps its own. `on_skip` hears why each broken file is left out."""
    index, files = Path(folder), _files(paths, pictures, on_skip)
    with _locked(index):
        manifest = _manifest(index, method, files, workers, progress)
        tools, held = load_tools(index, manifest), batches.held_in(index, manifest)
        before = {file for file, (_, batch) in held.items() if batch.name == manifest.batch}
        if todo := [file for file in files if file not in held]:
            results = workers.map(describe.describe, tools, _tasks(todo), holds_gil=_is_much(todo))
            _store(index, manifest.method, _shown(results, len(todo), progress, on_skip), held)
        parts = [held[file] for file in files if file in held]
        after, items = {source.file for source, _ in parts}, sum(s.stop - s.start for s, _ in parts)
        if not items:
            raise InkError("none of the files holds a photo or a drawing that can be read")
        if after != before:
            progress("Writing the index", 0, None)
            manifest = replace(manifest, batch=batches.merge(index, manifest.method, parts).name)
            write(index / MANIFEST, manifest)
        batches.keep_only(index, str(manifest.batch))
    changed = len({file.path for file in after - before} & {file.path for file in before})
    added, removed = len(after - before) - changed, len(before - after) - changed
    return Changes(added, changed, removed, len(after & before), len(files) - len(after), items)


def _files(paths: Paths, pictures: Pictures, on_skip: Skip) -> list[File]:
    found: dict[bytes, File] = {}
    for path, label in find_labelled(paths, SUFFIXES, on_skip):
        try:
            status = path.stat()
        except FileNotFoundError:
            continue  # It has gone since its folder was listed.
        name = os.fsencode(os.path.abspath(path))  # noqa: PTH100 (links keep their names)
        found.setdefault(
            name, File(name, status.st_size, status.st_mtime_ns, label and as_text(label), pictures)
        )
    return list(found.values())


@contextmanager
def _locked(index: Path) -> Iterator[None]:
    own = (_LOCK, ENCODER, PROJECTION, CODEBOOK, MANIFEST)
    if (index / MANIFEST).exists():
        read_manifest(index)  # Many a folder has an index.json that is not ours.
    elif index.exists() and not (
        index.is_dir()
        and all(each.name.removesuffix(PARTIAL) in own for each in index.iterdir())
        and ((index / _LOCK).exists() or not any(index.iterdir()))
    ):
        raise IndexFolderError(f"{index}: it exists and is not an index; name a new or empty folder")
    index.mkdir(parents=True, exist_ok=True)
    with (index / _LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise IndexFolderError(f"{index}: another `inkbus index` is at work on it") from None
        yield


def _manifest(
    index: Path, method: Method | None, files: list[File], workers: Workers, progress: Progress
) -> Manifest:
    """The index's own, or a new one with the default model's encoder."""
    if (index / MANIFEST).exists():
        manifest = read_manifest(index)
        if method not in (None, manifest.method):
            raise IndexFolderError(f"{index}: it uses the {manifest.method} method; name another folder")
        return manifest
    model = Model.load()
    assert model.recogniser.vectoriser.encoder is not None
    space = Space(model.recogniser.vectoriser.encoder.onnx, model.labels)
    parts = {ENCODER: space.encoder.onnx, PROJECTION: _npy(space.projection)}
    if method == "paper":
        parts[CODEBOOK] = _npy(
            _codebook([file for file in files if file.is_picture], workers, progress).centres
        )
    for name, content in parts.items():
        write(index / name, content)
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in parts.items()}
    manifest = Manifest(FORMAT, method or "default", None, sums, model.labels)
    write(index / MANIFEST, manifest)
    return manifest


def _npy(array: Floats) -> bytes:
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def _codebook(files: list[File], workers: Workers, progress: Progress) -> RegionCodebook:
    from inkbus.models.papers.hu2011.ranking import CODEBOOK_PHOTOS, CODEBOOK_SIZE

    some, found = files[:: max(1, len(files) // CODEBOOK_PHOTOS)], []
    for done, each in enumerate(workers.map(describe.descriptors, None, some, holds_gil=_is_much(some)), 1):
        found += [] if each is None else [each]
        progress("Learning the codebook", done, len(some))
    if not found:
        raise InkError("the paper's method is for photos, and there is none that can be read")
    return RegionCodebook.learn(np.concatenate(found), CODEBOOK_SIZE)


def _is_much(files: list[File]) -> bool:
    """A photo takes about as long as 100 kB of drawings, or 100 small files of them."""
    return sum(1 if file.is_picture else max(0.01, file.size / 1e5) for file in files) > _WORTH_PROCESSES


def _tasks(files: list[File]) -> Iterator[Task]:
    """A file with a drawing a line is dealt out in chunks, since it may hold a million."""
    for file in files:
        if not file.location.name.lower().endswith((*NDJSON_SUFFIXES, ".gz")):
            yield Task(file)
            continue
        drawings, first = read_file(file.location, file.label), 0
        try:
            while len(chunk := list(islice(drawings, CHUNK))) == CHUNK:
                yield Task(file, chunk, first, last=False)
                first += CHUNK
            yield Task(file, chunk, first)
        except InkError as error:
            yield Task(file, error=str(error))


def _shown(
    results: Iterable[Described], files: int, progress: Progress, on_skip: Skip
) -> Iterator[Described]:
    done = items = 0
    for result in results:
        done, items = done + result.last, items + len(result.rows)
        if result.error is not None:
            on_skip(result.error)
        progress(*(("Indexing files", done, files) if files > 1 else ("Indexing", items, None)))
        yield result


def _store(index: Path, method: Method, results: Iterator[Described], held: Held) -> None:
    """Seal a batch every few seconds, so that after an interruption the next run goes on from there."""
    for first in results:
        due, rows = time.monotonic() + CHECKPOINT_SECONDS, 0
        with batches.new_batch(index, method) as batch:
            for result in chain([first], results):
                table = batch.tables[batches.table_of(result.kind)]
                for row in result.rows:
                    table.append(row)
                rows += len(result.rows)
                if not result.last:
                    continue
                if result.error is None:
                    batch.sources.append(FileRows(result.file, result.kind, table.rows - rows, table.rows))
                rows = 0
                if time.monotonic() > due:
                    break
            batch.seal()
        held |= {source.file: (source, batch.folder) for source in batch.sources}
