"""What each wall and operator is sent. A slow one skips to the latest, so nothing queues up for it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from inkbus.clients.web.curation import Curation
from inkbus.clients.web.feed import Feed
from inkbus.clients.web.messages import Daemon, Moderate, Moderation
from inkbus.clients.web.moderation import Choices
from inkbus.clients.web.page import HEARTBEAT_SECONDS, Page
from inkbus.clients.web.uplink import Uplink
from inkbus.protocol.replies import Closed, Ink, Recognition, Retrieval, Update
from inkbus.protocol.requests import Message

FRAME_SECONDS = 0.03


class Wall:
    def __init__(self, path: Path, subscribe: Callable[[], Uplink], curation: Callable[[], Curation]) -> None:
        self._path = path
        self._subscribe = subscribe
        self._curation = curation
        self._choices = Choices.read(path)
        self._viewers: set[asyncio.Event] = set()
        self._feed: Feed | None = None
        self._feeding: list[asyncio.Task[None]] = []

    def moderate(self, request: Moderate) -> None:
        self._choices = self._choices.after(request)
        if self._feed is not None:
            self._feed.want_retrieval(self._choices.icons)
        self.wake()
        self._choices.write(self._path)

    def wake(self) -> None:
        for viewer in self._viewers:
            viewer.set()

    async def show(self, page: Page, operator: bool) -> None:
        changed, view = asyncio.Event(), _View(operator)
        feed = self._join(changed)
        try:
            while True:
                await asyncio.sleep(FRAME_SECONDS)
                changed.clear()
                for message in view.differences(feed, self._choices, self._curation()):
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
            feed.want_retrieval(self._choices.icons)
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
        self._rules: tuple[Choices, Curation] | None = None
        self._told: dict[str, dict[type, Update]] = {}

    def differences(self, feed: Feed, choices: Choices, curation: Curation) -> Iterator[Message]:
        yield Daemon(up=feed.link.up)
        if self._rules != (choices, curation):
            if self._rules and (self._rules[0].icons, self._rules[1]) != (choices.icons, curation):
                yield from self._closing(list(self._told))
            self._rules = choices, curation
            yield Moderation(
                icons=choices.icons, hidden=list(choices.hidden.items()) if self._operator else []
            )
        kinds = Recognition, Retrieval if choices.icons and not self._operator else Ink
        visible = {
            name: live.updates
            for name, live in feed.canvases.items()
            if self._operator or choices.hidden.get(name) != live.epoch
        }
        yield from self._closing([name for name in self._told if name not in visible])
        for name, updates in visible.items():
            told = self._told.setdefault(name, {})
            for kind in kinds:
                if kind in updates and updates[kind] is not told.get(kind):
                    told[kind] = updates[kind]
                    yield curation.apply(told[kind])

    def _closing(self, names: list[str]) -> Iterator[Closed]:
        for name in names:
            del self._told[name]
            yield Closed(canvas=name)
