"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Files = Annotated[
    list[Path],
    Argument(
        metavar="FILE...",
        help="Drawings as ndjson, SVG, pictures and more, or folders of them. - is standard input.",
    ),
]
ModelFolder = Annotated[
    str | None, Option("--model", metavar="DIR", help="A model folder, in place of the default.")
]
TaughtSources = Annotated[
    list[Path] | None,
    Option(
        "--taught",
        metavar="PATH",
        help="Know taught symbols too: a daemon's state folder, or an export of `inkbus taught`. Repeatable.",
    ),
]
Mode = Annotated[
    str,
    Option(
        "--mode", metavar="MODE", help="object: one subject. scene: many objects. diagram: shapes and arrows."
    ),
]
Prior = Annotated[
    str | None,
    Option(
        "--prior", metavar="PRIOR", help="everyday: favour what people often draw. even: all labels alike."
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON, an object a line.")]
Top = Annotated[int, Option(min=1, help="How many labels to list.")]
Labels = Annotated[
    list[str] | None, Option("--label", metavar="LABEL", help="Allow only this label. Repeatable.")
]
Exclude = Annotated[list[str] | None, Option(metavar="LABEL", help="Never guess this label. Repeatable.")]
Target = Annotated[str | None, Option(metavar="LABEL", help="Score each drawing against this label.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDR", help="Spread the work over the Dask cluster with this scheduler.")
]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
