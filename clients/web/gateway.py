"""Admits each WebSocket, and gives it the relay, the wall and the game that its role allows."""

import asyncio
import logging
import secrets
from collections import Counter
from contextlib import closing, suppress
from functools import partial

import zmq
import zmq.asyncio
from aiohttp import WSCloseCode, web

from inkbus.clients.web.access import Access, Role
from inkbus.clients.web.daemon_calls import DaemonCalls
from inkbus.clients.web.daemon_socket import DaemonSocket
from inkbus.clients.web.game import Game
from inkbus.clients.web.list_check import remarks
from inkbus.clients.web.lists import DEFAULT_UNFIT, Lists
from inkbus.clients.web.messages import Fields, Hangup, Hello, Moderate, Round, Welcome, parsed
from inkbus.clients.web.metrics import GatewayMetrics
from inkbus.clients.web.page import PageSocket
from inkbus.clients.web.relay import PageRelay, pad_name
from inkbus.clients.web.result_filter import ResultFilter
from inkbus.clients.web.rights import DRAWING, TEACHING, WATCHING, Rights
from inkbus.clients.web.settings import GatewaySettings
from inkbus.clients.web.wall import Wall
from inkbus.protocol.errors import Code, ProtocolError

log = logging.getLogger(__name__)

MAX_PAGES = 128
SPARE_PAGES = 8
"""More, for walls and operators alone, so that pads cannot keep them out."""
DESCRIPTORS = 4 * (MAX_PAGES + SPARE_PAGES) + 100
"""What the gateway needs beside its connections: most are for each page's socket to the daemon."""
MAX_UNNAMED = 32
"""Connections from one address that have yet to say hello. They take no page's place."""
HELLO_SECONDS = 5.0
KIOSK_GRACE = 1.0
"""Seconds after its pause in which a page is left to clear by itself."""


