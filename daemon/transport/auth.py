"""Who may connect, and what each key may ask."""

import time
from pathlib import Path

import zmq
from zmq.utils import z85

from inkbus.daemon.ops.logs import log
from inkbus.daemon.transport import keyring
from inkbus.daemon.transport.sockets import Socket, SocketOptions
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.keys import RIGHTS, Right
from inkbus.protocol.requests import Describe, Export, Fetch, Forget, ListTaught, Request, Teach

_NEEDS: dict[type, tuple[Right, ...]] = {
    Describe: RIGHTS,
    ListTaught: RIGHTS,
    Fetch: ("draw", "watch"),
    Teach: ("teach",),
    Forget: ("teach",),
    Export: ("teach",),
}
"""Any one of these will do. All other requests need `draw`."""
_PENS, _SUBSCRIBERS = b"pens", b"subscribers"
"""ZAP domains. Topics are no access control, so a subscriber is admitted to all of them or to none."""
_LOG_SECONDS = 60


class Authenticator:
    """ZeroMQ's authenticator (ZAP, RFC 27). Without one, CURVE admits any client key."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.refusals = 0
        self._stamp = self._look()
        ring = keyring.read(path)
        self._secret = ring.secret
        self._allow(ring)
        self._quiet_until = 0.0

    def open(self, context: zmq.Context[Socket]) -> None:
        """Before any other socket of the context is bound."""
        self.socket = context.socket(zmq.REP)
        self.socket.bind("inproc://zeromq.zap.01")

    def options(self, socket_type: int) -> SocketOptions:
        """What puts a socket behind these keys."""
        domain = _SUBSCRIBERS if socket_type == zmq.XPUB else _PENS
        return {zmq.CURVE_SERVER: 1, zmq.CURVE_SECRETKEY: self._secret.encode(), zmq.ZAP_DOMAIN: domain}

    def answer_handshake(self) -> None:
        version, number, domain, address, _, _, credentials = self.socket.recv_multipart()
        key = z85.encode(credentials)
        rights = self._rights.get(key.decode(), ())
        if "watch" in rights if domain == _SUBSCRIBERS else rights:
            self.socket.send_multipart([version, number, b"200", b"OK", key, b""])
            return
        self.socket.send_multipart([version, number, b"400", b"the key is not allowed", b"", b""])
        self.refusals += 1
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _LOG_SECONDS
            log.warning("refused a key from %r on the socket for %s", address.decode(), domain.decode())

    def authorise(self, key: str, request: Request) -> None:
        """For every request, since a connection outlives the revoking of its key."""
        rights = self._rights.get(key)
        if rights is None:
            raise ProtocolError(Code.FORBIDDEN, "the key has been revoked")
        needs = _NEEDS.get(type(request), ("draw",))
        if rights.isdisjoint(needs):
            raise ProtocolError(Code.FORBIDDEN, f"the key lacks the right to {' or '.join(needs)}")

    def holders(self, right: Right) -> set[str]:
        return {key for key, rights in self._rights.items() if right in rights}

    def has_changed(self) -> bool:
        return self._look() != self._stamp

    def reload(self) -> None:
        """Raises where the ring is broken, and then keeps the keys that it had."""
        self._stamp = self._look()
        ring = keyring.read(self.path)
        self._allow(ring)
        if ring.secret != self._secret:
            raise ValueError(
                f"{self.path}: a new `secret` takes a restart, though the clients' keys apply now"
            )

    def _allow(self, ring: keyring.Ring) -> None:
        self._rights = {key.public: frozenset(key.rights) for key in ring.keys.values()}

    def _look(self) -> tuple[int, ...]:
        try:
            found = self.path.stat()
        except OSError:
            return ()
        return found.st_ino, found.st_size, found.st_ctime_ns
