"""`inkbus evaluate`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from inkbus.cli.arguments import Files, Json, ModelFolder
from inkbus.cli.output import progress, say, say_json
from inkbus.cli.skipping import skip

if TYPE_CHECKING:
    from inkbus.models.recognition.evaluation import Report


def evaluate(
    files: Files,
    model: ModelFolder = None,
    share: Annotated[
        float, Option(min=0.01, max=1, help="Use only this first share of each drawing's ink.")
    ] = 1.0,
    as_json: Json = False,
) -> None:
    """Measure a model on labelled drawings: top-k, calibration, worst labels and commonest confusions."""
    from inkbus.models import Model
    from inkbus.models.ink import read_drawings
    from inkbus.models.recognition import evaluation

    with progress() as shown:
        report = evaluation.evaluate(Model.load(model), read_drawings(files, on_skip=skip), share, shown)
    if as_json:
        say_json(asdict(report))
    else:
        show(report)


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
