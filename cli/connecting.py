"""Arguments of the commands that talk to a running daemon."""

from pathlib import Path
from typing import Annotated

from typer import Option

Address = Annotated[
    str | None, Option("--listen", "--connect", metavar="ADDR", help="Where the daemon listens.")
]
KeyFile = Annotated[
    Path | None,
    Option("--key", metavar="FILE", help="A key from `inkbus keys make`, if the daemon needs one."),
]
