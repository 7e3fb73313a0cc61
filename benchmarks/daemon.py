"""The daemon from outside, beside another checkout's: round trips, CPU time, pens at once, and memory."""

import gc
import multiprocessing
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import zmq
from msgspec import msgpack

from benchmarks.common import Daemon, arguments, daemon, heading, micros, peak_megabytes, row
from benchmarks.crowd import Crowd, Script
from inkbus.cli.pace import chunks
from inkbus.clients import Client
from inkbus.daemon.transport import keyring
from inkbus.daemon.transport.descriptors import raise_limit
from inkbus.models.ink import Drawing, read_drawings

BLOCK = 20
"""Drawings for one party before the next one's turn."""
RATE = 10
"""Events a second, from each pen."""
PEN_UP_SECONDS, CHUNK_SECONDS = {"object": 0.01, "scene": 0.05, "diagram": 0.05}, 0.25
"""Pens are served while 99% of their pen-ups, and all of their chunks, are answered in these times."""
DRAWINGS = {"object": "quickdraw/raw", "scene": "scenes/valid", "diagram": "diagrams/valid"}
HERE = "This checkout"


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


def round_trips(daemons: dict[str, Daemon], drawings: list[Drawing]) -> None:
    with tempfile.TemporaryDirectory() as folder, Client(daemons[HERE].listen) as client:
        address = f"ipc://{folder}/echo"
        multiprocessing.get_context("spawn").Process(target=echo, args=[address], daemon=True).start()
        parties = {"Bare echo": Pen(address, "lone")}
        parties |= {name: Pen(running.listen, "lone") for name, running in daemons.items()}
        parties[f"{HERE}, Python client"] = client.open("client")
        seconds: dict[str, list[float]] = {who: [] for who in parties}
        for block in range(0, len(drawings), BLOCK):
            for who, canvas in parties.items():
                for drawing in drawings[block : block + BLOCK]:
                    canvas.clear()
                    for points in [stroke.tolist() for stroke in drawing.strokes]:
                        start = perf_counter()
                        canvas.add_stroke(points)
                        seconds[who].append(perf_counter() - start)
    heading("A lone pen's stroke to its reply, µs", "p50", "p99", "Above the echo")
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


