import json
import shutil

import numpy as np
import pytest

from inkbus.models import Model, ModelError
from inkbus.models.recognition.model import DEFAULT_FOLDER
from tests.support.drawings import HOUSE
from tests.support.folders import edit, reseal


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEFAULT_FOLDER, tmp_path / "model")


def test_a_folder_as_first_released_opens_and_is_still_written(model, tmp_path):
    released = json.loads((DEFAULT_FOLDER / "model.json").read_text())
    model.save(tmp_path)
    written = json.loads((tmp_path / "model.json").read_text())
    assert released["format"] == 1
    assert written | {"sha256": None} == released | {"sha256": None}
    assert np.load(tmp_path / "arrays.npz").files == np.load(DEFAULT_FOLDER / "arrays.npz").files


def test_a_saved_model_gives_the_same_results(model, tmp_path):
    model.save(tmp_path / "new" / "模型")
    options = model.options(top=345, target="barn")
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
    np.savez(folder / "arrays.npz", svm_weights=np.array([{}], object))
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
