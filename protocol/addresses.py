"""Where daemon and clients meet by default: ipc sockets in a folder that only their user can open."""

import os
import stat
import sys
import tempfile
from pathlib import Path


def default_listen() -> str:
    return f"ipc://{_private_folder() / 'pens.sock'}"


def default_publish() -> str:
    return f"ipc://{_private_folder() / 'updates.sock'}"


def _private_folder() -> Path:
    if sys.platform == "win32":
        raise ValueError("the daemon does not run on Windows, so give its address: tcp://HOST:PORT")
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    folder = Path(runtime, "inkbus") if runtime else Path(tempfile.gettempdir(), f"inkbus-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    # Clients check too: in a shared /tmp, whoever made the folder first would receive their ink.
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(
            f"{folder} must be a folder that only you can open; remove it or give an address"
        )
    return folder
