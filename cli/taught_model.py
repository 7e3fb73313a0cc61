"""The model of a command that works without a daemon, with the symbols that a daemon was taught."""

import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

import platformdirs

from inkbus.cli.output import printable
from inkbus.cli.skipping import skip

if TYPE_CHECKING:
    from inkbus.models import Model
    from inkbus.models.arrays import Doubles

_NAMED = 3


def load_model(folder: str | None, taught: list[Path] | None) -> "Model":
    """Each of `taught` is a daemon's state folder, its store, or labelled drawings such as an export."""
    from inkbus.models import Model
    from inkbus.models.recognition.model import checked_strokes

    model = Model.load(folder)
    if not taught:
        _mention_unused_stores()
    for source in taught or ():
        examples = [model.teacher.prepare(label, checked_strokes(ink)) for label, ink in _examples(source)]
        if not examples:
            raise ValueError(f"--taught: {source} holds no examples")
        model.teacher.add(examples)
    return model


def _examples(source: Path) -> Iterator[tuple[str, "list[Doubles]"]]:
    from inkbus.daemon.teaching.store import FILE_NAME, Store
    from inkbus.models.ink import read_drawings

    store = source if source.suffix == Path(FILE_NAME).suffix else source / FILE_NAME
    if not store.is_file():
        for drawing in read_drawings([source], on_skip=skip):
            if drawing.label is None or not drawing.strokes:
                raise ValueError(f"--taught: {drawing.path}:{drawing.line}: an example needs a label and ink")
            yield drawing.label, drawing.strokes
        return
    # `Store` may write to what it opens, so it gets a copy, and a running daemon notices nothing.
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with _read_only(store) as theirs, closing(sqlite3.connect(Path(scratch, FILE_NAME))) as copy:
                theirs.execute("PRAGMA schema_version")  # A backup would wait for a lock without end.
                theirs.backup(copy)
            with closing(Store(Path(scratch))) as opened:
                stored = opened.page(None, 0, sys.maxsize)
        except (sqlite3.Error, ValueError) as error:
            raise ValueError(f"--taught: {store} cannot be read: {error.__cause__ or error}") from None
    yield from ((each.label, each.strokes) for each in stored)


def _read_only(store: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro", timeout=1, uri=True))


def _mention_unused_stores() -> None:
    """Else a drawing that the pad calls by a taught name would get another one here, without a word."""
    from inkbus.daemon.teaching.store import FILE_NAME

    with suppress(OSError, RuntimeError):  # The user has no home.
        for store in sorted(platformdirs.user_state_path("inkbus").glob(f"*/{FILE_NAME}")):
            with suppress(sqlite3.Error), _read_only(store) as db:
                labels = [repr(label) for (label,) in db.execute("SELECT DISTINCT label FROM examples")]
                if labels:
                    more = f" and {len(labels) - _NAMED} more" if labels[_NAMED:] else ""
                    note = (
                        f"inkbus: what your daemon was taught ({', '.join(labels[:_NAMED])}{more}) is not "
                        f"used here; to use it, add --taught {quote(str(store.parent))}"
                    )
                    print(printable(note), file=sys.stderr)
