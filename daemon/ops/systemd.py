"""Telling systemd how the service is, as sd_notify(3) describes. Without systemd it does nothing."""

import os
import socket
import time
from contextlib import suppress


class Notifier:
    def __init__(self) -> None:
        # Taken out of the environment, so that no child process speaks for the service.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        watched = os.environ.pop("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        microseconds = int(os.environ.pop("WATCHDOG_USEC", "0"))
        # A third, so that a ping which comes a little late is still within half of the interval.
        self._interval = microseconds / 3e6 if watched else 0.0
        self._due = 0.0

    def ready(self) -> None:
        self._send("READY=1")

    def reloading(self) -> None:
        """Call `ready` when it is over, however it went."""
        self._send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def ping(self) -> None:
        """Feed the watchdog, if that is due. Call it from the loop that does the work."""
        if self._interval and (now := time.monotonic()) >= self._due:
            self._due = now + self._interval
            self._send("WATCHDOG=1")

    def _send(self, state: str) -> None:
        if self._address:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
                sender.sendto(state.encode(), socket.MSG_DONTWAIT, self._address)
