import gc
import threading
import weakref
from dataclasses import replace

import numpy as np
import pytest

from inkbus.models import InkError, Model, OptionError, Recognition, UnknownLabelError
from inkbus.models.features.hog import Hog
from inkbus.models.features.vector import Vectoriser
from inkbus.models.ink import read_drawings
from inkbus.models.matching.svm import Verdict
from inkbus.models.recognition.model import checked_strokes
from inkbus.models.recognition.taught import teacher
from tests.support.drawings import DATA, HOUSE, SUN, guesses, needs_data, public, random_drawing, shaky
from tests.support.symbols import ARROW, FLAG, RUNE, SYMBOLS, mirror_image


@pytest.fixture
def pupil(model):
    pupil = model.teachable()
    for label, strokes in SYMBOLS.items():
        pupil.teach(label, strokes)
    return pupil


def best(model, strokes, **options):
    return model.recognize(strokes, model.options(**options)).labels[0].label


@pytest.mark.parametrize(
    "options", [{}, {"labels": ["barn", "cat"], "target": "sun"}, {"exclude": ["house"]}]
)
def test_with_nothing_taught_or_all_forgotten_it_is_the_model_itself(model, pupil, options):
    pupil.teach("barn", HOUSE)
    assert [pupil.forget(label) for label in list(pupil.taught)] == [1, 1, 1, 1]
    for each in pupil, model.teachable():
        assert each.labels == model.labels
        assert each.recognize(HOUSE, each.options(**options)) == model.recognize(
            HOUSE, model.options(**options)
        )


def test_a_model_goes_with_its_last_user_without_the_cycle_collector(model):
    gc.disable()
    try:
        pupil = model.teachable()
        pupil.teach("flag", FLAG)
        pupil.recognize(FLAG)
        alive = weakref.ref(pupil)
        del pupil
        assert alive() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("labels", [None, list(SYMBOLS), [*SYMBOLS, "cat", "sun"]])
def test_one_example_is_enough_for_a_sure_answer(pupil, labels):
    rng, options = np.random.default_rng(0), pupil.options(top=1000, labels=labels)
    for label, strokes in [*SYMBOLS.items()] * 3:
        result = pupil.recognize([3 * stroke + 50 for stroke in shaky(strokes, rng)], options)
        assert (result.labels[0].label, result.sure) == (label, True)
        assert {guess.label for guess in result.labels} == set(labels or pupil.labels)
        assert sum(guess.probability for guess in result.labels) == pytest.approx(1)


def test_other_drawings_keep_their_labels_and_win_no_short_list(model, pupil):
    for strokes in HOUSE, SUN:
        assert dict(guesses(pupil.recognize(strokes))[:1]) == pytest.approx(
            dict(guesses(model.recognize(strokes))[:1]), abs=0.01
        )
    rng, options = np.random.default_rng(0), pupil.options(labels=["rune"])
    others = [HOUSE, SUN, ARROW, [[(1, 1)]], *(random_drawing(rng) for _ in range(100))]
    assert not any(pupil.recognize(strokes, options).sure for strokes in others)


def test_a_list_of_built_in_labels_is_ranked_as_before(model, pupil):
    found, expected = (m.recognize(RUNE, m.options(labels=["cat", "sun", "zigzag"])) for m in (pupil, model))
    assert dict(guesses(found)) == pytest.approx(dict(guesses(expected)), abs=1e-5)


def test_a_taught_scribble_is_sure(model):
    signature = [np.random.default_rng(3).uniform(0, 100, (40, 2))]
    pupil = model.teachable()
    pupil.teach("signature", signature)
    assert pupil.recognize(signature).sure


@pytest.mark.parametrize("label", SYMBOLS)
def test_a_mirror_image_is_another_symbol(pupil, label):
    rng, mirrored = np.random.default_rng(0), mirror_image(SYMBOLS[label])
    assert pupil.recognize(mirrored, pupil.options(target=label)).target.probability < 0.05
    assert not pupil.recognize(mirrored, pupil.options(labels=[label])).sure
    pupil.teach("mirrored", mirrored)
    for _ in range(5):
        assert [best(pupil, shaky(each, rng)) for each in (SYMBOLS[label], mirrored)] == [label, "mirrored"]


def test_one_label_may_have_unlike_shapes(model):
    pupil, rng = model.teachable(), np.random.default_rng(0)
    shapes = [ARROW, mirror_image(ARROW), FLAG, RUNE]
    for strokes in [*shapes, *(random_drawing(rng) for _ in range(20))]:
        pupil.teach("any", strokes)
    assert {best(pupil, shaky(strokes, rng)) for strokes in shapes} == {"any"}


