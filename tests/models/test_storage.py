import itertools
import json
import os
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from inkbus.models import Model, ModelError
from inkbus.models.features.vector import Vectoriser
from inkbus.models.matching.confidence import Percentiles
from inkbus.models.matching.svm import SvmFilter
from inkbus.models.recognition.model import DEFAULT_FOLDER
from inkbus.models.recognition.recogniser import Recogniser
from tests.support.drawings import HOUSE
from tests.support.folders import edit, reseal


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEFAULT_FOLDER, tmp_path / "model")


def test_a_folder_is_written_as_it_was_read(model, tmp_path):
    released = json.loads((DEFAULT_FOLDER / "model.json").read_text())
    model.save(tmp_path)
    written = json.loads((tmp_path / "model.json").read_text())
    assert released["format"] == 3
    assert written | {"sha256": None} == released | {"sha256": None}
    assert np.load(tmp_path / "arrays.npz").files == np.load(DEFAULT_FOLDER / "arrays.npz").files


def test_a_saved_model_gives_the_same_results(model, tmp_path):
    model.save(tmp_path / "new" / "模型")
    options = model.options(top=1000, target="barn")
    assert Model.load(tmp_path / "new" / "模型").recognize(HOUSE, options) == model.recognize(HOUSE, options)


@pytest.mark.parametrize("name", ["model.json", "arrays.npz", "encoder.onnx"])
def test_a_cut_or_missing_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:500])
    with pytest.raises(ModelError, match=name):
        Model.load(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=name):
        Model.load(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m.update(format=99), "format 99"),
        (lambda m: m["labels"].pop(), "does not fit"),
        (lambda m: m["labels"].append("cat"), "stands twice"),
        (lambda m: m["descriptor"].update(grid=20), "does not fit"),
        (lambda m: m["descriptor"].update(pitch=50), "pitch"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(folder, change, cause):
    edit(folder, change)
    with pytest.raises(ModelError, match=cause):
        Model.load(folder)


def test_pickled_arrays_are_not_loaded(folder):
    np.savez(folder / "arrays.npz", **dict.fromkeys(("quantiles", "enough"), np.array([{}], object)))
    reseal(folder, "arrays.npz")
    with pytest.raises(ModelError, match="allow_pickle=False"):
        Model.load(folder)


def test_an_encoder_that_is_none_is_refused(folder):
    (folder / "encoder.onnx").write_text("hello")
    reseal(folder, "encoder.onnx")
    with pytest.raises(ModelError, match="not an inkbus encoder"):
        Model.load(folder)


@pytest.mark.parametrize("theirs", ["notes.txt", "model.json"])
def test_saving_replaces_nothing_but_a_model(model, tmp_path, theirs):
    (tmp_path / theirs).write_text("mine")
    with pytest.raises(ModelError, match="name a new or empty"):
        model.save(tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(theirs, "mine")]


def small(model, labels, with_encoder):
    own, count = model.recogniser, len(labels)
    vectoriser = Vectoriser(own.vectoriser.descriptor, own.vectoriser.encoder if with_encoder else None)
    rows, prototypes = 2 * count + 1, own.ranking.prototypes
    graphs = 2 * count * prototypes.per_class
    svm = SvmFilter(
        own.filter.weights[:rows, : vectoriser.width], own.filter.steps[:rows], own.filter.biases[:rows]
    )
    few = {name: getattr(prototypes, name)[:graphs] for name in ("bank", "weights", "biases")}
    ranking = replace(own.ranking, prototypes=replace(prototypes, **few))
    return Model(
        Recogniser(tuple(labels), vectoriser, svm, ranking, Percentiles(own.percentiles.quantiles[:count]))
    )


def killed_while_saving(model, folder, step):
    """The process dies at its `step`th renaming or removal of a file. False if it has fewer."""
    if not (child := os.fork()):
        steps = itertools.count()

        def watch(event, _):
            if event in ("os.rename", "os.remove") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(watch)
            model.save(folder)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("had_one", [True, False])
def test_a_save_that_is_killed_leaves_the_old_model_or_the_new(model, tmp_path, had_one):
    old, new, found = small(model, "ab", had_one), small(model, "xyz", False), []
    for step in itertools.count():
        folder = tmp_path / str(step)
        if had_one:
            old.save(folder)
        killed = killed_while_saving(new, folder, step)
        found.append(Model.load(folder).labels if (folder / "model.json").exists() else None)
        if not killed:
            break
        small(model, "cd", False).save(folder)
        assert Model.load(folder).labels == ("c", "d")
        assert not list(folder.glob(".*"))
    assert list(dict.fromkeys(found)) == [old.labels if had_one else None, new.labels]
    assert sorted(path.name for path in folder.iterdir()) == ["arrays.npz", "model.json"]


def test_a_model_of_format_1_answers_as_it_did_and_is_saved_as_it_was(tmp_path):
    """Version 0.2.0 wrote it, and gave these figures."""
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / "old")
    Model.load(tmp_path / "old").save(tmp_path / "new")
    for name in "old", "new":
        model = Model.load(tmp_path / name)
        target = model.recognize(HOUSE, model.options(target="house")).target
        assert target == ("house", 1, pytest.approx(0.99916, abs=1e-5), pytest.approx(75.52, abs=0.01))
    assert json.loads((tmp_path / "new" / "model.json").read_text())["format"] == 1
