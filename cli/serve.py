"""`inkbus serve`"""

import logging
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Option

from inkbus.cli.arguments import ModelFolder
from inkbus.daemon.settings import Settings


def serve(
    listen: Annotated[
        str | None, Option(metavar="ADDR", help="For pens: ipc://PATH or tcp://127.0.0.1:PORT.")
    ] = None,
    publish: Annotated[str | None, Option(metavar="ADDR", help="For subscribers, in the same form.")] = None,
    metrics: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve Prometheus metrics here.")] = None,
    state: Annotated[
        str | None, Option(metavar="DIR", help="A folder to lock against a second daemon.")
    ] = None,
    model: ModelFolder = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Settings in TOML. Flags override them.")
    ] = None,
) -> None:
    """Run the daemon, by default on ipc sockets that only you can open."""
    from inkbus.daemon import server

    logging.basicConfig(format="inkbus: %(message)s")
    logging.getLogger("inkbus").setLevel(logging.INFO)
    flags = {"listen": listen, "publish": publish, "metrics": metrics, "state": state, "model": model}
    settings = Settings() if config is None else Settings.read(config)
    server.serve(replace(settings, **{name: value for name, value in flags.items() if value is not None}))
