"""`inkbus watch`"""

from itertools import groupby, islice
from typing import Annotated

import msgspec
from typer import Option

from inkbus.cli.arguments import Json
from inkbus.cli.connecting import KeyFile
from inkbus.cli.output import say, say_json, summary
from inkbus.clients import Closed, Ink, Recognition, Retrieval, Subscriber
from inkbus.protocol.topics import KINDS

_SHOWN = 3
"""Results from each index."""


def watch(
    address: Annotated[
        str | None, Option("--publish", "--connect", metavar="ADDR", help="Where the daemon publishes.")
    ] = None,
    canvas: Annotated[str | None, Option(metavar="NAME", help="Watch this canvas only.")] = None,
    ink: Annotated[bool, Option("--ink", help="Show the ink's updates too.")] = False,
    retrieval: Annotated[bool, Option("--retrieval", help="Show what looks like each drawing too.")] = False,
    key: KeyFile = None,
    as_json: Json = False,
) -> None:
    """Print the daemon's updates as they come, until interrupted."""
    optional = {"ink": ink, "retrieval": retrieval}
    kinds = [kind for kind in KINDS if optional.get(kind, True)]
    with Subscriber(address, canvas=canvas, kinds=kinds, key=key) as updates:
        for update in updates:
            match update:
                case _ if as_json:
                    say_json(msgspec.to_builtins(update))
                case Recognition():
                    say(f"{update.canvas} #{update.seq}: {summary(update)}")
                case Retrieval(error=str()):
                    say(f"{update.canvas} #{update.seq}: the search failed: {update.error}")
                case Retrieval():
                    say(f"{update.canvas} #{update.seq}: like {_names(update) or 'nothing'}")
                case Ink():
                    say(f"{update.canvas} #{update.seq}: {len(update.strokes)} strokes")
                case Closed():
                    say(f"{update.canvas}: {update.reason}")


def _names(retrieval: Retrieval) -> str:
    return "; ".join(
        f"{', '.join(result.name for result in islice(results, _SHOWN))} [{index}]"
        for index, results in groupby(retrieval.results, lambda result: result.index)
    )
