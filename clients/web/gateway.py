"""Admits each WebSocket, and gives it the relay and the wall that its role allows."""

import asyncio
import secrets
from collections import Counter
from contextlib import closing
from functools import partial

import zmq
import zmq.asyncio
from aiohttp import WSCloseCode, web

from inkbus.clients.web import relay
from inkbus.clients.web.access import Access
from inkbus.clients.web.curation import Curation
from inkbus.clients.web.lists import read_names, read_unfit
from inkbus.clients.web.messages import Hangup, Hello, Moderate, Welcome
from inkbus.clients.web.page import Fields, Page, parsed
from inkbus.clients.web.settings import Settings
from inkbus.clients.web.uplink import Uplink
from inkbus.clients.web.wall import Wall
from inkbus.protocol.errors import Code, ProtocolError

MAX_PAGES = 128
"""Each takes five file descriptors, of the 1,024 that a process usually has."""
SPARE_PAGES = 8
"""More, for walls and operators alone, so that pads cannot keep them out."""
MAX_UNNAMED = 32
"""Connections from one address that have yet to say hello. They take no page's place."""
HELLO_SECONDS = 5.0
KIOSK_GRACE = 1.0
"""Seconds after its pause in which a page is left to clear by itself."""


class Gateway:
    def __init__(self, settings: Settings, context: zmq.asyncio.Context) -> None:
        self._settings = settings
        self._context = context
        self._pages: set[Page] = set()
        self._unnamed: Counter[str | None] = Counter()
        self._pads: dict[str, Page] = {}
        self._read_lists()
        for address in settings.listen, settings.publish:
            self._link(zmq.SUB, address).close()  # A bad address stops the start, not the first page.
        self.access = Access(settings.state, settings.network, kiosk=settings.pause is not None)
        self._wall = Wall(
            settings.state / "wall.json",
            partial(self._link, zmq.SUB, settings.publish),
            lambda: self._curation,
        )

    def reload(self) -> None:
        """Read the lists again. If one is broken this raises, and the old ones stay."""
        self._read_lists()
        self._wall.wake()

    async def connect(self, request: web.Request) -> web.StreamResponse:
        if self._unnamed[request.remote] >= MAX_UNNAMED:
            raise web.HTTPTooManyRequests(text="too many connections from this address have not said hello")
        page = Page()
        try:
            code = await self._admit(page, await self._greet(page, request))
            await asyncio.wait_for(page.socket.close(code=code), HELLO_SECONDS)
        except (ConnectionError, TimeoutError):
            # Closing politely would wait for a page that does not read.
            if request.transport is not None:
                request.transport.abort()
        return page.socket

    def dismiss_all(self) -> None:
        for page in self._pages:
            page.dismiss(WSCloseCode.GOING_AWAY)

    async def _greet(self, page: Page, request: web.Request) -> Hello | None:
        self._unnamed[request.remote] += 1
        try:
            await page.socket.prepare(request)
            async with asyncio.timeout(HELLO_SECONDS):
                return parsed(await page.receive(), Hello)
        except ProtocolError:
            return None
        finally:
            self._unnamed -= Counter([request.remote])

    async def _admit(self, page: Page, hello: Hello | None) -> int:
        """Serve a page that may be served. Returns the code to hang up with."""
        if hello is None:
            return WSCloseCode.POLICY_VIOLATION
        role = self.access.role(hello.token)
        if role not in (hello.page, "operator"):
            return Hangup.REFUSED
        if len(self._pages) >= MAX_PAGES + (0 if hello.page == "pad" else SPARE_PAGES):
            return WSCloseCode.TRY_AGAIN_LATER
        teach = hello.page == "pad" and role == "operator" and self._settings.pause is None
        self._pages.add(page)
        try:
            await page.send(Welcome(teach=teach, pause=self._settings.pause, names=self._curation.names))
            with closing(self._link(zmq.DEALER, self._settings.listen)) as link:
                if hello.page == "pad":
                    await self._serve_pad(page, link, hello.secret or secrets.token_hex(), teach)
                else:
                    await self._serve_wall(page, link, hello.page == "operator")
        finally:
            self._pages.remove(page)
        return page.dismissal.result()

    async def _serve_pad(self, page: Page, link: Uplink, secret: str, teach: bool) -> None:
        canvas = relay.canvas_name(secret)
        allowed = relay.TEACHING if teach else relay.DRAWING
        pad = relay.Relay(page, link, allowed, canvas, lambda: self._curation)
        jobs = [page.answer(pad.forward), pad.pass_replies(), pad.pass_changes(), pad.beat()]
        if self._settings.pause is not None:
            jobs.append(pad.close_after(self._settings.pause + KIOSK_GRACE))
        # The same secret again is a page whose last connection died unnoticed, or a copy of its tab.
        before, self._pads[canvas] = self._pads.get(canvas), page
        if before is not None:
            before.dismiss(Hangup.REPLACED)
        try:
            await page.run(*jobs)
        finally:
            if self._pads.get(canvas) is page:
                del self._pads[canvas]
                await pad.close()

    async def _serve_wall(self, page: Page, link: Uplink, operator: bool) -> None:
        fetcher = relay.Relay(page, link, relay.WATCHING, "", lambda: self._curation)

        async def handle(request: Fields) -> None:
            if request.get("type") != "moderate":
                await fetcher.forward(request)
            elif operator:
                self._wall.moderate(parsed(request, Moderate))
            else:
                raise ProtocolError(Code.FORBIDDEN, "type: only the operator may moderate", "type")

        await page.run(
            page.answer(handle), fetcher.pass_replies(), link.follow(), self._wall.show(page, operator)
        )

    def _link(self, kind: int, address: str) -> Uplink:
        return Uplink(self._context, kind, address, self._settings.key)

    def _read_lists(self) -> None:
        given = self._settings
        names = read_names(given.names) if given.names else {}
        self._curation = Curation(read_unfit(given.unfit), names)
