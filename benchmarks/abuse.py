"""A well-behaved pen's latency, and the daemon's memory, beside each kind of client that misbehaves."""

import math
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count, cycle, islice, repeat
from typing import Any

import numpy as np
import zmq
from msgspec import msgpack

from benchmarks.common import arguments, heading, micros, quickdraw, row
from benchmarks.daemon import Pen, events
from inkbus.protocol import limits
from tests.support.daemon import Daemon, eventually
from tests.support.mangle import mangled
from tests.support.wire import Wire

RATE, SECONDS = 100, 5


@contextmanager
def watched_daemon(*flags: str, settings: str = "") -> Iterator[Daemon]:
    """One with metrics and a log, which keeps nothing."""
    with (
        tempfile.TemporaryDirectory() as state,
        Daemon("--state", state, *flags, settings=settings) as daemon,
    ):
        yield daemon


def steady(pen: Pen, script: list[dict[str, Any]], rate: float) -> list[float]:
    """Each event's latency. They go out on a timetable, answered or not, as a real pen's do."""
    sent, latencies, first, start = [], [], pen.seq, time.perf_counter()
    while len(latencies) < len(script):
        pause = start + len(sent) / rate - time.perf_counter() if len(sent) < len(script) else 1
        if pause <= 0:
            sent.append(time.perf_counter())
            pen.send(script[len(sent) - 1])
        elif pen.socket.poll(math.ceil(1000 * pause)) and (reply := pen.receive())["type"] == "recognition":
            now = time.perf_counter()
            latencies += [now - then for then in sent[len(latencies) : reply["seq"] - first]]
    return latencies


def send_all(listen: str, frames: Iterable[bytes], *, read: bool = True) -> None:
    socket = Wire(listen, sndhwm=16).socket
    for frame in frames:
        socket.send(frame)
        while read and socket.poll(0):
            socket.recv()


def huge(strokes: int) -> list[Any]:
    """As many points as are allowed, each a jump across the page: the slowest drawing to recognise."""
    return np.random.default_rng(0).uniform(0, 1000, (strokes, limits.MAX_POINTS // strokes, 2)).tolist()


def syncs(strokes: list[Any]) -> Iterator[bytes]:
    held = [{"stroke": number, "points": points} for number, points in enumerate(strokes)]
    sync = {"type": "sync", "canvas": "abuser", "seq": 1, "strokes": held}
    return cycle([msgpack.encode(sync | {"epoch": epoch}) for epoch in "ab"])


def flood(listen: str, _: str) -> None:
    send_all(listen, syncs([[[0, 0], [50, 80], [90, 10]]]))


def never_read(listen: str, _: str) -> None:
    send_all(listen, repeat(msgpack.encode({"type": "describe"})), read=False)


def stall(listen: str, publish: str) -> None:
    with Wire(publish, zmq.SUB, rcvhwm=1) as subscriber:
        subscriber.socket.subscribe("recognition/")
        subscriber.socket.subscribe("ink/")
        flood(listen, publish)


def reconnect(listen: str, _: str) -> None:
    for seq in count():
        with Wire(listen) as wire:
            wire.ask("sync", canvas="abuser", epoch="e", seq=seq, strokes=[])


def malformed(listen: str, _: str) -> None:
    send_all(listen, mangled(0))


def huge_canvases(listen: str, _: str) -> None:
    send_all(listen, syncs(huge(1)))


def many_strokes(listen: str, _: str) -> None:
    send_all(listen, syncs(huge(limits.MAX_STROKES)))


def huge_and_watched(listen: str, publish: str) -> None:
    def watch() -> None:
        with Wire(publish, zmq.SUB) as subscriber:
            subscriber.socket.subscribe("ink/")
            while True:
                subscriber.socket.recv()

    threading.Thread(target=watch, daemon=True).start()
    with Wire(listen) as wire:
        for frame in syncs(huge(1)):
            wire.socket.send(frame)
            wire.receive()


def past_the_limit(listen: str, _: str) -> None:
    send_all(listen, repeat(msgpack.encode({"type": "recognize", "strokes": [[[1, 2]] * 50_000] * 13})))


ABUSERS: dict[str, Callable[[str, str], None] | None] = {
    "Nobody": None,
    "A flood": flood,
    "A flood that never reads": never_read,
    "A flood and a stalled subscriber": stall,
    "Reconnects": reconnect,
    "Malformed messages": malformed,
    "Canvases of 50,000 points": huge_canvases,
    "The same in 2,000 strokes": many_strokes,
    "One at a time, with their ink watched": huge_and_watched,
    "Drawings of 650,000 points": past_the_limit,
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", default="", help="the rows whose title holds this")
    given = parser.parse_args()
    script = list(islice(events(quickdraw(given.data, "raw")), RATE * SECONDS))
    heading("Beside", "p50, µs", "p99, µs", "Its requests a second", "Memory grew by, MB")
    for title, abuser in ABUSERS.items():
        if given.only not in title:
            continue
        with watched_daemon() as daemon:

            def requests(daemon: Daemon = daemon) -> float:
                return daemon.metric("inkbus_events_total") + daemon.metric("inkbus_errors_total")

            pen, memory = Pen(daemon.listen, "pen"), daemon.metric("process_resident_memory_bytes")
            if abuser is not None:
                other = multiprocessing.get_context("spawn").Process(
                    target=abuser, args=(daemon.listen, daemon.publish), daemon=True
                )
                other.start()
                eventually(lambda: requests() > 5)
            before, start = requests(), time.perf_counter()
            latencies = steady(pen, script, RATE)
            rate = (requests() - before - len(script)) / (time.perf_counter() - start)
            growth = (daemon.metric("process_resident_memory_bytes") - memory) / 1e6
            if abuser is not None:
                other.kill()
            pen.socket.close()
        row(title, micros(latencies, 50), micros(latencies, 99), f"{rate:,.0f}", round(growth))


if __name__ == "__main__":
    main()
