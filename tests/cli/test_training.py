"""`inkbus train` beyond its plainest use, and `inkbus explain`."""

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from inkbus.cli.main import app
from inkbus.models import Model
from tests.support.drawings import HOUSE, MIRRORED, SUN, line, shaky, write_set


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_folder_a_label_of_five_files_is_enough(tmp_path):
    rng = np.random.default_rng(0)
    for label, strokes in MIRRORED.items():
        (tmp_path / "in" / label).mkdir(parents=True)
        for i in range(5):
            lines = "".join(
                f'<polyline fill="none" stroke="black" points="{" ".join(map(str, stroke.ravel()))}"/>'
                for stroke in shaky(strokes, rng)
            )
            (tmp_path / "in" / label / f"{i}.svg").write_text(f"<svg>{lines}</svg>")
    assert "10 drawings\ntop-1 100.0%" in run("train", tmp_path / "in", "--output", tmp_path / "out")
    model = Model.load(tmp_path / "out")
    assert [model.recognize(strokes).labels[0].label for strokes in MIRRORED.values()] == list(MIRRORED)


def test_a_model_has_a_prior_only_if_it_is_given_one(tmp_path):
    drawings, weights = write_set(tmp_path / "a.ndjson", {"house": HOUSE, "sun": SUN}, 4), tmp_path / "w.json"
    command = "train", drawings, "--valid", drawings, "--output", tmp_path / "out"

    def house_odds(prior):
        model = Model.load(tmp_path / "out")
        shares = dict(model.recognize(HOUSE, model.options(prior=prior)).labels)
        return shares["house"] / shares["sun"]

    run(*command)
    assert (plain := house_odds("everyday")) == house_odds("even")
    weights.write_text('{"Sun": 4}', encoding="utf-8-sig")
    run(*command, "--everyday", weights, "--unknown", write_set(tmp_path / "b.ndjson", MIRRORED, 4))
    assert house_odds("even") / house_odds("everyday") == pytest.approx(4, rel=1e-3)
    assert house_odds("even") < plain
    for text, cause in ('{"moon": 2}', "no drawing is labelled 'moon'"), ('{"sun": 0}', "weights from 0.01"):
        weights.write_text(text)
        with pytest.raises(ValueError, match=cause):
            run(*command, "--everyday", weights)


@pytest.mark.parametrize("method", ["inkbus", "paper"])
def test_a_cluster_trains_the_same_model_as_this_machine(tmp_path, cluster, method):
    from distributed import Client, get_task_stream

    drawings = write_set(tmp_path / "a.ndjson", MIRRORED | {"sun": SUN}, 4)
    command = "train", drawings, "--valid", drawings, "--method", method, "--output"
    run(*command, tmp_path / "here")
    with Client(cluster) as client, get_task_stream(client) as stream:
        run(*command, tmp_path / "there", "--scheduler", cluster)
    assert len({task["worker"] for task in stream.data}) == 2
    # It holds the other files' checksums.
    assert (tmp_path / "there/model.json").read_text() == (tmp_path / "here/model.json").read_text()


@pytest.mark.parametrize("flags", [("--descriptor", "lbp"), ("--encoder", "e.onnx", "--method", "paper")])
def test_a_flag_of_the_other_method_is_refused(tmp_path, flags):
    with pytest.raises(ValueError, match=flags[0]):
        run("train", tmp_path, "--output", tmp_path / "out", *flags)


def test_explain_writes_a_picture_of_the_chosen_drawings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.ndjson").write_text(line("house", HOUSE) + line("sun", SUN) + line("none", []))
    assert run("explain", "a.ndjson", "a.ndjson").endswith("similarity of 1.00\n")
    assert "similarity of 0." in run("explain", "a.ndjson", "a.ndjson", "--drawings", 1, 2)
    assert Image.open("a-a.match.png").size == (1120, 560)
    for flags, cause in [
        (("--drawings", 1, 3), "a.ndjson:3: the drawing has no ink"),
        (("--drawings", 4, 1), "no drawing number 4"),
        (("--output", "a.ndjson"), "is one of the sketches"),
    ]:
        with pytest.raises(ValueError, match=cause):
            run("explain", "a.ndjson", "a.ndjson", *flags)


def test_explain_replaces_only_its_own_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.ndjson").write_text(line("house", HOUSE))
    Image.new("L", (9, 9)).save("photo.jpg")
    command = "explain", "a.ndjson", "a.ndjson", "--output", "photo.jpg"
    with pytest.raises(FileExistsError, match="--force"):
        run(*command)
    assert Image.open("photo.jpg").size == (9, 9)
    assert run(*command, "--force") == run(*command)
    assert Image.open("photo.jpg").format == "JPEG"


@pytest.mark.parametrize(("theirs", "output"), [("net.onnx", "net.onnx"), ("model.json", "encoder.onnx")])
def test_train_encoder_replaces_neither_a_strange_file_nor_a_models_part(tmp_path, theirs, output):
    (tmp_path / theirs).write_text("mine")
    with pytest.raises(FileExistsError, match="--force"):
        run("train-encoder", tmp_path, "--output", tmp_path / output)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
