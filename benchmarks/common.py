"""What the benchmarks share: the data, the daemon and the printing."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from inkbus.models.ink import Drawing, read_drawings


def arguments(purpose: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the public data")
    return parser


def quickdraw(data: Path, name: str) -> list[Drawing]:
    return list(read_drawings([data / "quickdraw" / f"{name}.ndjson.gz"]))


def row(*cells: Any) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def micros(seconds: Sequence[float], percentile: float) -> int:
    return round(1e6 * float(np.percentile(seconds, percentile)))


def peak_megabytes(pid: int | str = "self") -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


class Daemon(NamedTuple):
    listen: str
    publish: str
    pid: int
    start_seconds: float


@contextmanager
def daemon() -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as folder:
        listen, publish, start = f"ipc://{folder}/pens", f"ipc://{folder}/news", time.perf_counter()
        command = [sys.executable, "-m", "inkbus.cli", "serve", "--listen", listen, "--publish", publish]
        command += ["--state", f"{folder}/state"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                if not any("ready:" in line for line in process.stderr or ()):
                    raise ChildProcessError("the daemon did not start")
                yield Daemon(listen, publish, process.pid, time.perf_counter() - start)
            finally:
                process.terminate()