def test_exclude_and_target_take_taught_labels(pupil):
    result = pupil.recognize(FLAG, pupil.options(top=1000, exclude=["my flag"], target="my flag"))
    assert len(result.labels) == len(pupil.labels) - 1
    assert (result.sure, result.target.rank, result.target.probability > 0.9) == (False, 1, True)
    drawings = FLAG, shaky(FLAG, np.random.default_rng(0)), SUN
    copy, fair, poor = (pupil.recognize(s, pupil.options(target="my flag")).target for s in drawings)
    assert 100 >= copy.percentile > fair.percentile > 50 > poor.percentile >= 0


def test_teaching_a_built_in_label_adds_a_style_and_keeps_the_old(model):
    pupil, mine = model.teachable(), shaky(RUNE, np.random.default_rng(0))
    pupil.teach("sun", RUNE)
    assert pupil.labels == model.labels
    assert best(model, mine) != best(pupil, mine) == best(pupil, SUN) == "sun"
    assert best(pupil, mine, labels=["sun", best(model, mine)]) == "sun"


@pytest.mark.parametrize("target", [None, "sun"])
def test_in_a_set_of_symbols_a_built_in_name_goes_by_its_examples(pupil, target):
    pupil.teach("house", mirror_image(ARROW))
    pupil.teach("hut", [[(0, 200), (0, 80), (100, 0), (200, 80), (200, 200)]])
    assert best(pupil, HOUSE, labels=pupil.taught, target=target) == "hut"
    assert best(pupil, HOUSE, labels=["house", "rune"], target=target) == "house"
    assert best(pupil, HOUSE, labels=[*pupil.taught, "cat"], target=target) == "house"


def test_options_follow_what_is_forgotten_and_taught_again(pupil):
    canvas = pupil.canvas()
    for stroke in RUNE:
        canvas.add_stroke(stroke)
    only, most = pupil.options(labels=["rune"], target="rune"), pupil.options(exclude=["my arrow"])
    pupil.forget("my arrow")
    assert [canvas.recognize(each).labels[0].label for each in (only, most)] == ["rune", "rune"]
    pupil.forget("rune")
    assert canvas.recognize(only) == Recognition([], False)
    with pytest.raises(UnknownLabelError):
        pupil.options(labels=["rune"])
    pupil.teach("my arrow", RUNE)
    assert "my arrow" == canvas.recognize().labels[0].label != canvas.recognize(most).labels[0].label
    pupil.teach("rune", RUNE)
    assert canvas.recognize(only).target.label == "rune"


