"""The mode `diagram`, on drawings made by program."""

import math
import re

import numpy as np
import pytest

from inkbus.models import UnknownLabelError
from inkbus.models.shapes import LABELS
from inkbus.models.shapes.fitting import fit
from inkbus.models.shapes.ink import Ink
from inkbus.models.shapes.training.pages import diagram, single
from tests.support.diagrams import FLOWCHART, arrow, box, label_of, objects_of, ring, word
from tests.support.drawings import HOUSE, random_drawing


def test_a_flowchart_has_its_shapes_arrows_and_writing(model):
    objects = objects_of(model, FLOWCHART)
    assert [label_of(each) for each in objects] == [
        *("rectangle", "writing", "arrow", "diamond", "arrow", "ellipse", "arrow", "parallelogram")
    ]
    first, writing, right, diamond, onward, ellipse, bent, slanted = objects
    assert all(each.sure for each in objects)
    assert (writing.inside, writing.shape) == (first.id, None)
    joined = [(each.from_, each.to) for each in (right, onward, bent)]
    assert joined == [(first.id, diamond.id), (diamond.id, ellipse.id), (diamond.id, slanted.id)]
    assert np.array(first.shape.points) == pytest.approx(np.array(box(0, 0, 200, 100)[0][:4]), abs=1)
    assert np.array(right.shape.points) == pytest.approx(np.array([(200, 50), (320, 50)]), abs=1)
    assert np.array(bent.shape.points) == pytest.approx(np.array([(400, 110), (400, 250), (215, 250)]), abs=2)
    assert (*ellipse.shape.centre, *ellipse.shape.radii) == pytest.approx((680, 50, 80, 45), abs=1)


@pytest.mark.parametrize("label", LABELS)
def test_made_figures_are_named_at_any_angle(model, label):
    rng = np.random.default_rng(1)
    pages = [single(rng, label=label) for _ in range(30)]
    right = [[*map(label_of, objects_of(model, page.strokes))] == [page.parts[0].label] for page in pages]
    assert np.mean(right) >= 0.8


@pytest.mark.parametrize(("shuffled", "floor"), [(False, 0.9), (True, 0.8)])
def test_made_diagrams_are_found_named_and_joined(model, shuffled, floor):
    rng, named, joined = np.random.default_rng(2), [], []
    for _ in range(25):
        strokes, parts = diagram(rng, shuffled=shuffled)
        found = {tuple(each.strokes): each for each in objects_of(model, strokes)}
        for part in parts:
            drawn = found.get(tuple(part.strokes))
            named.append(drawn is not None and label_of(drawn) == part.label)
            if part.heads == 1 and named[-1]:
                joined.append((drawn.from_, drawn.to) == (part.source.strokes[0], part.to.strokes[0]))
    assert np.mean(named) >= floor
    assert np.mean(joined) >= floor


@pytest.mark.parametrize(("degrees", "snapped"), [(4, 0), (-5, 0), (25, 25)])
def test_a_rectangle_is_snapped_only_where_it_is_nearly_upright(model, degrees, snapped):
    corners = np.array([0, 300, 300 + 120j, 120j, 0]) * np.exp(1j * math.radians(degrees))
    [drawn] = objects_of(model, [np.column_stack([corners.real, corners.imag])])
    a, b, c, _ = (complex(*point) for point in drawn.shape.points)
    assert np.angle(b - a, deg=True) == pytest.approx(snapped, abs=0.5)
    assert np.angle((c - b) / (b - a), deg=True) == pytest.approx(90)


def test_nearly_square_and_nearly_round_become_so(model):
    [square], [circle] = (objects_of(model, ink) for ink in (box(0, 0, 106, 100), ring(0, 0, 55, 50)))
    assert len({round(value, 6) for value in np.ptp(square.shape.points, axis=0)}) == 1
    assert circle.shape.radii[0] == circle.shape.radii[1]


def test_an_arrow_points_to_its_head_however_it_was_drawn(model):
    shaft, head = arrow((0, 0), (200, 0))
    for ink in [shaft, head], [head, shaft], [shaft[::-1], head], [shaft + head]:
        [drawn] = objects_of(model, ink)
        assert np.array(drawn.shape.points) == pytest.approx(np.array([(0, 0), (200, 0)]), abs=3)
        assert (label_of(drawn), drawn.shape.heads) == ("arrow", None)
    [double] = objects_of(model, [shaft, head, arrow((200, 0), (0, 0))[1]])
    assert double.shape.heads == 2


def test_a_ring_is_a_letter_among_letters_and_an_ellipse_alone(model):
    letters = word(0, 0)
    letter = ring(np.concatenate(letters)[:, 0].max() + 12, 6, 8, 9)
    assert [*map(label_of, objects_of(model, letters + letter))] == ["writing"]
    assert [*map(label_of, objects_of(model, letter))] == ["ellipse"]


