"""`inkbus demo`"""

from inkbus.cli.child_daemon import private_daemon
from inkbus.cli.output import say, summary
from inkbus.cli.pace import draw_at_pace
from inkbus.cli.samples import SAMPLES
from inkbus.clients import Client


def demo() -> None:
    """Start a daemon of its own, draw a few things on it, and print the live guesses."""
    with private_daemon() as listen, Client(listen) as client:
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
