import json

import numpy as np
from PIL import Image

from tests.support.daemon import inkbus
from tests.support.drawings import line
from tests.support.photos import SHAPES, box, near, write_photos


def test_index_then_search(tmp_path):
    source, index, queries = write_photos(tmp_path / "in"), tmp_path / "index", tmp_path / "q.ndjson"
    (source / "bad\x1b[2J.png").write_text("no picture")
    made = inkbus("index", source, "--output", index)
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
    assert all(
        cell.any() for row in np.array_split(outlined, 3) for cell in np.array_split(row, 3, axis=1)[1:]
    )

    refused = inkbus("search", queries, "--index", source)
    assert (refused.returncode, "not an index" in refused.stderr) == (1, True)
