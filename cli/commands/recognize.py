"""`inkbus recognize`"""

import atexit
import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from inkbus.cli.arguments import (
    Exclude,
    Files,
    Json,
    Labels,
    Mode,
    ModelFolder,
    Prior,
    Target,
    TaughtSources,
    Top,
)
from inkbus.cli.output import guesses_text, progress_beside_results, say, say_json
from inkbus.cli.skipping import skip
from inkbus.cli.taught_model import load_model
from inkbus.disk import atomic, outputs

if TYPE_CHECKING:
    from inkbus.models import DrawnObject, Recognition
    from inkbus.models.ink import Drawing

PICTURED = 36
_COMMAND = "recognize"


def recognize(
    files: Files,
    model: ModelFolder = None,
    taught: TaughtSources = None,
    mode: Mode = "object",
    prior: Prior = None,
    top: Top = 5,
    labels: Labels = None,
    exclude: Exclude = None,
    target: Target = None,
    picture: Annotated[
        Path | None,
        Option(
            metavar="FILE", help=f"Draw the first {PICTURED} drawings as a PNG, each object with its name."
        ),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace a file that is not an earlier picture.")] = False,
    as_json: Json = False,
) -> None:
    """Recognise the drawings in files, without a daemon. Prints a line a drawing or object, in order."""
    # Looking through numba's objects for cycles, while it loads and again at exit, takes a sixth of a start.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from inkbus.models.ink import read_drawings

    if picture is not None:
        _check_picture(picture, force)
    loaded = load_model(model, taught)
    options = loaded.options(top, labels or None, exclude, target, mode=mode, prior=prior)
    pictured, count = [], 0
    with progress_beside_results() as report:
        # A pipe's drawings are answered as they come.
        ahead = all(path.is_file() or path.is_dir() for path in files)
        results = loaded.recognize_all(read_drawings(files, on_skip=skip), options, ahead=ahead)
        for count, (drawing, result) in enumerate(results, 1):
            (_print_json if as_json else _print_text)(drawing, result)
            if picture is not None and count <= PICTURED:
                pictured.append((drawing, result))
            report("Recognising", count, None)
    if picture is not None:
        _save_picture(pictured, picture)
        if count > PICTURED:
            print(f"inkbus: the picture shows the first {PICTURED} of {count} drawings", file=sys.stderr)


def _print_text(drawing: "Drawing", result: "Recognition") -> None:
    place = f"{drawing.path}:{drawing.line}"
    if not result.objects:
        say(f"{place}: {guesses_text(result)}")
    for each in result.objects or ():
        links = {"from": each.from_, "to": each.to, "inside": each.inside}
        related = "".join(f"  [{name} {id}]" for name, id in links.items() if id is not None)
        say(f"{place}: strokes {_ranges(each.strokes)}: {guesses_text(each)}{related}")


def _ranges(numbers: list[int]) -> str:
    """Such as `0-3,7`."""
    held = set(numbers)
    firsts, lasts = ([n for n in numbers if n + step not in held] for step in (-1, 1))
    return ",".join(f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))


def _print_json(drawing: "Drawing", result: "Recognition") -> None:
    line = _guesses(result)
    if result.objects is not None:
        line["objects"] = list(map(_object, result.objects))
    say_json(
        line | {"path": drawing.path, "line": drawing.line, "word": drawing.label, "key_id": drawing.key}
    )


def _guesses(result: "Recognition | DrawnObject") -> dict[str, Any]:
    fields = {"labels": [guess._asdict() for guess in result.labels], "sure": result.sure}
    return fields if result.target is None else fields | {"target": result.target._asdict()}


def _object(found: "DrawnObject") -> dict[str, Any]:
    """As on the wire."""
    fields = _present(found._asdict()) | _guesses(found)
    return fields if found.shape is None else fields | {"shape": _present(found.shape._asdict())}


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name.removesuffix("_"): value for name, value in fields.items() if value is not None}


def _check_picture(path: Path, force: bool) -> None:
    """Before the work, which may be long."""
    if path.suffix.lower() != ".png":
        raise ValueError(f"--picture: the picture is a PNG, so its name must end in .png; got {path}")
    if not path.parent.is_dir():
        raise ValueError(f"--picture: there is no folder {path.parent}")
    outputs.check_replaceable(path, _COMMAND, force)


def _save_picture(results: "list[tuple[Drawing, Recognition]]", path: Path) -> None:
    from PIL.PngImagePlugin import PngInfo

    from inkbus.models.grouping.picture import picture_of

    panels = [(f"{Path(each.path).name}:{each.line}", each.strokes, result) for each, result in results]
    signed = PngInfo()
    signed.add_text("Comment", outputs.signature(_COMMAND))
    with atomic.writing(path) as file:
        picture_of(panels).save(file, "PNG", pnginfo=signed)
