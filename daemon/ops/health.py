"""Whether the daemon is well, and how much it has to do."""

import time
from collections import deque
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Protocol

from inkbus.daemon.ops.metrics import Metrics, quantile
from inkbus.daemon.search.process import SearchProcess
from inkbus.daemon.search.sources import public_name
from inkbus.protocol.errors import Code
from inkbus.protocol.fields import Status

STUCK_SECONDS = 300
"""No write to the disk, recognition or loading of a model takes this long."""
_WINDOW_SECONDS, _STEP_SECONDS = 60, 5


class Busy(Protocol):
    @property
    def seconds_on_call(self) -> float: ...


class _Reading(NamedTuple):
    time: float
    events: int
    faults: int
    busy: float
    latencies: list[int]


class Health:
    def __init__(
        self, model: str | None, search: SearchProcess, threads: dict[str, Busy], metrics: Metrics
    ) -> None:
        self._search = search
        self._threads = threads
        self._metrics = metrics
        self._version = version("inkbus")
        self._started = time.monotonic()
        self._history = deque([self._reading()], _WINDOW_SECONDS // _STEP_SECONDS + 1)
        self._problems: dict[str, str] = {}
        self.name_model(model)

    def name_model(self, folder: str | None) -> None:
        self._model = "default" if folder is None else public_name(Path(folder).resolve())

    def note(self, subject: str, problem: str | None) -> None:
        """Clients see problems, so a cause that names files goes to the log."""
        self._problems = {
            about: held for about, held in (self._problems | {subject: problem}).items() if held
        }

    def stuck(self) -> list[str]:
        return [
            f"{name} is stuck" for name, each in self._threads.items() if each.seconds_on_call > STUCK_SECONDS
        ]

    def problems(self) -> list[str]:
        """Any thread may ask."""
        found = [*self._problems.values(), *self.stuck()]
        states = self._search.states.values()
        found += [f"the index {state.name} cannot be opened" for state in states if state.state == "failed"]
        if self._search.failing:
            found.append("the search process fails")
        if self._metrics.errors[Code.INTERNAL] > self._history[0].faults:
            found.append("requests have failed within the last minute")
        return found

    def tick(self) -> None:
        if time.monotonic() >= self._history[-1].time + _STEP_SECONDS:
            self._history.append(self._reading())

    def status(self, points: int) -> Status:
        then, now = self._history[0], self._reading()
        return Status(
            version=self._version,
            model=self._model,
            uptime=now.time - self._started,
            points=points,
            events_per_second=(now.events - then.events) / (now.time - then.time),
            busy=(now.busy - then.busy) / (now.time - then.time),
            p99=quantile([b - a for a, b in zip(then.latencies, now.latencies, strict=True)], 0.99),
            problems=self.problems(),
        )

    def _reading(self) -> _Reading:
        metrics = self._metrics
        return _Reading(
            time.monotonic(),
            sum(metrics.events.values()),
            metrics.errors[Code.INTERNAL],
            metrics.busy_seconds,
            metrics.event_seconds.counts.copy(),
        )
