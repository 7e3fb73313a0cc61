"""Twenty minutes of all that a daemon is asked to do, with its memory watched. Fails if that is not flat."""

import sys
import time
from contextlib import ExitStack
from itertools import count, cycle

import numpy as np
import zmq

from benchmarks.abuse import watched_daemon
from benchmarks.common import arguments, heading, quickdraw, row
from benchmarks.daemon import Pen, events
from tests.support.daemon import Daemon
from tests.support.wire import Wire

PENS, RATE = 40, 1000
"""Events a second, from all the pens together."""
LEAST_RATE = 850
"""A machine that falls behind this goes on for longer: twenty minutes' worth is a million events."""
WARM_UP = 0.2
"""The share of the events that does not count."""
TOLERANCE = 0.05
GAUGES = {"Daemon": "process_resident_memory_bytes", "Search process": "inkbus_search_memory_bytes"}


def other_business(daemon: Daemon, number: int, strokes: list[list[list[float]]]) -> None:
    """A visitor who teaches, searches, errs and leaves a canvas behind, and a subscriber who looks in."""
    with Wire(daemon.listen) as wire, Wire(daemon.publish, zmq.SUB) as passer:
        passer.socket.subscribe("recognition/")
        wire.ask("teach", label=f"lesson {number % 20}", strokes=strokes)
        wire.ask("forget", label=f"lesson {(number + 1) % 20}")
        wire.ask("recognize", strokes=strokes * 10, retrieve=True)
        for found in wire.receive()["results"][:1]:
            wire.ask("fetch", index=found["index"], item=found["item"])
        wire.ask("stroke", canvas="never opened", seq=1, stroke=0, points=strokes[0])
        wire.ask(
            "sync", canvas=f"left {number}", epoch="e", seq=1, strokes=[{"stroke": 0, "points": strokes[0]}]
        )
        wire.ask("describe")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    given = parser.parse_args()
    drawings, seconds, settings = quickdraw(given.data, "raw"), 60 * given.minutes, "idle_seconds = 30"
    visitors = cycle([stroke.tolist() for stroke in drawing.strokes] for drawing in drawings)
    with ExitStack() as stack:
        daemon = stack.enter_context(watched_daemon(settings=settings))
        wall = stack.enter_context(Wire(daemon.publish, zmq.SUB)).socket
        for prefix in "recognition/", "ink/", "closed/", "retrieval/left ":
            wall.subscribe(prefix)
        sources, names = [events(drawings[i::PENS]) for i in range(PENS)], count()
        pens: dict[int, Pen] = {}
        other_business(daemon, 0, next(visitors))  # The indexes are loaded before the clock starts.
        samples, sent, start = [], 0, time.monotonic()
        while (now := time.monotonic() - start) < seconds or sent < seconds * LEAST_RATE:
            time.sleep(max(0.0, sent / RATE - now))
            for i, source in enumerate(sources):
                event = next(source)
                if event["type"] == "clear" and (i not in pens or pens[i].seq > 1000):
                    if i in pens:
                        pens[i].socket.close()
                    pens[i] = Pen(daemon.listen, f"pen {i} {next(names)}", retrieve=i == 0)
                pens[i].send(event)
            for pen in pens.values():
                while pen.receive()["type"] != "recognition":
                    pass
            sent += PENS
            while wall.poll(0):
                wall.recv_multipart()
            if sent % (2 * RATE) == 0:
                other_business(daemon, sent // (2 * RATE), next(visitors))
                samples.append([daemon.metric(name) / 1e6 for name in GAUGES.values()])
            if sent % (60 * RATE) == 0:
                reloaded = daemon.reload(settings)
                print(
                    f"{now:.0f} s, {sent:,} events, reload {reloaded}, MB:",
                    *np.round(samples[-1], 1),
                    flush=True,
                )
        served, faults = (
            daemon.metric("inkbus_events_total"),
            daemon.metric("inkbus_errors_total", code="internal"),
        )
    warm = np.array(samples[round(WARM_UP * len(samples)) :])
    heading(f"{served:,.0f} events in {now / 60:.0f} minutes", "After warm-up, MB", "Most", "Last", "Growth")
    growth = warm.max(0) / warm[0] - 1
    for title, each, grown in zip(GAUGES, warm.T, growth, strict=True):
        row(title, round(each[0]), round(each.max()), round(each[-1]), f"{grown:.1%}")
    if faults or growth.max() > TOLERANCE:
        sys.exit(f"failed: {faults:.0f} internal errors, and memory grew by {growth.max():.1%}")


if __name__ == "__main__":
    main()
