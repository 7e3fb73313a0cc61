"""A daemon that lasts as long as the command that started it."""

import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO

from inkbus.protocol.addresses import default_listen


@contextmanager
def private_daemon() -> Iterator[str]:
    """One that keeps nothing, and that nobody else finds. Gives the address at which it listens."""
    with tempfile.TemporaryDirectory() as folder:
        listen = f"ipc://{folder}/pens"
        with _serving("--listen", listen, "--publish", f"ipc://{folder}/news", "--state", f"{folder}/state"):
            yield listen


def default_daemon() -> AbstractContextManager[None]:
    """What a plain `inkbus serve` runs. One that is running, or starting, is used and left running."""
    from inkbus.daemon.transport.sockets import InUseError, lock

    listen = default_listen()
    try:
        with ExitStack() as stack:
            lock(Path(f"{listen.removeprefix('ipc://')}.lock"), listen, stack)
    except InUseError:
        print(f"inkbus: using the daemon that runs at {listen}", file=sys.stderr)
        return nullcontext()
    return _serving()


@contextmanager
def _serving(*flags: str) -> Iterator[None]:
    """For the main thread only."""
    with ExitStack() as stack:
        # By default these would end this process on the spot, and leave the daemon running.
        for number in signal.SIGTERM, signal.SIGHUP:
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda caught, _: sys.exit(128 + caught))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        command = sys.executable, "-m", "inkbus.cli", "serve", *flags
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as daemon:
            assert daemon.stderr is not None
            log = threading.Thread(target=_forward, args=(daemon.stderr, "inkbus: stopped"), daemon=True)
            try:
                if not _forward(daemon.stderr, "inkbus: ready"):
                    raise ChildProcessError("the daemon did not start")
                log.start()
                yield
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
