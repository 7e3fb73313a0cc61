"""A daemon that lasts as long as the command that started it."""

import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO


@contextmanager
def private_daemon(*flags: str) -> Iterator[tuple[str, str]]:
    """Gives its `listen` and `publish` addresses. Call it from the main thread.

    Without `--state` among the flags, it keeps nothing.
    """
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        # By default SIGTERM would end this process on the spot, and leave the daemon running.
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        stack.callback(signal.signal, signal.SIGTERM, before)
        listen, publish = f"ipc://{folder}/pens", f"ipc://{folder}/news"
        own = "--listen", listen, "--publish", publish, "--state", f"{folder}/state"
        command = sys.executable, "-m", "inkbus.cli", "serve", *own, *flags
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as daemon:
            assert daemon.stderr is not None
            log = threading.Thread(target=_forward, args=(daemon.stderr, "inkbus: stopped"), daemon=True)
            try:
                if not _forward(daemon.stderr, "inkbus: ready"):
                    raise ChildProcessError("the daemon did not start")
                log.start()
                yield listen, publish
            finally:
                daemon.terminate()
                if log.is_alive():
                    log.join()


def _forward(log: IO[str], until: str) -> bool:
    """Copy the daemon's log to ours. Returns whether a line with `until` came."""
    for line in log:
        if until in line:
            return True
        print(line, end="", file=sys.stderr, flush=True)
    return False
