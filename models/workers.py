"""Spreading one job over many items: on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from multiprocessing.connection import wait
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 8
"""Each may hold some hundred megabytes."""
_CONNECT_SECONDS = 20

_shared: Any = None
"""In a worker process, what all its jobs share."""


@dataclass(frozen=True)
class Workers:
    scheduler: str | None = None
    """A Dask scheduler's address. Without one, the work stays on this machine."""
    processes: bool = True
    """Whether other processes may be started here."""

    def map(
        self, job: Callable[[S, T], R], shared: S, items: Iterable[T], *, holds_gil: bool = False
    ) -> Iterator[R]:
        """`job(shared, item)` for each item, in order. `shared` goes to each worker once.

        Only a few items a worker are under way at a time, so they may be large and many.
        """
        if self.scheduler is not None:
            pool = _cluster(self.scheduler, job, shared)
        else:
            pool = _processes(job, shared) if holds_gil and self.processes else _threads(job, shared)
        with pool as (submit, workers):
            running: deque[Any] = deque()
            for item in items:
                running.append(submit(item))
                if len(running) >= 4 * workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


_Pool = Iterator[tuple[Callable[[Any], Any], int]]


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # Windows cannot wait for more processes.


@contextmanager
def _threads(job: Callable[[Any, Any], Any], shared: Any) -> _Pool:
    count = min(MAX_THREADS, _cores())
    with threadpool_limits(1), ThreadPoolExecutor(count) as pool:
        try:
            yield lambda item: pool.submit(job, shared, item), count
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _processes(job: Callable[[Any, Any], Any], shared: Any) -> _Pool:
    with ProcessPoolExecutor(_cores(), multiprocessing.get_context("spawn"), _settle, (shared,)) as pool:
        try:
            yield lambda item: pool.submit(_run, job, item), _cores()
        except BrokenExecutor:
            raise ChildProcessError("a worker process died, perhaps for lack of memory") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _settle(shared: Any) -> None:
    """Ready a worker process: Ctrl-C is its parent's business, and it goes when its parent does."""
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def follow() -> None:
        wait([parent.sentinel])
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
    threadpool_limits(1)


def _run(job: Callable[[Any, Any], Any], item: Any) -> Any:
    return job(_shared, item)


@contextmanager
def _cluster(address: str, job: Callable[[Any, Any], Any], shared: Any) -> _Pool:
    if not find_spec("distributed"):
        raise ValueError("a scheduler needs Dask; in the checkout, run: pip install '.[cluster]'")
    from distributed import Client

    with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        [held] = client.scatter([_Parcel(shared)], broadcast=True, hash=False)

        def submit(item: Any) -> Any:
            return client.submit(_unwrap, job, held, _Parcel(item), pure=False)

        yield submit, sum(client.nthreads().values())


@dataclass(frozen=True)
class _Parcel:
    """Dask looks into tuples and lists for tasks, and rebuilds them. This it leaves alone."""

    content: Any


def _unwrap(job: Callable[[Any, Any], Any], shared: _Parcel, item: _Parcel) -> Any:
    return job(shared.content, item.content)
