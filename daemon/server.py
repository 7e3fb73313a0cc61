"""Starting, wiring the parts together, and stopping."""

import gc
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import zmq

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
from inkbus.daemon.teaching.requests import TeachingRequests
from inkbus.daemon.transport.auth import Authenticator
from inkbus.daemon.transport.inbox import Inbox
from inkbus.daemon.transport.outbox import Outbox
from inkbus.daemon.transport.publisher import Publisher
from inkbus.daemon.transport.sockets import Socket, SocketOptions, claim_addresses
from inkbus.models import Model

_SWITCH_SECONDS = 0.0001
"""An event lets go of the GIL some twenty times, and a lane's thread may keep it this long each time."""
_FINISH_SECONDS = 5.0
_UNREAD_BYTES, _UNREAD_BYTES_PER_POINT = 32 * 2**20, 20
"""What subscribers may leave unread: this, and room for all the ink that the daemon may hold."""


def serve(read_settings: Callable[[], Settings]) -> None:
    """Run until SIGTERM or SIGINT, and read the settings again on SIGHUP. Call it from the main thread."""
    map_large_blocks()
    with ExitStack() as stack:
        _Daemon(read_settings, stack).run()
    log.info("stopped")


class _Daemon:
    def __init__(self, read_settings: Callable[[], Settings], stack: ExitStack) -> None:
        bell = Waker(stack)
        self._notifier = Notifier()
        self._settings = settings = read_settings()
        listen, self._publish = claim_addresses(settings, stack)
        state = claim_state(settings, stack)
        searcher = SearchProcess(find_sources(settings.indexes))
        self._gate = gate = None if settings.keys is None else Authenticator(Path(settings.keys))
        metrics = Metrics(searcher, gate)

        model = Model.load(settings.model)
        log.info("warming up; the first start compiles the kernels, which takes some seconds")
        teaching = TaughtExamples(model, state)
        stack.callback(teaching.close)
        teaching.model.warm_up()

        self._large = BackgroundQueue("the recognition of large drawings", 3_000_000, bell.ring)
        self._disk = BackgroundQueue("the disk", 500_000, bell.ring)
        searches = BackgroundQueue("the search", 1_000_000, bell.ring)
        lanes = [self._large, self._disk, searches]
        for lane in lanes:
            stack.callback(lane.close)
        stack.callback(searcher.close)  # Before its lane, whose thread may be waiting for it.

        self._context: zmq.Context[Socket] = zmq.Context()
        stack.callback(self._context.destroy)
        if gate is not None:
            gate.open(self._context)
        pens = listen.bind_pens(self._context, self._guard)
        self._outbox = outbox = Outbox(pens, metrics)
        self._publisher = publisher = Publisher(self._publish.bind_subscribers(self._context, self._guard))
        self._health = health = Health(settings.model, searcher, [self._large, self._disk], metrics)
        retriever = SearchQueue(searcher, outbox, publisher, searches, metrics)
        answers = Scheduler(outbox, publisher, self._large, metrics, retriever.answered)
        self._lessons = lessons = TeachingRequests(
            model, teaching, state is not None, outbox, self._disk, health
        )
        service = Dispatcher(settings, gate, outbox, publisher, answers, retriever, lessons, health, metrics)
        self._registry = registry = service.registry
        inbox = Inbox(pens, gate is not None, outbox, metrics, service.receive)
        self._loop = Loop(bell, gate, inbox, publisher, registry, answers, retriever, lanes, metrics)
        self._reloader = Reloader(
            read_settings, settings, gate, self._hang_up, registry, lessons, retriever, self._disk, health,
            metrics, self._notifier,
        )  # fmt: skip

        metrics.gauges = [
            ("canvases", "Open canvases", lambda: len(registry)),
            ("canvas_limit", "How many canvases may be open", lambda: settings.max_canvases),
            ("points", "Points held in all canvases", lambda: registry.points),
            ("taught_labels", "Labels that have taught examples", lambda: len(teaching.counts())),
            ("taught_examples", "Taught examples", lambda: sum(teaching.counts().values())),
            ("retrieval_backlog", "Searches and fetches that wait", lambda: searches.waiting),
            ("search_memory_bytes", "Resident memory of the search process", searcher.memory),
            ("problems", "How many problems `inkbus status` would list", lambda: len(health.problems())),
        ]
        scrapes = "" if settings.metrics is None else f" metrics={metrics.serve(settings.metrics, stack)}"
        if state is not None:
            log.info("what is taught is kept in %s", state)
        # A full collection over numba's objects would stall the pens for tens of milliseconds.
        gc.freeze()
        sys.setswitchinterval(_SWITCH_SECONDS)
        bound = listen.name, self._publish.name
        log.info("ready: labels=%d listen=%s publish=%s%s", len(model.labels), *bound, scrapes)

    def run(self) -> None:
        self._tick()
        self._notifier.ready()
        self._loop.run(self._tick, self._reloader.reload)
        self._notifier.stopping()
        self._loop.inbox.flush()
        for session in self._registry:
            self._loop.answers.answer(session)
        self._large.finish(_FINISH_SECONDS)
        for session in self._registry:
            self._registry.close(session, "stopped")
        self._disk.finish(_FINISH_SECONDS)

    def _tick(self) -> None:
        self._registry.close_idle()
        self._reloader.watch_keys()
        self._outbox.tidy()
        self._health.tick()
        self._lessons.report_damage()
        room = _UNREAD_BYTES + _UNREAD_BYTES_PER_POINT * self._settings.max_total_points
        if self._publisher.is_clogged(room):
            log.warning("a subscriber has left over %d MB unread; all must connect again", room // 10**6)
            self._hang_up()
        if not self._health.stuck():
            self._notifier.ping()

    def _guard(self, socket_type: int) -> SocketOptions:
        return {} if self._gate is None else self._gate.options(socket_type)

    def _hang_up(self) -> None:
        """XPUB cannot drop one subscriber, so it is replaced."""
        self._publisher.socket.close(linger=0)
        self._publisher.use(self._publish.bind_subscribers(self._context, self._guard, again=True))
