"""The limits on a page, against a gateway in this process, so that they can be set."""

import asyncio
import json
import time
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.clients.web import page, rate_limit
from inkbus.clients.web.server import serving
from inkbus.clients.web.settings import GatewaySettings
from tests.support.daemon import eventually
from tests.support.websocket import Socket, run


@pytest.fixture
def inside(daemon, tmp_path):
    stack = AsyncExitStack()
    settings = GatewaySettings(
        listen=daemon.listen, publish=daemon.publish, state=tmp_path, port=0, read_drawing=None
    )
    _, port = run(stack.enter_async_context(serving(settings)))
    yield SimpleNamespace(url=f"http://127.0.0.1:{port}")
    run(stack.aclose())


@pytest.mark.parametrize(("size", "taken"), [(0, 1024), (256 * 1024, 8)])
def test_a_page_that_floods_is_read_no_further_and_others_are(inside, monkeypatch, size, taken):
    """The clock stands still, so each page has its burst and no more."""

    async def sleep(seconds):
        if seconds:
            held.append(seconds)
            await released.wait()

    held, released = [], asyncio.Event()
    monkeypatch.setattr(rate_limit, "time", SimpleNamespace(monotonic=lambda: 0.0))
    monkeypatch.setattr(rate_limit, "asyncio", SimpleNamespace(sleep=sleep))
    with Socket(inside, "pad") as flood, Socket(inside, "pad") as other:
        for id in range(1, taken + 1):
            flood.send_text(json.dumps({"id": id}).ljust(size))
        flood.next("error", id=taken)
        eventually(lambda: held)
        assert held == [rate_limit.LEAST_BYTES / rate_limit.BYTES_PER_SECOND]  # Its hello.
        flood.send("late", id=0)
        assert other.sync(SAMPLES["sun"])["labels"][0]["label"] == "sun"
        run(_set(released))
        flood.next("error", id=0)


async def _set(event):
    event.set()


def test_a_page_that_stops_reading_is_dropped_with_its_canvas(inside, client, monkeypatch):
    def ask_without_reading():
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            stalled.send("recognize", strokes=SAMPLES["sun"][:1], top=300)
            other.sync(SAMPLES["sun"])

    monkeypatch.setattr(page, "HEARTBEAT_SECONDS", 3600)
    monkeypatch.setattr(page, "STALL_SECONDS", 0.1)
    with Socket(inside, "pad") as stalled, Socket(inside, "pad") as other:
        stalled.sync(SAMPLES["sun"])
        stalled.stop_reading()
        with pytest.raises(ConnectionError):
            ask_without_reading()
        eventually(lambda: client.describe().canvases == 1)
        assert other.sync(SAMPLES["sun"])["labels"][0]["label"] == "sun"
