"""A client that knows only docs/protocol.md, with another msgpack library than the daemon's."""

import tomllib

import msgpack
import zmq

_KEYS = {"public": "public", "secret": "secret", "server": "daemon"}


class Wire:
    def __init__(self, address, kind=zmq.DEALER, key=None, **options):
        self.socket = zmq.Context.instance().socket(kind)
        self.socket.linger, self.socket.rcvtimeo = 0, 30_000
        if key is not None:
            keys = tomllib.loads(key.read_text())
            options |= {f"curve_{ours}key": keys[theirs].encode() for ours, theirs in _KEYS.items()}
        for option, value in options.items():
            setattr(self.socket, option, value)
        self.socket.connect(address)

    def send(self, type, **fields):
        self.socket.send(msgpack.packb({"type": type, **fields}))

    def receive(self):
        return msgpack.unpackb(self.socket.recv())

    def ask(self, type, **fields):
        self.send(type, **fields)
        return self.receive()

    def until(self, **wanted):
        """The replies up to the first with these values."""
        replies = [self.receive()]
        while not wanted.items() <= replies[-1].items():
            replies.append(self.receive())
        return replies

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
