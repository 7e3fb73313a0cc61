from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from inkbus.models import InkError
from inkbus.models.features.field import SHAPE, field_of
from inkbus.models.ink.points import MAX_POINTS
from inkbus.models.recognition.jobs import run
from tests.support.drawings import HOUSE, SUN, field_on, random_drawing, random_stroke


def drawn(model, strokes):
    canvas = model.canvas()
    for stroke in strokes:
        canvas.add_stroke(stroke)
    canvas.recognize()
    return canvas


def work(canvas, options=None):
    run([job := canvas.prepare(options)])
    job.result()
    return job.work


@pytest.mark.parametrize("seed", range(30))
def test_any_history_equals_its_ink_from_scratch(model, seed):
    rng, canvas, ink = np.random.default_rng(seed), model.canvas(), {}
    for _ in range(60):
        action = rng.choice(["add", "extend", "erase", "sync", "clear"], p=[0.33, 0.4, 0.15, 0.1, 0.02])
        if action == "sync":
            ink = {stroke: points for stroke, points in ink.items() if rng.random() < 0.9}
            ink[int(rng.integers(20))] = random_stroke(rng)
            canvas.sync(ink)
        elif action == "add" or not ink:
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
    np.testing.assert_array_equal(field, field_on(drawn(model, strokes)))


def test_only_ink_outside_the_frame_causes_a_rebuild(model):
    canvas = drawn(model, HOUSE)

    def rebuilt():
        return work(canvas).rebuilt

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
    assert not work(canvas).cached
    assert work(canvas, model.options(top=2, exclude=["house"])).cached
    canvas.erase(stroke)
    assert work(canvas).cached


def test_a_sync_under_the_callers_numbers_keeps_what_is_known(model):
    ink = {10 * i + 7: [stroke[0], *stroke] for i, stroke in enumerate(HOUSE)}
    canvas = model.canvas()
    canvas.sync(ink)
    canvas.recognize()
    assert canvas.add_stroke([(60, 120), (80, 120)], 3) == 3
    canvas.recognize()
    canvas.sync(ink)
    run([job := canvas.prepare()])
    assert (job.changed, job.work.cached, job.work.rebuilt) == ({3}, True, False)
    with pytest.raises(InkError, match=r"strokes\[4\]: points\[0\]"):
        canvas.sync({2: SUN[0], 4: [(1, np.nan)]})
    with pytest.raises(InkError, match="already has a stroke 7"):
        canvas.add_stroke(SUN[0], 7)
    assert canvas.recognize() == job.result() == model.recognize(HOUSE)
    assert canvas.add_stroke(SUN[0]) > max(ink)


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
    assert canvas._last[0]._field._sums.min() == 0


def test_threads_may_share_a_model(model):
    drawings = [random_drawing(np.random.default_rng(seed)) for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.recognize, drawings)) == list(map(model.recognize, drawings))
