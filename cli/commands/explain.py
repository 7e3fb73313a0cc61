"""`inkbus explain`"""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from inkbus.cli.arguments import ModelFolder
from inkbus.cli.output import say
from inkbus.disk import atomic, outputs

if TYPE_CHECKING:
    from PIL.Image import Image

    from inkbus.models.arrays import Doubles


def explain(
    first: Annotated[Path, Argument(metavar="A", help="A file with a drawing.")],
    second: Annotated[Path, Argument(metavar="B", help="Another, or the same.")],
    output: Annotated[
        Path | None, Option(metavar="FILE", help="The picture to write. By default, A-B.match.png here.")
    ] = None,
    drawings: Annotated[
        tuple[int, int], Option(metavar="M N", min=1, help="Which drawing of each file, counted from 1.")
    ] = (1, 1),
    model: ModelFolder = None,
    force: Annotated[bool, Option("--force", help="Replace a file that this command did not write.")] = False,
) -> None:
    """Draw two sketches side by side, with their matched nodes in the same colours."""
    from inkbus.models import Model
    from inkbus.models.recognition import explanation

    output = output or Path(f"{first.stem}-{second.stem}.match.png")
    if output.exists() and any(path.exists() and output.samefile(path) for path in (first, second)):
        raise ValueError(f"--output: {output} is one of the sketches; name another file")
    outputs.check_replaceable(output, "explain", force)
    sketches = _strokes(first, drawings[0]), _strokes(second, drawings[1])
    found = explanation.explain(Model.load(model).recogniser, *sketches)
    _save(explanation.picture(found), output)
    matched = found.partners[found.partners >= 0].tolist()
    say(
        f"Wrote {output}: {len(matched)} of A's {len(found.partners)} nodes match "
        f"{len(set(matched))} of B's {len(found.second.nodes)}, "
        f"with a mean similarity of {found.similarities.sum() / max(1, len(found.partners)):.2f}"
    )


def _save(picture: "Image", path: Path) -> None:
    from PIL.Image import registered_extensions
    from PIL.PngImagePlugin import PngInfo

    kind = registered_extensions().get(path.suffix.lower())
    signature, notes = outputs.signature("explain"), PngInfo()
    if kind is None:
        raise ValueError(f"--output: {path} is not named as a picture; end it in .png")
    notes.add_text("Software", signature)
    with atomic.writing(path) as file:
        picture.save(file, kind, pnginfo=notes, comment=signature)


def _strokes(path: Path, number: int) -> "list[Doubles]":
    from inkbus.models.ink import read_drawings

    drawing = next(islice(read_drawings([path]), number - 1, None), None)
    if drawing is None:
        raise ValueError(f"{path}: it has no drawing number {number}")
    if not drawing.strokes:
        raise ValueError(f"{path}:{drawing.line}: the drawing has no ink")
    return drawing.strokes
