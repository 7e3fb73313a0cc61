"""Starting, the event loop, and stopping."""

import gc
import logging
import signal
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import zmq

from inkbus.daemon import sockets
from inkbus.daemon.metrics import Metrics
from inkbus.daemon.publisher import Publisher
from inkbus.daemon.service import Service
from inkbus.daemon.settings import Settings
from inkbus.models import Model
from inkbus.protocol.errors import Code, ProtocolError

log = logging.getLogger(__name__)

SLICE = 0.001
"""Seconds of reading, then of recognising, before the other gets its turn."""
_IDLE_MS = 250
_INK_MS = 5
# Plain integers: arithmetic on pyzmq's flag enums costs microseconds.
_MORE, _NOW, _READABLE = int(zmq.SNDMORE), int(zmq.DONTWAIT), int(zmq.POLLIN)


def serve(settings: Settings) -> None:
    """Run until SIGTERM or SIGINT. Call it from the main thread."""
    with ExitStack() as stack:
        stop = _stop_signal(stack)
        if settings.state is not None:
            state = Path(settings.state)
            state.mkdir(mode=0o700, parents=True, exist_ok=True)
            sockets.lock(state / "lock", f"the state folder {state}", stack)
        listen, publish = (sockets.claim(address, stack) for address in settings.addresses())

        model = Model.load(settings.model)
        log.info("warming up; the first start compiles the kernels, which takes some seconds")
        model.warm_up()

        context: zmq.Context[sockets.Socket] = zmq.Context()
        stack.callback(context.destroy)
        pens = sockets.bind_pens(context, listen)
        subscribers = sockets.bind_subscribers(context, publish, settings.max_canvases)
        metrics = Metrics()
        scrapes = "" if settings.metrics is None else f" metrics={metrics.serve(settings.metrics, stack)}"
        loop = _Loop(model, settings, pens, subscribers, metrics)
        # A full collection over numba's objects would stall the pens for tens of milliseconds.
        gc.freeze()
        bound = [each.getsockopt_string(zmq.LAST_ENDPOINT) for each in (pens, subscribers)]
        log.info("ready: labels=%d listen=%s publish=%s%s", len(model.labels), *bound, scrapes)
        loop.run(stop)
    log.info("stopped")


def _stop_signal(stack: ExitStack) -> socket.socket:
    """A socket that becomes readable when the process is asked to stop."""
    reader, writer = (stack.enter_context(end) for end in socket.socketpair())
    for number in signal.SIGTERM, signal.SIGINT:
        stack.callback(signal.signal, number, signal.signal(number, lambda *_: writer.send(b"!")))
    return reader


class _Loop:
    def __init__(
        self,
        model: Model,
        settings: Settings,
        pens: sockets.Socket,
        subscribers: sockets.Socket,
        metrics: Metrics,
    ) -> None:
        self._pens = pens
        self._subscribers = subscribers
        self._metrics = metrics
        self._publisher = Publisher(subscribers)
        self._service = Service(model, settings, self._send, self._publisher, metrics)

    def run(self, stop: socket.socket) -> None:
        service, publisher = self._service, self._publisher
        poller = zmq.Poller()
        for source in self._pens, self._subscribers, stop.fileno():
            poller.register(source, _READABLE)
        while True:
            ready = dict(poller.poll(0 if service.turns else _INK_MS if publisher.owes_ink else _IDLE_MS))
            if self._subscribers in ready:
                publisher.read_subscription()
            if self._pens in ready:
                self._read()
            if stop.fileno() in ready:
                service.registry.close_all()
                return
            deadline = time.perf_counter() + SLICE
            while service.turns and time.perf_counter() < deadline:
                service.answer(service.turns.next())
            if publisher.owes_ink:
                publisher.send_owed_ink(time.perf_counter() + SLICE)
            service.registry.close_idle()

    def _read(self) -> None:
        """Apply what has queued up. ROUTER hands over one message from each client in turn."""
        deadline = time.perf_counter() + SLICE
        while True:
            peer, frame = self._pens.recv(), self._pens.recv(copy=False)
            if frame.more:
                while self._pens.recv(copy=False).more:
                    pass
                error = ProtocolError(Code.BAD_MESSAGE, "send one frame a message, from a DEALER socket")
                self._service.refuse(peer, error, None)
            else:
                self._service.receive(peer, frame.bytes)
            if time.perf_counter() > deadline or not self._pens.getsockopt(zmq.EVENTS) & _READABLE:  # type: ignore[operator]
                return

    def _send(self, peer: bytes, frame: bytes) -> None:
        try:
            self._pens.send(peer, _MORE | _NOW)
            self._pens.send(frame, _NOW)
        except zmq.ZMQError as error:
            if error.errno not in (zmq.EAGAIN, zmq.EHOSTUNREACH):
                raise
            self._metrics.dropped += 1
