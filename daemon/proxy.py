"""Several daemons' updates on one socket. ZeroMQ's own proxy moves them, behind the daemon's own guards."""

import secrets
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import zmq
from zmq.utils.monitor import recv_monitor_message

from inkbus.daemon.ops.logs import log
from inkbus.daemon.ops.systemd import Notifier
from inkbus.daemon.settings import Settings, StartupError
from inkbus.daemon.transport.auth import Authenticator
from inkbus.daemon.transport.sockets import Address, Socket, SocketOptions

MAX_CANVASES = 20_000
"""A new subscriber gets the latest updates of this many without loss."""
_POLL_MS = 200
_REFUSED = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL


class Proxy:
    def __init__(self, connect: Callable[[Socket], None], ring: Path | None) -> None:
        """`connect` connects a socket to all the daemons."""
        self._connect = connect
        self._settings = Settings(keys=None if ring is None else str(ring), max_canvases=MAX_CANVASES)
        self._gate = None if ring is None else Authenticator(ring)
        self._context: zmq.Context[Socket] = zmq.Context()
        self._context.linger = 0
        self._notifier = Notifier()
        self._is_stopping = False
        self._states: dict[str, str] = {}

    def run(self, address: str) -> None:
        """Until SIGTERM or SIGINT."""
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, lambda *_: setattr(self, "_is_stopping", True))
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        with ExitStack() as stack:
            stack.callback(self._context.destroy)
            publish = Address(address, self._settings, stack)
            if self._gate:
                self._gate.open(self._context)
            again = False
            while not self._is_stopping:
                # Only closing the socket cuts off its subscribers.
                with publish.bind_subscribers(self._context, self._guard, again=again) as subscribers:
                    subscribers.linger = 0
                    with self._relaying(subscribers) as (monitor, thread):
                        log.info("ready: publish=%s", publish.name)
                        self._notifier.ready()
                        self._watch(monitor, thread)
                again = True
            self._notifier.stopping()

    def _guard(self, kind: int) -> SocketOptions:
        # The daemons' side counts subscriptions, so it must hear each cancellation too.
        return {zmq.XPUB_VERBOSER: 1} | (self._gate.options(kind) if self._gate else {})

    @contextmanager
    def _relaying(self, subscribers: Socket) -> Iterator[tuple[Socket, threading.Thread]]:
        with ExitStack() as stack:
            daemons, ours, theirs = (
                stack.enter_context(self._context.socket(kind)) for kind in (zmq.XSUB, zmq.PAIR, zmq.PAIR)
            )
            events = (
                _REFUSED | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
            )
            name = f"inproc://{secrets.token_hex(8)}"
            monitor = stack.enter_context(daemons.get_monitor_socket(events, f"{name}-monitor"))
            stack.callback(daemons.disable_monitor)
            self._connect(daemons)
            ours.bind(name)
            theirs.connect(name)
            thread = threading.Thread(target=zmq.proxy_steerable, args=(daemons, subscribers, None, theirs))
            thread.start()
            stack.callback(thread.join)
            stack.callback(ours.send, b"TERMINATE")
            yield monitor, thread

    def _watch(self, monitor: Socket, thread: threading.Thread) -> None:
        """Returns when it is time to stop, or to cut off the subscribers.

        That is when a key loses the right to watch, and when a daemon goes: one that is killed publishes no
        `closed`, so subscribers must connect again to learn which canvases are left.
        """
        poller = zmq.Poller()
        for socket in (monitor, self._gate.socket) if self._gate else (monitor,):
            poller.register(socket, zmq.POLLIN)
        while not self._is_stopping and thread.is_alive():
            self._notifier.ping()
            ready = dict(poller.poll(_POLL_MS))
            if self._gate and self._gate.has_changed():
                watchers = self._gate.holders("watch")
                try:
                    self._gate.reload()
                except (OSError, ValueError) as error:
                    log.error("%s", error)
                if watchers - self._gate.holders("watch"):
                    return
            if self._gate and self._gate.socket in ready:
                self._gate.answer_handshake()
            if monitor in ready and self._report(monitor):
                time.sleep(_POLL_MS / 1000)  # For its last updates to pass.
                return

    def _report(self, monitor: Socket) -> bool:
        """Returns whether a daemon has gone."""
        message = recv_monitor_message(monitor)
        address = message["endpoint"].decode()
        if message["event"] & _REFUSED:
            # ZeroMQ would not try again, and the daemon's canvases would be missing without a word.
            raise StartupError(f"{address} refused the proxy; --key must be one of its keys, with `watch`")
        state = "connected to" if message["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED else "waiting for"
        before, self._states[address] = self._states.get(address), state
        if before != state:
            log.info("%s %s", state, address)
        return before == "connected to" != state
