"""SIGHUP: the keys, the model and the indexes are each read again, and each stays as it is if that fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from inkbus.daemon.canvases.background import BackgroundQueue, Task
from inkbus.daemon.canvases.registry import Registry
from inkbus.daemon.ops import logs
from inkbus.daemon.ops.health import Health
from inkbus.daemon.ops.logs import log
from inkbus.daemon.ops.memory import release_memory
from inkbus.daemon.ops.metrics import Metrics
from inkbus.daemon.ops.systemd import Notifier
from inkbus.daemon.search.queue import SearchQueue
from inkbus.daemon.search.sources import find_sources
from inkbus.daemon.settings import Settings
from inkbus.daemon.teaching.requests import TeachingRequests
from inkbus.daemon.transport.auth import Authenticator
from inkbus.protocol.errors import ProtocolError


@dataclass
class Reloader:
    read_settings: Callable[[], Settings]
    started_with: Settings
    gate: Authenticator | None
    hang_up: Callable[[], None]
    """Cuts off every subscriber. Those that may will connect again."""
    registry: Registry
    lessons: TeachingRequests
    retriever: SearchQueue
    lane: BackgroundQueue
    health: Health
    metrics: Metrics
    notifier: Notifier

    def __post_init__(self) -> None:
        self._settings = self.started_with
        self._running = self._again = False
        self._failed: list[str] = []

    def reload(self) -> None:
        if self._running:
            self._again = True
            return
        self._running, self._failed = True, []
        self.notifier.reloading()
        with self._attempt("settings"):
            self._settings = self.read_settings()
        for name in self._needing_a_restart():
            log.warning("the new value of `%s` takes a restart", name)
        if self.gate is not None:
            if self._settings.keys is not None:
                self.gate.path = Path(self._settings.keys)
            self._reload_keys(self.gate)
        self.lane.add(self._load(self._settings))

    def watch_keys(self) -> None:
        """Revoking must not depend on somebody remembering the signal."""
        if self.gate is not None and self.gate.has_changed():
            self._reload_keys(self.gate)

    def _needing_a_restart(self) -> list[str]:
        old, new = self.started_with, self._settings
        live = {"model", "indexes", "keys"} if old.keys and new.keys else {"model", "indexes"}
        return [
            name
            for name in old.__struct_fields__
            if name not in live and getattr(old, name) != getattr(new, name)
        ]

    def _reload_keys(self, gate: Authenticator) -> None:
        pens, watchers = gate.holders("draw"), gate.holders("watch")
        with self._attempt("keys"):
            gate.reload()
            log.info("read the keys again")
        if watchers - gate.holders("watch"):
            self.hang_up()
        revoked = pens - gate.holders("draw")
        for session in self.registry:
            if session.key in revoked:
                session.take_waiting()
                self.registry.close(session, "closed")

    def _load(self, settings: Settings) -> Task:
        with self._attempt("model"):
            yield from self.lessons.load(settings.model)
            for session in self.registry:
                # One whose options the new model cannot meet keeps the old model.
                with suppress(ProtocolError):
                    session.choose(self.lessons.choose(session.choice.asked, held=True))
        yield release_memory
        self.retriever.lane.add(self._load_indexes(settings))

    def _load_indexes(self, settings: Settings) -> Task:
        with self._attempt("indexes"):
            yield from self.retriever.load((yield lambda: find_sources(settings.indexes)))
        self.metrics.reloads["failed" if self._failed else "ok"] += 1
        log.info("reloaded%s", f", but for the {' and the '.join(self._failed)}" if self._failed else "")
        self.notifier.ready()
        self._running = False
        if self._again:
            self._again = False
            self.reload()

    @contextmanager
    def _attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError | ValueError | ProtocolError):
                log.error("keeping the old %s: %s", what, error)
            else:
                logs.fault(f"reloading the {what}", error)
            self._failed.append(what)
            self.health.note(what, f"the {what} could not be reloaded")
        else:
            self.health.note(what, None)
