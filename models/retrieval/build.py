"""Bringing an index up to date: describing what is new, changed or damaged, and dropping what was deleted."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np
from msgspec.structs import replace

from inkbus.disk import atomic
from inkbus.models.errors import IndexFolderError, InkError
from inkbus.models.ink.folders import Paths, Skip, warn
from inkbus.models.papers.hu2011 import CODEBOOK_PHOTOS, CODEBOOK_SIZE
from inkbus.models.papers.hu2011.words import RegionCodebook
from inkbus.models.photos.photo_model import PhotoModel
from inkbus.models.progress import Progress, silent
from inkbus.models.recognition.model import Model
from inkbus.models.retrieval import batches, describe, sources
from inkbus.models.retrieval.batches import FileRows, Held
from inkbus.models.retrieval.describe import Described
from inkbus.models.retrieval.folder import (
    FORMAT,
    MANIFEST,
    IndexManifest,
    Method,
    PhotoModelName,
    read_manifest,
    write_json,
)
from inkbus.models.retrieval.sources import Pictures, SourceFile
from inkbus.models.retrieval.space import Space
from inkbus.models.retrieval.tools import IndexTools, load_tools
from inkbus.models.workers import Workers

CHECKPOINT_SECONDS = 10.0
_LOCK = "lock"
_WORTH_PROCESSES = 20
"""Photos. Fewer are done before other processes could start."""


class PhotoModelWish(NamedTuple):
    name: str | None = None
    """For an index that gets its first photos. None is for no model."""
    insist: bool = False
    """Whether it is an error that an index has another."""


class Changes(NamedTuple):
    """Numbers of files, but for `items`, which the index now holds."""

    added: int
    changed: int
    removed: int
    unchanged: int
    skipped: int
    items: int
    kept: int = 0
    """Those that this run did not find, but that may still exist."""
    mended: int = 0


def build(
    paths: Paths,
    folder: str | os.PathLike[str],
    method: Method | None = None,
    pictures: Pictures = "auto",
    workers: Workers = Workers(),  # noqa: B008 (frozen)
    progress: Progress = silent,
    on_skip: Skip = lambda _: None,
    *,
    photo_model: PhotoModelWish = PhotoModelWish(),  # noqa: B008
    prune: bool = False,
) -> Changes:
    """Without `method`, an index keeps its own. `on_skip` hears why each broken file is left out.

    With `prune`, the index holds only what this run finds.
    """
    index, paths = Path(folder), list(paths)
    files = sources.find_files(paths, pictures, on_skip)
    with _locked(index):
        manifest, tools = _opened(index, method) or _begun(method, files, workers, progress)
        files = files if manifest.format == 1 else sources.tagged(files, on_skip)
        held, listed = batches.inventory(index, manifest)
        if listed is None:
            warn("the index's list of files, which is damaged; name all its sources again", "rebuilding")
        before = {each.file.path: each.file for each in listed or ()}
        sound = {file for file, (_, batch) in held.items() if batch.name == manifest.batch}
        kept = [] if prune else sources.surviving(before.values(), files, paths)
        wanted = files + [file if file in held else _to_mend(index, file) for file in kept]
        todo = [file for file in wanted if file not in held]
        has_photos = any(each.kind == "photo" for each in chain(listed or (), (s for s, _ in held.values())))
        if model := _photo_model(index, manifest, photo_model, has_photos, todo, progress):
            manifest = replace(manifest, photo_model=PhotoModelName(model.name, model.fingerprint))
        if model or manifest.batch is None:
            _write_head(index, manifest, tools)
        if todo:
            # Threads share one photo model, where processes would each load a gigabyte.
            alone = model is None and _is_much(todo)
            tools = tools._replace(photo_model=model)
            results = workers.map(describe.describe, tools, describe.tasks(todo), holds_gil=alone)
            _store(index, manifest, _shown(results, len(todo), progress, on_skip), held)
        # A file that cannot be read just now keeps the rows that it had.
        chosen = [file if file in held or prune else before.get(file.path, file) for file in wanted]
        parts = [held[file] for file in chosen if file in held]
        after, items = {source.file for source, _ in parts}, sum(s.stop - s.start for s, _ in parts)
        if not items:
            raise InkError("none of the files holds a photo or a drawing that can be read")
        if not after == sound == set(before.values()):
            progress("Writing the index", 0, None)
            manifest = replace(manifest, batch=batches.merge(index, manifest, parts).name)
            write_json(index / MANIFEST, manifest)
        batches.keep_only(index, str(manifest.batch))
    read = [file for file in wanted if file in held]
    added = sum(file.path not in before for file in read)
    same = [file for file in read if before.get(file.path) == file]
    return Changes(
        added=added,
        changed=len(read) - len(same) - added,
        removed=len(before.keys() - {file.path for file in after}),
        unchanged=len(sound.intersection(files)),
        skipped=len(wanted) - len(read),
        items=items,
        kept=len(kept),
        mended=len(set(same) - sound),
    )


@contextmanager
def _locked(index: Path) -> Iterator[None]:
    """A run that fails before it has written anything leaves no folder behind."""
    is_new = not index.exists()
    if (index / MANIFEST).exists():
        read_manifest(index)  # Many a folder has an index.json that is not ours.
    elif not is_new and not (index.is_dir() and all(map(_is_leftover, index.iterdir()))):
        raise IndexFolderError(f"{index}: it exists and is not an index; name a new or empty folder")
    index.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(index / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise IndexFolderError(f"{index}: another `inkbus index` is at work on it") from None
    try:
        with lock:
            yield
    finally:
        if is_new and not (index / MANIFEST).exists():
            with suppress(OSError):
                (index / _LOCK).unlink(missing_ok=True)
                index.rmdir()


def _is_leftover(file: Path) -> bool:
    """Of a run that was killed before it wrote the manifest."""
    return file.match(".inkbus-*.draft") or (file.name == _LOCK and not file.stat().st_size)


def _opened(index: Path, method: Method | None) -> tuple[IndexManifest, IndexTools] | None:
    """None if the index holds nothing yet."""
    if not (index / MANIFEST).exists():
        return None
    manifest = read_manifest(index)
    if manifest.batch is None and not batches.batches_in(index):
        return None
    if method not in (None, manifest.method):
        raise IndexFolderError(f"{index}: it uses the {manifest.method} method; name another folder")
    return manifest, load_tools(index, manifest)


def _begun(
    method: Method | None, files: list[SourceFile], workers: Workers, progress: Progress
) -> tuple[IndexManifest, IndexTools]:
    """A new index, with the default model's encoder."""
    model = Model.load()
    assert model.recogniser.vectoriser.encoder is not None
    codebook = _codebook([f for f in files if f.is_picture], workers, progress) if method == "paper" else None
    tools = IndexTools(Space(model.recogniser.vectoriser.encoder.onnx, model.labels), codebook)
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in tools.files().items()}
    return IndexManifest(FORMAT, method or "default", None, sums, model.labels), tools


