"""What the benchmarks share: the data, the daemon and the printing."""

import argparse
import os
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


def percent(flags: Any) -> str:
    return f"{100 * np.mean(flags):.1f}"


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
def daemon(
    *flags: str, python: str | Path = sys.executable, cores: set[int] | None = None
) -> Iterator[Daemon]:
    """`python` may be another checkout's."""
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-m", "inkbus.cli", "serve", "--state", f"{folder}/state"]
        command += ["--listen", f"ipc://{folder}/pens", "--publish", f"ipc://{folder}/news", *flags]
        pin, start = (lambda: os.sched_setaffinity(0, cores)) if cores else None, time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=pin) as process:
            try:
                line = next((line for line in process.stderr or () if "ready:" in line), None)
                if line is None:
                    raise ChildProcessError("the daemon did not start")
                ready = dict(re.findall(r"(\w+)=(\S+)", line))
                yield Daemon(ready["listen"], ready["publish"], process.pid, time.perf_counter() - start)
            finally:
                process.terminate()
