"""`inkbus watch`"""

from typing import Annotated

import msgspec
from typer import Option

from inkbus.cli.arguments import Json
from inkbus.cli.output import say, say_json, summary
from inkbus.clients import Closed, Ink, Recognition, Subscriber
from inkbus.protocol.topics import KINDS


def watch(
    address: Annotated[
        str | None, Option("--publish", "--connect", metavar="ADDR", help="Where the daemon publishes.")
    ] = None,
    canvas: Annotated[str | None, Option(metavar="NAME", help="Watch this canvas only.")] = None,
    ink: Annotated[bool, Option("--ink", help="Show the ink's updates too.")] = False,
    as_json: Json = False,
) -> None:
    """Print the daemon's updates as they come, until interrupted."""
    with Subscriber(
        address, canvas=canvas, kinds=[kind for kind in KINDS if ink or kind != "ink"]
    ) as updates:
        for update in updates:
            match update:
                case _ if as_json:
                    say_json(msgspec.to_builtins(update))
                case Recognition():
                    say(f"{update.canvas} #{update.seq}: {summary(update)}")
                case Ink():
                    say(f"{update.canvas} #{update.seq}: {len(update.strokes)} strokes")
                case Closed():
                    say(f"{update.canvas}: {update.reason}")
