"""Results on standard output, progress on standard error."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inkbus import clients, models
    from inkbus.models.progress import Progress
    from inkbus.protocol import fields

_LOG_SECONDS = 10.0


def printable(text: str) -> str:
    """Text from a file or a client, with nothing left in it that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(line: str) -> None:
    print(printable(line), flush=True)


def say_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def summary(result: "clients.Recognition | models.Recognition") -> str:
    """One line: the guesses, or each object's best."""
    if not result.objects:
        return guesses_text(result)
    return " | ".join(guesses_text(each, 1) for each in result.objects)


def guesses_text(
    result: "clients.Recognition | fields.DrawnObject | models.Recognition | models.DrawnObject",
    most: int | None = None,
) -> str:
    text = ", ".join(f"{guess.label} {guess.probability:.0%}" for guess in result.labels[:most]) or "(no ink)"
    if result.sure:
        text += "  [sure]"
    if (target := result.target) is not None:
        text += f"  [{target.label}: rank {target.rank}, percentile {target.percentile:.0f}]"
    return text


@contextmanager
def progress() -> Iterator["Progress"]:
    """Bars on a terminal; in a log, a line every few seconds."""
    if not sys.stderr.isatty():
        due = time.monotonic() + _LOG_SECONDS / 5

        def log(task: str, done: int, total: int | None) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _LOG_SECONDS
                print(f"{task}: {done}" + (f" of {total}" if total else ""), file=sys.stderr, flush=True)

        yield log
        return

    from rich import console
    from rich import progress as bars

    columns = *bars.Progress.get_default_columns(), bars.MofNCompleteColumn()
    with bars.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as shown:
        bar, current = shown.add_task("Starting", total=None), ""

        def show(task: str, done: int, total: int | None) -> None:
            nonlocal bar, current
            if task != current:
                shown.remove_task(bar)
                bar, current = shown.add_task(task, total=total, completed=done), task
            shown.update(bar, completed=done)

        yield show


@contextmanager
def progress_beside_results() -> Iterator["Progress"]:
    """None where the results themselves scroll by on the terminal."""
    if sys.stdout.isatty():
        yield lambda *_: None
    else:
        with progress() as report:
            yield report
