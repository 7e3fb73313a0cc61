import numpy as np
import pytest

from inkbus.models import Options
from inkbus.models.matching.ranking import FusedRanking
from inkbus.models.matching.svm import Verdict
from inkbus.models.recognition.canvas import MODES
from inkbus.models.recognition.jobs import run
from inkbus.models.recognition.scoring import BATCH, Query
from tests.support.drawings import HOUSE, SUN, random_drawing
from tests.support.symbols import FLAG

OPTIONS = [{}, {"labels": ["cat", "sun", "barn"]}, {"exclude": ["house", "zigzag"], "target": "sun"}]


def arrays(strokes):
    return [np.array(stroke, float) for stroke in strokes]


class EachStroke:
    """Asks twice, first for every stroke alone, and answers for the last."""

    def recognize(self, job):
        alone = yield [Query.of([points], match=False) for points in job.strokes.values()]
        assert len(alone) == len(job.strokes)
        assert (yield []) == []
        [last] = yield [Query.of([job.strokes[max(job.strokes)]])]
        if job.options.top == 13:
            raise KeyError("unlucky")
        return job.scorer.decide(last, job.options)


def test_a_batch_of_any_models_modes_and_options_gives_each_job_its_own_result(model, monkeypatch):
    monkeypatch.setitem(MODES, "strokes", EachStroke)
    rng, pupil, jobs, expected = np.random.default_rng(0), model.teachable(), [], []
    pupil.teach("flag", FLAG)
    for i in range(2 * BATCH):
        owner, strokes, named = (model, pupil)[i % 2], random_drawing(rng), OPTIONS[i % 3]
        jobs.append(owner.prepare(strokes, owner.options(**named, mode="object" if i % 5 else "strokes")))
        expected.append(owner.recognize(strokes if i % 5 else strokes[-1:], owner.options(**named)))
    failing = model.prepare(SUN, Options(top=13, mode="strokes"))
    run([failing, *jobs])
    assert [job.result() for job in jobs] == expected
    with pytest.raises(KeyError, match="unlucky"):
        failing.result()


def test_a_canvas_may_be_drawn_on_while_its_job_waits(model):
    canvas = model.canvas()
    canvas.sync({0: HOUSE[0][:2]})
    canvas.recognize()
    jobs = []
    for point in HOUSE[0][2:]:
        canvas.extend_stroke(0, [point])
        jobs.append(canvas.prepare())
    canvas.erase(0)
    run(jobs[::-1])
    assert [job.result() for job in jobs] == [model.recognize([HOUSE[0][: i + 3]]) for i in range(len(jobs))]


@pytest.mark.parametrize("named", OPTIONS)
def test_a_decision_is_the_same_however_the_ink_was_scored(model, named):
    options, ink = model.options(**named), arrays(HOUSE)
    queries = [Query.of(ink, match, asked) for match in (True, False) for asked in (None, options)]
    found = model.scorer.score(queries)
    assert [model.scorer.decide(each, options) for each in found] == 4 * [model.recognize(HOUSE, options)]
    assert not np.array_equal(found[0].logits, found[2].logits)


@pytest.mark.parametrize("count", [2, 30, 340])
def test_one_matching_serves_all_labels_and_the_allowed_ones(model, monkeypatch, count):
    rng, ranking, calls = np.random.default_rng(count), model.recogniser.ranking, []
    rank_all = FusedRanking.rank_all
    monkeypatch.setattr(FusedRanking, "rank_all", lambda *given: calls.append(1) or rank_all(*given))
    options = model.options(labels=rng.choice(model.labels, count, replace=False))
    [scores] = model.scorer.score([Query.of(arrays(HOUSE), options=options)])
    model.scorer.decide(scores, options)
    assert len(calls) == 1
    verdict, allowed = scores.verdict, scores.allowed
    among = Verdict(verdict.scores[allowed], verdict.classes[allowed], False)
    np.testing.assert_array_equal(scores.logits, ranking(scores.graph, verdict))
    np.testing.assert_array_equal(scores.allowed_logits, ranking(scores.graph, among))
