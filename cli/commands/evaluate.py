"""`inkbus evaluate`"""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from inkbus.cli.arguments import Files, Json, Mode, ModelFolder, Prior, TaughtSources
from inkbus.cli.output import progress, say, say_json
from inkbus.cli.skipping import skip
from inkbus.cli.taught_model import load_model

if TYPE_CHECKING:
    from inkbus.models.grouping.evaluation import PageReport
    from inkbus.models.ink import Drawing
    from inkbus.models.recognition.evaluation import Report


def evaluate(
    files: Files,
    model: ModelFolder = None,
    taught: TaughtSources = None,
    mode: Mode = "object",
    prior: Prior = None,
    share: Annotated[
        float, Option(min=0.01, max=1, help="Use only this first share of each drawing's ink.")
    ] = 1.0,
    as_json: Json = False,
) -> None:
    """Measure a model on labelled drawings: top-k, calibration, worst labels and commonest confusions.

    In a mode with objects: how many of each page's `objects` are found, and how many are named too.
    """
    from inkbus.models.grouping.evaluation import PageReport, evaluate_pages
    from inkbus.models.ink import read_drawings
    from inkbus.models.recognition import evaluation

    loaded = load_model(model, taught)
    options, drawings = loaded.options(1, mode=mode, prior=prior), read_drawings(files, on_skip=skip)
    if mode != "object" and share < 1:
        raise ValueError(f"--share: it cuts single drawings short, so it does not go with --mode {mode}")
    report: Report | PageReport
    with progress() as shown:
        if mode == "object":
            report = evaluation.evaluate(loaded, _mentioning_pages(drawings), share, shown, prior)
        else:
            report = evaluate_pages(loaded.recognize_all(drawings, options), shown)
    if as_json:
        say_json(asdict(report))
    elif isinstance(report, PageReport):
        _show_pages(report)
    else:
        show(report)


def _mentioning_pages(drawings: "Iterator[Drawing]") -> "Iterator[Drawing]":
    for drawing in drawings:
        yield drawing
        if drawing.objects[1:]:
            print("inkbus: some pages have several objects; to measure those, add --mode", file=sys.stderr)
            yield from drawings


def _show_pages(report: "PageReport") -> None:
    skipped = f" ({report.skipped} more have no objects and no label)" if report.skipped else ""
    say(f"{report.pages} pages{skipped} with {report.objects} objects, taken for {report.groups}")
    say(f"found {report.found:.1%}   found and named {report.named:.1%}")
    say("Commonest labels (objects, found, named):")
    for each in report.commonest_labels:
        say(f"  {each.objects:5}  {each.found:4.0%}  {each.named:4.0%}  {each.label}")


def show(report: "Report") -> None:
    skipped = f" ({report.skipped} more have no label that the model knows)" if report.skipped else ""
    say(f"{report.drawings} drawings{skipped}")
    say("   ".join(f"top-{k} {accuracy:.1%}" for k, accuracy in report.top.items()))
    right = "" if report.right_when_sure is None else f", and then right on {report.right_when_sure:.1%}"
    say(f"sure on {report.sure:.1%}{right}; calibration error {report.calibration_error:.1%}")
    say("Worst labels:")
    for label, accuracy in report.worst_labels.items():
        say(f"  {accuracy:4.0%}  {label}")
    if report.confusions:
        say("Commonest confusions:")
    for confusion in report.confusions:
        say(f"  {confusion.count:4}  {confusion.label}, taken for {confusion.guess}")
