"""The HTTP side: the routes, their security headers, and the checks on Host and Origin."""

import asyncio
import re
import signal
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import zmq.asyncio
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from inkbus.clients.web.access import PATHS
from inkbus.clients.web.api import Api
from inkbus.clients.web.gateway import DESCRIPTORS, MAX_PAGES, Gateway
from inkbus.clients.web.listener import Listener, connection_limit, listen
from inkbus.clients.web.phrases import STATIC
from inkbus.clients.web.settings import GatewaySettings

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; frame-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
    "Vary": "Origin",
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Content-Encoding",
    "Access-Control-Allow-Private-Network": "true",
    "Access-Control-Max-Age": "600",
}


@asynccontextmanager
async def serving(settings: GatewaySettings) -> AsyncIterator[tuple[Gateway, int]]:
    """The running gateway, and the port that it got."""
    limit = connection_limit(settings.descriptors, DESCRIPTORS, least=2 * MAX_PAGES)
    tls = _tls(settings.certificate) if settings.certificate else None
    async with AsyncExitStack() as stack:
        gateway = Gateway(settings, stack.enter_context(zmq.asyncio.Context()))
        stack.callback(gateway.close)
        runner = web.AppRunner(
            _application(gateway), access_log=None, shutdown_timeout=2, keepalive_timeout=15
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        assert runner.server is not None
        socket = stack.enter_context(listen(gateway.access.interface, settings.port, settings.any_port))
        if settings.metrics is not None:
            stack.enter_context(gateway.metrics.serving(settings.metrics))
        listener = Listener(runner.server, tls, limit, lambda: set(gateway.pages.values()))
        for job in gateway.run(), listener.accept(socket):
            task = asyncio.create_task(job)
            task.add_done_callback(_stop_unless_cancelled)
            stack.push_async_callback(_cancel, task)
        yield gateway, socket.getsockname()[1]


def _stop_unless_cancelled(task: asyncio.Task[None]) -> None:
    """It has ended by a fault, and without it the gateway would be deaf yet seem well."""
    if not task.cancelled():
        signal.raise_signal(signal.SIGTERM)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


def _application(gateway: Gateway) -> web.Application:
    others = gateway.settings.origins

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get(hdrs.HOST, "").lower(), request.headers.get(hdrs.ORIGIN)
        if not gateway.access.answers_to(re.sub(r":\d+\Z", "", host).strip("[]")):
            raise web.HTTPMisdirectedRequest(text="inkbus does not answer to this host name; see --network")
        # Browsers always send Origin with a WebSocket. A proxy in front may be the one that speaks HTTPS.
        if origin not in (None, f"{request.scheme}://{host}", f"https://{host}", *others):
            raise web.HTTPForbidden(text="inkbus does not answer this site's pages; see --allow-origin")
        if request.method == hdrs.METH_OPTIONS and origin in others:
            return web.Response(status=204, headers=_PREFLIGHT)
        return await handler(request)

    async def page(request: web.Request) -> web.StreamResponse:
        name = "wall" if request.path != PATHS["pad"] else "game" if gateway.settings.game else "pad"
        return web.FileResponse(STATIC / name / f"{name}.html")

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)
        if (origin := request.headers.get(hdrs.ORIGIN)) in others:
            response.headers[hdrs.ACCESS_CONTROL_ALLOW_ORIGIN] = str(origin)

    async def dismiss(_: web.Application) -> None:
        gateway.dismiss_all()

    application = web.Application(middlewares=[guard])
    application.add_routes([web.get(path, page) for path in PATHS.values()])
    application.add_routes([web.get("/socket", gateway.connect), web.static("/static", STATIC)])
    application.add_routes(Api(gateway).routes())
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
