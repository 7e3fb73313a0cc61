"""The daemon's end of the search process: starting it when it is needed, and again when it dies."""

import os
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from inkbus.daemon.ops.logs import log
from inkbus.daemon.search.sources import IndexSource
from inkbus.models.arrays import Doubles
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Error, Retrieval
from inkbus.protocol.requests import Fetch

CALL_SECONDS, LOAD_SECONDS = 60, 900
"""A process that is silent for longer, or loads for longer, counts as hung."""
_NICENESS = 10
_PAUSES = 0, 0, 0.25, 0.5, 1
"""Seconds before each attempt at one call."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Search(NamedTuple):
    reply: Retrieval
    """Without its results."""
    strokes: list[Doubles]
    indexes: list[str] | None
    top: int
    by_shape: bool
    early: bool
    """Whether to pass over the indexes that are still loading, once another is ready."""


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

    def spawn(self) -> None:
        """It does not wait. The process opens the indexes one by one, and answers meanwhile."""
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
        self._connection.send(self._sources)

    def is_loading(self, names: Iterable[str] | None = None) -> bool:
        return "loading" in self._states_of(names)

    def refresh(self) -> None:
        """Bring `states` up to date, after a moment's wait if an index is loading."""
        self._persist(lambda: self._ask("wait"))

    def search(self, search: Search) -> Any:
        """Returns the reply as a frame, and the seconds for each index."""
        return self._persist(lambda: self._ask_when_loaded(search.indexes, search.early, "search", search))

    def fetch(self, request: Fetch) -> Any:
        return self._persist(lambda: self._ask_when_loaded([request.index], False, "fetch", request))

    def reload(self, sources: dict[str, IndexSource]) -> bool:
        """Returns whether every index opened."""
        self._sources = sources
        if self._process is None:
            self.states = {name: source.state for name, source in sources.items()}
            return True
        return bool(self._persist(lambda: self._ask("reload", sources)))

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
                if self._process is None:
                    self.spawn()
                result = attempt()
            except (EOFError, OSError) as error:
                self._bury(error)
                continue
            self.failing = result is None
            if result is None:
                break
            if isinstance(result, Error):
                raise result.exception()
            return result
        self.failing = True
        raise ProtocolError(Code.SEARCH_FAILED, "the search process failed; see the daemon's log")

    def _states_of(self, names: Iterable[str] | None) -> set[str]:
        return {state.state for name, state in self.states.items() if names is None or name in names}

    def _ask_when_loaded(self, names: list[str] | None, early: bool, method: str, argument: Any) -> Any:
        deadline = time.monotonic() + LOAD_SECONDS
        while self.is_loading(names) and not (early and "ready" in self._states_of(names)):
            self._ask("wait")
            if time.monotonic() > deadline:
                raise TimeoutError(f"an index did not load in {LOAD_SECONDS} s")
        return self._ask(method, argument)

    def _ask(self, method: str, *arguments: Any) -> Any:
        """A method of `worker.Indexes`."""
        seconds = LOAD_SECONDS if method == "reload" else CALL_SECONDS
        self._connection.send((method, arguments))
        if not self._connection.poll(seconds):
            raise TimeoutError(f"no answer in {seconds} s")
        result, self.states = self._connection.recv()
        return result

    def _bury(self, error: Exception) -> None:
        process, self._process = self._process, None
        if process is not None:
            with process, self._connection:
                process.kill()
        if not self._closed.is_set():
            self.restarts += 1
            status = process.returncode if process else None
            log.warning("the search process ended (%s); starting another", str(error) or f"status {status}")
