"""How long each command takes from start to exit, and the daemon to be ready, with and without a cache."""

import gzip
import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.common import arguments, daemon, heading, row
from inkbus.clients import Client
from tests.support.daemon import INKBUS
from tests.support.drawings import HOUSE


def timed(title: str, *words: object, runs: int = 3) -> None:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([*INKBUS, *map(str, words)], capture_output=True, check=True)
        seconds.append(time.perf_counter() - start)
    row(title, f"{min(seconds):.2f}")


def main() -> None:
    data = arguments(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_STATE_HOME"], os.environ["XDG_CACHE_HOME"] = name, name
        with gzip.open(data / "quickdraw/test.ndjson.gz") as file:
            lines = file.readlines()
        one, thousand, many = (folder / f"{count}.ndjson" for count in (1, 1000, 10_000))
        for path in one, thousand, many:
            path.write_bytes(b"".join(lines[:: len(lines) // int(path.stem)][: int(path.stem)]))

        heading("Command", "Seconds")
        for cache in "empty", "warm":
            with daemon() as running, Client(running.listen) as client:
                start = time.perf_counter()
                client.search(HOUSE)
                row(f"`serve`, {cache} cache: ready", f"{running.start_seconds:.2f}")
                row(
                    f"`serve`, {cache} cache: its first search, after that",
                    f"{time.perf_counter() - start:.2f}",
                )
        timed("`--help`", "--help")
        with daemon() as running:
            to = "--connect", running.listen
            timed("`status`", "status", *to)
            timed("`taught`", "taught", *to)
            timed("`replay --full-speed`, one drawing", "replay", one, "--full-speed", *to)
            timed("`replay --full-speed`, 1,000", "replay", thousand, "--full-speed", *to, runs=1)
            timed("`teach`, one drawing", "teach", one, *to)
            timed("`teach`, 1,000", "teach", thousand, *to, runs=1)
            timed("`taught --export`, 1,000", "taught", "--export", folder / "export.ndjson", *to, runs=1)
            timed("`forget --all`, 1,000", "forget", "--all", *to, runs=1)
        svg, png = (data / f"tuberlin/{kind}/airplane/1.{kind}" for kind in ("svg", "png"))
        for title, path in ("one drawing", one), ("one SVG", svg), ("one PNG", png), ("10,000", many):
            timed(f"`recognize`, {title}", "recognize", path, "--json")
        timed("`evaluate`, 10,000", "evaluate", many, runs=1)
        timed("`explain`", "explain", one, svg, "--output", folder / "match.png")
        timed("`index`, 10,000 drawings", "index", many, "--output", folder / "index", runs=1)
        timed("`index` again", "index", many, "--output", folder / "index")
        timed("`search` those, one drawing", "search", one, "--index", folder / "index", "--json")
        timed("`search` those, 1,000", "search", thousand, "--index", folder / "index", "--json", runs=1)


if __name__ == "__main__":
    main()