def cpu_seconds(pid: int) -> float:
    """Of all its threads."""
    return (
        sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


class Trial(NamedTuple):
    pen_ups: np.ndarray
    """Seconds to the answer, for every event that is no chunk in mid-stroke."""
    chunks: np.ndarray

    def is_served(self, mode: str) -> bool:
        return bool(self.p99 <= PEN_UP_SECONDS[mode] and self.chunks.max() <= CHUNK_SECONDS)

    @property
    def p99(self) -> float:
        return float(np.percentile(self.pen_ups, 99, method="higher"))

    def cells(self) -> list[str]:
        return [f"{1000 * each:.1f}" for each in (np.median(self.pen_ups), self.p99, self.chunks.max())]


@dataclass(eq=False)
class Bench:
    drawings: list[Drawing]
    mode: str
    seconds: int
    trials: int

    @cache  # noqa: B019 (there is one, for the whole run)
    def script(self, pen: int) -> Script:
        return list(islice(events(self.drawings[pen % len(self.drawings) :: 97]), 40 * RATE))

    def crowd(self, running: Daemon, pens: int, length: int, **options: Any) -> closing[Crowd]:
        scripts = [self.script(pen)[:length] for pen in range(pens)]
        return closing(Crowd(running.listen, scripts, mode=self.mode, **options))

    def play(self, crowd: Crowd, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pen draws for its seconds. Gives each event's due time, latency, and whether it is a chunk."""
        rng, steps = np.random.default_rng(0), RATE * seconds.max()
        skipped = rng.integers(0, len(crowd.answer_times[0]) - steps + 1, len(seconds)).tolist()
        crowd.skip(skipped)
        due = rng.uniform(0, 1 / RATE, (len(seconds), 1)) + np.arange(steps) / RATE
        due[due >= seconds[:, None]] = np.nan
        scripts = (self.script(pen)[first : first + steps] for pen, first in enumerate(skipped))
        is_chunk = np.array([[event.get("done") is False for event in script] for script in scripts])
        return due, crowd.on_timetable(due), is_chunk

    def length(self, seconds: int) -> int:
        return RATE * seconds + (30 if self.mode == "object" else 300)

    def trial(self, running: Daemon, pens: int, **options: Any) -> Trial:
        with self.crowd(running, pens, self.length(self.seconds), **options) as crowd:
            _, latencies, is_chunk = self.play(crowd, np.full(pens, self.seconds))
        return Trial(latencies[~is_chunk], latencies[is_chunk])

    def capacity(self, name: str, running: Daemon, pens: int, **options: Any) -> int:
        """The most pens that were served, by bisection from a first guess."""
        served, too_many, best, tried = 0, 0, None, []
        for _ in range(self.trials):
            trial = self.trial(running, pens, **options)
            tried.append(f"{pens} ({1000 * trial.p99:.0f}, {1000 * trial.chunks.max():.0f})")
            if trial.is_served(self.mode):
                served, best = pens, trial
            else:
                too_many = pens
            pens = round((served * too_many) ** 0.5 or 1.4 * served or too_many / 1.6)
        row(
            name,
            served,
            *(best.cells() if best else "---"),
            f"{peak_megabytes(running.pid):.0f}",
            ", ".join(tried),
        )
        return served

    def overload(self, running: Daemon, pens: int) -> None:
        """Twice the pens, of which half then stop."""
        end = self.seconds
        with self.crowd(running, 2 * pens, self.length(end + 3)) as crowd, Client(running.listen) as client:
            due, latencies, is_chunk = self.play(crowd, np.repeat([end + 3, end], pens))
            whole = sum(
                [guess["probability"] for guess in msgpack.decode(frame)["labels"]]
                == [
                    guess.probability
                    for guess in client.recognize(final_ink(self.script(pen)[:sent]), mode=self.mode).labels
                ]
                for pen, (frame, sent) in enumerate(zip(crowd.last, crowd.sent, strict=True))
            )
        heading("Twice that load", "Pen-up p50, ms", "p99", "Slowest chunk")
        for name, when in (
            (f"{2 * pens} pens", due < end),
            (f"{pens} pens, from a second later", due >= end + 1),
        ):
            row(name, *Trial(latencies[when & ~is_chunk], latencies[when & is_chunk]).cells())
        print(f"\n{whole} of {2 * pens} canvases ended with all their ink.")

    def cost(self, running: Daemon, pens: int, paced: bool = False, **options: Any) -> np.ndarray:
        """CPU seconds, wall seconds, events and recognitions."""
        length = RATE * self.seconds // 2 if paced else min(40 * RATE, 400 * self.seconds // pens)
        with self.crowd(running, pens, length, **options) as crowd:
            cpu, start = cpu_seconds(running.pid), perf_counter()
            if paced:
                self.play(crowd, np.full(pens, self.seconds // 2))
            else:
                crowd.in_lockstep()
            return np.array(
                [cpu_seconds(running.pid) - cpu, perf_counter() - start, pens * length, crowd.replies]
            )

    def costs(self, daemons: dict[str, Daemon]) -> None:
        labels = ["cat", "dog", "house", "sun", "tree", "fish", "car", "star"]
        heading("CPU µs an event, with each recognised", *daemons, *["Ratio"] * (len(daemons) - 1))
        for name, pens, more in (
            ("One pen that waits for each answer", 1, {}),
            ("The same, with 8 `labels`", 1, {"labels": labels}),
            ("The same, with 8 in `exclude`", 1, {"exclude": labels}),
            (f"100 pens, {RATE} events a second each", 100, {"paced": True}),
            ("50 pens that wait for each answer", 50, {}),
        ):
            rounds = [[self.cost(running, pens, **more) for running in daemons.values()] for _ in range(2)]
            cpu, _, _, recognitions = np.sum(rounds, axis=0).T
            each = 1e6 * cpu / recognitions
            row(name, *each.round().astype(int), *(each[0] / each[1:]).round(2))


def final_ink(script: list[dict[str, Any]]) -> list[list[Any]]:
    strokes: dict[int, list[Any]] = {}
    for event in script:
        if event["type"] == "clear":
            strokes.clear()
        else:
            strokes.setdefault(event["stroke"], []).extend(event["points"])
    return list(strokes.values())


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--beside", type=Path, help="another checkout, with its .venv")
    parser.add_argument("--mode", choices=DRAWINGS, default="object", help="others give only the pens a core")
    parser.add_argument("--short", action="store_true", help="about a minute, and less exact")
    parser.add_argument("--costs", action="store_true", help="only round trips and CPU time")
    given = parser.parse_args()
    drawings = list(read_drawings([given.data / f"{DRAWINGS[given.mode]}.ndjson.gz"]))
    bench = Bench(drawings, given.mode, *((2, 3) if given.short else (4, 5)))
    cores = sorted(os.sched_getaffinity(0))
    raise_limit()
    gc.disable()  # A collection here would count as the daemon's latency.
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "inkbus.toml").write_text("max_canvases = 10000")

        def start(*flags: str, **how: Any) -> Daemon:
            return stack.enter_context(daemon("--config", str(folder / "inkbus.toml"), *flags, **how))

        daemons = {HERE: start()}
        if given.mode == "object":
            if given.beside:
                daemons[given.beside.name] = start(python=given.beside / ".venv" / "bin" / "python")
            round_trips(daemons, drawings[:: 20 if given.short else 4])
            bench.costs(daemons)
        if given.costs:
            return
        one_core = start(cores={cores[-1]})
        if given.mode == "object":
            heading("50 pens that wait for each answer", "Recognitions a second")
            for name, running in (
                ("One core", one_core),
                (f"{len(cores)} cores, shared with the pens", daemons[HERE]),
            ):
                _, wall, count, _ = sum(bench.cost(running, 50) for _ in range(3))
                row(name, round(count / wall))
        heading(
            f"Most pens, with pen-ups in {1000 * PEN_UP_SECONDS[given.mode]:g} ms",
            "Pens",
            "Pen-up p50, ms",
            "p99",
            "Slowest chunk",
            "Peak MB",
            "Tried (p99, chunk)",
        )
        guess = 500 if given.mode == "object" else 60
        for name, running in list(daemons.items())[1:]:
            bench.capacity(name, running, 150)
        most = bench.capacity(HERE, daemons[HERE], guess)
        guess = bench.capacity(f"{HERE}, on one core", one_core, most or guess) or guess
        if given.mode == "object" and not given.short:
            keyring.make(folder / "ring.toml", "pen", ["draw"], key := folder / "pen.key")
            remote = start(
                "--listen", "tcp://127.0.0.1:*", "--keys", str(folder / "ring.toml"), cores={cores[-1]}
            )
            bench.capacity(f"{HERE}, on one core, over TCP with keys", remote, round(0.8 * guess), key=key)
        if most:
            bench.overload(daemons[HERE], most)
        peak = peak_megabytes(daemons[HERE].pid)
        print(f"\nReady after {one_core.start_seconds:.2f} s; peak memory {peak:.0f} MB")


if __name__ == "__main__":
    main()
