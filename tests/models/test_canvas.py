from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from inkbus.models import InkError
from inkbus.models.features.field import SHAPE, field_of
from inkbus.models.ink.points import MAX_POINTS
from tests.support.drawings import HOUSE, random_drawing, random_stroke


def drawn(model, strokes):
    canvas = model.canvas()
    for stroke in strokes:
        canvas.add_stroke(stroke)
    canvas.recognize()
    return canvas


@pytest.mark.parametrize("seed", range(30))
def test_any_history_equals_its_ink_from_scratch(model, seed):
    rng, canvas, ink = np.random.default_rng(seed), model.canvas(), {}
    for _ in range(60):
        action = rng.choice(["add", "extend", "erase", "clear"], p=[0.35, 0.43, 0.2, 0.02]) if ink else "add"
        if action == "add":
            points = random_stroke(rng)
            ink[canvas.add_stroke(points)] = points
        elif action == "clear":
            canvas.clear()
            ink.clear()
        else:
            stroke = int(rng.choice(list(ink)))
            if action == "erase":
                canvas.erase(stroke)
                del ink[stroke]
            else:
                more = ink[stroke][-1] + rng.integers(-2, 3, (rng.integers(0, 5), 2)).cumsum(0)
                canvas.extend_stroke(stroke, more)
                ink[stroke] = np.concatenate([ink[stroke], more])
        if rng.random() < 0.7:
            assert canvas.recognize() == model.recognize(ink.values())


@pytest.mark.parametrize("seed", range(10))
def test_training_sees_the_same_field_as_a_canvas(model, seed):
    strokes = [
        stroke + np.linspace(0, 0.1, len(stroke))[:, None]
        for stroke in random_drawing(np.random.default_rng(seed))
    ]
    field = np.empty(SHAPE, np.uint8)
    field_of(np.concatenate(strokes), np.cumsum([0, *map(len, strokes)]), field)
    np.testing.assert_array_equal(field, drawn(model, strokes)._field.read())


def test_only_ink_outside_the_frame_causes_a_rebuild(model):
    canvas = drawn(model, HOUSE)

    def rebuilt():
        canvas.recognize()
        return canvas.work.rebuilt

    stroke = canvas.add_stroke([(60, 120), (80, 120)])
    assert not rebuilt()
    canvas.extend_stroke(stroke, [(80, 140), (60, 140)])
    assert not rebuilt()
    canvas.erase(stroke)
    assert not rebuilt()
    canvas.add_stroke([(200, 200), (400, 220)])
    assert rebuilt()


def test_scores_are_remembered_for_undo_and_for_new_options(model):
    canvas = drawn(model, HOUSE)
    stroke = canvas.add_stroke([(60, 120), (80, 120)])
    canvas.recognize()
    assert not canvas.work.cached
    canvas.recognize(model.options(top=2, exclude=["house"]))
    assert canvas.work.cached
    canvas.erase(stroke)
    canvas.recognize()
    assert canvas.work.cached


def test_points_may_come_in_any_usual_form(model):
    expected = model.recognize(HOUSE)
    for convert in np.int16, np.float32, iter, lambda s: [[np.int64(x), y] for x, y in s], np.asfortranarray:
        assert model.recognize(convert(stroke) for stroke in HOUSE) == expected


def test_the_callers_array_is_not_kept(model):
    strokes = [np.array(stroke, float) for stroke in HOUSE]
    canvas = model.canvas()
    for stroke in strokes:
        canvas.add_stroke(stroke)
        stroke[:] = 0
    assert canvas.recognize() == model.recognize(HOUSE)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([], "at least one point"),
        ([1, 2], r"points\[0\]"),
        ([(1, 2, 3, 4)], r"points\[0\]"),
        (None, "points: expected"),
        (np.zeros((2, 9)), r"points\[0\]"),
        (np.array([[1, np.nan]]), r"points\[0\]\[1\]"),
        (np.ones((MAX_POINTS, 2)), "the limits are"),
    ],
)
def test_a_bad_stroke_is_refused_and_changes_nothing(model, points, cause):
    canvas = drawn(model, HOUSE)
    with pytest.raises(InkError, match=cause):
        canvas.add_stroke(points)
    assert canvas.recognize() == model.recognize(HOUSE)


def test_an_unknown_stroke_is_named(model):
    with pytest.raises(InkError, match="no stroke 9"):
        drawn(model, HOUSE).erase(9)


def test_the_most_ink_in_one_place_does_not_overflow(model):
    canvas = drawn(model, [np.resize([[0.0, 0.0], [100.0, 0.0]], (MAX_POINTS, 2))])
    assert canvas._field._sums.min() == 0


def test_threads_may_share_a_model(model):
    drawings = [random_drawing(np.random.default_rng(seed)) for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.recognize, drawings)) == list(map(model.recognize, drawings))
