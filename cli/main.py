"""The commands, and how their failures reach the user."""

import io
import sys
from typing import cast

import typer

from inkbus.cli.commands import (
    demo,
    evaluate,
    explain,
    forget,
    index,
    keys,
    names,
    pen,
    proxy,
    recognize,
    replay,
    search,
    serve,
    status,
    taught,
    teach,
    tidy,
    train,
    watch,
    web,
)
from inkbus.cli.output import printable
from inkbus.cli.skipping import fail_if_any_skipped
from inkbus.protocol.errors import ProtocolError

app = typer.Typer(
    help="Recognise sketches while people draw them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    result_callback=fail_if_any_skipped,
)
for command in (
    *(serve.serve, web.web, names.names, status.status, keys.keys, proxy.proxy),
    *(demo.demo, pen.pen, replay.replay, watch.watch, teach.teach, forget.forget, taught.taught),
    *(recognize.recognize, tidy.tidy, explain.explain, index.index, search.search),
    *(evaluate.evaluate, train.train, train.train_encoder),
):
    app.command()(command)


def main() -> None:
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        app(prog_name="inkbus")
    except (OSError, ValueError, ProtocolError) as error:
        sys.exit(f"inkbus: {printable(str(error))}")
