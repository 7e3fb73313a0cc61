"""Each feature through each interface, on raw drawings of the usual size, ten times it and sixty times."""

import asyncio
import inspect
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from itertools import count
from time import perf_counter
from typing import Any

import aiohttp
import numpy as np

from benchmarks.common import arguments, heading, quickdraw, row
from inkbus.clients import AsyncClient, Client
from inkbus.models import Model
from inkbus.models.retrieval import Index, builtin
from tests.support.daemon import Daemon
from tests.support.gateway import Gateway
from tests.support.wire import Wire

SIZES = {1: 60, 10: 15, 60: 4}
"""How many drawings lie on one canvas, and how many such canvases are timed."""
Strokes = list[list[list[float]]]


async def done(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


class Library:
    def __init__(self) -> None:
        self.model, self.icons = Model.load().teachable(), Index.open(builtin.folder("icons"))
        self.canvas = self.model.canvas()
        self.clear, self.recognize = self.canvas.clear, self.model.recognize
        self.teach, self.forget, self.search = self.model.teach, self.model.forget, self.icons.search

    def add_stroke(self, points: list[Any]) -> None:
        self.last = self.canvas.add_stroke(points)
        self.canvas.recognize()

    def undo(self) -> None:
        self.canvas.erase(self.last)
        self.canvas.recognize()


class Python:
    """Either client."""

    def __init__(self, client: Any, canvas: Any) -> None:
        self.clear, self.add_stroke, self.undo = canvas.clear, canvas.add_stroke, canvas.undo
        self.recognize, self.teach, self.forget = client.recognize, client.teach, client.forget
        self.search = lambda strokes: client.search(strokes, indexes=["icons"])


class Messages:
    """The wire, or the gateway's WebSocket."""

    def __init__(self, send: Callable[[dict[str, Any]], Any], receive: Callable[[], Any]) -> None:
        self.send, self.receive, self.seq, self.ids = send, receive, count(1), count()

    async def ask(self, reply: str, **message: Any) -> None:
        await done(self.send(message | {"id": next(self.ids)}))
        while (answer := await done(self.receive()))["type"] != reply:
            assert answer["type"] != "error", answer

    def change(self, type: str, **fields: Any) -> Awaitable[None]:
        seq = next(self.seq)
        return self.ask("recognition", type=type, canvas="bare", seq=seq, stroke=seq, **fields)

    def clear(self) -> Awaitable[None]:
        return self.change("clear")

    def add_stroke(self, points: list[Any]) -> Awaitable[None]:
        return self.change("stroke", points=points)

    def undo(self) -> Awaitable[None]:
        return self.change("undo")

    def recognize(self, strokes: Strokes) -> Awaitable[None]:
        return self.ask("recognition", type="recognize", strokes=strokes)

    def search(self, strokes: Strokes) -> Awaitable[None]:
        return self.ask("retrieval", type="recognize", strokes=strokes, indexes=["icons"])

    def teach(self, label: str, strokes: Strokes) -> Awaitable[None]:
        return self.ask("taught", type="teach", label=label, strokes=strokes)

    def forget(self, label: str) -> Awaitable[None]:
        return self.ask("forgotten", type="forget", label=label)


async def interfaces(stack: AsyncExitStack) -> dict[str, Any]:
    daemon = stack.enter_context(Daemon())
    gateway, wire = stack.enter_context(Gateway(daemon)), stack.enter_context(Wire(daemon.listen))
    blocking = stack.enter_context(Client(daemon.listen))
    awaiting = await stack.enter_async_context(AsyncClient(daemon.listen))
    session = await stack.enter_async_context(aiohttp.ClientSession())
    socket = await stack.enter_async_context(session.ws_connect(f"{gateway.url}/socket", origin=gateway.url))
    bare = Messages(lambda message: wire.send(**message), wire.receive)
    web = Messages(socket.send_json, socket.receive_json)
    await web.ask("welcome", type="hello", page="pad", token=gateway.token("operator"))
    while not (await socket.receive_json()).get("up"):
        pass
    for each in bare, web:
        await each.ask("opened", type="open", canvas="bare", epoch="e")
    return {
        "Library": Library(),
        "Wire": bare,
        "Client": Python(blocking, blocking.open("blocking")),
        "asyncio": Python(awaiting, await awaiting.open("awaiting")),
        "Gateway": web,
    }


async def features(through: Any, strokes: Strokes) -> dict[str, float]:
    await done(through.clear())
    for points in strokes[:-1]:
        await done(through.add_stroke(points))
    # The gateway reads a page more slowly once it has sent a burst, as this just has.
    await asyncio.sleep(len(strokes) / 400)
    seconds = {}
    for name, call, given in (
        ("Last stroke", through.add_stroke, [strokes[-1]]),
        ("Undo", through.undo, []),
        ("Whole drawing", through.recognize, [strokes]),
        ("Search the icons", through.search, [strokes]),
        ("Teach", through.teach, ["mine", strokes]),
        ("Forget", through.forget, ["mine"]),
    ):
        start = perf_counter()
        await done(call(*given))
        seconds[name] = perf_counter() - start
    return seconds


async def measure(drawings: list[Strokes]) -> None:
    rng = np.random.default_rng(0)
    async with AsyncExitStack() as stack:
        ways = await interfaces(stack)
        for through in ways.values():
            await features(through, drawings[0])
        heading("Median ms", "Points", *ways)
        for size, repeats in SIZES.items():
            seconds, points = defaultdict(lambda: defaultdict(list)), []
            for _ in range(repeats):
                strokes = [stroke for i in rng.choice(len(drawings), size) for stroke in drawings[i]]
                points.append(sum(map(len, strokes)))
                for way, through in ways.items():
                    for name, taken in (await features(through, strokes)).items():
                        seconds[name][way].append(taken)
            for name, each in seconds.items():
                row(name, f"{np.median(points):,.0f}", *(f"{1e3 * np.median(each[way]):.2f}" for way in ways))


if __name__ == "__main__":
    raw = quickdraw(arguments(__doc__).parse_args().data, "raw")
    asyncio.run(measure([[stroke.tolist() for stroke in drawing.strokes] for drawing in raw]))
