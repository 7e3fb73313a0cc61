"""The daemon's two sockets, behind its keys."""

from contextlib import ExitStack

import zmq

from inkbus.daemon.ops.logs import log
from inkbus.daemon.ops.metrics import Metrics
from inkbus.daemon.transport.auth import Authenticator
from inkbus.daemon.transport.outbox import Outbox
from inkbus.daemon.transport.publisher import Publisher
from inkbus.daemon.transport.sockets import Address, Socket, SocketOptions

_UNREAD_BYTES, _UNREAD_BYTES_PER_POINT = 32 * 2**20, 20
"""What subscribers may leave unread: this, and room for all the ink that the daemon may hold."""


class Transport:
    def __init__(
        self,
        listen: Address,
        publish: Address,
        auth: Authenticator | None,
        metrics: Metrics,
        stack: ExitStack,
    ) -> None:
        self.auth, self.metrics = auth, metrics
        self._publish = publish
        self._context: zmq.Context[Socket] = zmq.Context()
        stack.callback(self._context.destroy)
        if auth is not None:
            auth.open(self._context)
        self.pens = listen.bind_pens(self._context, self._guard)
        self.outbox = Outbox(self.pens, metrics)
        self.publisher = Publisher(publish.bind_subscribers(self._context, self._guard))

    def tick(self, max_points: int) -> None:
        self.outbox.tidy()
        room = _UNREAD_BYTES + _UNREAD_BYTES_PER_POINT * max_points
        if self.publisher.is_clogged(room):
            log.warning("a subscriber has left over %d MB unread; all must connect again", room // 10**6)
            self.hang_up()

    def hang_up(self) -> None:
        """Cut off every subscriber, since XPUB cannot drop one. Those that may will connect again."""
        self.publisher.socket.close(linger=0)
        self.publisher.use(self._publish.bind_subscribers(self._context, self._guard, again=True))

    def _guard(self, socket_type: int) -> SocketOptions:
        return {} if self.auth is None else self.auth.options(socket_type)
