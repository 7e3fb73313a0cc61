"""`inkbus search`"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from inkbus.cli.arguments import Files, Json
from inkbus.cli.output import progress, progress_beside_results, say, say_json
from inkbus.cli.skipping import skip
from inkbus.disk.outputs import check_replaceable

if TYPE_CHECKING:
    from inkbus.models.ink import Drawing
    from inkbus.models.retrieval import Hit


def search(
    files: Files,
    index: Annotated[
        str, Option(metavar="DIR", help="An index folder, builtin:icons or builtin:photos.")
    ] = "builtin:icons",
    top: Annotated[int, Option(min=1, metavar="N", help="The most results for each drawing.")] = 10,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw the results in this PNG or JPEG file.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Let --sheet replace a file that is not a sheet.")] = False,
    as_json: Json = False,
) -> None:
    """Find the photos, sketches or icons that look like each drawing. --json also lists the doubtful ones."""
    from inkbus.models.ink import read_drawings
    from inkbus.models.retrieval import Index, builtin
    from inkbus.models.retrieval.sheet import MAX_CELLS, save_sheet

    if sheet is not None:
        if sheet.suffix.lower() not in (".png", ".jpg", ".jpeg"):
            raise ValueError(f"{sheet}: name the sheet .png or .jpg")
        check_replaceable(sheet, "search", force)
    if index.startswith(builtin.PREFIX):
        with progress() as shown:
            index = str(builtin.folder(index.removeprefix(builtin.PREFIX), shown))
    opened, searches, cells = Index.open(index), [], 0
    with progress_beside_results() as report:
        for count, drawing in enumerate(read_drawings(files, on_skip=skip), 1):
            hits = opened.search(drawing.strokes, top)
            try:
                _print(drawing, hits, as_json)
            except BrokenPipeError:
                if sheet is None:
                    raise
                # Nobody reads on, as after `head`, but the sheet is still wanted.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if sheet is not None:
                searches.append((drawing.strokes, [hit for hit in hits if hit.sure]))
                cells += 1 + max(1, len(searches[-1][1]))
                if cells > MAX_CELLS:
                    raise ValueError(
                        f"a sheet holds {MAX_CELLS} pictures; give fewer drawings or a lower --top"
                    )
            report("Searching", count, None)
    if sheet is not None:
        save_sheet(opened, searches, sheet)


def _print(drawing: "Drawing", hits: "list[Hit]", as_json: bool) -> None:
    if as_json:
        about = {"path": drawing.path, "line": drawing.line, "word": drawing.label, "key_id": drawing.key}
        say_json({"results": [hit._asdict() for hit in hits]} | about)
        return
    shown = [hit for hit in hits if hit.sure]
    say(
        f"{drawing.path}:{drawing.line}:"
        + ("" if shown else " nothing looks like it" if hits else " (no ink)")
    )
    for hit in shown:
        where = f"  at {','.join(map(str, hit.box))}" if hit.box else ""
        within = hit.name.removeprefix(Path(hit.path).name) if hit.kind == "sketch" else ""
        say(f"  {hit.score:.2f}  {hit.path}{within}{where}")
