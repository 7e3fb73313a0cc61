"""`inkbus index`"""

import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from inkbus.cli.arguments import Scheduler
from inkbus.cli.output import progress, say
from inkbus.cli.skipping import skip


def index(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Photos, drawings and SVG icons, or folders of them.")
    ],
    output: Annotated[Path, Option(metavar="DIR", help="The index folder to write or update.")],
    method: Annotated[
        Literal["default", "paper"] | None, Option(help="How photos are ranked. An index keeps its method.")
    ] = None,
    pictures: Annotated[
        Literal["auto", "photos", "drawings"], Option(help="What pictures are. By default each is judged.")
    ] = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Make an index of just these files. Run it again to update it, or to go on after an interruption."""
    from inkbus.models.retrieval.build import build
    from inkbus.models.workers import Workers

    start = time.monotonic()
    with progress() as shown:
        changes = build(paths, output, method, pictures, Workers(scheduler), shown, skip)
    counts = ", ".join(f"{count} {name}" for name, count in changes._asdict().items() if name != "items")
    say(f"{output}: {changes.items} items, after {time.monotonic() - start:.1f} s. Files: {counts}.")
