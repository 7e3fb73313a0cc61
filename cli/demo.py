"""`inkbus demo`"""

import subprocess
import sys
import tempfile

from inkbus.cli.output import say, summary
from inkbus.cli.pace import draw_at_pace
from inkbus.cli.samples import SAMPLES
from inkbus.clients import Client


def demo() -> None:
    """Start a daemon of its own, draw a few things on it, and print the live guesses."""
    with tempfile.TemporaryDirectory() as folder:
        listen = f"ipc://{folder}/pens"
        command = [
            sys.executable,
            "-m",
            "inkbus.cli",
            "serve",
            "--listen",
            listen,
            "--publish",
            f"ipc://{folder}/news",
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
            try:
                assert daemon.stderr is not None
                for line in daemon.stderr:
                    if line.startswith("inkbus: ready"):
                        _draw(listen)
                        return
                    print(line, end="", file=sys.stderr)
                raise ChildProcessError("the daemon did not start")
            finally:
                daemon.terminate()


def _draw(address: str) -> None:
    with Client(address) as client:
        for label, strokes in SAMPLES.items():
            say("")
            say(f"Drawing: {label}")
            canvas = client.open("demo", top=3)
            shown = None
            for result, lifted in draw_at_pace(canvas, strokes):
                if lifted or result.labels[0].label != shown:
                    shown = result.labels[0].label
                    pen = "up" if lifted else "down"
                    say(f"  stroke {canvas.last_stroke + 1}, pen {pen:4}  {summary(result)}")
