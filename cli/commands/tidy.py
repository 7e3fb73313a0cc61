"""`inkbus tidy`"""

from collections import Counter
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from inkbus.cli.output import say
from inkbus.disk import atomic, outputs


class Format(StrEnum):
    SVG = "svg"
    EXCALIDRAW = "excalidraw"


def tidy(
    file: Annotated[Path, Argument(metavar="FILE", help="A drawing, in any format that `recognize` reads.")],
    output: Annotated[Path, Option(metavar="OUT", help="The file to write: NAME.svg or NAME.excalidraw.")],
    format: Annotated[Format | None, Option(help="The format, if OUT's name does not tell it.")] = None,
    drawing: Annotated[
        int | None, Option(metavar="N", min=1, help="Which drawing, in a file of several, counted from 1.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace OUT even if `tidy` did not write it.")] = False,
) -> None:
    """Make a diagram's shapes and arrows clean, keep its writing as ink, and save it as SVG or Excalidraw."""
    chosen = format or next((each for each in Format if f".{each}" in output.name.lower()[-16:]), None)
    if chosen is None:
        raise ValueError(
            f"--output: {output} ends in neither .svg nor .excalidraw; rename it, or add --format"
        )
    if output.exists() and file.exists() and output.samefile(file) and not force:
        raise ValueError(f"--output: {output} is the drawing itself; name another file, or add --force")
    outputs.check_replaceable(output, "tidy", force)
    from inkbus.models import Model
    from inkbus.models.ink import read_drawings
    from inkbus.models.shapes.export import document
    from inkbus.models.shapes.export.page import is_clean

    drawings = read_drawings([file])
    found = next(islice(drawings, (drawing or 1) - 1, None), None)
    if found is None:
        raise ValueError(f"{file}: it has no drawing number {drawing or 1}")
    if drawing is None and next(drawings, None) is not None:
        raise ValueError(f"{file}: it has several drawings; choose one with --drawing")
    if not found.strokes:
        raise ValueError(f"{file}:{found.line}: the drawing has no ink")
    model = Model.load()
    objects = model.recognize(found.strokes, model.options(mode="diagram")).objects or []
    atomic.write(output, document(objects, found.strokes, chosen).encode())
    clean = Counter(each.labels[0].label for each in objects if is_clean(each))
    kept = sum(len(each.strokes) for each in objects if not is_clean(each))
    shapes = ", ".join(f"{label} {count}" for label, count in clean.most_common()) or "no shapes"
    say(f"Wrote {output}: {shapes}; {kept} of {len(found.strokes)} strokes kept as ink")
