"""The daemon's end of the search process: starting it when it is needed, and again when it dies."""

import os
import resource
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from inkbus.daemon.ops.logs import log
from inkbus.daemon.search.sources import IndexSource
from inkbus.protocol.errors import Code, ProtocolError

CALL_SECONDS, LOAD_SECONDS = 60, 900
"""A process that is silent for longer counts as hung."""
_NICENESS = 10
_PAUSES = 0, 0, 0.25, 0.5, 1
"""Seconds before each attempt at one call."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class SearchProcess:
    """Its calls block, and belong to one thread. Any thread may read its attributes or `close` it."""

    def __init__(self, sources: dict[str, IndexSource]) -> None:
        self._sources = sources
        self.states = {name: source.state for name, source in sources.items()}
        self.restarts = 0
        self.failing = False
        """Whether the last call went unanswered."""
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = threading.Event()

    def call(self, method: str, *arguments: Any) -> Any:
        """A method of `worker.Indexes`."""
        return self._persist(lambda: self._ask(CALL_SECONDS, method, *arguments))

    def start(self) -> None:
        self._persist(lambda: True)

    def reload(self, sources: dict[str, IndexSource]) -> bool:
        """Returns whether every index opened."""
        self._sources = sources
        if self._process is None:
            self.states = {name: source.state for name, source in sources.items()}
            return True
        return bool(self._persist(self._load)[1])

    def memory(self) -> int:
        """Resident, in bytes."""
        if (process := self._process) is not None:
            with suppress(OSError):
                return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * resource.getpagesize()
        return 0

    def close(self) -> None:
        self._closed.set()
        if (process := self._process) is not None:
            process.kill()
            process.wait()

    def _persist(self, attempt: Callable[[], Any]) -> Any:
        for pause in _PAUSES:
            if self._closed.wait(pause):
                break
            try:
                result = attempt() if self._process is not None or self._spawn() else None
            except (EOFError, OSError) as error:
                self._bury(error)
                continue
            self.failing = result is None
            if result is None:
                break
            return result
        self.failing = True
        raise ProtocolError(Code.SEARCH_FAILED, "the search process failed; see the daemon's log")

    def _spawn(self) -> Any:
        self.states = {name: replace(state, state="loading") for name, state in self.states.items()}
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "inkbus.daemon.search.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD,
                process_group=0,  # Ctrl-C and hang-ups are the daemon's business.
            )
        with suppress(OSError):  # A sandbox may forbid even this.
            niceness = os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS
            os.setpriority(os.PRIO_PROCESS, self._process.pid, niceness)
        if self._closed.is_set():  # `close` came too early to see the process.
            raise EOFError
        return self._load()

    def _load(self) -> Any:
        loaded = self._ask(LOAD_SECONDS, "load", self._sources)
        if loaded is not None:
            self.states = {state.name: state for state in loaded[0]}
        return loaded

    def _ask(self, seconds: float, method: str, *arguments: Any) -> Any:
        self._connection.send((method, arguments))
        if not self._connection.poll(seconds):
            raise TimeoutError(f"no answer in {seconds} s")
        return self._connection.recv()

    def _bury(self, error: Exception) -> None:
        process, self._process = self._process, None
        if process is not None:
            with process, self._connection:
                process.kill()
        if not self._closed.is_set():
            self.restarts += 1
            status = process.returncode if process else None
            log.warning("the search process ended (%s); starting another", str(error) or f"status {status}")
