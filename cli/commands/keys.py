"""`inkbus keys`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, BadParameter, Option

from inkbus.cli.output import say
from inkbus.protocol.keys import RIGHTS, Right


class Action(StrEnum):
    MAKE = "make"
    LIST = "list"
    REVOKE = "revoke"


def keys(
    action: Annotated[Action, Argument(metavar="make|list|revoke")],
    ring: Annotated[
        Path, Option("--keys", metavar="FILE", help="The daemon's key ring. The first `make` creates it.")
    ],
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The key to make or revoke.")] = None,
    rights: Annotated[
        list[str] | None,
        Option(
            "--right", metavar="|".join(RIGHTS), help="What a new key may do; by default, draw. Repeatable."
        ),
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write a new key; by default, NAME.key.")
    ] = None,
) -> None:
    """Make, list and revoke the keys that clients need for `inkbus serve --keys`."""
    from inkbus.daemon.transport import keyring

    if action is not Action.MAKE and (rights or output):
        raise BadParameter("--right and --output are for `make`; `revoke` takes away the whole key")
    if action is Action.LIST:
        for each, key in keyring.read(ring).keys.items():
            say(f"{each}: {', '.join(key.rights)}")
    elif name is None:
        raise BadParameter(f"give the name of the key to {action}")
    elif action is Action.REVOKE:
        keyring.revoke(ring, name)
        say(f"Revoked {name}.")
    elif unknown := set(rights or ()) - set(RIGHTS):
        raise BadParameter(f"there is no right {unknown.pop()!r}; there are {', '.join(RIGHTS)}")
    else:
        output = output or Path(f"{name}.key")
        keyring.make(ring, name, cast(list[Right], rights or ["draw"]), output)
        say(f"Wrote {output}. It is a secret: give it to that client alone, which names it with --key.")
