"""Work that takes only the time which nothing else wants, as long as there is any.

A low priority is not enough: Linux lets a running thread finish its slice, so an event may wait
milliseconds for the core. SCHED_IDLE gives way at once. But it starves on a machine that is always busy,
and a thread without privileges cannot leave it again, so it gets a thread of its own.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 0.1
"""Waiting this long for a core means that the machine has no idle time."""
_BUSY_SECONDS = 60
"""How long that is then taken to last."""


def _step_back() -> None:
    if hasattr(os, "SCHED_IDLE"):
        with suppress(OSError):  # A sandbox may forbid even this.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


class IdleTime:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, initializer=_step_back)
        self._busy_until = 0.0

    def run(self, work: Callable[[], T]) -> T:
        start, used = time.monotonic(), time.process_time()
        if start < self._busy_until:
            return work()
        call = self._thread.submit(work)
        wait([call], _PATIENCE_SECONDS)
        result = work() if call.cancel() else call.result()
        if time.monotonic() - start - (time.process_time() - used) >= _PATIENCE_SECONDS:
            self._busy_until = time.monotonic() + _BUSY_SECONDS
        return result