@pytest.mark.parametrize(
    ("label", "parts"),
    [
        ("rectangle", [box(100 * i, 0, 100 * i + 100, 60) for i in range(3)]),
        ("ellipse", [ring(0, 0, 60, 60), ring(70, 0, 60, 60), ring(35, 60, 60, 60)]),
        ("ellipse", [ring(0, 0, 60, 60), ring(0, 0, 48, 48)]),
        ("arrow", [arrow((0, 0), (300, 0)), arrow((0, 0), (0, -200))]),
    ],
    ids=["cells", "sets", "double ring", "axes"],
)
def test_shapes_that_touch_stay_apart(model, label, parts):
    objects = objects_of(model, [stroke for part in parts for stroke in part])
    assert [*map(label_of, objects)] == [label] * len(parts)


def test_a_doodle_is_left_alone(model):
    [drawn] = objects_of(model, HOUSE)
    assert (label_of(drawn), drawn.shape) == ("other", None)


def test_no_geometry_is_given_that_would_not_stand_for_the_ink():
    assert fit("rectangle", Ink([np.array(stroke, float) for stroke in box(0, 0, 90, 90)])) is not None
    crossed = Ink([np.array(stroke, float) for stroke in (*box(0, 0, 90, 90), [(0, 0), (90, 90)])])
    assert [fit(label, crossed) for label in ("rectangle", "ellipse", "line")] == [None] * 3


def test_a_taught_symbol_is_found_among_the_shapes_and_joined(model):
    def earth(x, y, wide):
        bars = [
            [(x - half, y + down), (x + half, y + down)] for half, down in ((wide, 50), (26, 68), (11, 86))
        ]
        return [[(x, y), (x, y + 50)], *bars]

    pupil = model.teachable()
    for wide in 38, 42, 46:
        pupil.teach("earth", earth(0, 0, wide))
    objects = objects_of(pupil, [*box(0, 0, 200, 100), *arrow((200, 50), (330, 50)), *earth(385, 0, 44)])
    assert [*map(label_of, objects)] == ["rectangle", "arrow", "earth"]
    assert (objects[1].to, objects[2].shape) == (objects[2].id, None)


def test_options_apply_to_a_diagram_s_own_labels(model):
    ink = ring(0, 0, 80, 50)
    [drawn] = objects_of(model, ink, labels=["rectangle", "arrow"], target="ellipse")
    assert {guess.label for guess in drawn.labels} == {"rectangle", "arrow"}
    assert (drawn.sure, drawn.target.rank) == (False, 1)
    assert label_of(objects_of(model, ink, exclude=["ellipse"], top=1)[0]) != "ellipse"
    assert len(objects_of(model, FLOWCHART, groups=[range(len(FLOWCHART))])) == 1
    with pytest.raises(UnknownLabelError, match="parallelogram"):
        model.options(mode="diagram", labels=["paralelogram"])


def test_size_and_place_do_not_matter(model):
    def summary(ink):
        return [
            (label_of(each), each.strokes, each.from_, each.to, each.inside)
            for each in objects_of(model, ink)
        ]

    for scale, offset in (1e-4, 0), (300, -1e7):
        assert summary([np.array(stroke) * scale + offset for stroke in FLOWCHART]) == summary(FLOWCHART)


def test_odd_ink_gets_finite_answers_under_any_label(model):
    rng = np.random.default_rng(3)
    odd = [
        [[(5, 5)]],
        [[(5, 5)], [(5, 5)]],
        [[(0, 0), (1e-12, 0)]],
        [[(0, 0), (9, 0), (0, 0)]],
        [[(0, 0), (0, 9)]],
    ]
    assert not any(objects_of(model, ink)[0].sure for ink in odd[:3])
    for ink in odd + [random_drawing(rng) for _ in range(40)]:
        objects, whole = objects_of(model, ink), Ink([np.array(stroke, float) for stroke in ink])
        assert sorted(number for each in objects for number in each.strokes) == list(range(len(ink)))
        assert not re.search("nan|inf", repr([objects, *(fit(label, whole) for label in LABELS[:-2])]))


def test_a_live_canvas_equals_one_from_scratch_after_any_change(model):
    rng, options = np.random.default_rng(4), model.options(mode="diagram")
    for _ in range(3):
        canvas = model.canvas()
        for stroke in diagram(rng).strokes[:50]:
            number = canvas.add_stroke(stroke[:3])
            if rng.random() < 0.3:
                canvas.recognize(options)
            canvas.extend_stroke(number, stroke[3:])
            if rng.random() < 0.2:
                canvas.erase(rng.choice(list(canvas.strokes)).item())
            fresh = model.canvas()
            fresh.sync(dict(canvas.strokes))
            assert canvas.recognize(options) == fresh.recognize(options)


def test_drawing_far_away_leaves_the_objects_as_they_were(model):
    canvas, options = model.canvas(), model.options(mode="diagram")
    for stroke in FLOWCHART:
        canvas.add_stroke(stroke)
    before = canvas.recognize(options).objects
    canvas.add_stroke(ring(9000, 9000, 50, 50)[0])
    *after, _ = canvas.recognize(options).objects
    assert all(old is new for old, new in zip(before, after, strict=True))
