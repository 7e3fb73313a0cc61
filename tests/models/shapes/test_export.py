import json
from xml.etree import ElementTree

import numpy as np
import pytest

from inkbus.models import OptionError
from inkbus.models.ink import read_bytes
from inkbus.models.shapes.export import FORMATS, document
from inkbus.models.shapes.geometry import as_path, nearest, resampled
from inkbus.models.shapes.training.pages import diagram
from tests.support.diagrams import FLOWCHART, label_of, objects_of


def read_back(text):
    [drawing] = read_bytes(text.encode())
    return drawing.strokes


@pytest.fixture(scope="module")
def objects(model):
    return objects_of(model, FLOWCHART)


@pytest.mark.parametrize("format", FORMATS)
def test_a_tidied_flowchart_reads_back_as_the_same_diagram(model, objects, format):
    again = objects_of(model, read_back(document(objects, FLOWCHART, format)))
    assert [*map(label_of, again)] == [*map(label_of, objects)]


@pytest.mark.parametrize("format", FORMATS)
def test_no_ink_disappears(model, format):
    rng = np.random.default_rng(6)
    for _ in range(8):
        # A page may be moved and scaled on its way. Two lone dots tell how.
        strokes = [*diagram(rng).strokes, np.array([(-9000.0, 0)]), np.array([(9000.0, 0)])]
        found = objects_of(model, strokes)
        saved = list(map(as_path, read_back(document(found, strokes, format))))
        left, right = saved[-2][0], saved[-1][0]
        saved = [(line - left) * 18000 / (right - left) - 9000 for line in saved]
        for drawn in found:
            share = 0 if drawn.shape is None else 0.6 if label_of(drawn) == "arrow" else 0.25  # Heads shrink.
            slack = 1 + share * np.hypot(*np.subtract(drawn.box[2:], drawn.box[:2]))
            points = np.concatenate([resampled(as_path(strokes[i]), 3) for i in drawn.strokes])
            assert max(min(nearest(line, z)[0] for line in saved) for z in points) < slack
        assert len(saved) >= sum(1 if drawn.shape else len(drawn.strokes) for drawn in found)


def test_excalidraw_s_arrows_and_boxes_are_bound_both_ways(objects):
    scene = json.loads(document(objects, FLOWCHART, "excalidraw"))
    elements = {element["id"]: element for element in scene["elements"]}
    assert len(elements) == len(scene["elements"])
    arrows = [element for element in elements.values() if element["type"] == "arrow"]
    bound = [[elements[arrow[f"{end}Binding"]["elementId"]] for end in ("start", "end")] for arrow in arrows]
    assert [[box["type"] for box in pair] for pair in bound] == [
        ["rectangle", "diamond"],
        ["diamond", "ellipse"],
        ["diamond", "rectangle"],
    ]
    forth = {(arrow["id"], box["id"]) for arrow, pair in zip(arrows, bound, strict=True) for box in pair}
    assert forth == {(each["id"], box["id"]) for box in elements.values() for each in box["boundElements"]}
    assert arrows[0]["startBinding"]["fixedPoint"] == pytest.approx([1, 0.5], abs=0.02)
    assert arrows[0]["endBinding"]["fixedPoint"] == pytest.approx([0, 0.5], abs=0.02)

    # A parallelogram cannot be bound, so it moves with an unseen box. Writing moves with its shape.
    anchor, slanted = bound[2][1], elements[f"object-{objects[-1].id}"]
    assert (anchor["strokeColor"], slanted["type"], slanted["polygon"]) == ("transparent", "line", True)
    assert anchor["groupIds"] == slanted["groupIds"] != []
    pens = [element for element in elements.values() if element["type"] == "freedraw"]
    assert len(pens) == len(objects[1].strokes)
    assert {pen["groupIds"][-1] for pen in pens} == set(bound[0][0]["groupIds"])


def test_svg_says_what_each_object_is_and_joins(objects):
    groups = list(ElementTree.fromstring(document(objects, FLOWCHART, "svg")))
    assert [group.get("data-label") for group in groups] == [*map(label_of, objects)]
    assert (groups[2].get("data-from"), groups[2].get("data-to")) == (
        groups[0].get("id"),
        groups[3].get("id"),
    )
    assert groups[1].get("data-inside") == groups[0].get("id")


def test_kept_strokes_stay_ink(objects):
    elements = json.loads(document(objects, FLOWCHART, "excalidraw", keep=[0]))["elements"]
    assert (elements[0]["type"], elements[0]["points"]) == (
        "freedraw",
        [list(point) for point in FLOWCHART[0]],
    )


def test_a_stroke_that_was_grouped_with_a_shape_but_lies_off_it_stays_ink(objects):
    strokes, joined = [FLOWCHART[0], [(95, 40), (100, 60)]], objects[0]._replace(strokes=[0, 1])
    elements = json.loads(document([joined], strokes, "excalidraw"))["elements"]
    assert [element["type"] for element in elements] == ["rectangle", "freedraw"]
    assert len(read_back(document([joined], strokes, "svg"))) == 2


def test_a_taught_label_stays_text_in_svg(objects):
    odd = objects[1]._replace(labels=[objects[1].labels[0]._replace(label='"><script>&\x07')], inside=None)
    [group] = ElementTree.fromstring(document([odd], FLOWCHART, "svg"))
    assert group.get("data-label") == '"><script>&'


def test_an_empty_page_is_a_document_and_an_unknown_format_an_error():
    assert json.loads(document([], [], "excalidraw"))["elements"] == []
    assert len(ElementTree.fromstring(document([], [], "svg"))) == 0
    with pytest.raises(OptionError, match="svg or excalidraw"):
        document([], [], "pdf")
