"""The gateway as a process: signals, the service manager, and saying where the pages are."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from inkbus.clients.web import state
from inkbus.clients.web.gateway import Gateway
from inkbus.clients.web.server import serving
from inkbus.clients.web.settings import Settings

log = logging.getLogger(__name__)

PING_SECONDS = 0.25


class Supervisor(Protocol):
    def ready(self) -> None: ...
    def reloading(self) -> None: ...
    def stopping(self) -> None: ...
    def ping(self) -> None: ...


async def serve(settings: Settings, supervisor: Supervisor, show: Callable[[str], None] | None) -> None:
    """Serve until SIGINT or SIGTERM. `show` gets the pad's address, without a token."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    async with serving(settings) as (gateway, port):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            loop.add_signal_handler(number, stop.set)
        if settings.reloads:
            loop.add_signal_handler(signal.SIGHUP, _reload, gateway, supervisor)
        address = _announce(gateway, settings, port)
        supervisor.ready()
        if show is not None:
            show(address)
        while not stop.is_set():
            supervisor.ping()
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), PING_SECONDS)
        supervisor.stopping()


def _announce(gateway: Gateway, settings: Settings, port: int) -> str:
    """Tokens go to a private file and to a terminal, never to a log."""
    scheme = "https" if settings.certificate else "http"
    plain, whole = (gateway.access.links(scheme, port, with_tokens) for with_tokens in (False, True))
    if gateway.access.tokens:
        path = settings.state / "links.txt"
        state.write(path, "".join(f"{role:9}{link}\n" for role, link in whole.items()).encode())
        log.info("the addresses with their tokens are in %s", path)
    log.info("leaving out the words in %s; --unfit gives another list", settings.unfit)
    log.info("ready: pad=%s", plain["pad"])
    for role, link in (whole if sys.stdout.isatty() else plain).items():
        print(f"  {role:9}{link}", flush=True)
    return plain["pad"]


def _reload(gateway: Gateway, supervisor: Supervisor) -> None:
    supervisor.reloading()
    try:
        gateway.reload()
        log.info("reloaded the lists")
    except (OSError, ValueError) as error:
        log.error("keeping the old lists: %s", error)
    supervisor.ready()
