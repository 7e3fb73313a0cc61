"""`inkbus recognize`"""

import atexit
import gc

from inkbus.cli.arguments import Exclude, Files, Json, Labels, ModelFolder, Target, Top
from inkbus.cli.output import progress_beside_results, say, say_json, summary
from inkbus.cli.skipping import skip


def recognize(
    files: Files,
    model: ModelFolder = None,
    top: Top = 5,
    labels: Labels = None,
    exclude: Exclude = None,
    target: Target = None,
    as_json: Json = False,
) -> None:
    """Recognise the drawings in files, without a daemon. Prints a line a drawing, in order."""
    # Looking through numba's objects for cycles, while it loads and again at exit, takes a sixth of a start.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from inkbus.models import Model
    from inkbus.models.ink import read_drawings

    loaded = Model.load(model)
    options = loaded.options(top, labels or None, exclude, target)
    with progress_beside_results() as report:
        # A pipe's drawings are answered as they come.
        ahead = all(path.is_file() or path.is_dir() for path in files)
        results = loaded.recognize_all(read_drawings(files, on_skip=skip), options, ahead=ahead)
        for count, (drawing, result) in enumerate(results, 1):
            if as_json:
                line = {"labels": [guess._asdict() for guess in result.labels], "sure": result.sure}
                if result.target is not None:
                    line["target"] = result.target._asdict()
                about = {"path": drawing.path, "line": drawing.line, "word": drawing.label}
                say_json(line | about | {"key_id": drawing.key})
            else:
                say(f"{drawing.path}:{drawing.line}: {summary(result)}")
            report("Recognising", count, None)
