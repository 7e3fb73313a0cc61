"""`inkbus names`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from inkbus.cli.arguments import ModelFolder
from inkbus.cli.output import say
from inkbus.disk import atomic


def names(
    output: Annotated[Path, Option(metavar="FILE", help="The table to write, as CSV.")],
    earlier: Annotated[
        Path | None, Option("--names", metavar="FILE", help="An earlier table, whose names are filled in.")
    ] = None,
    model: ModelFolder = None,
    force: Annotated[bool, Option("--force", help="Replace the output if it exists.")] = False,
) -> None:
    """Write a table of the labels and the pages' phrases, to translate for `inkbus web --names`."""
    from inkbus.clients.web.lists import read_names
    from inkbus.clients.web.phrases import phrases, template
    from inkbus.models import Model

    # Even a table that this command wrote is spared, since it is there to be filled in.
    if not force and output.is_file() and output.stat().st_size:
        raise FileExistsError(
            f"{output} exists, and may hold translations; name another file, or add --force"
        )
    named = read_names(earlier) if earlier else []
    labels = Model.load(model).labels
    atomic.write(output, template(labels, named))
    if output.is_file():
        say(f"{output}: {len(phrases())} phrases and {len(labels)} labels; fill in the second column")
