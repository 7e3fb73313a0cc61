"""The key ring: a TOML file with the daemon's own secret key, and the clients' keys that it allows."""

import fcntl
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
import zmq
from msgspec import Struct

from inkbus.daemon.settings import read_toml
from inkbus.protocol.keys import RIGHTS, Z85, Key, Right


class Allowed(Struct, frozen=True, forbid_unknown_fields=True):
    public: Z85
    rights: tuple[Right, ...]


class Ring(Struct, forbid_unknown_fields=True):
    format: Literal[1]
    secret: Z85
    keys: dict[str, Allowed] = {}
    """By name."""

    def __post_init__(self) -> None:
        if len({key.public for key in self.keys.values()}) < len(self.keys):
            raise ValueError("a public key stands twice, so revoking one name would leave it allowed")
        try:
            zmq.curve_public(self.secret.encode())
        except zmq.ZMQError:
            raise ValueError("`secret` is not a CURVE key") from None


def read(path: Path) -> Ring:
    return read_toml(path, Ring)


def make(path: Path, name: str, rights: Iterable[Right], output: Path) -> None:
    """Allow a new key, and write its file. The ring is created if need be, and gets no client's secret."""
    if not name or not name.isprintable():
        raise ValueError(f"{name!r} is no name for a key; give printable text")
    if output.resolve() == path.resolve():
        raise ValueError(f"{output} is the key ring; the key needs a file of its own")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(path):
        ring = read(path) if path.exists() else Ring(1, zmq.curve_keypair()[1].decode())
        if name in ring.keys:
            raise ValueError(f"{path} already has a key named {name!r}; revoke it, or choose another name")
        public, secret = (half.decode() for half in zmq.curve_keypair())
        ring.keys[name] = Allowed(public, tuple(sorted(set(rights), key=RIGHTS.index)))
        key = Key(1, name, public, secret, zmq.curve_public(ring.secret.encode()).decode())
        descriptor = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(msgspec.toml.encode(key))
            _replace(path, ring)
        except BaseException:
            output.unlink()
            raise


def revoke(path: Path, name: str) -> None:
    with _locked(path):
        ring = read(path)
        if ring.keys.pop(name, None) is None:
            raise ValueError(f"{path} has no key named {name!r}")
        _replace(path, ring)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock is on the folder, since the file itself gets replaced."""
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
        os.fsync(folder)  # A revoked key must not come back after a power cut.
    finally:
        os.close(folder)


def _replace(path: Path, ring: Ring) -> None:
    """All at once, and so that whoever could read the ring still can."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent) as staging:
        new = Path(staging, path.name)
        with new.open("wb") as file:
            os.fchmod(file.fileno(), path.stat().st_mode if path.exists() else 0o600)
            if path.exists() or os.geteuid() == 0:
                like = (path if path.exists() else path.parent).stat()
                os.fchown(file.fileno(), like.st_uid, like.st_gid)
            file.write(msgspec.toml.encode(ring))
            file.flush()
            os.fsync(file.fileno())
        new.replace(path)
