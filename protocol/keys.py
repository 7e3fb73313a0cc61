"""A client's CURVE key, as `inkbus keys make` writes it."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

Right = Literal["draw", "watch", "teach"]
RIGHTS: tuple[Right, ...] = get_args(Right)

Z85 = Annotated[str, Meta(pattern=r"\A[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}\Z")]
"""32 bytes in ZeroMQ's text encoding."""


class Key(Struct, frozen=True):
    format: Literal[1]
    name: str
    public: Z85
    secret: Z85
    daemon: Z85
    """The daemon's public key."""

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "Key":
        try:
            return msgspec.toml.decode(Path(path).read_text(encoding="utf-8-sig"), type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ValueError(f"{path}: not a key file from `inkbus keys make`: {error}") from None

    def secure(self, socket: Any) -> None:
        """Make a pyzmq socket use this key. Call it before `connect`."""
        try:
            socket.curve_publickey = self.public.encode()
            socket.curve_secretkey = self.secret.encode()
            socket.curve_serverkey = self.daemon.encode()
        except Exception as error:  # A ZMQError, which this package cannot name.
            raise ValueError(f"the key {self.name!r} is damaged: {error}") from None

    def __repr__(self) -> str:
        return f"<Key {self.name!r}>"  # Without the secret, which must stay out of logs.
