"""The HTTP API: the time of a request by what its body is, and what slow files do to quick requests."""

import asyncio
import json
from time import perf_counter

import aiohttp
import numpy as np

from benchmarks.common import heading, row
from inkbus.cli.samples import SAMPLES
from inkbus.clients import Client
from tests.support.daemon import Daemon
from tests.support.drawing_files import png, svg
from tests.support.gateway import Gateway

REPEATS = 40
PAUSE = 0.004
"""Between requests, which keeps one address within its rate."""


def houses(number: int, copies: int) -> list[list[tuple[float, float]]]:
    """Each is a little different, so that no cache knows it."""
    rng = np.random.default_rng(number)
    strokes = (np.array(stroke) + rng.normal(0, 2, (len(stroke), 2)) for stroke in SAMPLES["house"] * copies)
    return [stroke.round(1).tolist() for stroke in strokes]


def as_json(strokes: list[list[tuple[float, float]]]) -> bytes:
    return json.dumps({"strokes": strokes}).encode()


async def measure(url: str, client: Client) -> None:
    async def timed(path: str, body: bytes) -> float:
        await asyncio.sleep(PAUSE + len(body) / 2**20)
        start = perf_counter()
        async with session.post(f"{url}/v1/{path}", data=body) as response:
            assert response.status == 200, await response.text()
            await response.read()
        return 1e3 * (perf_counter() - start)

    async def report(name: str, path: str, bodies: list[bytes]) -> None:
        first, *times = [await timed(path, body) for body in bodies]
        row(name, f"{len(bodies[0]):,}", *(f"{ms:.2f}" for ms in (first, np.median(times), max(times))))

    async def send_pictures() -> None:
        while True:
            await timed("recognize", picture)

    def direct(number: int) -> float:
        strokes, start = houses(number, 1), perf_counter()
        client.recognize(strokes)
        return 1e3 * (perf_counter() - start)

    heading("Request", "Bytes", "First, ms", "Median, ms", "Most, ms")
    first, *times = map(direct, range(1000, 1000 + REPEATS))
    row(
        "The Python client, for comparison",
        "",
        *(f"{ms:.2f}" for ms in (first, np.median(times), max(times))),
    )
    async with aiohttp.ClientSession() as session:
        for name, path, encode, copies in (
            ("JSON", "recognize", as_json, 1),
            ("JSON, 400 times the ink", "recognize", as_json, 400),
            ("SVG", "recognize", svg, 1),
            ("SVG, 100 times the ink", "recognize", svg, 100),
            ("PNG", "recognize", png, 1),
            ("Search, JSON", "search?indexes=icons", as_json, 1),
        ):
            await report(name, path, [encode(houses(n, copies)) for n in range(REPEATS)])
        picture = png(houses(0, 1))
        background = asyncio.create_task(send_pictures())
        await report("JSON, beside PNGs", "recognize", [as_json(houses(n, 1)) for n in range(100, 300)])
        background.cancel()


if __name__ == "__main__":
    with Daemon() as daemon, Gateway(daemon) as gateway, Client(daemon.listen) as client:
        asyncio.run(measure(gateway.url, client))
