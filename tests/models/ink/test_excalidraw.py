import json
import math

import numpy as np
import pytest

from inkbus.models import InkError
from inkbus.models.ink import read_drawings
from tests.support.drawings import DATA, needs_data
from tests.support.ink import distance, strokes_in

BAR = {"type": "freedraw", "x": 10, "y": 20, "points": [[0, 0], [40, 0]]}
BOX = {"x": 10, "y": 20, "width": 40, "height": 20}
TURN = np.linspace(0, 2 * np.pi, 200)


def read(tmp_path, *elements, name="a.excalidraw"):
    return strokes_in(tmp_path / name, json.dumps({"type": "excalidraw", "elements": elements}, indent=2))


@pytest.mark.parametrize(
    ("element", "ink"),
    [
        (BAR, [[(10, 20), (50, 20)]]),
        (BAR | {"x": None, "angle": None, "points": [[0, 0], [None, 5], None, [9, 0]]}, [[(0, 20), (9, 20)]]),
        (BAR | {"type": "line", "angle": math.pi / 4}, [[(15.86, 5.86), (44.14, 34.14)]]),
        (
            BOX | {"type": "rectangle", "angle": math.pi / 2},
            [[(20, 10), (40, 10), (40, 50), (20, 50), (20, 10)]],
        ),
        (BOX | {"type": "diamond"}, [[(30, 20), (50, 30), (30, 40), (10, 30), (30, 20)]]),
        (BOX | {"type": "ellipse"}, [np.column_stack([30 + 20 * np.cos(TURN), 30 + 10 * np.sin(TURN)])]),
        (BAR | {"type": "arrow"}, [[(10, 20), (50, 20)], [(31.2, 13.16), (50, 20), (31.2, 26.84)]]),
        (
            BAR | {"type": "arrow", "startArrowhead": "bar", "endArrowhead": None},
            [[(10, 20), (50, 20)], [(10, 5), (10, 35)]],
        ),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_geometry(tmp_path, element, ink):
    assert distance(read(tmp_path, element), ink) < 0.1


def test_a_rounded_line_bends_through_its_points(tmp_path):
    corners = [[0, 0], [50, 50], [100, 0]]
    (line,) = read(tmp_path, {"type": "line", "points": corners, "roundness": {"type": 2}})
    assert all(corner in line.tolist() for corner in corners)
    assert 2 < distance([line], [corners]) < 8


def test_what_does_not_show_is_no_ink(tmp_path):
    unseen = BAR | {"isDeleted": True}, BAR | {"opacity": 0}, BAR | {"strokeColor": "transparent"}
    others = (BOX | {"type": kind} for kind in ("text", "image", "frame"))
    assert len(read(tmp_path, BAR, *unseen, *others, name="saved.json")) == 1


def test_an_old_library_gives_a_drawing_an_item(tmp_path):
    (path := tmp_path / "a.excalidrawlib").write_text(
        json.dumps({"type": "excalidrawlib", "library": [[BAR], [BAR, BAR]]})
    )
    assert [(d.line, len(d.strokes)) for d in read_drawings([path])] == [(1, 1), (2, 2)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x": "far"}, r"elements\[1\]\.x"),
        ({"points": [[1]]}, r"elements\[1\]: points"),
        ({"x": 1e300}, r"elements\[1\]: a coordinate is beyond"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, change, cause):
    with pytest.raises(InkError, match=rf"a\.excalidraw.*{cause}"):
        read(tmp_path, BAR, BAR | change)


@needs_data
def test_real_files():
    dot, cross, check = read_drawings([DATA / "formats" / "excalidraw"])
    assert [len(stroke) for stroke in dot.strokes] == [1]
    assert [(d.label, len(d.strokes)) for d in (cross, check)] == [("cross", 2), ("check", 1)]
