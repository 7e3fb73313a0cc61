import numpy as np
import pytest
from sklearn.svm import LinearSVC

from inkbus.models import Model
from inkbus.models.features.graph import Graphs
from inkbus.models.features.hog import Hog
from inkbus.models.ink import read_drawings
from inkbus.models.recognition.evaluation import evaluate
from inkbus.models.training import pipeline, priors, split, svm
from inkbus.models.training.augment import Variation
from inkbus.models.training.corpus import read_corpus
from inkbus.models.training.prototypes import average
from inkbus.models.training.refine import Refiner
from inkbus.models.workers import Workers
from tests.support.drawings import HOUSE, MIRRORED, SUN, line, random_drawing, shaky, write_set

SHAPES = MIRRORED | {"=家": HOUSE, "sun": SUN}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return split.read([write_set(tmp_path_factory.mktemp("set") / "a.ndjson", SHAPES, 6)])


@pytest.mark.parametrize("with_encoder", [True, False])
def test_a_few_drawings_teach_new_labels_and_mirror_images_stay_apart(model, data, tmp_path, with_encoder):
    pipeline.train(data, model.recogniser.vectoriser.encoder if with_encoder else None).model.save(tmp_path)
    learned, rng = Model.load(tmp_path), np.random.default_rng(5)
    for label, strokes in [*SHAPES.items()] * 5:
        best = learned.recognize(shaky(strokes, rng)).labels[0]
        assert best.label == label
        assert 0.5 < best.probability < 1


def test_few_drawings_take_turns_to_be_held_out(data):
    turns = data.rotations()
    assert [sorted(data.corpus.targets[turn.held]) for turn in turns] == [[0, 1, 2, 3]] * 5
    assert len({int(drawing) for turn in turns for drawing in turn.held}) == 20
    assert all(sorted([*turn.held, *turn.learned]) == list(range(24)) for turn in turns)


def test_the_report_is_on_unseen_drawings_and_the_model_then_learns_all(model, tmp_path):
    rng = np.random.default_rng(1)
    (tmp_path / "a.ndjson").write_text("".join(line(label, random_drawing(rng)) for label in "abcd" * 5))
    trained = pipeline.train(split.read([tmp_path]), model.recogniser.vectoriser.encoder)
    assert trained.report.drawings == 20
    assert trained.report.top[1] < 0.6
    assert evaluate(trained.model, read_drawings([tmp_path])).top[1] == 1
    assert trained.report.sure < 0.2


def test_the_same_seed_gives_the_same_model(data):
    first, same, other = (
        Model(pipeline.fit(data.labels, data.corpus, data.learned, None, seed)).recognize(HOUSE[:2])
        for seed in (1, 1, 2)
    )
    assert first == same != other


def test_a_working_set_gives_the_svm_of_all_samples():
    rng, count = np.random.default_rng(0), 41
    classes = rng.integers(count, size=8000)
    vectors = (rng.normal(0, 20, (count, 24))[classes] + rng.normal(0, 12, (8000, 24))).astype(np.int8)
    fitted = svm.fit_svms(vectors, classes, 20, 12.0, Workers(), lambda *_: None)
    variance, kept = vectors.var(0).sum(), classes != 23
    whole = LinearSVC(
        C=12 * count / (8000 * variance),
        class_weight={1: svm.POSITIVE_WEIGHT},
        intercept_scaling=variance**0.5,
    )
    expected = whole.fit(vectors[kept], (classes[kept] == 3).astype(int)).decision_function(vectors)
    assert np.abs(next(fitted.responses(vectors))[:, 3] - expected).mean() < 0.05


def test_the_head_moves_the_codes_weights_but_not_the_scribbles():
    svms = svm.Svms(np.ones((5, 4), np.float32), np.zeros(5, np.float32))
    head = np.zeros((5, 3), np.float32)
    head[1, 0] = 50
    moved = priors.toward_head(svms, head)
    assert np.unravel_index(moved.weights.argmax(), (5, 4)) == (1, 2)
    assert (moved.weights[4] == 1).all()


def test_refining_tells_apart_classes_that_began_alike(tmp_path):
    corpus, _ = read_corpus([write_set(tmp_path / "a.ndjson", {"a": HOUSE, "b": HOUSE[:2]}, 50)], 50)
    hog = Hog()
    graphs = Graphs.of(
        list(map(hog, corpus.fields(np.arange(100), 1.0, Variation(0.5)))), hog.nodes, hog.width
    )
    refiner = Refiner([average(graphs)] * 2, hog.nodes, 1)
    shortlists, priors = np.column_stack([corpus.targets, 1 - corpus.targets]), np.zeros((100, 2), np.float32)
    losses = [refiner.learn(graphs, shortlists, priors, 1.0) for _ in range(15)]
    assert losses[0] == pytest.approx(np.log(2))
    assert losses[-1] < losses[0] / 3