def _write_head(index: Path, manifest: IndexManifest, tools: IndexTools) -> None:
    """The manifest comes first, since it marks the folder as an index."""
    write_json(index / MANIFEST, manifest)
    if not batches.batches_in(index):
        for name, content in tools.files().items():
            atomic.write(index / name, content)


def _to_mend(index: Path, file: SourceFile) -> SourceFile:
    if (found := file.as_now()) is None:
        raise IndexFolderError(
            f"{index}: what it holds of {file.location} is damaged, and that file is not there; "
            "bring it back, or add --prune to keep only the files that this run finds"
        )
    return found


def _photo_model(
    index: Path,
    manifest: IndexManifest,
    wish: PhotoModelWish,
    has_photos: bool,
    todo: list[SourceFile],
    progress: Progress,
) -> PhotoModel | None:
    """The model that this run needs, if any. All photos of an index are described in the same way."""
    own = manifest.photo_model
    settled = has_photos or own is not None or manifest.format == 1 or manifest.method == "paper"
    other = IndexFolderError(
        f"{index}: its photos are indexed "
        + (f"with the photo model {own.name}" if own else "without a photo model")
        + ("; name another folder" if manifest.method == "default" else ", by the paper's method")
    )
    if settled and wish.insist and (wish.name is None) != (own is None):
        raise other
    name = wish.name if wish.insist or not settled else own.name if own else None
    if name is None or not ((own and name != own.name) or any(map(describe.is_photo, todo))):
        return None
    model = PhotoModel(name, manifest.labels, progress)
    if own and model.fingerprint != own.fingerprint:
        raise IndexFolderError(f"{other}, since {name} has other weights")
    return model


def _codebook(files: list[SourceFile], workers: Workers, progress: Progress) -> RegionCodebook:
    some, found = files[:: max(1, len(files) // CODEBOOK_PHOTOS)], []
    for done, each in enumerate(workers.map(describe.descriptors, None, some, holds_gil=_is_much(some)), 1):
        found += [] if each is None else [each]
        progress("Learning the codebook", done, len(some))
    if not found:
        raise InkError("the paper's method is for photos, and there is none that can be read")
    return RegionCodebook.learn(np.concatenate(found), CODEBOOK_SIZE)


def _is_much(files: list[SourceFile]) -> bool:
    """A photo takes about as long as 100 kB of drawings, or 100 small files of them."""
    return sum(1 if file.is_picture else max(0.01, file.size / 1e5) for file in files) > _WORTH_PROCESSES


def _shown(
    results: Iterable[Described], files: int, progress: Progress, on_skip: Skip
) -> Iterator[Described]:
    done = items = blank = 0
    for result in results:
        done, items, blank = done + result.last, items + len(result.rows), blank + result.blank
        if result.error is not None:
            on_skip(result.error)
        if result.last and blank:
            warn(f"{blank} of the drawings in {result.file.location}, for lack of ink", "left out")
            blank = 0
        progress(*(("Indexing files", done, files) if files > 1 else ("Indexing", items, None)))
        yield result


def _store(index: Path, manifest: IndexManifest, results: Iterator[Described], held: Held) -> None:
    """Seal a batch every few seconds, so that after an interruption the next run goes on from there."""
    for first in results:
        due, rows = time.monotonic() + CHECKPOINT_SECONDS, 0
        with batches.new_batch(index, manifest) as batch:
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
