"""What real pens send, and what the recogniser must make of it."""

import math

import numpy as np
import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.models import InkError
from tests.support.drawings import HOUSE, SMILEY, field_on, guesses, needs_data, public

each_drawing = pytest.mark.parametrize(
    "strokes", [[np.array(s) for s in d] for d in SAMPLES.values()], ids=SAMPLES
)


def top(model, strokes):
    return model.recognize(strokes).labels[0].label


@pytest.mark.parametrize("label", SAMPLES)
def test_clean_drawings_are_recognised(model, label):
    assert top(model, SAMPLES[label]) == label


def test_an_empty_canvas_has_no_guess(model):
    assert model.canvas().recognize() == model.recognize([[]]) == ([], False, None, None)


@pytest.mark.parametrize(
    "points", [[(5, 5)], [(5, 5), (5, 5)], [(5, 5), (5 + 1e-12, 5)], [(0, 0), (5e-324, 0)]]
)
@pytest.mark.parametrize("labels", [None, ["circle"]])
def test_a_dot_is_never_sure(model, points, labels):
    result = model.recognize([points], model.options(labels=labels))
    assert not result.sure
    assert result.labels
    assert all(0 <= guess.probability <= 1 for guess in result.labels)


@pytest.mark.parametrize("end", [(200, 7), (7, 200)])
def test_a_flat_or_upright_line_is_a_line(model, end):
    assert "line" in dict(guesses(model.recognize([[(7, 7), end]])))


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, True, np.True_, "7", None, 1e300, 10**400])
def test_a_bad_number_is_named_and_changes_nothing(model, bad):
    canvas = model.canvas()
    stroke = canvas.add_stroke(HOUSE[0])
    before = canvas.recognize()
    with pytest.raises(InkError, match=r"points\[1\]\[0\]"):
        canvas.add_stroke([(1, 2), (bad, 4)])
    with pytest.raises(InkError, match=r"points\[1\]\[0\]"):
        canvas.extend_stroke(stroke, [(1, 2), (bad, 4)])
    assert canvas.recognize() == before


@each_drawing
@pytest.mark.parametrize(("scale", "shift"), [(7.3, 0), (1, -5000.25), (1 / 256, 0.5), (1e6, 1e9)])
def test_size_and_place_do_not_matter(model, strokes, scale, shift):
    assert model.recognize([stroke * scale + shift for stroke in strokes]) == model.recognize(strokes)


@each_drawing
def test_repeated_points_do_not_matter(model, strokes):
    assert model.recognize([stroke.repeat(3, axis=0) for stroke in strokes]) == model.recognize(strokes)


@each_drawing
def test_order_direction_and_chunks_do_not_matter(model, strokes):
    canvas = model.canvas()
    for stroke in reversed(strokes):
        number = canvas.add_stroke(stroke[-1:])
        for point in stroke[-2::-1]:
            canvas.extend_stroke(number, [point])
            canvas.recognize()
    assert canvas.recognize() == model.recognize(strokes)


@each_drawing
@pytest.mark.parametrize("step", [0, -16, 1e12])
def test_timestamps_do_not_matter(model, strokes, step):
    timed = [[(x, y, i * step) for i, (x, y) in enumerate(stroke)] for stroke in strokes]
    assert model.recognize(timed) == model.recognize(strokes)


def sampled(stroke, hertz):
    """Where the pen was at each tick."""
    times = np.maximum.accumulate(stroke[:, 2]) + 1e-6 * np.arange(len(stroke))
    ticks = np.r_[np.arange(times[0], times[-1], 1000 / hertz), times[-1]]
    return np.column_stack([np.interp(ticks, times, stroke[:, axis]) for axis in (0, 1)])


@needs_data
def test_60_and_240_hertz_give_the_same_top_label(model):
    tops = [
        [top(model, [sampled(s, hertz) for s in d.strokes]) for hertz in (60, 240)] for d in public("raw", 3)
    ]
    assert np.mean([slow == fast for slow, fast in tops]) >= 0.97


def test_strokes_are_never_joined(model):
    left, right = [(0, 0), (0, 100)], [(100, 100), (100, 0)]
    canvas = model.canvas()
    canvas.add_stroke(left)
    canvas.add_stroke(right)
    assert not field_on(canvas)[:, 4:28].any()
    assert canvas.recognize() != model.recognize([left + right])


@each_drawing
@pytest.mark.parametrize("speck", [[(900, 700)], [(-400, 100), (-397, 104)]])
def test_a_far_speck_leaves_the_result(model, strokes, speck):
    assert (
        model.recognize([*strokes, speck]) == model.recognize([speck, *strokes]) == model.recognize(strokes)
    )


def test_dots_inside_the_drawing_are_ink(model):
    head, _, _, mouth = SMILEY

    def doubt(strokes):
        return 1 - model.recognize(strokes, model.options(target="smiley face")).target.probability

    assert doubt([head, mouth, [(85, 90)], [(155, 90)]]) < doubt([head, mouth])
    canvas = model.canvas()
    canvas.add_stroke(head)
    canvas.add_stroke([(120, 120)])
    assert field_on(canvas)[15:17, 15:17].all()


@each_drawing
def test_erasing_any_stroke_equals_never_drawing_it(model, strokes):
    for gone in range(len(strokes)):
        canvas = model.canvas()
        for stroke in strokes:
            canvas.add_stroke(stroke)
            canvas.recognize()
        canvas.erase(gone)
        assert canvas.recognize() == model.recognize(strokes[:gone] + strokes[gone + 1 :])


@pytest.mark.parametrize("labels", [None, ["cat", "house", "tornado"]])
def test_random_scribbles_are_not_sure(model, labels):
    rng, options = np.random.default_rng(1), model.options(labels=labels)
    jumps = [[rng.uniform(0, 500, (rng.integers(15, 300), 2))] for _ in range(100)]
    walks = [[rng.normal(0, 10, (rng.integers(100, 500), 2)).cumsum(0)] for _ in range(100)]
    assert not any(model.recognize(strokes, options).sure for strokes in jumps + walks)
