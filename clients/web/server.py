"""The HTTP side: the static pages, their security headers, and the checks on Host and Origin."""

import errno
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import zmq.asyncio
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from inkbus.clients.web.access import PATHS
from inkbus.clients.web.gateway import Gateway
from inkbus.clients.web.settings import Settings

STATIC = Path(__file__).with_name("static")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; frame-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@asynccontextmanager
async def serving(settings: Settings) -> AsyncIterator[tuple[Gateway, int]]:
    """The running gateway, and the port that it got."""
    with zmq.asyncio.Context() as context:
        gateway = Gateway(settings, context)
        runner = web.AppRunner(
            _application(gateway), access_log=None, shutdown_timeout=2, keepalive_timeout=15
        )
        await runner.setup()
        try:
            await _bind(runner, gateway.access.interface, settings)
            yield gateway, runner.addresses[0][1]
        finally:
            await runner.cleanup()


async def _bind(runner: web.AppRunner, interface: str | None, settings: Settings) -> None:
    tls = _tls(settings.certificate) if settings.certificate else None
    try:
        await web.TCPSite(runner, interface, settings.port, ssl_context=tls).start()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        if not settings.any_port:
            raise OSError(f"port {settings.port} is in use; choose another with --port") from None
        await web.TCPSite(runner, interface, 0, ssl_context=tls).start()


def _application(gateway: Gateway) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get(hdrs.HOST, "").lower()
        if not gateway.access.answers_to(re.sub(r":\d+\Z", "", host).strip("[]")):
            raise web.HTTPMisdirectedRequest(text="inkbus does not answer to this host name; see --network")
        # Browsers always send Origin with a WebSocket. A proxy in front may be the one that speaks HTTPS.
        if request.headers.get(hdrs.ORIGIN) not in (None, f"{request.scheme}://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text="inkbus answers only its own pages")
        return await handler(request)

    async def page(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(
            STATIC / ("pad/pad.html" if request.path == PATHS["pad"] else "wall/wall.html")
        )

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    async def dismiss(_: web.Application) -> None:
        gateway.dismiss_all()

    application = web.Application(middlewares=[guard])
    application.add_routes([web.get(path, page) for path in PATHS.values()])
    application.add_routes([web.get("/socket", gateway.connect), web.static("/static", STATIC)])
    application.on_response_prepare.append(add_headers)
    application.on_shutdown.append(dismiss)
    return application


def _tls(certificate: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate)
    except OSError as error:
        raise ValueError(f"{certificate}: not a PEM file with a certificate and its key: {error}") from None
    return context
