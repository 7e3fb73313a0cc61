"""Drawings as people make them outside the game: with habits and clutter, and of everyday things."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.habits import HABITS, frame, ground, signature, stray_mark, sun, unit
from inkbus.cli.samples import SAMPLES
from inkbus.models import Model
from inkbus.models.features.field import drawn
from inkbus.models.features.joining import rejoined
from inkbus.models.features.subject import find_subject
from inkbus.models.recognition.evaluation import first_share
from inkbus.models.training.made import scenery, signs
from tests.support.drawings import HOUSE, SMILEY, SUN, guesses, random_drawing, shaky


def ink_of(strokes):
    return unit([np.array(stroke, float) for stroke in strokes])


def by_segment(strokes):
    return [np.array(pair) for stroke in strokes for pair in pairwise(stroke)]


def shuffled(strokes, rng):
    return [strokes[i][:: rng.choice([1, -1])] for i in rng.permutation(len(strokes))]


@pytest.mark.parametrize("clutter", [ground, frame, signature, stray_mark, sun])
def test_the_subject_is_found_among_clutter(clutter):
    house, rng = ink_of(HOUSE), np.random.default_rng(0)
    found = [find_subject(shuffled(clutter(house, rng), rng)) for _ in range(30)]
    alone = [each for each in found if each and (drawn(each.strokes) == drawn(house)).all()]
    assert len(alone) >= 22
    assert np.median([each.zoom for each in alone]) > 1.1


@pytest.mark.parametrize("strokes", [HOUSE, SMILEY, SUN, [[(0, 0)], [(0, 0)]], [[(0, 0), (9, 0)]] * 2])
def test_a_plain_drawing_is_all_subject(strokes):
    assert find_subject(ink_of(strokes)) is None


def test_a_second_look_depends_on_neither_order_nor_history(model):
    rng = np.random.default_rng(0)
    for habit in [*HABITS.values()] * 3:
        strokes, canvas = habit(ink_of(random_drawing(rng)), rng), model.canvas()
        for stroke in shuffled(strokes, rng):
            canvas.add_stroke(stroke)
            result = canvas.recognize()
        assert result == model.recognize(strokes)


def test_segments_become_their_lines_again_in_any_order():
    rng = np.random.default_rng(0)
    for _ in range(20):
        lines = [rng.normal(0, 1, (12, 2)).cumsum(0) for _ in range(3)]
        segments = by_segment(lines)
        joined = rejoined(shuffled([*segments, lines[0][3:4]], rng))
        assert sorted(map(len, joined)) == [12, 12, 12]
        assert (drawn(joined) == drawn(lines)).all()


def test_segments_that_cross_or_close_keep_all_their_ink():
    rng = np.random.default_rng(0)
    for _ in range(20):
        segments = [
            pair for pair in by_segment([rng.integers(4, size=(40, 2)) * 1.0]) if np.ptp(pair, 0).any()
        ]
        first, second = (rejoined(shuffled(segments, rng)) for _ in range(2))
        assert [line.tolist() for line in first] == [line.tolist() for line in second]
        assert sorted(sorted(s.tolist()) for s in by_segment(first)) == sorted(
            sorted(s.tolist()) for s in segments
        )


@pytest.mark.parametrize("label", SAMPLES)
def test_a_stroke_for_each_segment_keeps_the_label(model, label):
    assert model.recognize(by_segment(ink_of(SAMPLES[label]))).labels[0].label == label


@pytest.fixture(scope="module")
def fond_of_barns(model):
    prior = np.zeros(len(model.labels), np.float32)
    prior[model.labels.index("barn")] = np.log(20)
    return Model(replace(model.recogniser, prior=prior))


@pytest.mark.parametrize(
    ("options", "applies"),
    [
        ({}, True),
        ({"exclude": ["cat"]}, True),
        ({"prior": "even"}, False),
        ({"target": "cat"}, False),
        ({"labels": ["barn", "house"]}, False),
        ({"labels": ["barn", "house"], "prior": "everyday"}, True),
        ({"target": "cat", "prior": "everyday"}, True),
    ],
)
def test_the_prior_applies_unless_people_were_told_what_to_draw(fond_of_barns, options, applies):
    def odds(**more):
        shares = dict(guesses(fond_of_barns.recognize(HOUSE, fond_of_barns.options(1000, **options | more))))
        return shares["barn"] / shares["house"]

    assert odds() / odds(prior="even") == pytest.approx(20 if applies else 1, rel=1e-3)


def test_the_prior_leaves_the_game_score_alone(fond_of_barns):
    options = [fond_of_barns.options(target="barn", prior=prior) for prior in ("even", "everyday")]
    even, everyday = (fond_of_barns.recognize(HOUSE, each).target for each in options)
    assert everyday.probability > even.probability
    assert everyday.percentile == pytest.approx(even.percentile, abs=1e-3)


def first(model, strokes, **options):
    return model.recognize(strokes, model.options(**options)).labels[0].label


@pytest.mark.parametrize("habit", HABITS)
def test_most_drawings_survive_a_habit(model, habit):
    rng = np.random.default_rng(0)
    tries = [(label, HABITS[habit](ink_of(shaky(ink, rng)), rng)) for label, ink in [*SAMPLES.items()] * 8]
    assert np.mean([first(model, strokes) == label for label, strokes in tries]) >= 0.7


@pytest.mark.parametrize(
    "make", [signs.heart, signs.arrow, signs.tick, signs.cross, signs.rectangle, scenery.house]
)
def test_everyday_things_have_their_labels(model, make):
    rng = np.random.default_rng(1)
    assert np.mean([first(model, make(rng)) == make.__name__ for _ in range(40)]) >= 0.8


def test_a_stick_figure_is_a_person(model):
    head = 15 * np.exp(1j * np.linspace(0, 2 * np.pi, 20)).view(float).reshape(-1, 2)
    limbs = [[(0, 15), (0, 65)], [(-25, 45), (0, 30), (25, 45)], [(-20, 105), (0, 65), (20, 105)]]
    assert first(model, [head, *limbs]) == "person"


def test_a_speck_beside_a_square_changes_nothing(model):
    square = [[(0, 0), (100, 0), (100, 100), (0, 100), (0, 0)]]
    assert model.recognize([*square, [(125, 60)]]) == model.recognize(square)
    assert first(model, square) == "square"


def test_a_plain_circle_is_sure(model):
    result = model.recognize([np.exp(1j * np.linspace(0, 2 * np.pi, 40)).view(float).reshape(-1, 2)])
    assert (result.labels[0].label, result.sure) == ("circle", True)


def test_a_taught_symbol_keeps_its_box(model):
    pupil, rng = model.teachable(), np.random.default_rng(0)
    boxed = [250 * stroke for stroke in frame(ink_of(SUN), rng)]
    pupil.teach("weather", boxed)
    assert first(model, boxed) == "sun"
    assert [first(pupil, shaky(boxed, rng)) for _ in range(5)] == ["weather"] * 5


def test_finishing_a_drawing_raises_its_game_score(model):
    rng, options = np.random.default_rng(0), model.options(target="house")
    scores = np.array(
        [
            [model.recognize(first_share(house, share), options).target.percentile for share in (0.5, 0.7, 1)]
            for house in (scenery.house(rng) for _ in range(40))
        ]
    )
    assert (scores[:, -1] >= scores.max(1) - 5).mean() >= 0.9
    assert np.median(scores[:, -1]) > 60
    assert model.recognize(HABITS["Coloured in"](ink_of(SUN), rng), options).target.percentile < 10
