import shutil

import numpy as np
import pytest

from inkbus.clients import Client
from inkbus.models import Model, ModelError, TrainingError
from inkbus.models.papers.li2013 import training
from inkbus.models.progress import silent
from inkbus.models.training import split
from inkbus.models.workers import Workers
from tests.support.daemon import Daemon
from tests.support.drawings import HOUSE, MIRRORED, SUN, guesses, shaky, write_set
from tests.support.folders import edit, reseal

SHAPES = MIRRORED | {"house": HOUSE}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return split.read([write_set(tmp_path_factory.mktemp("set") / "a.ndjson", SHAPES, 5)])


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    training.train(data, "hog", 0, silent, Workers()).model.save(folder)
    return folder


@pytest.mark.parametrize("name", training.SETTINGS)
def test_each_descriptor_gives_a_model_that_is_the_same_once_saved(data, tmp_path, name):
    trained, rng = training.train(data, name, 0, silent, Workers()), np.random.default_rng(1)
    trained.model.save(tmp_path)
    loaded = Model.load(tmp_path)
    assert trained.report.top[1] > 0.85
    for label, strokes in SHAPES.items():
        ink = shaky(strokes, rng)
        assert loaded.recognize(ink) == trained.model.recognize(ink)
        assert loaded.recognize(ink).labels[0].label == label


def test_the_daemon_serves_it_and_can_teach_beside_it(folder):
    model = Model.load(folder)
    with Daemon("--model", folder) as daemon, Client(daemon.listen) as client:
        canvas = client.open("paper")
        drawn = [canvas.add_stroke(stroke) for stroke in [*HOUSE, SUN[0]]]
        assert guesses(canvas.undo()) == guesses(drawn[-2]) == guesses(model.recognize(HOUSE))
        client.teach("sun", SUN)
        assert client.recognize(SUN).labels[0].label == "sun"


def test_options_apply_and_a_dot_is_never_sure(folder):
    model = Model.load(folder)
    found = model.recognize(MIRRORED["right"], model.options(exclude=["house"], target="left"))
    assert [guess.label for guess in found.labels] == ["right", "left"]
    assert found.target.rank > 1
    dot = model.recognize([[(3, 3)]])
    assert not dot.sure
    assert sum(guess.probability for guess in dot.labels) == pytest.approx(1)


@pytest.mark.parametrize(
    ("array", "change"), [("nodes", lambda a: a + 64), ("nodes", lambda a: -a), ("owners", lambda a: a + 1)]
)
def test_arrays_that_would_lead_a_kernel_astray_are_refused(folder, tmp_path, array, change):
    copy = shutil.copytree(folder, tmp_path / "model")
    arrays = dict(np.load(copy / "arrays.npz"))
    np.savez(copy / "arrays.npz", **arrays | {array: change(arrays[array])})
    reseal(copy, "arrays.npz")
    with pytest.raises(ModelError, match="not fit"):
        Model.load(copy)


def test_a_setting_out_of_range_is_named(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "model")
    edit(copy, lambda manifest: manifest["paper"]["ballot"]["tolerances"].update(nearest=256))
    with pytest.raises(ModelError, match="nearest"):
        Model.load(copy)


def test_too_many_drawings_are_refused_before_any_work(data, monkeypatch):
    monkeypatch.setattr(training, "MAX_DRAWINGS", 14)
    with pytest.raises(TrainingError, match="14 drawings at most, and these are 15"):
        training.train(data, "hog", 0, pytest.fail, Workers())
