"""`inkbus serve`"""

import sys
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Option

from inkbus.cli.arguments import ModelFolder
from inkbus.daemon.settings import Settings


def serve(
    listen: Annotated[
        str | None, Option(metavar="ADDR", help="For pens: ipc://PATH or tcp://HOST:PORT.")
    ] = None,
    publish: Annotated[str | None, Option(metavar="ADDR", help="For subscribers, in the same form.")] = None,
    metrics: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve Prometheus metrics here.")] = None,
    state: Annotated[str | None, Option(metavar="DIR", help="Where to keep what is taught.")] = None,
    model: ModelFolder = None,
    indexes: Annotated[
        list[str] | None,
        Option(
            "--index",
            metavar="DIR",
            help="An index to search, in place of builtin:icons and builtin:photos. Repeatable.",
        ),
    ] = None,
    preload: Annotated[bool, Option("--preload", help="Open the indexes at the start.")] = False,
    keys: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Admit only the keys of this ring. Needed for addresses beyond loopback."
        ),
    ] = None,
    group: Annotated[str | None, Option(metavar="NAME", help="Let this group open the ipc sockets.")] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Settings in TOML. Flags override them.")
    ] = None,
) -> None:
    """Run the daemon, by default on ipc sockets that only you can open."""
    if sys.platform == "win32":
        raise ValueError(
            "the daemon runs on Linux and macOS; on Windows, use WSL or connect to another machine"
        )
    from inkbus.daemon import server
    from inkbus.daemon.ops import logs

    flags = {"listen": listen, "publish": publish, "metrics": metrics, "state": state, "model": model}
    more = {"indexes": tuple(indexes) if indexes else None, "keys": keys, "group": group}
    switches = {"preload": preload or None}
    given = {name: value for name, value in (flags | more | switches).items() if value is not None}

    def read_settings() -> Settings:
        return replace(Settings() if config is None else Settings.read(config), **given)

    logs.configure()
    server.serve(read_settings)
