import asyncio
from contextlib import closing
from types import SimpleNamespace

import zmq
import zmq.asyncio

from inkbus.clients.web import feed
from inkbus.clients.web.daemon_socket import DaemonSocket
from inkbus.protocol.codec import encode
from inkbus.protocol.replies import Ink
from inkbus.protocol.topics import topic
from tests.support.websocket import run


def test_a_canvas_whose_closing_was_never_heard_is_dropped_and_a_quiet_one_is_not(short_folder, monkeypatch):
    async def publish(proxy):
        """As a proxy does whose daemon for `lost` has died."""
        while True:
            prefix = await proxy.recv()
            names = {b"\x01ink/": ["lost", "quiet"], b"\x01ink/quiet/": ["quiet"]}.get(prefix, [])
            for name in names:
                await proxy.send_multipart(
                    [topic("ink", name), encode(Ink(canvas=name, epoch="e", seq=1, strokes=[]))]
                )

    async def sleep(seconds):
        """A sweep's wait lasts until the test ends it."""
        await (waits.get() if seconds else asyncio.sleep(0))

    async def states():
        seen, address = asyncio.Queue(), f"ipc://{short_folder}/news"
        with (
            zmq.asyncio.Context() as context,
            context.socket(zmq.XPUB) as proxy,
            proxy.bind(address),
            closing(DaemonSocket(context, zmq.SUB, address, None)) as link,
        ):
            news = feed.Feed(link, lambda: seen.put_nowait(sorted(news.canvases)))
            tasks = [asyncio.create_task(job) for job in (publish(proxy), news.listen())]
            found = [await seen.get() for _ in range(2)]
            tasks.append(asyncio.create_task(news.sweep()))
            found.append(await seen.get())
            waits.put_nowait(None)
            found.append(await seen.get())
            for task in tasks:
                task.cancel()
            return found

    waits = asyncio.Queue()
    monkeypatch.setattr(feed, "QUIET_SECONDS", 1e-9)
    monkeypatch.setattr(feed, "asyncio", SimpleNamespace(sleep=sleep))
    assert run(states()) == [["lost"], ["lost", "quiet"], ["lost", "quiet"], ["quiet"]]


def test_the_daemon_is_watched_by_the_kernel_and_sent_no_heartbeats():
    """libzmq can abort when it answers a heartbeat after it was stopped for a while."""
    with (
        zmq.asyncio.Context() as context,
        closing(DaemonSocket(context, zmq.DEALER, "inproc://nobody", None)) as link,
    ):
        assert (link.socket.heartbeat_ivl, link.socket.tcp_keepalive) == (0, 1)
        assert 0 < link.socket.tcp_keepalive_idle <= 30
