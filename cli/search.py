"""`inkbus search`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from inkbus.cli.arguments import Files, Json
from inkbus.cli.output import progress, progress_beside_results, say, say_json
from inkbus.cli.skipping import skip

if TYPE_CHECKING:
    from inkbus.models.ink import Drawing
    from inkbus.models.retrieval import Hit


def search(
    files: Files,
    index: Annotated[
        str, Option(metavar="DIR", help="An index folder, builtin:icons or builtin:photos.")
    ] = "builtin:icons",
    top: Annotated[int, Option(min=1, metavar="N", help="How many results for each drawing.")] = 10,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw the results in this PNG or JPEG file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the photos, sketches or icons most like each drawing in the files."""
    from inkbus.models.ink import read_drawings
    from inkbus.models.retrieval import Index, builtin
    from inkbus.models.retrieval.sheet import MAX_CELLS, contact_sheet

    if sheet is not None and sheet.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise ValueError(f"{sheet}: name the sheet .png or .jpg")
    if sheet is not None and sheet.exists() and any(sheet.samefile(file) for file in files):
        raise ValueError(f"{sheet}: the sheet would replace the drawing; give it another name")
    if index.startswith(builtin.PREFIX):
        with progress() as shown:
            index = str(builtin.folder(index.removeprefix(builtin.PREFIX), shown))
    opened, searches = Index.open(index), []
    with progress_beside_results() as report:
        for count, drawing in enumerate(read_drawings(files, on_skip=skip), 1):
            hits = opened.search(drawing.strokes, top)
            _print(drawing, hits, as_json)
            if sheet is not None:
                searches.append((drawing.strokes, hits))
                if count * (1 + len(hits)) > MAX_CELLS:
                    raise ValueError(
                        f"a sheet holds {MAX_CELLS} pictures; give fewer drawings or a lower --top"
                    )
            report("Searching", count, None)
    if sheet is not None:
        contact_sheet(opened, searches).save(sheet)


def _print(drawing: "Drawing", hits: "list[Hit]", as_json: bool) -> None:
    if as_json:
        about = {"path": drawing.path, "line": drawing.line, "word": drawing.label, "key_id": drawing.key}
        say_json({"results": [hit._asdict() for hit in hits]} | about)
        return
    say(f"{drawing.path}:{drawing.line}:" + ("" if hits else " (no ink)"))
    for hit in hits:
        where = f"  at {','.join(map(str, hit.box))}" if hit.box else ""
        within = hit.name.removeprefix(Path(hit.path).name) if hit.kind == "sketch" else ""
        say(f"  {hit.score:.2f}  {hit.path}{within}{where}")
