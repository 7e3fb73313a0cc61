"""What Prometheus sees. Nothing is labelled by canvas or client.

An event is measured a dozen times. The client library's own histograms take locks and walk their
buckets, which came to a sixth of the event, so the loop keeps plain tallies that a scrape reads.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from inkbus.daemon.settings import StartupError
from inkbus.models import STAGES
from inkbus.models.recognition.jobs import Job
from inkbus.protocol.errors import Code
from inkbus.protocol.fields import IndexState
from inkbus.protocol.requests import Message

_BOUNDS = [round(step * 10.0**power, 7) for power in range(-5, 0) for step in (1, 2, 3, 5)] + [1.0, 3.0, 10.0]


def quantile(counts: list[int], share: float) -> float:
    """The bound of the bucket that holds it; 0 where nothing was counted."""
    totals = list(accumulate(counts))
    return _BOUNDS[min(bisect_left(totals, share * totals[-1]), len(_BOUNDS) - 1)] if totals[-1] else 0.0


class Durations:
    def __init__(self) -> None:
        self.counts = [0] * (len(_BOUNDS) + 1)
        self._total = 0.0

    def observe(self, seconds: float) -> None:
        self.counts[bisect_left(_BOUNDS, seconds)] += 1
        self._total += seconds

    def add_to(self, family: HistogramMetricFamily, *labels: str) -> None:
        buckets = zip([*map(str, _BOUNDS), "+Inf"], accumulate(self.counts.copy()), strict=True)
        family.add_metric(labels, list(buckets), self._total)


class Metrics:
    """Only the event loop writes here."""

    def __init__(self) -> None:
        self.event_seconds = Durations()
        self.pen_up_seconds = Durations()
        self.stage = {name: Durations() for name in ("decode", "ink", *STAGES, "reply", "publish")}
        self.events: defaultdict[type[Message], int] = defaultdict(int)
        # From 0, since Prometheus misses the first step of a counter that appears at 1.
        self.errors: dict[str, int] = dict.fromkeys(map(str, Code), 0)
        self.closed = dict.fromkeys(("closed", "expired", "replaced", "stopped"), 0)
        self.reloads = {"ok": 0, "failed": 0}
        self.retrieval_seconds = Durations()
        self.search_seconds: defaultdict[str, Durations] = defaultdict(Durations)
        self.coalesced = self.dropped = self.superseded = 0
        self.busy_seconds = 0.0
        self.gauges: list[tuple[str, str, Callable[[], float]]] = []
        """Name, meaning and reading; likewise `counters`. The thread of a scrape reads them."""
        self.counters: list[tuple[str, str, Callable[[], float]]] = []
        self.indexes: Callable[[], Iterable[IndexState]] = tuple
        self._sure = {"true": 0, "false": 0}
        self._cache = {"hit": 0, "miss": 0}
        self._fields = {"rebuild": 0, "incremental": 0}

    def record(self, job: Job) -> None:
        if not job.strokes:
            return
        work = job.work
        self._sure["true" if job.result().sure else "false"] += 1
        self._cache["hit" if work.cached else "miss"] += 1
        self._fields["rebuild" if work.rebuilt else "incremental"] += 1
        for name, seconds in work.seconds.items():
            self.stage[name].observe(seconds)

    def collect(self) -> Iterator[Metric]:
        for name, meaning, durations in (
            ("event", "From reading an event to sending its answer", self.event_seconds),
            ("pen_up", "The same for all that is recognised but chunks in mid-stroke", self.pen_up_seconds),
            ("retrieval", "From a recognition to its retrieval", self.retrieval_seconds),
        ):
            histogram = HistogramMetricFamily(f"inkbus_{name}_seconds", meaning)
            durations.add_to(histogram)
            yield histogram
        for name, meaning, label, parts in (
            ("stage", "Time in each stage", "stage", self.stage),
            ("search", "Time to search each index", "index", self.search_seconds.copy()),
        ):
            histogram = HistogramMetricFamily(f"inkbus_{name}_seconds", meaning, labels=[label])
            for value, durations in parts.items():
                durations.add_to(histogram, value)
            yield histogram
        events = {str(kind.__struct_config__.tag): count for kind, count in self.events.copy().items()}
        for name, meaning, label, counts in (
            ("events", "Valid requests", "type", events),
            ("recognitions", "Recognitions of some ink", "sure", self._sure),
            ("errors", "Refused requests", "code", self.errors),
            ("closed_canvases", "Canvases that ended", "reason", self.closed),
            ("reloads", "Reloads on SIGHUP", "result", self.reloads),
            ("score_cache", "Look-ups of scores by ink state", "result", self._cache),
            ("field_updates", "How the orientation field was brought up to date", "kind", self._fields),
        ):
            family = CounterMetricFamily(f"inkbus_{name}", meaning, labels=[label])
            for value, count in counts.copy().items():
                family.add_metric([value], count)
            yield family
        for name, meaning, total in (
            ("coalesced_events", "Events answered with a later one", self.coalesced),
            ("dropped_replies", "Replies to clients gone or not reading", self.dropped),
            ("superseded_retrievals", "States of canvases that were not searched for", self.superseded),
            ("busy_seconds", "Time that the event loop was at work", self.busy_seconds),
            *((name, meaning, read()) for name, meaning, read in self.counters),
        ):
            yield CounterMetricFamily(f"inkbus_{name}", meaning, total)
        for name, meaning, read in self.gauges:
            yield GaugeMetricFamily(f"inkbus_{name}", meaning, read())
        items = GaugeMetricFamily("inkbus_index_items", "Items in each index, once known", labels=["index"])
        for state in self.indexes():
            items.add_metric([state.name], state.items or 0)
        yield items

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
