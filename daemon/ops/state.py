"""The state folder, where what is taught is kept. One daemon at a time has it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import platformdirs

from inkbus.daemon.ops.logs import log
from inkbus.daemon.settings import Settings
from inkbus.daemon.transport.sockets import InUseError, lock


def claim_state(settings: Settings, stack: ExitStack) -> Path | None:
    """None where no folder was given and the user has none that can be written."""
    if settings.state is not None:
        return _claim(Path(settings.state), stack)
    try:
        for name in _default_names(settings):
            with suppress(InUseError):
                return _claim(platformdirs.user_state_path("inkbus") / name, stack)
    except (OSError, RuntimeError) as error:
        log.warning("teaching is off, since there is no state folder (%s); give one with --state", error)
        return None
    raise InUseError(f"{settings.listen} is already in use by an inkbus daemon")


def _claim(folder: Path, stack: ExitStack) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock(folder / "lock", f"the state folder {folder}", stack)
    return folder


def _default_names(settings: Settings) -> Iterator[str]:
    """A folder follows the pens' address, so that each of several daemons finds its own again."""
    if settings.listen is None:
        yield "default"
    listen = settings.addresses()[0]
    if listen.startswith("ipc://"):
        listen = str(Path(listen.removeprefix("ipc://")).resolve())
    name = hashlib.sha256(os.fsencode(listen)).hexdigest()[:16]
    yield name
    if listen.endswith((":*", ":0")):  # Any free port, which several daemons may ask for.
        yield from (f"{name}-{number}" for number in count(2))
