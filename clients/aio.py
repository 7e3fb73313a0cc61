"""The clients for asyncio. They have the blocking ones' calls, to be awaited."""

import asyncio
import select
from collections.abc import AsyncIterator, Callable
from contextlib import closing, suppress
from typing import Any, Self, cast

import zmq

from inkbus.clients.canvas import BaseCanvas
from inkbus.clients.client import BaseClient
from inkbus.clients.link import BaseLink, Steps, T
from inkbus.clients.subscriber import BaseSubscriber
from inkbus.protocol.fields import Example
from inkbus.protocol.replies import Update

_SELECT_SECONDS = 0.05


class AsyncLink(BaseLink):
    """Any number of tasks may wait on it. The loop watches its socket while one does."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._descriptor = cast(int, self.socket.getsockopt(zmq.FD))
        self._waiting: dict[asyncio.Event, Callable[[], bool]] = {}
        self._selecting: asyncio.Task[None] | None = None

    async def run(self, begin: Callable[[], Steps[T]]) -> T:
        try:
            with closing(begin()) as steps:
                while True:
                    await self._until(*next(steps))
        except StopIteration as end:
            return cast(T, end.value)
        finally:
            # The descriptor signals edges only, and any use of the socket may have swallowed one.
            self._look()

    def close(self) -> None:
        for event in list(self._waiting):
            self._wake(event)
        super().close()

    async def _until(self, done: Callable[[], bool], seconds: float) -> None:
        loop, event = asyncio.get_running_loop(), asyncio.Event()
        if not self._waiting:
            try:
                loop.add_reader(self._descriptor, self._look)
            except NotImplementedError:  # Windows' default loop.
                if self._selecting is None or self._selecting.done():
                    self._selecting = loop.create_task(self._select())
        self._waiting[event] = done
        timer = loop.call_later(seconds, self._wake, event)
        try:
            self._look()
            # Even with the answer at hand: a flood of updates must not starve the other tasks.
            await (asyncio.sleep(0) if event.is_set() else event.wait())
        finally:
            timer.cancel()
            self._wake(event)

    async def _select(self) -> None:
        while self._waiting:
            with suppress(OSError):  # The socket was closed meanwhile.
                await asyncio.to_thread(select.select, [self._descriptor], [], [], _SELECT_SECONDS)
            self._look()

    def _look(self) -> None:
        """Take in messages for as long as somebody waits for one."""
        while self._waiting:
            for event in [event for event, done in self._waiting.items() if done()]:
                self._wake(event)
            if not (self._waiting and self.receive(0)):
                return

    def _wake(self, event: asyncio.Event) -> None:
        if self._waiting.pop(event, None):
            event.set()
            if not self._waiting and self._selecting is None:
                asyncio.get_running_loop().remove_reader(self._descriptor)


class AsyncCanvas(BaseCanvas[AsyncLink]):
    """Made by `AsyncClient.open`."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            await self.close()


class AsyncClient(BaseClient[AsyncLink, AsyncCanvas]):
    """As `Client`. The tasks of one event loop may share it, and a call may be cancelled."""

    _link_type = AsyncLink
    _canvas_type = AsyncCanvas

    async def export(self, label: str | None = None) -> AsyncIterator[Example]:
        page = None
        while page := await self._next_page(label, page):
            for example in page.examples:
                yield example

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncSubscriber(BaseSubscriber[AsyncLink]):
    """As `Subscriber`. A cancelled `receive` loses no update."""

    _link_type = AsyncLink

    async def __aiter__(self) -> AsyncIterator[Update]:
        while update := await self.receive():
            yield update

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
