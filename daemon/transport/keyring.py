"""The key ring: a TOML file with the daemon's own secret key, and the clients' keys that it allows."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, cast

import filelock
import msgspec
import tomlkit
import zmq
from msgspec import Struct
from tomlkit.items import InlineTable, Table

from inkbus.daemon.settings import read_toml
from inkbus.disk import atomic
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
        key = Key(1, name, public, secret, zmq.curve_public(ring.secret.encode()).decode())
        document = (
            _document(path) if path.exists() else tomlkit.parse(f'format = 1\nsecret = "{ring.secret}"\n')
        )
        keys = document.setdefault("keys", tomlkit.table(is_super_table=True))
        keys[name] = tomlkit.inline_table() if isinstance(keys, InlineTable) else tomlkit.table()
        keys[name].update(public=public, rights=sorted(set(rights), key=RIGHTS.index))
        output.touch(0o600, exist_ok=False)
        try:
            atomic.write(output, msgspec.toml.encode(key))
            _replace(path, document.as_string(), {*ring.keys, name})
        except BaseException:
            output.unlink()
            raise


def revoke(path: Path, name: str) -> None:
    """The comments on lines of their own stay, since they may be about the next key."""
    if name not in read(path).keys:
        raise ValueError(f"{path} has no key named {name!r}")
    with _locked(path):
        document, mark = _document(path), secrets.token_hex(8)
        keys = cast(Table, document["keys"])
        entry = keys.get(name)
        if isinstance(entry, Table) and not entry.is_super_table():
            entry.clear()
            entry.comment(mark)  # On its heading, which is all that is left of it.
        else:
            keys.pop(name, None)
        text = "".join(line for line in document.as_string().splitlines(True) if mark not in line)
        _replace(path, text, read(path).keys.keys() - {name})


def _document(path: Path) -> tomlkit.TOMLDocument:
    """The ring with its comments and its layout."""
    return tomlkit.parse(path.read_text(encoding="utf-8-sig"))


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = Path(f"{path.resolve()}.lock")
    with filelock.FileLock(lock, mode=0o600):
        with suppress(PermissionError):
            _give(lock, path)
        yield


def _replace(path: Path, text: str, names: set[str]) -> None:
    """All at once, and so that whoever could read the ring still can."""
    if msgspec.toml.decode(text, type=Ring).keys.keys() != names:
        raise ValueError(f"{path} cannot be edited as it is laid out; give each key a [keys.NAME] table")
    with atomic.writing(path, private=True) as file:
        _give(file.fileno(), path.resolve())
        file.write(text.encode())


def _give(file: Path | int, ring: Path) -> None:
    """To the ring's owner or, where root makes a new ring, to its folder's."""
    if sys.platform != "win32" and (ring.exists() or os.geteuid() == 0):
        like = (ring if ring.exists() else ring.parent).stat()
        os.chown(file, like.st_uid, like.st_gid, follow_symlinks=isinstance(file, int))
