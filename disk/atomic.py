"""Replacing a file all at once: after a crash or a power cut it is the old one or the new, never a part."""

import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def writing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that becomes `path` when the block ends without an error.

    A link is followed, and a replaced file's permissions are kept. Only its owner can read a new `private`
    file. A pipe or a device cannot be replaced, and is written to directly.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".inkbus-{secrets.token_hex(8)}.draft")
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    first_mode = 0o600 if private or mode is not None else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as file:
            yield file
            if mode is not None:
                draft.chmod(mode)
            file.flush()
            sync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename is not None and Path(error.filename) == draft:
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(target.parent)


def write(path: Path, content: bytes, *, private: bool = False) -> None:
    with writing(path, private=private) as file:
        file.write(content)


def sync(descriptor: int) -> None:
    """Wait until an open file is on the disk itself."""
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Wait until a folder's names are on the disk. Windows cannot open a folder, and needs no such step."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)
