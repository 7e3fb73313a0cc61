import json

import numpy as np
import pytest

from inkbus.clients import Client
from inkbus.models.ink import read_drawings
from tests.support.daemon import QuickDaemon, inkbus
from tests.support.drawings import line, shaky
from tests.support.symbols import ARROW, FLAG, RUNE

ODD = 'Ωμέγα "1/2" =x'


@pytest.fixture(scope="module")
def own_daemon():
    with QuickDaemon() as daemon:
        yield daemon


@pytest.fixture
def pupil(own_daemon):
    with Client(own_daemon.listen) as client:
        for label in client.taught():
            client.forget(label)
        yield client


@pytest.fixture
def run(own_daemon):
    return lambda *arguments: inkbus(*arguments, "--connect", own_daemon.listen)


def test_an_export_is_taught_back_exactly(pupil, run, tmp_path):
    file, saved = tmp_path / "a.ndjson", tmp_path / "saved.ndjson.gz"
    file.write_text(line(ODD, shaky(RUNE, np.random.default_rng(0))) + 2 * line("arrow", ARROW))
    taught = [json.loads(text) for text in run("teach", file, "--json").stdout.splitlines()]
    assert taught == [{"label": label, "new": 1, "examples": 1} for label in (ODD, "arrow")]
    examples = list(pupil.export())
    saved.touch(0o600)
    assert run("taught", "--export", saved).returncode == 0
    assert saved.stat().st_mode & 0o777 == 0o600
    assert run("forget", "--all").stdout.startswith("arrow: 1 forgotten\n")
    assert "nothing to export" in run("taught", "--export", saved).stderr
    assert run("teach", saved).stdout.endswith("arrow: 1 new, 1 in all\n")
    assert list(pupil.export()) == examples
    assert sorted(tmp_path.iterdir()) == [file, saved]


@pytest.mark.parametrize("name", ["set.ndjson", "set.ndjson.gz"])
def test_an_export_replaces_only_an_earlier_export(pupil, run, tmp_path, name):
    file, part = tmp_path / name, tmp_path / f"{name}.part"
    for each in file, part:
        each.write_text(line("mine", RUNE))
    pupil.teach("flag", FLAG)
    assert "--force" in run("taught", "--export", file).stderr
    assert file.read_text() == line("mine", RUNE)
    assert [run("taught", "--export", file, *flags).returncode for flags in (["--force"], [])] == [0, 0]
    assert [drawing.label for drawing in read_drawings([file])] == ["flag"]
    assert part.read_text() == line("mine", RUNE)


def test_one_example_is_listed_and_forgotten(pupil, run, tmp_path):
    (tmp_path / "a.ndjson").write_text(line("other", FLAG) + line(None, RUNE))
    run("teach", tmp_path / "a.ndjson", "--label", "mine")
    assert run("taught").stdout == "mine: 2\n"
    first, second = (text.split()[0] for text in run("taught", "mine").stdout.splitlines())
    assert run("forget", "Mine", "--example", first).returncode == 0
    assert [each.example for each in pupil.export()] == [second]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(line(None, RUNE), "give one with --label"), (line("a", []), "no ink"), ("{", "not a")],
)
def test_a_file_with_a_fault_teaches_nothing(pupil, run, tmp_path, text, cause):
    (tmp_path / "a.ndjson").write_text(line("arrow", ARROW) + text)
    done = run("teach", tmp_path / "a.ndjson")
    assert (done.returncode, pupil.taught()) == (1, {})
    assert "a.ndjson:2: " in done.stderr
    assert cause in done.stderr


def test_a_refused_drawing_is_named_by_its_line(pupil, run, tmp_path):
    (tmp_path / "a.ndjson").write_text(line("arrow", ARROW) + line("flag", FLAG) + line("x" * 200, RUNE))
    said = run("teach", tmp_path / "a.ndjson").stderr
    assert "a.ndjson:3: label" in said
    assert "the 2 before it are taught" in said
    assert pupil.taught() == {"arrow": 1, "flag": 1}


@pytest.mark.parametrize(
    "arguments", [[], ["arrow", "typo"], ["arrow", "--all"], ["arrow", "--example", "x"]]
)
def test_a_mistake_forgets_nothing(pupil, run, arguments):
    pupil.teach("arrow", ARROW)
    assert run("forget", *arguments).returncode != 0
    assert pupil.taught() == {"arrow": 1}
