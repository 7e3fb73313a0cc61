"""Spreading training over the cores. Its slow parts release the GIL, so threads will do."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")

MAX_WORKERS = 8
"""Each may hold some hundred megabytes."""


def in_parallel(job: Callable[[int], T], count: int) -> Iterator[T]:
    """`job(0)`, `job(1)` and so on, in order."""
    with threadpool_limits(1), ThreadPoolExecutor(min(MAX_WORKERS, os.cpu_count() or 1)) as pool:
        yield from pool.map(job, range(count))
