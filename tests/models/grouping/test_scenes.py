import numpy as np
import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.models import OptionError
from inkbus.models.grouping.evaluation import evaluate_pages
from inkbus.models.grouping.training.made_scenes import side_by_side
from inkbus.models.ink import read_drawings
from inkbus.models.recognition.scoring import Scorer
from tests.support.drawings import DATA, HOUSE, SMILEY, SUN, needs_data, random_stroke, shaky
from tests.support.scenes import ROW, ROW_GROUPS, ROW_NAMES, groups, names, page_of, placed
from tests.support.symbols import FLAG, RUNE

UMBRELLA = SAMPLES["umbrella"]


@pytest.fixture
def scene(model):
    return model.options(mode="scene")


def test_each_object_has_what_it_would_have_alone(model, scene):
    result = model.recognize(ROW, scene)
    assert groups(result) == ROW_GROUPS
    for each in result.objects:
        ink = [ROW[i] for i in each.strokes]
        alone, points = model.recognize(ink), np.concatenate(ink)
        assert (each.id, each.labels, each.sure) == (each.strokes[0], alone.labels, alone.sure)
        assert each.box == (*points.min(0), *points.max(0))
    assert names(result) == ROW_NAMES
    assert result.labels == result.objects[-1].labels


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param([[[(-60, 222), (700, 223)]], placed(HOUSE, 0), placed(UMBRELLA, 350, -18)], id="ground"),
        pytest.param([placed(HOUSE, 0), placed(SUN, 330), [[(-80, 150), (700, 152)]]], id="horizon"),
        pytest.param(
            [
                placed(HOUSE, 0),
                placed(SUN, 300),
                [[(-50, -60), (600, -60), (600, 290), (-50, 290), (-50, -60)]],
            ],
            id="frame",
        ),
        pytest.param([placed(HOUSE, 0, 0, 4), placed(SUN, 900, 0, 0.4)], id="tenfold"),
        pytest.param([placed(HOUSE, 0, 0, 3), placed(SUN, 150, 340, 0.55)], id="inside"),
        pytest.param([placed(SMILEY, 0), placed(SMILEY, 200), placed(SMILEY, 400)], id="touching"),
    ],
)
def test_objects_stay_apart(model, scene, objects):
    strokes, places = page_of(*objects)
    assert groups(model.recognize(strokes, scene)) == places


def test_a_stroke_joins_an_earlier_object_which_then_speaks_for_the_canvas(model, scene):
    result = model.recognize([*ROW[:5], *ROW[6:], ROW[5]], scene)
    assert groups(result) == [[0, 1], [*range(2, 10), 12], [10, 11]]
    assert result.labels[0].label == "sun"


@pytest.mark.parametrize(("order", "floor"), [("drawn", 0.9), ("late", 0.85), ("shuffled", 0.8)])
def test_most_objects_of_made_scenes_are_found_in_any_order(model, scene, order, floor):
    rng, pages = np.random.default_rng(0), []
    for _ in range(25):
        made = side_by_side([(name, shaky(SAMPLES[name], rng)) for name in rng.choice(list(SAMPLES), 4)], rng)
        made = {"drawn": made, "late": made.with_late_strokes(0.1, rng), "shuffled": made.shuffled(rng)}[
            order
        ]
        pages.append(made.as_page())
    assert evaluate_pages(model.recognize_all(pages, scene, ahead=False)).found >= floor


@needs_data
def test_most_objects_of_real_scenes_are_found(model, scene):
    pages = list(read_drawings([DATA / "scenes" / "valid.ndjson.gz"]))[::5]
    assert evaluate_pages(model.recognize_all(pages, scene, ahead=False)).found >= 0.6


@pytest.mark.parametrize("seed", range(4))
def test_the_result_is_that_of_the_ink_however_it_came_to_be_there(model, scene, seed):
    rng, canvas, erased = np.random.default_rng(seed), model.canvas(), {}
    objects = [placed(shaky(each, rng), *rng.uniform(0, 700, 2)) for each in [*SAMPLES.values()] * 3]
    coming, options = page_of(*objects)[0], scene
    canvas.sync({2 * i: coming.pop(0) for i in range(10 * seed)})
    for _ in range(70):
        visible, action = sorted(canvas.strokes), rng.integers(10)
        if action == 0 and visible:
            canvas.extend_stroke(rng.choice(visible), random_stroke(rng, 4))
        elif action in (1, 2) and visible:
            number = visible[-1] if action == 1 else int(rng.choice(visible))
            erased[number] = canvas.strokes[number]
            canvas.erase(number)
        elif action == 3 and erased:
            canvas.add_stroke(*erased.popitem()[::-1])
        elif action == 4:
            canvas.sync({n: ink + (rng.random() < 0.1) * 40 for n, ink in canvas.strokes.items()})
        elif action == 5:
            options = model.options(int(rng.integers(1, 4)), mode="scene", groups=[rng.integers(40, size=3)])
        else:
            canvas.add_stroke(coming.pop(0) if coming and action < 9 else random_stroke(rng))
        if rng.random() < 0.7:
            afresh = model.canvas()
            afresh.sync(canvas.strokes)
            result = canvas.recognize(options)
            assert result == afresh.recognize(options)
            assert sorted(n for each in result.objects for n in each.strokes) == sorted(canvas.strokes)


