"""Recognition's latency with searches running against without, and how soon a retrieval follows."""

import time
from itertools import islice

from benchmarks.abuse import steady, watched_daemon
from benchmarks.common import arguments, heading, micros, quickdraw, row
from benchmarks.daemon import Pen, events

RATE, BLOCK, ROUNDS = 200, 500, 8
"""Events a second, which keeps the search process busy; events a block; blocks of each kind, in turn."""


def retrieval_of(pen: Pen) -> None:
    while (reply := pen.receive())["type"] != "retrieval" or reply["seq"] < pen.seq:
        pass


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--index", action="append", default=[], help="by default, the built-in ones")
    given = parser.parse_args()
    drawings = quickdraw(given.data, "raw")
    with watched_daemon(*(f"--index={folder}" for folder in given.index)) as daemon:
        pens = {"Without": Pen(daemon.listen, "plain"), "With": Pen(daemon.listen, "searched", retrieve=True)}
        searched, follows = pens["With"], []
        for event in islice(events(drawings), 300):
            start = time.perf_counter()
            searched.send(event)
            retrieval_of(searched)
            if event["type"] == "stroke":
                follows.append(time.perf_counter() - start)
        latencies: dict[str, list[float]] = {title: [] for title in pens}
        before = daemon.metric("inkbus_search_seconds_sum")
        for number in range(ROUNDS):
            script = list(islice(events(drawings[number::ROUNDS]), BLOCK))
            for title, pen in pens.items():
                latencies[title] += steady(pen, script, RATE)
            retrieval_of(searched)
        busy = (daemon.metric("inkbus_search_seconds_sum") - before) / (ROUNDS * BLOCK / RATE)
        memory = daemon.metric("inkbus_search_memory_bytes") / 1e6
    heading(f"Recognition at {RATE} events a second", "p50, µs", "p99, µs")
    for title, each in latencies.items():
        row(f"{title} retrieval", micros(each, 50), micros(each, 99))
    row("Ratio", *(f"{micros(latencies['With'], p) / micros(latencies['Without'], p):.2f}" for p in (50, 99)))
    row("One pen's stroke to its retrieval", micros(follows[1:], 50), micros(follows[1:], 99))
    print(f"\nThe search process was busy {busy:.0%} of the time with retrieval, in {memory:.0f} MB")


if __name__ == "__main__":
    main()
