"""What each wall and operator is sent. A slow one skips to the latest, so nothing queues up for it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from inkbus.clients.web import state
from inkbus.clients.web.daemon_socket import DaemonSocket
from inkbus.clients.web.feed import Feed
from inkbus.clients.web.messages import DaemonState, Moderate, Moderation
from inkbus.clients.web.moderation import Moderator
from inkbus.clients.web.page import HEARTBEAT_SECONDS, PageSocket
from inkbus.clients.web.result_filter import ResultFilter
from inkbus.protocol.errors import Code, ProtocolError
from inkbus.protocol.replies import Closed, Ink, Recognition, Retrieval, Update
from inkbus.protocol.requests import Message

FRAME_SECONDS = 0.03


class Wall:
    def __init__(
        self, path: Path, subscribe: Callable[[], DaemonSocket], results: Callable[[], ResultFilter]
    ) -> None:
        self._path = path
        self._subscribe = subscribe
        self._results = results
        self._moderator = Moderator.read(path)
        self._storing = asyncio.Lock()
        self._viewers: set[asyncio.Event] = set()
        self._feed: Feed | None = None
        self._feeding: list[asyncio.Task[None]] = []

    async def moderate(self, request: Moderate) -> None:
        feed = self._feed
        live = feed and feed.canvases.get(request.canvas or "")
        self._moderator.apply(request, live.ink if live else None)
        if feed is not None:
            feed.want_retrieval(self._moderator.icons)
        self.wake()
        try:
            async with self._storing:
                await asyncio.to_thread(state.write, self._path, msgspec.json.encode(self._moderator))
        except OSError as error:
            message = f"this holds only until the gateway restarts, as it cannot be stored: {error.strerror}"
            raise ProtocolError(Code.STORAGE, message) from None

    def wake(self) -> None:
        for viewer in self._viewers:
            viewer.set()

    async def show(self, page: PageSocket, operator: bool) -> None:
        changed, view = asyncio.Event(), _View(operator)
        feed = self._join(changed)
        try:
            while True:
                await asyncio.sleep(FRAME_SECONDS)
                changed.clear()
                for message in view.differences(feed, self._moderator, self._results()):
                    await page.send(message)
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await changed.wait()
        finally:
            self._leave(changed, feed)

    def _join(self, viewer: asyncio.Event) -> Feed:
        """The daemon has a subscriber only while somebody looks."""
        if self._feed is None:
            feed = self._feed = Feed(self._subscribe(), self.wake)
            feed.want_retrieval(self._moderator.icons)
            self._feeding = [
                asyncio.create_task(job()) for job in (feed.listen, feed.follow_daemon, feed.sweep)
            ]
        self._viewers.add(viewer)
        return self._feed

    def _leave(self, viewer: asyncio.Event, feed: Feed) -> None:
        self._viewers.remove(viewer)
        if not self._viewers:
            for task in self._feeding:
                task.cancel()
            feed.link.close()
            self._feed = None


class _View:
    """What one page has been told."""

    def __init__(self, operator: bool) -> None:
        self._operator = operator
        self._look: tuple[bool, ResultFilter] | None = None
        self._moderation: Moderation | None = None
        self._told: dict[str, dict[type, Update]] = {}

    def differences(self, feed: Feed, moderator: Moderator, results: ResultFilter) -> Iterator[Message]:
        yield DaemonState(up=feed.link.up)
        icons = moderator.icons and not self._operator
        if self._look != (icons, results):
            self._look = icons, results
            yield from self._closing(list(self._told))
        # Until its ink has come, nobody knows whether a canvas is hidden. The updates are copied, so that
        # none which comes while these are being sent is shown unjudged.
        inks = {name: live.ink for name, live in feed.canvases.items() if live.ink is not None}
        latest = {name: dict(feed.canvases[name].updates) for name in inks}
        hidden = {name: ink.epoch for name, ink in inks.items() if moderator.hides(ink)}
        blocked = [name for name in inks if moderator.blocks(name)]
        moderation = Moderation(icons=moderator.icons, hidden=[], blocked=[], unfit={})
        if self._operator:
            moderation.hidden, moderation.blocked = list((moderator.hidden | hidden).items()), blocked
            for name, updates in latest.items():
                if isinstance(guess := updates.get(Recognition), Recognition) and (
                    unfit := results.unfit(guess)
                ):
                    moderation.unfit[name] = unfit
        else:
            latest = {
                name: each for name, each in latest.items() if name not in hidden and name not in blocked
            }
        if moderation != self._moderation:
            self._moderation = moderation
            yield moderation
        yield from self._closing([name for name in self._told if name not in latest])
        for name, updates in latest.items():
            told = self._told.setdefault(name, {})
            for kind in Recognition, Retrieval if icons else Ink:
                if kind in updates and updates[kind] is not told.get(kind):
                    told[kind] = updates[kind]
                    yield results.apply(told[kind])

    def _closing(self, names: list[str]) -> Iterator[Closed]:
        for name in names:
            del self._told[name]
            yield Closed(canvas=name)