def test_the_same_ink_and_label_are_held_once(pupil):
    timed = [[(x, y, 7.0) for x, y in stroke] for stroke in RUNE]
    assert pupil.teach("rune", [[], *timed]) == pupil.teach("rune", RUNE) != pupil.teach("twin", RUNE)
    assert pupil.taught["rune"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_any_history_equals_its_examples_taught_afresh(model, seed):
    rng, pupil, held = np.random.default_rng(seed), model.teachable(), {}
    for _ in range(120):
        label, action = str(rng.choice([*"abcdefg", "cat", "sun"])), rng.random()
        own = [example for example in held if held[example][0] == label]
        if action < 0.7:
            # No two are mere dots: which of two equal examples counts as the nearer is left open.
            strokes = [*random_drawing(rng), rng.uniform(0, 300, (3, 2))]
            held[pupil.teach(label, strokes)] = label, strokes
        else:
            gone = own if action > 0.92 else own[:1]
            assert pupil.forget(label, None if action > 0.92 else (own or ["none"])[0]) == len(gone)
            held = {example: held[example] for example in held if example not in gone}
    fresh = model.teachable()
    for label, strokes in reversed(held.values()):
        fresh.teach(label, strokes)
    assert pupil.taught == fresh.taught
    for _, strokes in held.values():
        found, expected = (dict(guesses(m.recognize(strokes, m.options(top=1000)))) for m in (pupil, fresh))
        assert found == pytest.approx(expected, abs=1e-4)


def test_a_model_of_another_kind_learns_as_well(model, pupil):
    verdict = Verdict(np.array([1, 0], np.float32), np.arange(2), False)
    parts = {
        "vectoriser": Vectoriser(Hog(grid=12, cells=3), None),
        "filter": lambda _: verdict,
        "prior": None,
    }
    other = Model(replace(model.recogniser, labels=("a", "b"), ranking=lambda _, v: v.scores, **parts))
    other, drawn = other.teachable(), shaky(FLAG, np.random.default_rng(0))
    for label, strokes in SYMBOLS.items():
        other.teach(label, strokes)
    assert (best(other, drawn), best(other, SUN)) == ("my flag", "a")
    found, expected = (m.recognize(drawn, m.options(labels=SYMBOLS, target="rune")) for m in (other, pupil))
    assert dict(guesses(found)) == pytest.approx(dict(guesses(expected)), rel=1e-3)


@pytest.mark.parametrize(
    ("label", "strokes", "error"),
    [
        (" ", RUNE, OptionError),
        ("\u200b\u3164", RUNE, OptionError),
        (7, RUNE, OptionError),
        ("a", [[]], InkError),
        ("a", [[(1, np.nan)]], InkError),
    ],
)
def test_a_bad_lesson_changes_nothing(pupil, label, strokes, error):
    with pytest.raises(error):
        pupil.teach(label, strokes)
    assert pupil.taught == dict.fromkeys(SYMBOLS, 1)


def test_at_a_limit_only_what_is_new_is_refused(pupil, monkeypatch):
    monkeypatch.setattr(teacher, "MAX_TAUGHT_LABELS", 3)
    monkeypatch.setattr(teacher, "MAX_EXAMPLES", 4)
    with pytest.raises(teacher.FullError, match="3 labels"):
        pupil.teach("more", SUN)
    assert pupil.teach("rune", SUN) == pupil.teach("rune", SUN)
    with pytest.raises(teacher.FullError, match="4 examples"):
        pupil.teach("rune", HOUSE)


def test_one_thread_recognises_while_another_teaches(model):
    pupil, found = model.teachable(), []

    def churn():
        rng = np.random.default_rng(0)
        for step in range(300):
            pupil.teach(f"new {step % 9}", shaky(ARROW, rng))
            pupil.forget(f"new {rng.integers(30)}")

    pupil.teach("new 0", ARROW)
    pupil.teach("rune", RUNE)
    options, thread = pupil.options(exclude=["cat"]), threading.Thread(target=churn)
    thread.start()
    while not found or thread.is_alive():
        found.append(pupil.recognize(RUNE, options).labels[0].label)
    assert set(found) == {"rune"}


@needs_data
def test_gestures_of_other_writers_are_learned_beside_the_built_in_labels(model):
    pupil, tried = model.teachable(), []
    for drawing in list(read_drawings([DATA / "gestures/mmg.ndjson.gz"]))[::23]:
        label = f"my {drawing.label}"
        if drawing.key.split("-")[0] not in ("10", "12", "28", "58", "66"):
            tried.append((label, drawing.strokes))
        elif pupil.taught.get(label, 0) < 3:
            pupil.teach(label, drawing.strokes)
    assert len(pupil.taught) == 16
    assert np.mean([best(pupil, strokes, labels=pupil.taught) == label for label, strokes in tried]) > 0.97
    assert np.mean([best(pupil, strokes) == label for label, strokes in tried]) > 0.9
    assert np.mean([best(pupil, d.strokes) in pupil.taught for d in public("valid", 20)]) < 0.03


@pytest.mark.parametrize(
    "twins",
    [
        ["My Rune", "my rune", " MY  RUNE\u200b", "my\u00a0ru\u200dne"],
        ["caf\u00e9", "cafe\u0301", "CAF\u00c9", "\uff43af\u00e9"],
        ["house", "House", "\ufeffHOUSE"],
        ["\u2764\ufe0f", "\u2764"],
    ],
)
def test_twins_are_one_label(model, twins):
    pupil, rng, first = model.teachable(), np.random.default_rng(0), twins[0]
    for label in twins:
        pupil.teach(label, shaky(RUNE, rng))
    assert pupil.taught == {first: len(twins)}
    assert pupil.options(labels=twins, target=twins[-1]) == pupil.options(labels=[first], target=first)
    assert best(pupil, RUNE) == first != best(pupil, RUNE, exclude=twins[-1:])
    assert pupil.forget(twins[1]) == len(twins)
    assert pupil.labels == model.labels


def test_stored_twins_merge_as_they_load_and_a_letter_keeps_its_case(model):
    pupil = model.teachable()
    traits = pupil.teacher.prepare("any", checked_strokes(RUNE)).traits
    pupil.teacher.add([teacher.Example(label, label, traits) for label in ("Rune", "rune", "Sun", "A", "a")])
    assert pupil.taught == {"Rune": 2, "sun": 1, "A": 1, "a": 1}
