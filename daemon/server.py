"""Starting, wiring the parts together, and stopping."""

import gc
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from inkbus.daemon.canvases.background import BackgroundQueue
from inkbus.daemon.canvases.scheduler import Scheduler
from inkbus.daemon.dispatch import Dispatcher
from inkbus.daemon.loop import Loop, Waker
from inkbus.daemon.ops.health import Health
from inkbus.daemon.ops.logs import log
from inkbus.daemon.ops.memory import map_large_blocks
from inkbus.daemon.ops.metrics import Metrics
from inkbus.daemon.ops.reloader import Reloader
from inkbus.daemon.ops.state import claim_state
from inkbus.daemon.ops.systemd import Notifier
from inkbus.daemon.search.process import SearchProcess
from inkbus.daemon.search.queue import SearchQueue
from inkbus.daemon.search.sources import find_sources
from inkbus.daemon.settings import Settings
from inkbus.daemon.teaching.examples import TaughtExamples
from inkbus.daemon.teaching.requests import TeachingQueue
from inkbus.daemon.transport.auth import Authenticator
from inkbus.daemon.transport.sockets import claim_addresses
from inkbus.daemon.transport.transport import Transport
from inkbus.models import Model

_SWITCH_SECONDS = 0.0001
"""The event loop lets go of the GIL for each message, and another thread may keep it this long each time."""
_FINISH_SECONDS = 5.0


def serve(read_settings: Callable[[], Settings]) -> None:
    """Run until SIGTERM or SIGINT, and read the settings again on SIGHUP. Call it from the main thread."""
    map_large_blocks()
    with ExitStack() as stack:
        waker, notifier = Waker(stack), Notifier()
        daemon = _start(read_settings(), waker, stack)
        reloader = Reloader(read_settings, daemon, notifier)

        def tick() -> None:
            daemon.registry.close_idle()
            reloader.watch_keys()
            daemon.transport.tick(daemon.settings.max_total_points)
            daemon.teaching.report_damage()
            daemon.health.tick()
            if not daemon.health.stuck():
                notifier.ping()

        loop = Loop(waker, daemon)
        notifier.ready()
        tick()
        loop.run(tick, reloader.reload)
        notifier.stopping()
        loop.inbox.flush()
        daemon.scheduler.finish(_FINISH_SECONDS)
        for session in daemon.registry:
            daemon.registry.close(session, "stopped")
        daemon.teaching.background.finish(_FINISH_SECONDS)
    log.info("stopped")


def _start(settings: Settings, waker: Waker, stack: ExitStack) -> Dispatcher:
    listen, publish = claim_addresses(settings, stack)
    state = claim_state(settings, stack)
    auth = None if settings.keys is None else Authenticator(Path(settings.keys))
    searching = stack.enter_context(closing(BackgroundQueue("the search", 1_000_000, waker.wake)))
    # It is closed before its queue, whose thread may be waiting for it.
    process = stack.enter_context(closing(SearchProcess(find_sources(settings.indexes))))
    if settings.preload:
        process.spawn()

    model = Model.load(settings.model)
    log.info("warming up; the first start compiles the kernels, which takes some seconds")
    examples = stack.enter_context(closing(TaughtExamples(model, state)))
    examples.model.warm_up()
    disk = stack.enter_context(closing(BackgroundQueue("the disk", 500_000, waker.wake)))

    transport = Transport(listen, publish, auth, Metrics(), stack)
    searches = SearchQueue(process, transport, searching)
    scheduler = stack.enter_context(closing(Scheduler(transport, waker.wake, searches.answered)))
    health = Health(
        settings.model, process, {"a recognition": scheduler, "the disk": disk}, transport.metrics
    )
    teaching = TeachingQueue(examples, transport.outbox, disk, health)
    daemon = Dispatcher(settings, transport, scheduler, searches, teaching, health)
    if settings.preload:
        searches.prepare()

    scrapes = (
        "" if settings.metrics is None else f" metrics={_serve_metrics(daemon, settings.metrics, stack)}"
    )
    if state is not None:
        log.info("what is taught is kept in %s", state)
    # A full collection over numba's objects would stall the pens for tens of milliseconds.
    gc.freeze()
    sys.setswitchinterval(_SWITCH_SECONDS)
    labels = len(model.recogniser.labels)
    log.info("ready: labels=%d listen=%s publish=%s%s", labels, listen.name, publish.name, scrapes)
    return daemon


def _serve_metrics(daemon: Dispatcher, address: str, stack: ExitStack) -> str:
    metrics, auth, examples = daemon.transport.metrics, daemon.transport.auth, daemon.teaching.examples
    process, searching = daemon.searches.process, daemon.searches.background
    metrics.counters = [
        ("search_restarts", "Times that the search process was lost", lambda: process.restarts),
        ("refused_connections", "Handshakes with unwelcome keys", lambda: auth.refusals if auth else 0),
    ]
    metrics.gauges = [
        ("canvases", "Open canvases", lambda: len(daemon.registry)),
        ("canvas_limit", "How many canvases may be open", lambda: daemon.settings.max_canvases),
        ("points", "Points held in all canvases", lambda: daemon.registry.points),
        ("taught_labels", "Labels that have taught examples", lambda: len(examples.model.taught)),
        ("taught_examples", "Taught examples", lambda: sum(examples.model.taught.values())),
        ("retrieval_backlog", "Searches and fetches that wait", lambda: len(searching.waiting.jobs)),
        ("search_memory_bytes", "Resident memory of the search process", process.memory),
        ("problems", "How many problems `inkbus status` would list", lambda: len(daemon.health.problems())),
    ]
    metrics.indexes = lambda: process.states.values()
    return metrics.serve(address, stack)
