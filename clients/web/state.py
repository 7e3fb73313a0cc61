"""The gateway's small files, which only their owner can read."""

from pathlib import Path
from typing import TypeVar

import msgspec

from inkbus.disk import atomic

T = TypeVar("T")


def read(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise ValueError(f"{path}: {error}; remove the file to start afresh") from None


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    atomic.write(path, content, private=True)
