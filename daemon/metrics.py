"""What Prometheus sees. Nothing is labelled by canvas or client."""

from contextlib import ExitStack

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    start_http_server,
)

from inkbus.daemon.settings import StartupError
from inkbus.models import STAGES, Work

_BUCKETS = [round(step * 10.0**power, 7) for power in range(-5, 0) for step in (1, 2, 3, 5)] + [1.0]


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.event_seconds = self._histogram("event_seconds", "From reading an event to sending its answer")
        stages = self._histogram("stage_seconds", "Time in each stage of an event", "stage")
        self.stage = {name: stages.labels(name) for name in ("decode", "ink", *STAGES, "reply", "publish")}
        self.events = self._counter("events", "Valid requests", "type")
        self.errors = self._counter("errors", "Refused requests", "code")
        self.coalesced = self._counter("coalesced_events", "Events answered by a later event's recognition")
        self.dropped = self._counter("dropped_replies", "Replies to clients that were gone or not reading")
        self.closed = self._counter("closed_canvases", "Canvases that ended", "reason")
        cache = self._counter("score_cache", "Look-ups of scores by ink state", "result")
        self._cache = {True: cache.labels("hit"), False: cache.labels("miss")}
        fields = self._counter("field_updates", "How the orientation field was brought up to date", "kind")
        self._fields = {True: fields.labels("rebuild"), False: fields.labels("incremental")}
        self.canvases = Gauge("inkbus_canvases", "Open canvases", registry=self.registry)
        self.points = Gauge("inkbus_points", "Points held in all canvases", registry=self.registry)

    def record(self, work: Work | None) -> None:
        if work is None:
            return
        self._cache[work.cached].inc()
        self._fields[work.rebuilt].inc()
        for name, seconds in work.seconds.items():
            self.stage[name].observe(seconds)

    def serve(self, address: str, stack: ExitStack) -> str:
        """Answer scrapes at HOST:PORT; without a host, on loopback. Returns the address that was bound."""
        host, _, port = address.rpartition(":")
        host = host or "127.0.0.1"
        try:
            server, _ = start_http_server(int(port), host.strip("[]"), self.registry)
        except (OSError, ValueError, OverflowError) as error:
            raise StartupError(f"cannot serve metrics at {address} (HOST:PORT): {error}") from None
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        return f"{host}:{server.server_port}"

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(f"inkbus_{name}", meaning, labels, registry=self.registry, buckets=_BUCKETS)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"inkbus_{name}", meaning, labels, registry=self.registry)
