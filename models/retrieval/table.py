"""Rows on disk: a file a column, written by appending and read by memory-mapping."""

import math
import os
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

Layout = Mapping[str, tuple[str, tuple[int, ...]] | None]
"""Each column's type and shape in a row, or None for bytes of any length."""
Row = dict[str, Any]

_END = "<i8"


class Table:
    """Kernels check no bounds, so every file's size is checked here."""

    def __init__(self, stem: Path, layout: Layout, rows: int) -> None:
        self.rows = rows
        self._columns: dict[str, Any] = {}
        self._blobs: dict[str, tuple[int, Any]] = {}
        """Each file's descriptor, and where its rows end. A mapped row keeps its neighbours in memory."""
        for name, fixed in layout.items():
            if fixed is None:
                ends = _mapped(_file(stem, f"{name}-ends"), _END, (rows,))
                _check_size(_file(stem, name), int(ends[-1]) if rows else 0)
                self._blobs[name] = os.open(_file(stem, name), os.O_RDONLY), ends
                weakref.finalize(self, os.close, self._blobs[name][0])
            else:
                self._columns[name] = _mapped(_file(stem, name), fixed[0], (rows, *fixed[1]))

    def __getitem__(self, name: str) -> Any:
        return self._columns[name]

    def blob(self, name: str, row: int) -> bytes:
        file, ends = self._blobs[name]
        start, stop = ends[row - 1] if row else 0, ends[row]
        if not 0 <= start <= stop <= ends[-1]:
            raise ValueError(f"the {name} of row {row} lies outside its file")
        return os.pread(file, stop - start, start)

    def row(self, row: int) -> Row:
        fixed = {name: column[row] for name, column in self._columns.items()}
        return fixed | {name: self.blob(name, row) for name in self._blobs}


class TableWriter:
    def __init__(self, stem: Path, layout: Layout, stack: ExitStack) -> None:
        self.rows = 0
        self._layout = layout
        names = [*layout, *(f"{name}-ends" for name, fixed in layout.items() if fixed is None)]
        self._files = {name: stack.enter_context(_file(stem, name).open("wb")) for name in names}

    def append(self, row: Row) -> None:
        for name, fixed in self._layout.items():
            file = self._files[name]
            if fixed is None:
                file.write(row[name])
                self._files[f"{name}-ends"].write(np.array(file.tell(), _END).tobytes())
            else:
                file.write(np.asarray(row[name], fixed[0]).reshape(fixed[1]).tobytes())
        self.rows += 1

    def sync(self) -> None:
        for file in self._files.values():
            file.flush()
            os.fsync(file.fileno())


def _file(stem: Path, column: str) -> Path:
    return stem.with_name(f"{stem.name}-{column}.bin")


def _check_size(path: Path, expected: int) -> None:
    if (size := path.stat().st_size) != expected:
        raise ValueError(f"{path.name} has {size} bytes, and should have {expected}")


def _mapped(path: Path, dtype: str, shape: tuple[int, ...]) -> Any:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    _check_size(path, size)
    # A plain view, since np.memmap is slow to index; and an empty file cannot be mapped.
    return (
        np.asarray(np.memmap(path, dtype, "r", shape=shape))
        if size
        else np.frombuffer(b"", dtype).reshape(shape)
    )
