"""The commands, and how their failures reach the user."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import cast

import typer

from inkbus.cli import train
from inkbus.cli.output import printable
from inkbus.protocol.errors import ProtocolError

COMMANDS = (
    "serve", "web", "demo", "pen", "replay", "watch", "recognize", "explain", "index", "search", "teach",
    "forget", "taught", "evaluate", "train", "status", "keys", "proxy",
)  # fmt: skip

app = typer.Typer(
    help="Recognise sketches while people draw them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    module = f"inkbus.cli.{name.replace('-', '_')}"
    if find_spec(module):
        app.command(name)(getattr(import_module(module), name.replace("-", "_")))
app.command()(train.train_encoder)


def main() -> None:
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        app(prog_name="inkbus")
    except (OSError, ValueError, ProtocolError) as error:
        sys.exit(f"inkbus: {printable(str(error))}")
