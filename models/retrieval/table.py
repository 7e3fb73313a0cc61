"""Rows on disk: a file a column, written by appending and read by memory-mapping."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from inkbus.disk import atomic
from inkbus.models.arrays import Indices, Mask
from inkbus.models.retrieval.checked_file import CheckedFile

Layout = Mapping[str, tuple[str, tuple[int, ...]] | None]
"""Each column's type and shape in a row, or None for a blob: bytes of any length."""
Row = dict[str, Any]
Checksums = Mapping[str, list[int]]
"""By a file's name."""

_END = "<i8"


class Table:
    """Kernels check no bounds, so every file's size is checked here."""

    def __init__(self, stem: Path, layout: Layout, rows: int, checksums: Checksums | None = None) -> None:
        self.rows, self.layout = rows, layout
        self._files: dict[str, CheckedFile] = {}
        self._columns: dict[str, Any] = {}

        def opened(name: str, size: int) -> memoryview:
            if not rows:
                return memoryview(b"")  # So a table may gain a column for as long as it is empty.
            path = _file(stem, name)
            self._files[name] = CheckedFile(path, size, None if checksums is None else checksums[path.name])
            return self._files[name].bytes

        for name, (dtype, shape) in _fixed(layout).items():
            content = opened(name, rows * math.prod(shape) * np.dtype(dtype).itemsize)
            self._columns[name] = np.frombuffer(content, dtype).reshape(rows, *shape)
        for name in _blobs(layout):
            opened(name, int(self[f"{name}-ends"][-1]) if rows else 0)

    def __getitem__(self, name: str) -> Any:
        return self._columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.layout

    def blob(self, name: str, row: int) -> bytes:
        """Checked as it is read, since blobs are most of an index, and a search reads few."""
        return self._blobs(name, row, row + 1)[0]

    def take(self, name: str, rows: Indices) -> Any:
        """A copy of a few rows of a large column."""
        column, size = self[name], self[name][0].nbytes
        content = self._files[name].gather((rows * size).tolist(), size)
        return np.frombuffer(content, column.dtype).reshape(len(rows), *column.shape[1:])

    def part(self, start: int, stop: int) -> Row:
        """Some rows of every column."""
        return {
            name: self._blobs(name, start, stop) if fixed is None else self[name][start:stop]
            for name, fixed in self.layout.items()
        }

    def damaged(self, blobs: bool) -> dict[str, Mask]:
        """For each file whose checksums fail, the rows that this touches."""
        found: dict[str, Mask] = {}
        for name, file in self._files.items():
            if (name in self._columns or blobs) and (spans := file.damaged()):
                width = len(file.bytes) // self.rows
                ends = width * np.arange(1, self.rows + 1) if name in self._columns else self[f"{name}-ends"]
                found[file.name] = np.zeros(self.rows, np.bool_)
                for first, last in np.searchsorted(ends, spans, "right"):
                    found[file.name][first : last + 2] = True  # A blob starts where the one before it ends.
        return found

    def release(self, *names: str) -> None:
        """Stop holding these columns in memory; by default, all."""
        for name in names or self._files:
            self._files[name].release()

    def _blobs(self, name: str, start: int, stop: int) -> list[bytes]:
        ends = self[f"{name}-ends"]
        edges = [int(ends[start - 1]) if start else 0, *ends[start:stop].tolist()]
        content = self._files[name].read(edges[0], edges[-1])
        return [content[a - edges[0] : b - edges[0]] for a, b in pairwise(edges)]


class TableWriter:
    def __init__(self, stem: Path, layout: Layout, stack: ExitStack) -> None:
        self.rows = 0
        self._layout = layout
        self._paths = {name: _file(stem, name) for name in (*_fixed(layout), *_blobs(layout))}
        self._files = {name: stack.enter_context(path.open("wb")) for name, path in self._paths.items()}

    def append(self, row: Row) -> None:
        self.extend({name: [row[name]] for name in self._layout})

    def extend(self, part: Row) -> None:
        """Several rows, as `Table.part` gives them."""
        for name, fixed in self._layout.items():
            file, count = self._files[name], len(part[name])
            if fixed is None:
                ends = file.tell() + np.cumsum([len(blob) for blob in part[name]])
                file.writelines(part[name])
                self._files[f"{name}-ends"].write(ends.astype(_END).tobytes())
            else:
                file.write(np.asarray(part[name], fixed[0]).reshape(count, *fixed[1]).tobytes())
        self.rows += count

    def finish(self) -> Checksums:
        """Wait until it is on the disk."""
        for file in self._files.values():
            file.flush()
            atomic.sync(file.fileno())
        return {path.name: CheckedFile(path, None, None).checksums() for path in self._paths.values()}


def _blobs(layout: Layout) -> list[str]:
    return [name for name, fixed in layout.items() if fixed is None]


def _fixed(layout: Layout) -> dict[str, tuple[str, tuple[int, ...]]]:
    """With a column for where each blob ends."""
    own = {name: fixed for name, fixed in layout.items() if fixed is not None}
    return own | {f"{name}-ends": (_END, ()) for name in _blobs(layout)}


def _file(stem: Path, column: str) -> Path:
    return stem.with_name(f"{stem.name}-{column}.bin")
