"""A file of an index, with a checksum for each block, so that damage is found and traced to its rows."""

import mmap
import os
import weakref
import zlib
from pathlib import Path

BLOCK = 1 << 16
_STRIDE = 512
"""Blocks that are in memory at a time while a whole file is checked."""


class CheckedFile:
    """Memory-mapped. What 0.2.0 wrote has no `checksums`, and passes every check."""

    def __init__(self, path: Path, size: int | None, checksums: list[int] | None) -> None:
        self.name, self._checksums = path.name, checksums
        if (found := path.stat().st_size) != size and size is not None:
            raise ValueError(f"{path.name} has {found} bytes, and should have {size}")
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._map = mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ) if found else None
        self.bytes = memoryview(self._map or b"")
        self._blocks = -(-found // BLOCK)
        if checksums is not None and len(checksums) != self._blocks:
            raise ValueError(f"{path.name} is damaged: it has not as many blocks as checksums")

    def read(self, start: int, stop: int) -> bytes:
        """Raises `ValueError` if these bytes are damaged."""
        if not 0 <= start <= stop <= len(self.bytes):
            raise ValueError(f"{self.name} is damaged: a row lies outside it")
        blocks = range(start // BLOCK, -(-stop // BLOCK))
        if self._checksums is not None and any(self._sum(k) != self._checksums[k] for k in blocks):
            raise ValueError(f"{self.name} is damaged")
        return bytes(self.bytes[start:stop])

    def gather(self, starts: list[int], size: int) -> bytes:
        """Scattered pieces, unchecked. Through the map, each would bring its neighbours into memory."""
        if not hasattr(os, "pread"):
            return b"".join(self.bytes[start : start + size] for start in starts)
        return b"".join([os.pread(self._descriptor, size, start) for start in starts])

    def checksums(self) -> list[int]:
        """Of the file as it is now."""
        sums = []
        for block in range(self._blocks):
            sums.append(self._sum(block))
            if (block + 1) % _STRIDE == 0:
                self.release()
        return sums

    def damaged(self) -> list[tuple[int, int]]:
        """Where each damaged block starts and stops."""
        if self._checksums is None:
            return []
        pairs = enumerate(zip(self.checksums(), self._checksums, strict=True))
        return [(k * BLOCK, (k + 1) * BLOCK) for k, (now, then) in pairs if now != then]

    def release(self) -> None:
        """Leave the pages that were read to the system's cache, so that this process does not grow."""
        if self._map is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)

    def _sum(self, block: int) -> int:
        return zlib.crc32(self.bytes[block * BLOCK : (block + 1) * BLOCK])
