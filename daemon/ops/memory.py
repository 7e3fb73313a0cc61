"""Giving back what a replaced model or index held. Left alone, every reload would add to the process."""

import ctypes
import gc

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "gnu_get_libc_version")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BLOCK = 3 * 2**20
"""More than any request takes."""


def map_large_blocks() -> None:
    """glibc would raise these thresholds to a model's size, and then keep such blocks in its heaps."""
    if _IS_GLIBC:
        _libc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
        _libc.mallopt(_M_TRIM_THRESHOLD, _LARGE_BLOCK)


def release_memory() -> None:
    gc.collect()
    if _IS_GLIBC:
        _libc.malloc_trim(0)
