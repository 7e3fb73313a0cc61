"""`inkbus forget`"""

from typing import Annotated

from typer import Argument, BadParameter, Option

from inkbus.cli.arguments import Json
from inkbus.cli.commands.taught import as_taught
from inkbus.cli.connecting import Address, KeyFile
from inkbus.cli.output import say, say_json
from inkbus.clients import Client


def forget(
    labels: Annotated[list[str] | None, Argument(metavar="[LABEL]...", help="Taught labels.")] = None,
    example: Annotated[
        str | None, Option(metavar="ID", help="Only this example of the label; see `inkbus taught LABEL`.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every taught label.")] = False,
    address: Address = None,
    key: KeyFile = None,
    as_json: Json = False,
) -> None:
    """Make a running daemon forget what it was taught. A built-in label only loses its corrections."""
    if bool(labels) == everything:
        raise BadParameter("give labels or --all")
    if example is not None and len(labels or ()) != 1:
        raise BadParameter("--example goes with one label")
    with Client(address, key=key) as client:
        known = client.taught()
        for label in dict.fromkeys([as_taught(label, known) for label in labels or known]):
            removed = client.forget(label, example)
            if example is not None and not removed:
                raise ValueError(f"{label!r} has no example {example!r}")
            if as_json:
                say_json({"label": label, "removed": removed})
            else:
                say(f"{label}: {removed} forgotten")
