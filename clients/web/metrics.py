"""What Prometheus sees of the gateway. Nothing is labelled by visitor, canvas or prompt."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, start_http_server

log = logging.getLogger(__name__)


class GatewayMetrics:
    def __init__(self, pages: Callable[[], int]) -> None:
        self._registry = CollectorRegistry()
        Gauge("inkbus_web_pages", "Open sockets", registry=self._registry).set_function(pages)
        self.rounds = self._counter("game_rounds", "Rounds of the game that were played to the end")
        self.wins = self._counter("game_wins", "Rounds in which the drawing was recognised")
        self.sure_rounds = self._counter("game_sure_rounds", "Rounds whose last guess was sure")
        self.collected = self._counter("game_collected", "Drawings that were kept, with consent")

    @contextmanager
    def serving(self, address: str) -> Iterator[None]:
        """At HOST:PORT; without a host, on loopback."""
        host, _, port = address.rpartition(":")
        try:
            server, _ = start_http_server(int(port), host.strip("[]") or "127.0.0.1", self._registry)
        except (OSError, ValueError, OverflowError) as error:
            raise ValueError(f"--metrics: cannot serve at {address} (HOST:PORT): {error}") from None
        log.info("serving metrics on port %d", server.server_port)
        with server:
            try:
                yield
            finally:
                server.shutdown()

    def _counter(self, name: str, meaning: str) -> Counter:
        return Counter(f"inkbus_{name}", meaning, registry=self._registry)