def test_drawing_elsewhere_leaves_finished_objects_alone(model, scene, monkeypatch):
    canvas, asked, score = model.canvas(), [], Scorer.score
    canvas.sync(dict(enumerate(ROW)))
    finished = canvas.recognize(scene).objects
    monkeypatch.setattr(Scorer, "score", lambda *given: asked.extend(given[1]) or score(*given))
    for stroke in placed(HOUSE, 0, 400) + placed(SMILEY, 400, 400):
        canvas.add_stroke(stroke)
        now = canvas.recognize(scene).objects
        assert all(old is new for old, new in zip(finished, now[:3], strict=True))
    assert min(stroke[:, 1].min() for query in asked for stroke in query.strokes) >= 400


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e6, -1e9), (1, 1e6)])
def test_neither_size_nor_place_nor_direction_matters(model, scene, scale, shift):
    result = model.recognize([stroke[::-1] * scale + shift for stroke in ROW], scene)
    assert (groups(result), names(result)) == (ROW_GROUPS, ROW_NAMES)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "strokes",
    [
        [[(5, 5)]],
        [[(5, 5)]] * 3,
        [[(0, 0), (1e-12, 0)], [(0, 0)], [(0, 0), (0, 1e-200)], [(0, 0), (1e-158, 0)]],
        [[(0, 0), (9, 0)], [(4, 0), (20, 0)]],
        [[(-1e15, 0), (1e15, 1)], [(0, 0)], [(0, 0), (1e-9, 1e-9)]],
        [[(0, 0), (50, 20), (100, 0)]] * 600,
    ],
    ids=["dot", "dots on one spot", "specks", "flat", "vast", "heap"],
)
def test_odd_ink_is_answered(model, scene, strokes):
    result = model.recognize(strokes, scene)
    assert sorted(n for each in result.objects for n in each.strokes) == list(range(len(strokes)))
    assert np.isfinite([guess.probability for each in result.objects for guess in each.labels]).all()


def test_options_apply_to_each_object_and_leave_the_grouping_alone(model):
    result = model.recognize(
        ROW, model.options(2, ["sun", "cat", "umbrella"], ["umbrella"], "sun", mode="scene")
    )
    assert groups(result) == ROW_GROUPS
    assert all({guess.label for guess in each.labels} == {"sun", "cat"} for each in result.objects)
    assert [each.target.rank == 1 for each in result.objects] == [False, True, False]


def test_the_user_overrules_the_grouping(model):
    result = model.recognize(ROW, model.options(mode="scene", groups=[[12, 0, 1, 11, 99], [2], [77], []]))
    assert groups(result) == [[0, 1, 11, 12], [2], list(range(3, 11))]
    assert result.labels == model.recognize([ROW[i] for i in (0, 1, 11, 12)]).labels


@pytest.mark.parametrize(
    ("given", "cause"), [([[0, 1], [1]], "stroke 1 is in 2"), ([0, 1], "lists of stroke")]
)
def test_bad_groups_are_refused(model, given, cause):
    with pytest.raises(OptionError, match=f"groups: .*{cause}"):
        model.options(mode="scene", groups=given)


def test_taught_symbols_are_found_from_the_next_recognition_on(model, scene):
    model, pair = model.teachable(), placed(FLAG, 0) + placed(RUNE, 130)
    canvas, (strokes, places) = (
        model.canvas(),
        page_of(placed(SUN, 0), placed(pair, 400), placed(UMBRELLA, 800)),
    )
    canvas.sync(dict(enumerate(strokes)))
    before = canvas.recognize(scene)
    for seed in range(3):
        model.teach("banner", shaky(pair, np.random.default_rng(seed)))
    result = canvas.recognize(scene)
    assert (groups(result), names(result)) == (places, ["sun", "banner", "umbrella"])
    model.forget("banner")
    assert canvas.recognize(scene) == before
