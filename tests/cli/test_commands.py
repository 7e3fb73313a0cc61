import json
import subprocess
from importlib.util import find_spec

import numpy as np
import pytest

from inkbus.cli.pace import chunks
from inkbus.cli.samples import SAMPLES
from inkbus.disk.outputs import check_replaceable
from inkbus.models.features.encoder import Encoder
from tests.support.daemon import INKBUS, eventually, inkbus
from tests.support.drawings import DATA, HOUSE, SUN, guesses, line, needs_data, write_set
from tests.support.ink import painted


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.ndjson").write_text(line("house", HOUSE) + line("sun", SUN) + line("cat", []))
    return tmp_path / "a.ndjson"


def json_lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(text) for text in done.stdout.splitlines()]


def test_recognize_prints_a_line_a_drawing(file, model):
    found = json_lines(inkbus("recognize", file, "--json", "--top", 2, "--target", "sun"))
    options = model.options(top=2, target="sun")
    assert list(map(guesses, found)) == [guesses(model.recognize(s, options)) for s in (HOUSE, SUN, [])]
    assert found[1]["target"]["rank"] == 1


def test_a_bad_line_ends_with_its_place_after_the_good_ones(file):
    file.write_text(line("house", HOUSE) + "oops\n")
    done = inkbus("recognize", file)
    assert done.returncode == 1
    assert done.stdout.startswith(f"{file}:1: house ")
    assert done.stderr.splitlines()[-1].startswith(f"inkbus: {file}:2: not a line")


def test_evaluate_lists_accuracy_worst_labels_and_confusions(file):
    file.write_text(file.read_text() + line("barn", HOUSE))
    output = inkbus("evaluate", file).stdout
    assert "top-1 50.0%" in output
    assert "0%  barn" in output
    assert "1  barn, taken for house" in output


def test_a_model_is_trained_on_a_folder_a_label_and_used_without_pytorch(tmp_path, file):
    for label, strokes in ("home", HOUSE), ("star", SUN):
        (folder := tmp_path / "mine" / label).mkdir(parents=True)
        lines = [", ".join(f"{x} {y}" for x, y in stroke) for stroke in strokes]
        (folder / "a.inkml").write_text(f"<ink>{''.join(f'<trace>{each}</trace>' for each in lines)}</ink>")
        (folder / "b.svg").write_text(f'<svg><path stroke="red" fill="none" d="M{"M".join(lines)}"/></svg>')
        painted(list(map(np.array, strokes)), 3, side=300).save(folder / "c.png")
    write_set(tmp_path / "mine" / "more.ndjson", {"home": HOUSE, "star": SUN}, 2)
    without = (
        "import sys; sys.modules['onnx'] = None; from inkbus.cli.main import app; app(standalone_mode=False)"
    )
    command = [INKBUS[0], "-c", f"{without}; assert 'torch' not in sys.modules"]
    done = subprocess.run([*command, "train", "mine", "--output", "m"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"top-1 100.0%" in done.stdout
    found = json_lines(inkbus("recognize", file, "--json", "--model", tmp_path / "m"))
    assert [result["labels"][0]["label"] for result in found[:2]] == ["home", "star"]


@pytest.mark.skipif(not find_spec("torch"), reason="learning an encoder needs the `encoder` extra")
def test_train_encoder_writes_an_encoder(tmp_path):
    done = inkbus(
        "train-encoder", write_set(tmp_path / "a.ndjson", SAMPLES, 3), "--output", tmp_path / "e.onnx"
    )
    assert done.returncode == 0, done.stderr
    assert Encoder((tmp_path / "e.onnx").read_bytes()).width > 0
    check_replaceable(tmp_path / "e.onnx", "train-encoder", force=False)


def test_replay_at_pace_ends_as_at_full_speed(daemon, file):
    paced, fast = (
        inkbus("replay", file, "--listen", daemon.listen, "--json", *f) for f in ([], ["--full-speed"])
    )
    assert list(map(guesses, json_lines(paced))) == list(map(guesses, json_lines(fast)))
    assert json_lines(paced)[0]["seq"] > json_lines(fast)[0]["seq"]
    assert "top-1 66.7% (2 of 3)" in fast.stderr


def test_the_recorded_pace_is_kept_without_long_or_backward_pauses():
    strokes = [[(0, 0, 500), (1, 0, 510), (2, 0, 600), (3, 0, 590)], [(4, 0, 99_000)]]
    found = [(round(due, 3), len(points), done) for due, points, done in chunks(strokes)]
    assert found == [(0.1, 3, False), (0.1, 1, True), (3.1, 1, True)]


def test_a_files_text_cannot_steer_the_terminal(daemon, file):
    file.write_text(line("\x1b[2Jhouse", HOUSE))
    assert inkbus("replay", file, "--listen", daemon.listen, "--full-speed").stdout.startswith(
        r"\x1b[2Jhouse: "
    )


@needs_data
def test_real_drawings_replay_while_watch_shows_them(daemon, client, tmp_path):
    shown = tmp_path / "shown"
    client.open("raw").add_stroke(HOUSE[0])
    command = [*INKBUS, "watch", "--publish", daemon.publish, "--canvas", "raw"]
    with shown.open("w") as output, subprocess.Popen(command, stdout=output) as watch:
        try:
            eventually(shown.read_text)
            flags = "--listen", daemon.listen, "--full-speed", "--json", "--canvas", "raw"
            found = json_lines(inkbus("replay", DATA / "quickdraw/raw.ndjson.gz", *flags))
            eventually(lambda: "raw: closed" in shown.read_text())
        finally:
            watch.kill()
    assert sum(result["labels"][0]["label"] == result["word"] for result in found) >= 0.55 * len(found)
    assert f"raw #{found[-1]['seq']}: {found[-1]['labels'][0]['label']} " in shown.read_text()


def test_the_demo_guesses_each_of_its_drawings():
    done = inkbus("demo")
    assert done.returncode == 0, done.stderr
    parts = [part.strip().splitlines() for part in done.stdout.split("Drawing: ")[1:]]
    assert [lines[0] for lines in parts] == list(SAMPLES)
    assert all(f"up    {lines[0]} " in lines[-1] for lines in parts)
