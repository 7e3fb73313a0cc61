"""A daemon that lasts as long as the command that started it, however that ends.

The child runs this module: `inkbus serve`, and a thread that stops it when the pipe from its parent closes.
"""

import logging
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from inkbus.protocol.addresses import default_listen

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5
_LONGEST_WAIT = 30.0
_STOP_SECONDS = 10.0


@contextmanager
def private_daemon() -> Iterator[str]:
    """One that keeps nothing, and that nobody else finds. Gives the address at which it listens."""
    with _exiting_on_signals(), tempfile.TemporaryDirectory() as folder:
        listen = f"ipc://{folder}/pens"
        child = _Child("--listen", listen, "--publish", f"ipc://{folder}/news", "--state", f"{folder}/state")
        try:
            child.start()
            yield listen
        finally:
            child.stop()


@contextmanager
def default_daemon() -> Iterator[None]:
    """Keeps a daemon at the default addresses. One that somebody else started is used, and left running."""
    child, done = _Child("--preload"), threading.Event()
    with _exiting_on_signals():
        try:
            if _is_taken():
                log.info("using the daemon that runs at %s", default_listen())
            else:
                child.start()
            threading.Thread(target=_restart, args=(child, done), daemon=True).start()
            yield
        finally:
            done.set()
            child.stop()


class _Child:
    """One daemon process after another, with the same flags."""

    def __init__(self, *flags: str) -> None:
        self._command = sys.executable, "-P", "-m", __name__, "serve", *flags
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()
        self._stopped = False

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Returns when the daemon is ready."""
        with self._lock:
            if self._stopped:
                return
            self._end()
            # In a session of its own, Ctrl+C reaches only the parent, which then stops it in order.
            process = self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
                start_new_session=True,
            )
        assert process.stderr is not None
        ready = _forward(process.stderr, "inkbus: ready")
        threading.Thread(target=_forward_rest, args=[process.stderr], daemon=True).start()
        if not ready:
            raise ChildProcessError("the daemon did not start")

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._end()

    def _end(self) -> None:
        if (process := self._process) is not None:
            assert process.stdin is not None
            process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            process.kill()
            process.wait()


def _restart(child: _Child, done: threading.Event) -> None:
    wait = _LOOK_SECONDS
    while not done.wait(wait):
        try:
            if not child.is_running and not _is_taken():
                log.warning("the daemon has ended; starting another")
                child.start()
            wait = _LOOK_SECONDS
        except OSError as error:
            wait = min(4 * wait, _LONGEST_WAIT)
            log.error("%s; trying again in %g s", error, wait)


def _is_taken() -> bool:
    """Whether a daemon runs, or is starting, at the default address."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(f"{default_listen().removeprefix('ipc://')}.lock", timeout=0, mode=0o600):
            return False
    except Timeout:
        return True


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """By default these signals would end this process without tidying up. For the main thread only."""
    with ExitStack() as stack:
        for number in signal.SIGTERM, signal.SIGHUP:
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda caught, _: sys.exit(128 + caught))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _forward(lines: IO[str], until: str) -> bool:
    """Copy the daemon's log to ours. Returns whether a line with `until` came."""
    for line in lines:
        if until in line:
            return True
        print(line, end="", file=sys.stderr, flush=True)
    return False


def _forward_rest(lines: IO[str]) -> None:
    with lines:
        _forward(lines, "inkbus: stopped")


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    runpy.run_module("inkbus.cli", run_name="__main__")
