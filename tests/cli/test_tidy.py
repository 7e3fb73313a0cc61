import json

import pytest

from inkbus.cli.commands.tidy import Format, tidy
from tests.support.daemon import inkbus
from tests.support.diagrams import FLOWCHART, box, word
from tests.support.drawings import line


@pytest.fixture
def file(tmp_path):
    (tmp_path / "chart.ndjson").write_text(line("chart", FLOWCHART))
    return tmp_path / "chart.ndjson"


def test_it_writes_the_format_that_the_name_tells_and_says_what_it_found(file, tmp_path):
    done = inkbus("tidy", file, "--output", tmp_path / "clean.excalidraw")
    assert done.returncode == 0, done.stderr
    assert "arrow 3, rectangle 1" in done.stdout
    assert f"{len(word(0, 0))} of {len(FLOWCHART)} strokes kept as ink" in done.stdout
    assert json.loads((tmp_path / "clean.excalidraw").read_text())["type"] == "excalidraw"


@pytest.mark.parametrize("name", ["clean.svg", "clean.excalidraw"])
def test_it_replaces_only_what_it_wrote(file, tmp_path, name):
    output = tmp_path / name
    output.write_text("somebody's work")
    with pytest.raises(FileExistsError, match="--force"):
        tidy(file, output)
    assert output.read_text() == "somebody's work"
    tidy(file, output, force=True)
    first = output.read_text()
    tidy(file, output)
    with pytest.raises(ValueError, match="the drawing itself"):
        tidy(output, output)
    assert output.read_text() == first


def test_it_asks_which_drawing_and_which_format(file, tmp_path):
    file.write_text(line("chart", FLOWCHART) + line("box", box(0, 0, 90, 40)))
    with pytest.raises(ValueError, match="--drawing"):
        tidy(file, tmp_path / "clean.svg")
    with pytest.raises(ValueError, match="no drawing number 3"):
        tidy(file, tmp_path / "clean.svg", drawing=3)
    with pytest.raises(ValueError, match="--format"):
        tidy(file, tmp_path / "clean", drawing=2)
    assert list(tmp_path.iterdir()) == [file]
    tidy(file, tmp_path / "clean", Format.SVG, drawing=2)
    assert (tmp_path / "clean").read_text().count("<polygon") == 1
