import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from inkbus.cli.commands.index import index as index_command
from inkbus.cli.commands.search import search
from inkbus.models.retrieval.build import build
from inkbus.models.retrieval.sheet import CELL, GAP
from tests.support.daemon import inkbus
from tests.support.drawings import HOUSE, SUN, line
from tests.support.photos import SHAPES, box, near, write_photos


def test_index_then_search(tmp_path):
    source, index, queries = write_photos(tmp_path / "in"), tmp_path / "index", tmp_path / "q.ndjson"
    (source / "bad\x1b[2J.png").write_text("no picture")
    made = inkbus("index", source, "--output", index, "--photo-model", "none")
    assert (made.returncode, "3 added" in made.stdout, "1 skipped" in made.stdout) == (1, True, True)
    assert "bad\\x1b[2J.png: not a PNG" in made.stderr

    queries.write_text("".join(line(name, [shape]) for name, shape in SHAPES.items()))
    found = inkbus(
        "search", queries, "--index", index, "--top", 2, "--json", "--sheet", tmp_path / "sheet.png"
    )
    for shape, text in zip(SHAPES, found.stdout.splitlines(), strict=True):
        first, second = json.loads(text)["results"]
        assert first["path"] == str(source / f"{shape}.jpg")
        assert near(first["box"], box(shape))
        assert first["score"] > second["score"]
    sheet = np.asarray(Image.open(tmp_path / "sheet.png"))
    outlined = np.abs(sheet - np.array([255, 40, 90])).max(2) < 30
    for row, text in zip(np.array_split(outlined, 3), found.stdout.splitlines(), strict=True):
        cells = np.split(row, [CELL + GAP, 2 * (CELL + GAP)], axis=1)[1:]
        assert [cell.any() for cell in cells] == [True, json.loads(text)["results"][1]["sure"]]

    refused = inkbus("search", queries, "--index", source)
    assert (refused.returncode, "not an index" in refused.stderr) == (1, True)


def icon(colour):
    paths = "".join(f'<polyline points="{" ".join(map(str, np.ravel(stroke)))}"/>' for stroke in HOUSE)
    style = f'fill="none" stroke="{colour}" stroke-width="9"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 240 240" {style}>{paths}</svg>'


@pytest.fixture
def houses(tmp_path):
    """A file of queries, and an index of one icon."""
    (tmp_path / "Ü<&.svg").write_text(icon("#00c000"))
    build([tmp_path / "Ü<&.svg"], tmp_path / "index")
    (tmp_path / "q.ndjson").write_text(line("house", HOUSE) + line("sun", SUN))
    return [tmp_path / "q.ndjson"], str(tmp_path / "index")


@pytest.mark.parametrize("name", ["found.png", "found.JPG"])
def test_a_sheet_replaces_only_a_sheet_unless_it_is_forced(houses, tmp_path, name):
    Image.new("RGB", (9, 9)).save(sheet := tmp_path / name)
    mine = sheet.read_bytes()
    with pytest.raises(FileExistsError, match="--force"):
        search(*houses, sheet=sheet)
    assert sheet.read_bytes() == mine
    search(*houses, sheet=sheet, force=True)
    search(*houses, sheet=sheet)
    assert Image.open(sheet).width > CELL


def test_only_sure_hits_are_printed_but_json_has_all(houses, capsys):
    search(*houses)
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines), lines[1][-7:]) == (3, "Ü<&.svg")
    assert lines[2].endswith(":2: nothing looks like it")
    search(*houses, as_json=True)
    results = [json.loads(text)["results"] for text in capsys.readouterr().out.splitlines()]
    assert [[hit["sure"] for hit in each] for each in results] == [[True], [False]]


def test_a_sheet_shows_the_icon_itself_and_is_written_when_nobody_reads_on(houses, tmp_path):
    command = ["search", *houses[0], "--index", houses[1], "--sheet", tmp_path / "s.png"]
    with subprocess.Popen([sys.executable, "-m", "inkbus.cli", *command], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    sheet = np.asarray(Image.open(tmp_path / "s.png"))
    assert (process.returncode, (sheet == (0, 192, 0)).all(2).sum() > 1000) == (0, True)


def test_captions_differ_in_letters_that_pillows_font_lacks(houses, tmp_path):
    captions = set()
    for name in "ÜЖΩ":
        (tmp_path / f"{name}.svg").write_text(icon("white"))
        build([tmp_path / f"{name}.svg"], houses[1], prune=True)
        search(*houses, sheet=tmp_path / "s.png")
        cell = np.asarray(Image.open(tmp_path / "s.png"))[GAP:, CELL + 2 * GAP :]
        assert cell[:CELL].min() < 100  # A white icon is drawn from its strokes.
        captions.add(cell[CELL:].tobytes())
    assert len(captions) == 3


def test_without_the_extra_an_index_says_once_what_it_would_add(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("inkbus.models.photos.photo_model.is_installed", lambda: False)
    source = write_photos(tmp_path / "in")
    for paths, said in ([source / "star.jpg"], True), ([source / "bottle.jpg"], False):
        index_command(paths, tmp_path / "index")
        output = capsys.readouterr()
        assert ("the extra `photos`" in output.err, "--prune" in output.out) == (said, not said)


def test_an_icon_cannot_bring_another_file_into_a_sheet(houses, tmp_path):
    Image.new("RGB", (9, 9), "red").save(tmp_path / "private.png")
    link = f'<image href="{tmp_path}/private.png" width="240" height="240"/></svg>'
    (tmp_path / "linking.svg").write_text(icon("black").replace("</svg>", link))
    build([tmp_path / "linking.svg"], houses[1], prune=True)
    search(*houses, sheet=tmp_path / "s.png")
    sheet = np.asarray(Image.open(tmp_path / "s.png"))
    assert ((sheet == (0, 0, 0)).all(2).any(), (sheet == (255, 0, 0)).all(2).any()) == (True, False)
