from dataclasses import replace

import numpy as np
import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.models import InkError, Model, OptionError, UnknownLabelError
from inkbus.models.ink import Drawing, read_drawings
from inkbus.models.recognition.evaluation import calibration_error, evaluate, first_share
from inkbus.models.recognition.model import DEFAULT_FOLDER
from tests.support.drawings import HOUSE, SUN, guesses, needs_data, public, write_set


def test_the_default_model_is_small_and_has_every_part(model):
    assert len(model.labels) == 369
    assert sum(file.stat().st_size for file in DEFAULT_FOLDER.iterdir()) <= 25e6
    assert model.recogniser.ranking.shortlist >= 5
    assert model.recogniser.ranking.gains.match > 0


def test_probabilities_fall_and_add_up_to_one(model):
    shares = [guess.probability for guess in model.recognize(HOUSE, model.options(top=1000)).labels]
    assert len(shares) == 369
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)


def test_labels_and_exclude_choose_what_is_guessed(model):
    allowed = guesses(
        model.recognize(HOUSE, model.options(labels=["cat", "barn", "sun", "cat"], exclude=["sun"]))
    )
    assert [label for label, _ in allowed] == ["barn", "cat"]
    assert sum(share for _, share in allowed) == pytest.approx(1)
    assert "house" not in dict(guesses(model.recognize(HOUSE, model.options(exclude=["house"]))))


def test_target_is_scored_among_all_labels(model):
    everything = guesses(model.recognize(HOUSE, model.options(top=1000, prior="even")))
    for rank in 1, 4, 200:
        label, share = everything[rank - 1]
        target = model.recognize(HOUSE, model.options(labels=["cat", "dog"], target=label)).target
        assert target[:3] == (label, rank, pytest.approx(share))
    assert target.percentile < 5 < model.recognize(HOUSE, model.options(target="house")).target.percentile


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"labels": ["hause"]}, UnknownLabelError, "labels: .*'hause'; did you mean 'house'"),
        ({"exclude": ["?"]}, UnknownLabelError, "exclude: "),
        ({"target": "?"}, UnknownLabelError, "target: "),
        ({"labels": "cat"}, OptionError, "a list of labels"),
        ({"labels": []}, OptionError, "no label is left"),
        ({"labels": ["cat"], "exclude": ["cat"]}, OptionError, "no label is left"),
        ({"mode": "poem"}, OptionError, "mode: expected object"),
        ({"prior": "odd"}, OptionError, "prior: expected everyday or even"),
        ({"top": 0}, OptionError, "top: "),
    ],
)
def test_bad_options_are_named(model, options, error, cause):
    with pytest.raises(error, match=cause):
        model.options(**options)


def test_the_ranking_can_be_replaced(model):
    contrary = Model(replace(model.recogniser, ranking=lambda _graph, verdict: -verdict.scores))
    assert contrary.recognize(HOUSE, model.options(top=1000, prior="even")).labels[-1].label == "house"


def test_evaluation_counts_hits_confusions_and_strangers(model):
    cases = [(HOUSE, "house"), (SUN, "Sun"), (SUN, "house"), (SUN, "unicorn"), (SUN, None), ([], "sun")]
    report = evaluate(model, [Drawing([np.array(s) for s in d], label, None, "", 0) for d, label in cases])
    assert (report.drawings, report.skipped, report.top[1]) == (4, 2, 0.5)
    assert report.worst_labels == {"house": 0.5, "sun": 0.5}
    assert [(c.label, c.guess, c.count) for c in report.confusions] == [("house", "sun", 1)]


def test_calibration_error_is_the_mean_gap_over_bins():
    right = np.array([True, False, True, True])
    assert calibration_error(np.array([0.9, 0.9, 0.3, 1.0]), right) == pytest.approx((0.8 + 0.7 + 0) / 4)


def test_a_share_of_ink_is_cut_by_length():
    strokes = [np.array([[0.0, 0], [10, 0]]), np.array([[50.0, 0], [50, 30]])]
    assert [s.tolist() for s in first_share(strokes, 0.5)] == [[[0, 0], [10, 0]], [[50, 0], [50, 10]]]


@needs_data
def test_the_default_model_keeps_its_quality(model):
    finished = evaluate(model, public("valid", 2), prior="even")
    assert finished.top[1] > 0.75
    assert finished.sure >= 0.5
    assert finished.right_when_sure >= 0.9
    assert evaluate(model, public("valid", 2), share=0.5, prior="even").top[1] > 0.3


@needs_data
@pytest.mark.parametrize("count", [1, 3, 10])
def test_something_else_is_seldom_sure_under_a_short_list(model, count):
    rng, sure = np.random.default_rng(count), []
    for drawing in public("valid", 10):
        others = [label for label in model.labels if label != drawing.label]
        sure.append(model.recognize(drawing.strokes, model.options(labels=rng.choice(others, count))).sure)
    assert np.mean(sure) <= 0.1


@needs_data
def test_a_fair_bear_scores_like_a_fair_star(model):
    for label in "bear", "star":
        options, own = model.options(target=label), [d for d in public("valid", 1) if d.label == label]
        assert np.median(
            [model.recognize(d.strokes, options).target.percentile for d in own]
        ) == pytest.approx(50, abs=10)


@pytest.mark.parametrize("ahead", [True, False])
def test_many_drawings_get_their_own_results_in_order_up_to_a_broken_line(model, tmp_path, ahead):
    path, found = write_set(tmp_path / "set.ndjson", SAMPLES, 15), []
    expected = [model.recognize(drawing.strokes) for drawing in read_drawings([path])]
    path.write_text(path.read_text() + "{")
    with pytest.raises(InkError, match=":76: "):
        found.extend(result for _, result in model.recognize_all(read_drawings([path]), ahead=ahead))
    assert found == expected
