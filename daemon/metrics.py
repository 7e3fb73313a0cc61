"""What Prometheus sees. Nothing is labelled by canvas or client.

An event is measured a dozen times. The client library's own histograms take locks and walk their
buckets, which came to a sixth of the event, so the loop keeps plain tallies that a scrape reads.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from inkbus.daemon.settings import StartupError
from inkbus.models import STAGES, Work

_BOUNDS = [round(step * 10.0**power, 7) for power in range(-5, 0) for step in (1, 2, 3, 5)] + [1.0]


class Durations:
    def __init__(self) -> None:
        self._counts = [0] * (len(_BOUNDS) + 1)
        self._total = 0.0

    def observe(self, seconds: float) -> None:
        self._counts[bisect_left(_BOUNDS, seconds)] += 1
        self._total += seconds

    def add_to(self, family: HistogramMetricFamily, *labels: str) -> None:
        buckets = zip([*map(str, _BOUNDS), "+Inf"], accumulate(self._counts.copy()), strict=True)
        family.add_metric(labels, list(buckets), self._total)


class Metrics:
    """Only the event loop writes here."""

    def __init__(self) -> None:
        self.event_seconds = Durations()
        self.stage = {name: Durations() for name in ("decode", "ink", *STAGES, "reply", "publish")}
        self.events: defaultdict[str, int] = defaultdict(int)
        self.errors: defaultdict[str, int] = defaultdict(int)
        self.closed: defaultdict[str, int] = defaultdict(int)
        self.coalesced = self.dropped = 0
        self.held: Callable[[], tuple[int, int]] = lambda: (0, 0)
        """How many canvases are open, and how many points they have."""
        self._cache = {"hit": 0, "miss": 0}
        self._fields = {"rebuild": 0, "incremental": 0}

    def record(self, work: Work | None) -> None:
        if work is None:
            return
        self._cache["hit" if work.cached else "miss"] += 1
        self._fields["rebuild" if work.rebuilt else "incremental"] += 1
        for name, seconds in work.seconds.items():
            self.stage[name].observe(seconds)

    def collect(self) -> Iterator[Metric]:
        whole = HistogramMetricFamily("inkbus_event_seconds", "From reading an event to sending its answer")
        self.event_seconds.add_to(whole)
        stages = HistogramMetricFamily("inkbus_stage_seconds", "Time in each stage", labels=["stage"])
        for name, durations in self.stage.items():
            durations.add_to(stages, name)
        yield from (whole, stages)
        for name, meaning, label, counts in (
            ("events", "Valid requests", "type", self.events),
            ("errors", "Refused requests", "code", self.errors),
            ("closed_canvases", "Canvases that ended", "reason", self.closed),
            ("score_cache", "Look-ups of scores by ink state", "result", self._cache),
            ("field_updates", "How the orientation field was brought up to date", "kind", self._fields),
        ):
            family = CounterMetricFamily(f"inkbus_{name}", meaning, labels=[label])
            for value, count in counts.copy().items():
                family.add_metric([value], count)
            yield family
        yield CounterMetricFamily(
            "inkbus_coalesced_events", "Events answered with a later one", self.coalesced
        )
        yield CounterMetricFamily(
            "inkbus_dropped_replies", "Replies to clients gone or not reading", self.dropped
        )
        canvases, points = self.held()
        yield GaugeMetricFamily("inkbus_canvases", "Open canvases", canvases)
        yield GaugeMetricFamily("inkbus_points", "Points held in all canvases", points)

    def serve(self, address: str, stack: ExitStack) -> str:
        """Answer scrapes at HOST:PORT; without a host, on loopback. Returns the address that was bound."""
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        host, _, port = address.rpartition(":")
        host = host or "127.0.0.1"
        try:
            server, _ = start_http_server(int(port), host.strip("[]"), registry)
        except (OSError, ValueError, OverflowError) as error:
            raise StartupError(f"cannot serve metrics at {address} (HOST:PORT): {error}") from None
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        return f"{host}:{server.server_port}"
