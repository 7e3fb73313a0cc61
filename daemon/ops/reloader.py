"""SIGHUP: the keys, the model and the indexes are each read again, and each stays as it is if that fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from inkbus.daemon.canvases.background import Task
from inkbus.daemon.dispatch import Dispatcher
from inkbus.daemon.ops import logs
from inkbus.daemon.ops.logs import log
from inkbus.daemon.ops.memory import release_memory
from inkbus.daemon.ops.systemd import Notifier
from inkbus.daemon.search.sources import find_sources
from inkbus.daemon.settings import Settings
from inkbus.daemon.transport.auth import Authenticator
from inkbus.models import Model
from inkbus.protocol.errors import ProtocolError


class Reloader:
    def __init__(self, read_settings: Callable[[], Settings], daemon: Dispatcher, notifier: Notifier) -> None:
        self._read_settings = read_settings
        self._daemon, self._auth = daemon, daemon.transport.auth
        self._notifier = notifier
        self._settings = daemon.settings
        self._running = self._again = False
        self._failed: list[str] = []

    def reload(self) -> None:
        if self._running:
            self._again = True
            return
        self._running, self._failed = True, []
        self._notifier.reloading()
        with self._attempt("settings"):
            self._settings = self._read_settings()
        for name in self._needing_a_restart():
            log.warning("the new value of `%s` takes a restart", name)
        if self._auth is not None:
            if self._settings.keys is not None:
                self._auth.path = Path(self._settings.keys)
            self._reload_keys(self._auth)
        self._daemon.teaching.background.add(self._load(self._settings))

    def watch_keys(self) -> None:
        """Revoking must not depend on somebody remembering the signal."""
        if self._auth is not None and self._auth.has_changed():
            self._reload_keys(self._auth)

    def _needing_a_restart(self) -> list[str]:
        old, new = self._daemon.settings, self._settings
        live = {"model", "indexes", "keys"} if old.keys and new.keys else {"model", "indexes"}
        return [
            name
            for name in old.__struct_fields__
            if name not in live and getattr(old, name) != getattr(new, name)
        ]

    def _reload_keys(self, auth: Authenticator) -> None:
        pens, watchers = auth.holders("draw"), auth.holders("watch")
        with self._attempt("keys"):
            auth.reload()
            log.info("read the keys again")
        if watchers - auth.holders("watch"):
            self._daemon.transport.hang_up()
        revoked = pens - auth.holders("draw")
        for session in self._daemon.registry:
            if session.key in revoked:
                session.waiting.clear()
                self._daemon.registry.close(session, "closed")

    def _load(self, settings: Settings) -> Task:
        def load() -> None:
            model = Model.load(settings.model)
            model.warm_up()
            examples.reload(model)

        examples = self._daemon.teaching.examples
        with self._attempt("model"):
            yield load
            self._daemon.health.name_model(settings.model)
            for session in self._daemon.registry:
                self._daemon.scheduler.move(session, examples.model)
        yield release_memory
        self._daemon.searches.background.add(self._load_indexes(settings))

    def _load_indexes(self, settings: Settings) -> Task:
        with self._attempt("indexes"):
            yield from self._daemon.searches.load((yield lambda: find_sources(settings.indexes)))
        self._daemon.transport.metrics.reloads["failed" if self._failed else "ok"] += 1
        log.info("reloaded%s", f", but for the {' and the '.join(self._failed)}" if self._failed else "")
        self._notifier.ready()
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
            self._daemon.health.note(what, f"the {what} could not be reloaded")
        else:
            self._daemon.health.note(what, None)
