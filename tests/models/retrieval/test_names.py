import json

import pytest

from inkbus.models.retrieval import Index, names
from inkbus.models.retrieval.build import build
from inkbus.models.retrieval.records import Record
from tests.support.drawings import SUN

LABELS = ("alarm clock", "bicycle", "clock", "envelope", "scissors")
RING = '<svg xmlns="http://www.w3.org/2000/svg"><circle r="9" fill="none" stroke="black"/></svg>'


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bike", {"bicycle": names.SYNONYM}),
        ("envelope-fill", {"envelope": 1}),
        ("ic_alarm_clock_24px", {"alarm clock": 1}),
        ("AlarmClockOff", {"alarm clock": names.PART}),
        ("scissor-2", {"scissors": 1}),
        ("clockwise", {}),
        ("", {}),
    ],
)
def test_an_icons_name_speaks_of_a_label(name, expected):
    found = zip(LABELS, names.of_icon(name, (), LABELS), strict=True)
    assert {label: strength for label, strength in found if strength} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("file", "content", "encoding"),
    [
        ("tags.json", json.dumps({"b": ["sun", 7]}), "utf-16"),
        ("icons.json", json.dumps({"b": {"name": "b", "tags": ["Sun"]}}), "utf-8-sig"),
        ("icons/outline/b.json", json.dumps({"tags": ["sun"]}), "utf-8"),
        ("icons/outline/b.svg", "<!--\ncategory: Weather\ntags: [day, sun]\n-->\n" + RING, "utf-8"),
    ],
)
def test_a_tag_lifts_an_icon_above_its_twin(tmp_path, file, content, encoding):
    source = tmp_path / "icons/outline"
    source.mkdir(parents=True)
    for name in "ab":
        (source / f"{name}.svg").write_text(RING)
    build([source], tmp_path / "index")
    (tmp_path / file).write_text(content, encoding)
    assert build([source], tmp_path / "index").changed == 1
    index = Index.open(tmp_path / "index")
    assert [hit.name for hit in index.search(SUN)] == ["b", "a"]
    assert len({hit.score for hit in index.search(SUN, by_shape=True)}) == 1


def test_a_broken_list_of_tags_is_named(tmp_path):
    (tmp_path / "a.svg").write_text(RING)
    (tmp_path / "tags.json").write_text('{"a": [')
    skipped = []
    assert build([tmp_path / "a.svg"], tmp_path / "index", on_skip=skipped.append).added == 1
    assert [each.split(": ")[:2] for each in skipped] == [
        [str(tmp_path / "tags.json"), "its tags cannot be read"]
    ]


@pytest.mark.parametrize(
    ("kind", "name", "label", "title"),
    [
        ("icon", "alarm-clock", "outline", "alarm clock"),
        ("photo", "Über_den.Wolken.JPG", "2019", "Über den.Wolken"),
        ("photo", "IMG_0042.jpg", "Rome", "Rome"),
        ("photo", "IMG_0042.jpg", None, "IMG 0042"),
        ("sketch", "set.ndjson:7", "cat", "cat"),
    ],
)
def test_a_title_is_a_name_and_not_a_files(kind, name, label, title):
    assert Record(kind, name, b"", label).title == title
