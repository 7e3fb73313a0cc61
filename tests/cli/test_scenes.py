"""`recognize` and `evaluate` on pages of objects, and with taught symbols."""

import json
import os

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from inkbus.cli.main import app
from inkbus.cli.output import summary
from inkbus.daemon.teaching.store import Store
from tests.support.drawings import HOUSE, SUN, line, write_set
from tests.support.scenes import ROW, ROW_GROUPS, ROW_NAMES
from tests.support.symbols import RUNE


@pytest.fixture
def run(tmp_path, monkeypatch):
    """In this process, since starting one takes longer than all else here."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", os.fspath(tmp_path / "state"))
    # The envelope is wrongly labelled, and the umbrella is wrongly given as two objects.
    truth = ("cat", ROW_GROUPS[0]), ("Sun", ROW_GROUPS[1]), ("umbrella", [11]), ("cane", [12])
    objects = [{"word": word, "strokes": strokes} for word, strokes in truth]
    (tmp_path / "page.ndjson").write_text(line("scene", ROW, objects=objects) + line(None, []))
    (tmp_path / "rune.ndjson").write_text(line("rune", RUNE))
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False)


def test_recognize_lists_the_objects(run, model):
    rows = run("recognize page.ndjson --mode scene --top 1").stdout.splitlines()
    starts = (
        "1: strokes 0-1: envelope ",
        "1: strokes 2-10: sun ",
        "1: strokes 11-12: umbrella ",
        "2: (no ink)",
    )
    assert all(row.startswith(f"page.ndjson:{start}") for row, start in zip(rows, starts, strict=True))
    page, empty = map(json.loads, run("recognize page.ndjson --mode scene --json").stdout.splitlines())
    assert [each["labels"][0]["label"] for each in page["objects"]] == ROW_NAMES
    assert set(page["objects"][0]) == {"id", "strokes", "box", "sure", "labels"}
    assert empty["objects"] == []
    captions = summary(model.recognize(ROW, model.options(mode="scene"))).split(" | ")
    assert [caption.split()[0] for caption in captions] == ROW_NAMES


def test_the_picture_has_a_colour_an_object_and_replaces_only_its_like(run, tmp_path):
    for _ in range(2):
        run("recognize page.ndjson --mode scene --picture p.png")
    hues, saturations, _ = np.asarray(Image.open("p.png").convert("HSV")).reshape(-1, 3).T
    assert (np.bincount(hues[saturations > 200] // 32) > 100).sum() == 3
    Image.new("L", (9, 9)).save("p.png")
    with pytest.raises(FileExistsError, match="--force"):
        run("recognize page.ndjson --picture p.png")
    assert Image.open("p.png").size == (9, 9)
    run("recognize page.ndjson --picture p.png --force")
    assert Image.open("p.png").size != (9, 9)


def test_evaluate_counts_objects_found_and_named(run):
    report = json.loads(run("evaluate page.ndjson --mode scene --json").stdout)
    expected = {"pages": 1, "skipped": 1, "objects": 4, "groups": 3, "found": 0.5, "named": 0.25}
    assert {name: report[name] for name in expected} == expected
    assert "found 50.0%   found and named 25.0%" in run("evaluate page.ndjson --mode scene").stdout


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("recognize page.ndjson --mode scenes", "mode: expected object or scene"),
        ("evaluate page.ndjson --prior usual", "prior: expected"),
        ("evaluate page.ndjson --mode scene --share 0.5", "--share"),
        ("recognize page.ndjson --picture p.svg", "must end in .png"),
        ("recognize page.ndjson --taught page.ndjson", "page.ndjson:2: an example needs a label"),
    ],
)
def test_bad_options_are_named(run, command, cause):
    with pytest.raises(ValueError, match=cause):
        run(command)


def test_an_open_store_is_mentioned_until_it_is_used_and_stays_as_it_was(run, tmp_path):
    assert run("recognize rune.ndjson").stderr == ""
    (folder := tmp_path / "state" / "inkbus" / "default").mkdir(parents=True)
    store = Store(folder)
    store.add("1", "rune", [np.array(stroke, float) for stroke in RUNE], "", b"")
    kept = [(folder / name).read_bytes() for name in ("taught.sqlite", "taught.sqlite-wal")]
    without, with_it = run("recognize rune.ndjson"), run(f"recognize rune.ndjson --taught {folder}")
    assert f"('rune') is not used here; to use it, add --taught {folder}" in without.stderr
    assert ": rune " not in without.stdout
    assert (": rune " in with_it.stdout, with_it.stderr) == (True, "")
    assert kept == [(folder / name).read_bytes() for name in ("taught.sqlite", "taught.sqlite-wal")]
    store.close()
    (folder / "taught.sqlite").write_bytes(b"spoilt" * 999)
    with pytest.raises(ValueError, match=r"taught\.sqlite cannot be read"):
        run(f"recognize rune.ndjson --taught {folder}")


def test_evaluate_knows_the_symbols_of_an_export(run, tmp_path):
    write_set(tmp_path / "export.ndjson", {"rune": RUNE}, 3)
    assert "top-1 100.0%" in run("evaluate rune.ndjson --taught export.ndjson").stdout


def test_a_model_of_ones_own_finds_objects(run, tmp_path):
    write_set(tmp_path / "mine.ndjson", {"home": HOUSE, "star": SUN}, 5)
    run("train mine.ndjson --output mine")
    page = json.loads(run("recognize page.ndjson --model mine --mode scene --json").stdout.splitlines()[0])
    assert [each["strokes"] for each in page["objects"]] == ROW_GROUPS
    assert page["objects"][1]["labels"][0]["label"] == "star"
