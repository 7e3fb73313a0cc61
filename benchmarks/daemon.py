"""The daemon from outside: round trips beside a bare ZeroMQ echo, many pens at once, memory and start."""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from time import perf_counter
from typing import Any

import numpy as np
import zmq
from msgspec import msgpack

from benchmarks.common import Daemon, arguments, daemon, heading, micros, peak_megabytes, quickdraw, row
from inkbus.cli.pace import chunks
from inkbus.clients import Client
from inkbus.models.ink import Drawing

BLOCK = 20
"""Drawings for one party before the next one's turn."""
RATE, SECONDS = 10, 20


def echo(address: str) -> None:
    socket = zmq.Context().socket(zmq.ROUTER)
    socket.bind(address)
    while True:
        peer, frame = socket.recv(), socket.recv()
        socket.send(peer, zmq.SNDMORE)
        socket.send(msgpack.encode(msgpack.decode(frame)))


class Pen:
    """A client on the bare wire."""

    def __init__(self, address: str, name: str, **options: Any) -> None:
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.connect(address)
        self.name, self.seq = name, 0
        self.socket.send(msgpack.encode({"type": "open", "canvas": name, "epoch": "e", **options}))
        self.receive()

    def send(self, event: dict[str, Any]) -> None:
        self.seq += 1
        self.socket.send(msgpack.encode(event | {"canvas": self.name, "id": self.seq, "seq": self.seq}))

    def receive(self) -> Any:
        reply = msgpack.decode(self.socket.recv())
        if reply["type"] == "error":
            raise RuntimeError(reply["message"])
        return reply

    def clear(self) -> None:
        self.send({"type": "clear"})
        self.receive()

    def add_stroke(self, points: list[Any]) -> None:
        self.send({"type": "stroke", "stroke": self.seq, "points": points})
        self.receive()


def round_trips(running: Daemon, drawings: list[Drawing], title: str) -> None:
    with tempfile.TemporaryDirectory() as folder, Client(running.listen) as client:
        multiprocessing.get_context("spawn").Process(
            target=echo, args=[f"ipc://{folder}/echo"], daemon=True
        ).start()
        parties = {
            "Bare echo": Pen(f"ipc://{folder}/echo", title),
            "Daemon, bare wire": Pen(running.listen, title),
            "Daemon, Python client": client.open("client"),
        }
        seconds: dict[str, list[float]] = {who: [] for who in parties}
        for block in range(0, len(drawings), BLOCK):
            for who, canvas in parties.items():
                for drawing in drawings[block : block + BLOCK]:
                    canvas.clear()
                    for points in [stroke.tolist() for stroke in drawing.strokes]:
                        start = perf_counter()
                        canvas.add_stroke(points)
                        seconds[who].append(perf_counter() - start)
    heading(f"Stroke to reply on `{title}`, µs", "p50", "p99", "Above the echo")
    bare = np.array([micros(seconds["Bare echo"], p) for p in (50, 99)])
    for who, each in seconds.items():
        own = np.array([micros(each, p) for p in (50, 99)])
        row(who, *own, "{} / {}".format(*own - bare))


def events(drawings: list[Drawing]) -> Iterator[dict[str, Any]]:
    for drawing in cycle(drawings):
        yield {"type": "clear"}
        stroke = 0
        for _, points, done in chunks([each.tolist() for each in drawing.strokes]):
            yield {"type": "stroke", "stroke": stroke, "points": points, "done": done}
            stroke += done


def many_pens(running: Daemon, drawings: list[Drawing], count: int) -> None:
    """Events go out on a timetable, answered or not, and their latency counts from when they were due."""
    rng, poller = np.random.default_rng(0), zmq.Poller()
    pens = [Pen(running.listen, f"pen-{count}-{i}") for i in range(count)]
    sources = [events(drawings[i::count]) for i in range(count)]
    scripts = [[next(source) for _ in range(RATE * SECONDS)] for source in sources]
    due = rng.uniform(0, 1 / RATE, (count, 1)) + np.arange(RATE * SECONDS) / RATE
    order = np.argsort(due, axis=None)[::-1]
    timetable = list(zip(due.ravel()[order].tolist(), (order // due.shape[1]).tolist(), strict=True))
    number = {pen.socket: i for i, pen in enumerate(pens)}
    answered, last, latencies, start = [0] * count, [None] * count, [], perf_counter()
    while len(latencies) < due.size and perf_counter() - start < SECONDS + 10:
        while timetable and timetable[-1][0] <= perf_counter() - start:
            i = timetable.pop()[1]
            pens[i].send(scripts[i][pens[i].seq])
            poller.register(pens[i].socket, zmq.POLLIN)
        if not poller.sockets:
            time.sleep(0.0001)
        for socket, _ in poller.poll(1):
            i = number[socket]
            last[i] = pens[i].receive()
            latencies += (perf_counter() - start - due[i, answered[i] : last[i]["seq"]]).tolist()
            answered[i] = last[i]["seq"]
            if answered[i] == pens[i].seq:
                poller.unregister(socket)
    for pen in pens:
        pen.send({"type": "close"})
        pen.receive()
        pen.socket.close()
    with Client(running.listen) as client:
        whole = sum(
            [guess["probability"] for guess in reply["labels"]]
            == [guess.probability for guess in client.recognize(final_ink(script)).labels]
            for script, reply in zip(scripts, last, strict=True)
        )
    heading(
        f"{count} pens, {RATE} events a second each",
        "p50, µs",
        "p99, µs",
        "Answered",
        "Canvases with all ink",
    )
    row(
        f"{SECONDS} s", micros(latencies, 50), micros(latencies, 99), f"{len(latencies)} of {due.size}", whole
    )


def final_ink(script: list[dict[str, Any]]) -> list[list[Any]]:
    strokes: dict[int, list[Any]] = {}
    for event in script:
        if event["type"] == "clear":
            strokes.clear()
        else:
            strokes.setdefault(event["stroke"], []).extend(event["points"])
    return list(strokes.values())


def main() -> None:
    data = arguments(__doc__).parse_args().data
    test, raw = quickdraw(data, "test")[::10], quickdraw(data, "raw")
    with daemon():
        pass  # So that the next start is a warm one.
    with daemon() as running:
        round_trips(running, test, "test")
        round_trips(running, raw[::2], "raw")
        for count in 150, 200:
            many_pens(running, raw, count)
        peak = peak_megabytes(running.pid)
        print(f"\nReady after {running.start_seconds:.2f} s; peak memory {peak:.0f} MB")


if __name__ == "__main__":
    main()
