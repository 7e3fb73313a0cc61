"""The gateway as a process: signals, the service manager, and saying where the pages are."""

import asyncio
import html
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from inkbus.clients.web import state
from inkbus.clients.web.access import Role
from inkbus.clients.web.gateway import Gateway
from inkbus.clients.web.server import serving
from inkbus.clients.web.settings import GatewaySettings

log = logging.getLogger(__name__)

PING_SECONDS = 0.25
_REDIRECT = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0;url={link}">
<title>inkbus</title>
<a href="{link}">Open the pad</a>
"""


class Supervisor(Protocol):
    def ready(self) -> None: ...
    def reloading(self) -> None: ...
    def stopping(self) -> None: ...
    def ping(self) -> None: ...


async def serve(
    settings: GatewaySettings, supervisor: Supervisor, show: Callable[[str], None] | None
) -> None:
    """Serve until SIGINT or SIGTERM. `show` gets an address that leads to the pad, and holds no token."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    async with serving(settings) as (gateway, port):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            loop.add_signal_handler(number, stop.set)
        if settings.reloads:
            loop.add_signal_handler(signal.SIGHUP, _reload, gateway, supervisor)
        scheme = "https" if settings.certificate else "http"
        plain, whole = (gateway.access.links(scheme, port, with_tokens) for with_tokens in (False, True))
        _announce(settings, plain, whole)
        supervisor.ready()
        if show is not None:
            show(plain["pad"] if plain["pad"] == whole["pad"] else _redirect(settings, whole["pad"]))
        while not stop.is_set():
            supervisor.ping()
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), PING_SECONDS)
        supervisor.stopping()


def _announce(settings: GatewaySettings, plain: dict[Role, str], whole: dict[Role, str]) -> None:
    """Tokens go to a private file and to a terminal, never to a log."""
    path = settings.state / "links.txt"
    state.write(path, "".join(f"{role:9}{link}\n" for role, link in whole.items()).encode())
    log.info("the links with their tokens are in %s", path)
    log.info("ready: pad=%s", plain["pad"])
    for role, link in (whole if sys.stdout.isatty() else plain).items():
        print(f"  {role:9}{link}", flush=True)


def _redirect(settings: GatewaySettings, link: str) -> str:
    """A private file that sends a browser on. Every user of the machine can read a browser's command line."""
    path = settings.state / "open.html"
    state.write(path, _REDIRECT.format(link=html.escape(link)).encode())
    return path.resolve().as_uri()


def _reload(gateway: Gateway, supervisor: Supervisor) -> None:
    supervisor.reloading()
    try:
        gateway.reload()
        log.info("reloaded the lists")
    except (OSError, ValueError) as error:
        log.error("keeping the old lists: %s", error)
    supervisor.ready()
