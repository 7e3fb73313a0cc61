"""Varying the weights of a search one at a time, on `valid` drawings and half of the classes.

Run it after the default model has changed. A star marks the value in use.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import arguments, heading, row
from benchmarks.photo_sets import SETS
from benchmarks.search_quality import FacingTrial, IconTrial, PhotoTrial, indexed, percents
from inkbus.models.retrieval import Index, builtin, drawings, photos

HALF = slice(0, None, 2)
STEPS = {
    "model": {"thing": 1.0, "rare": 0.002, "shape": 0.08, "pose": 1.0, "sure_presence": 0.05},
    "default": {
        "shape": 0.04,
        "pose": 0.5,
        "sure_evidence": 0.15,
        "twin_likeness": 0.04,
    },
    "icons": {"name": 0.15, "sure": 0.02},
}
"""How far each weight is moved, down and up."""


def variations(weights, steps: dict[str, float]) -> Iterator[tuple[str, object]]:
    yield "★", weights
    for name, step in steps.items():
        for value in getattr(weights, name) - step, getattr(weights, name) + step:
            yield f"{name} {getattr(weights, name):g} → {value:.3g}", weights._replace(**{name: value})


def tune_photos(data: Path, keep: Path, method: str) -> None:
    trials = [
        PhotoTrial(data, name, "valid", indexed(data / "photos" / folder, keep, method), HALF)
        for name, folder in SETS.items()
    ]
    facing = FacingTrial(data, "valid", keep, method)
    columns = (f"{name}: {what}" for name in SETS for what in ("mAP", "sure, there", "sure, not there"))
    heading(f"Photos, {method}", *columns, "Facing")
    own = photos.WITH_MODEL if method == "model" else photos.WITHOUT_MODEL
    for title, weights in variations(own, STEPS[method]):
        ranks_alike = title.startswith(("sure", "twin"))
        cells = []
        for trial in trials:
            cells += [""] if ranks_alike else percents(trial.mean_precision(weights))
            cells += percents(*trial.sure(weights)) if ranks_alike or weights is own else ["", ""]
        row(
            title,
            *cells,
            *([""] if ranks_alike else percents(facing.share(weights))),
        )


def tune_icons(data: Path, index: Index) -> None:
    trial = IconTrial(data, "valid", index, HALF)
    heading("Icons", "First", "In five", "Ticks and crosses", "Sure, there", "Sure, not there")
    for title, weights in variations(drawings.WEIGHTS, STEPS["icons"]):
        row(title, *percents(*trial.measure(weights)))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--keep", type=Path, required=True, help="a folder for indexes and embeddings")
    parser.add_argument("--parts", nargs="+", default=list(STEPS), choices=list(STEPS))
    given = parser.parse_args()
    for part in given.parts:
        if part == "icons":
            tune_icons(given.data, Index.open(builtin.folder("icons")))
        else:
            tune_photos(given.data, given.keep, part)


if __name__ == "__main__":
    main()