class Gateway:
    def __init__(self, settings: GatewaySettings, context: zmq.asyncio.Context) -> None:
        self.settings = settings
        self.pages: dict[PageSocket, int] = {}
        """Each with the descriptor of its connection."""
        self.metrics = GatewayMetrics(lambda: len(self.pages))
        self._context = context
        self._unnamed: Counter[str | None] = Counter()
        self._pads: dict[str, PageRelay] = {}
        self._lists_are_new = asyncio.Event()
        self._read_lists()
        self._connect(zmq.SUB, settings.publish).close()  # A bad address stops the start, not the first wall.
        self.access = Access(settings.state, settings.network, kiosk=settings.pause is not None)
        subscribe = partial(self._connect, zmq.SUB, settings.publish)
        self._wall = Wall(settings.state / "wall.json", subscribe, lambda: self._results)
        self._game = settings.game and Game(settings.game, self.metrics)
        self._own_socket = self._connect(zmq.DEALER, settings.listen)
        self.calls = DaemonCalls(self._own_socket)

    async def run(self) -> None:
        await asyncio.gather(self.calls.run(), self._check_lists())

    def close(self) -> None:
        self._own_socket.close()

    def reload(self) -> None:
        """Read the lists again. If one is broken this raises, and the old ones stay."""
        self._read_lists()
        self._wall.wake()

    def rights(self, role: Role) -> Rights:
        types = WATCHING if role == "wall" else TEACHING if self.access.may_teach(role) else DRAWING
        return Rights(types, lambda: self._results)

    async def connect(self, request: web.Request) -> web.StreamResponse:
        if self._unnamed[request.remote] >= MAX_UNNAMED:
            raise web.HTTPTooManyRequests(text="too many connections from this address have not said hello")
        page = PageSocket()
        try:
            code = await self._admit(page, await self._greet(page, request))
            await asyncio.wait_for(page.socket.close(code=code), HELLO_SECONDS)
        except (ConnectionError, TimeoutError):
            # Closing politely would wait for a page that does not read.
            if request.transport is not None:
                request.transport.abort()
        return page.socket

    def dismiss_all(self) -> None:
        for page in self.pages:
            page.dismiss(WSCloseCode.GOING_AWAY)

    async def _greet(self, page: PageSocket, request: web.Request) -> Hello | None:
        self._unnamed[request.remote] += 1
        try:
            await page.socket.prepare(request)
            async with asyncio.timeout(HELLO_SECONDS):
                return parsed(await page.receive(), Hello)
        except ProtocolError:
            return None
        finally:
            self._unnamed -= Counter([request.remote])

    async def _admit(self, page: PageSocket, hello: Hello | None) -> int:
        """Serve a page that may be served. Returns the code to hang up with."""
        if hello is None:
            return WSCloseCode.POLICY_VIOLATION
        role = self.access.role(hello.token)
        if role is None or role not in (hello.page, "operator"):
            return Hangup.REFUSED
        if len(self.pages) >= MAX_PAGES + (0 if hello.page == "pad" else SPARE_PAGES):
            return WSCloseCode.TRY_AGAIN_LATER
        teach, names = hello.page == "pad" and self.access.may_teach(role), self._lists.names
        self.pages[page] = page.descriptor
        try:
            await page.send(
                Welcome(teach=teach, pause=self.settings.pause, names=names, language=self._lists.language)
            )
            with closing(self._connect(zmq.DEALER, self.settings.listen)) as daemon:
                if hello.page == "pad":
                    await self._serve_pad(page, daemon, role, pad_name(hello.secret or secrets.token_hex()))
                else:
                    await self._serve_wall(page, daemon, hello.page == "operator")
        finally:
            del self.pages[page]
        return page.dismissal.result()

    async def _serve_pad(self, page: PageSocket, daemon: DaemonSocket, role: Role, name: str) -> None:
        pad = PageRelay(page, daemon, self.rights(role), name)

        async def handle(request: Fields) -> None:
            match request.get("type"), self._game:
                case "active", _:
                    pad.note_activity()
                case "play", Game() as game:
                    known = await self.calls.describe()
                    await page.reply(request, game.plan(self._lists.prompts, known, self._results))
                case "round", Game() as game:
                    await page.reply(request, await game.record(parsed(request, Round), self._lists.prompts))
                case _:
                    await pad.forward(request)

        jobs = [page.answer(handle), pad.pass_replies(), pad.pass_changes(), pad.beat()]
        if self.settings.pause is not None:
            jobs.append(pad.close_after(self.settings.pause + KIOSK_GRACE))
        # The same secret again is a page whose last connection died unnoticed, or a copy of its tab.
        before, self._pads[name] = self._pads.get(name), pad
        if before is not None:
            pad.canvases |= before.canvases
            before.page.dismiss(Hangup.REPLACED)
        try:
            await page.run(*jobs)
        finally:
            if self._pads.get(name) is pad:
                del self._pads[name]
                await pad.close_canvases()

    async def _serve_wall(self, page: PageSocket, daemon: DaemonSocket, operator: bool) -> None:
        fetcher = PageRelay(page, daemon, self.rights("wall"))

        async def handle(request: Fields) -> None:
            if request.get("type") != "moderate":
                await fetcher.forward(request)
            elif operator:
                await self._wall.moderate(parsed(request, Moderate))
            else:
                raise ProtocolError(Code.FORBIDDEN, "type: only the operator may moderate", "type")

        await page.run(
            page.answer(handle), fetcher.pass_replies(), daemon.follow(), self._wall.show(page, operator)
        )

    def _connect(self, kind: int, address: str) -> DaemonSocket:
        return DaemonSocket(self._context, kind, address, self.settings.key)

    def _read_lists(self) -> None:
        given = self.settings
        self._lists = Lists.read(given.unfit, given.names, given.game.prompts if given.game else None)
        self._results = ResultFilter(self._lists.unfit, self._lists.names, given.unfit != DEFAULT_UNFIT)
        self._lists_are_new.set()

    async def _check_lists(self) -> None:
        """Only the daemon knows the labels, so this waits for it."""
        while True:
            await self._lists_are_new.wait()
            await self.calls.up.wait()
            with suppress(ProtocolError):
                known = await self.calls.describe()
                self._lists_are_new.clear()
                for remark in await asyncio.to_thread(remarks, self._lists, known, self._results):
                    log.info("%s", remark)
            await asyncio.sleep(0.5)
