"""Recognition outside the game: real drawings, habits, writing, and the game's score."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, heading, percent, quickdraw, row
from benchmarks.doodlenet import DoodleNet
from benchmarks.habits import HABITS, Ink, unit
from inkbus.models import Model, Options, Recognition
from inkbus.models.ink import Drawing, read_drawings
from inkbus.models.recognition.evaluation import first_share

Labelled = list[tuple[Ink, str]]


def labelled(drawings: Iterable[Drawing]) -> Labelled:
    return [(drawing.strokes, str(drawing.label)) for drawing in drawings]


def objects(path: Path) -> Labelled:
    """Each object of some pages, alone."""
    pages = read_drawings([path])
    return [([page.strokes[i] for i in each.strokes], each.label) for page in pages for each in page.objects]


def answers(model: Model, drawings: Labelled, options: Options | None = None) -> list[Recognition]:
    batch = (Drawing(ink, label, None, "", 0) for ink, label in drawings)
    return [result for _, result in model.recognize_all(batch, options)]


def judged(model: Model, drawings: Labelled, options: Options | None = None) -> tuple[np.ndarray, np.ndarray]:
    """For each drawing, whether the first guess is right, and whether it is sure."""
    found = zip(answers(model, drawings, options), drawings, strict=True)
    right, sure = np.transpose(
        [(_is(result.labels[0].label, label), result.sure) for result, (_, label) in found]
    )
    return right, sure


def _is(guess: str, label: str) -> bool:
    return guess == label or (guess, label) == ("yoga", "person")


def outside(model: Model, peer: DoodleNet, sets: dict[str, Labelled]) -> None:
    def peers_guess(ink: Ink) -> str:
        canvas = peer.canvas()
        for stroke in ink:
            canvas.add_stroke(stroke)
        return canvas.recognize()[0][0]

    heading("%", "Drawings", "DoodleNet", "inkbus, `even`", "inkbus", "Sure", "Right when sure")
    for name, drawings in sets.items():
        theirs = [_is(peers_guess(ink), label) for ink, label in drawings]
        even, (right, sure) = judged(model, drawings, model.options(prior="even"))[0], judged(model, drawings)
        row(name, len(drawings), *map(percent, (theirs, even, right, sure, right[sure])))


def in_the_game(model: Model, drawings: Labelled) -> None:
    game = model.options(labels={label for _, label in drawings}, prior="even")
    halves = [(first_share(ink, 0.5), label) for ink, label in drawings]
    heading("Top-1 on the game's drawings, %", "Its own labels, `even`", "All labels, `even`", "Default")
    for name, each in ("Finished", drawings), ("First half of the ink", halves):
        row(
            name, *(percent(judged(model, each, how)[0]) for how in (game, model.options(prior="even"), None))
        )


def with_habits(model: Model, drawings: Labelled) -> None:
    ranking, rng = model.recogniser.ranking, np.random.default_rng(0)
    unmatched = Model(
        replace(model.recogniser, ranking=replace(ranking, gains=ranking.gains._replace(match=0)))
    )
    heading("%", "Top-1", "Share of the plain top-1", "Sure and wrong", "What matching adds")
    plain, gains = None, []
    for name, habit in {"Plain": lambda ink, _: ink, **HABITS}.items():
        varied = [(habit(unit(ink), rng), label) for ink, label in drawings]
        right, sure = judged(model, varied)
        plain = plain or right.mean()
        gains.append(100 * (right.mean() - judged(unmatched, varied)[0].mean()))
        row(
            name,
            percent(right),
            f"{100 * right.mean() / plain:.0f}",
            percent(sure & ~right),
            f"{gains[-1]:.1f}",
        )
    row("Mean", "", "", "", f"{np.mean(gains):.1f}")


def not_a_thing(model: Model, words: Labelled, strangers: Labelled) -> None:
    heading("%", "Drawings", "Called writing", "Sure of a thing")
    for name, drawings in ("Words of five strokes or more", words), ("Objects without a label", strangers):
        found = [(result.labels[0].label == "writing", result.sure) for result in answers(model, drawings)]
        writing, sure = np.transpose(found)
        row(name, len(drawings), percent(writing), percent(sure & ~writing))


def game_score(model: Model, sets: dict[str, Labelled]) -> None:
    heading("`percentile`", "Median", "Under 1, %", "More than 5 below one of its own beginnings, %")
    for name, drawings in sets.items():
        scores = []
        for ink, label in drawings:
            stages = [(first_share(ink, share), label) for share in (0.3, 0.45, 0.6, 0.75, 1)]
            options = model.options(target=label)
            scores.append([model.recognize(stage, options).target.percentile for stage, _ in stages])
        last, best_before = np.array(scores)[:, -1], np.array(scores)[:, :-1].max(1)
        row(name, f"{np.median(last):.0f}", percent(last < 1), percent(last < best_before - 5))


def by_segment(model: Model, sets: dict[str, Labelled]) -> None:
    heading("A stroke for each segment", "Same first guess, %")
    for name, drawings in sets.items():
        cut = [
            ([np.array(pair) for s in ink for pair in list(pairwise(s)) or [s]], "") for ink, _ in drawings
        ]
        pairs = zip(answers(model, drawings), answers(model, cut), strict=True)
        row(name, percent([whole.labels[0].label == parts.labels[0].label for whole, parts in pairs]))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--model", type=Path, help="in place of the default one")
    given = parser.parse_args()
    model, file = Model.load(given.model), f"{given.split}.ndjson.gz"
    game, wild = (
        labelled(quickdraw(given.data, given.split)),
        labelled(read_drawings([given.data / "wild" / file])),
    )
    things, known = objects(given.data / "scenes" / file), {label for _, label in game} | {"person"}
    sets = {"`wild`": wild, "Objects of `scenes`": [each for each in things if each[1] in known]}
    outside(model, DoodleNet(given.data / "peers" / "doodlenet"), sets)
    in_the_game(model, game)
    with_habits(model, game[::5])
    words = [
        each for each in objects(given.data / "diagrams" / file) if each[1] == "text" and len(each[0]) >= 5
    ]
    not_a_thing(model, words, [each for each in things if each[1] not in {*model.labels, *known}])
    game_score(model, {"`quickdraw`": game[::10], "`wild`": wild})
    by_segment(model, {"`quickdraw`": game[::10], "`wild`": wild[::2]})


if __name__ == "__main__":
    main()
