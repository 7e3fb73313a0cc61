import gzip
import json

import pytest

from inkbus.models import InkError
from inkbus.models.ink import read_drawings, streams

CAT = '{"word": "猫", "key_id": 7, "drawing": [[[0, 5], [1, 6], [0, 16]], [[], []], [[2.5], [3]]]}'


def contents(*paths):
    return [(d.label, d.key, [stroke.tolist() for stroke in d.strokes]) for d in read_drawings(paths)]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.ndjson", f"{CAT}\n{CAT}\n".encode()),
        ("a.ndjson", f"\ufeff{CAT}\r\n\r\n  {CAT}".encode()),
        ("a.txt", f"{CAT}\r{CAT}\r".encode()),
        ("a.NDJSON.GZ", gzip.compress(f"{CAT}\n".encode(), mtime=0) * 2),
        ("a", gzip.compress(f"{CAT}\r\n{CAT}\r\n".encode("utf-16"), mtime=0)),
        ("a.json", f"[{CAT}, {CAT}]".encode()),
        ("a.json", json.dumps([json.loads(CAT)] * 2, indent=2).encode("utf-16")),
        ("a.ndjson", f"{json.dumps(json.loads(CAT), indent=2)}\n".encode() * 2),
    ],
    ids=["plain", "windows", "old mac", "gzip", "powershell", "array", "indented", "jq"],
)
def test_files_as_people_save_them(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert contents(tmp_path / name) == 2 * [("猫", "7", [[[0, 1, 0], [5, 6, 16]], [[2.5, 3]]])]


def test_a_folder_is_read_in_order_without_its_litter(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in "deep/z.ndjson", "a.jsonl", "._a.ndjson", "notes.txt":
        (tmp_path / name).write_text(f'{{"word": "{name}", "drawing": []}}')
    assert [label for label, *_ in contents(tmp_path)] == ["a.jsonl", "deep/z.ndjson"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("hello", "not a line of Quick, Draw! ndjson"),
        ('{"word": "cat"}', "`drawing`"),
        ('{"drawing": [[[1, 2], [3]]]}', r"drawing\[0\]: .* of one length"),
        ('{"drawing": [[[1, true], [3, 4]]]}', r"drawing\[0\]\[0\]\[1\]"),
        ('{"drawing": [[[1e300], [3]]]}', "a coordinate is beyond"),
        ('{"drawing": [[[NaN], [3]]]}', "not a line"),
        ('{"drawing": ' + "[" * 100_000, "not a line"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named(tmp_path, bad, cause):
    (tmp_path / "a.ndjson").write_text(f"{CAT}\n{bad}\n", encoding="utf-8")
    with pytest.raises(InkError, match=rf"a\.ndjson:2: .*{cause}"):
        contents(tmp_path / "a.ndjson")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.ndjson", b"\n", "is empty"),
        ("a.ndjson", CAT.encode("shift_jis"), "not UTF-8"),
        ("a.gz", gzip.compress(CAT.encode(), mtime=0)[:-12], "cannot be read"),
        ("a.gz", gzip.compress(b"{" * (streams.MAX_LINE_LENGTH + 9), 1, mtime=0), "longer than"),
    ],
    ids=["empty", "shift_jis", "cut", "endless line"],
)
def test_an_unreadable_file_is_named(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InkError, match=f"{name}.*{cause}"):
        contents(tmp_path / name)


def test_a_mistyped_path_fails_before_any_drawing_is_read(tmp_path):
    (tmp_path / "a.ndjson").write_text(CAT, encoding="utf-8")
    with pytest.raises(InkError, match=r"b\.ndjson: no such file"):
        next(read_drawings([tmp_path / "a.ndjson", tmp_path / "b.ndjson"]))
