"""Each format gives the same drawing, whatever its file is called and however it was saved."""

import csv
import gzip
import io
import json
import pickle
import struct
import zipfile

import numpy as np
import pytest
from PIL import ImageOps

from inkbus.models import InkError
from inkbus.models.ink import LabelledObject, read_bytes, read_drawings
from tests.support.ink import COMPRESSED_SCENE, HOUSE, distance, painted

POINTS = [stroke.astype(int).tolist() for stroke in HOUSE]
COLUMNS = [stroke.astype(int).T.tolist() for stroke in HOUSE]
SCENE = {"elements": [{"type": "freedraw", "points": line} for line in POINTS], "type": "excalidraw"}


def table(delimiter=",", above="", word="house"):
    rows = [["key_id", "Drawing", "word"], [7, json.dumps(COLUMNS), word], ["", "", ""]]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return above + text.getvalue()


def binary(key=7):
    runs = (struct.pack("<H", len(x)) + bytes(x + y) for x, y in COLUMNS)
    return struct.pack("<Q2sbIH", key, b"NZ", 1, 0, len(COLUMNS)) + b"".join(runs)


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return file.getvalue()


def note(block, kind="json"):
    return f"---\n\nexcalidraw-plugin: parsed\n---\n# Notes\n%%\n## Drawing\n```{kind}\n{block}\n```\n%%"


TEXTS = {
    "ndjson": json.dumps({"drawing": COLUMNS}) + "\n",
    "indented": json.dumps({"drawing": COLUMNS}, indent=1),
    "request": json.dumps({"type": "recognize", "strokes": POINTS}),
    "csv": table(),
    "semicolons": table(";", "sep=;\r\nMy sketches;;\r\n"),
    "tabs": table("\t"),
    "excalidraw": json.dumps(SCENE, indent=2),
    "clipboard": json.dumps(SCENE | {"type": "excalidraw/clipboard", "files": {}}),
    "obsidian": note(json.dumps(SCENE, indent="\t")),
    "inkml": "<ink>\n"
    + "".join(f"<trace>{', '.join(f'{x} {y}' for x, y in line)}</trace>\n" for line in POINTS)
    + "</ink>",
    "xournal": '<xournal>\n<page><background type="solid" color="#ffffffff" style="lined"/><layer>'
    + '<stroke tool="pen" color="#000000ff" width="1 0.5">250 9 270 9</stroke>\n'
    + '<stroke tool="eraser" color="#00000000" width="9">250 9 270 9</stroke>\n'
    + "".join(f'<stroke color="blue">{" ".join(map(str, np.ravel(line)))}</stroke>\n' for line in POINTS)
    + "</layer></page></xournal>",
    "svg": '<svg fill="none" stroke="red">\n'
    + "".join(f'<polyline points="{" ".join(f"{x},{y}" for x, y in line)}"/>\n' for line in POINTS)
    + "</svg>",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", TEXTS)
def test_text_is_read_by_its_content_as_windows_saves_it(kind, encoding):
    text = TEXTS[kind].replace("\r", "")
    for data in text.encode(encoding), gzip.compress(text.replace("\n", "\r\n").encode(encoding)):
        (drawing,) = read_bytes(data)
        assert [stroke.tolist() for stroke in drawing.strokes] == POINTS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_table_gives_labels_keys_and_lines(encoding):
    (drawing,) = read_bytes(table(above="Title\r\n", word="café").encode(encoding))
    assert (drawing.label, drawing.key, drawing.line) == ("café", "7", 3)


@pytest.mark.parametrize("key", [7, *b"<{[", int.from_bytes(b"BM", "little")])
def test_the_binary_form_is_labelled_by_its_name(key):
    drawings = list(read_bytes(binary(key) * 2, "full_binary_hot dog.bin"))
    assert [(d.label, d.key, d.line) for d in drawings] == [("hot dog", str(key), n) for n in (1, 2)]
    assert [stroke.tolist() for stroke in next(read_bytes(binary(key))).strokes] == POINTS
    with pytest.raises(InkError, match=r"a\.bin:2: the file ends in the middle"):
        list(read_bytes((binary(key) * 2)[:-1], "a.bin"))


@pytest.mark.parametrize(("shape", "scale"), [((2, 784), np.uint8(1)), ((2, 28, 28), 1 / 255)])
def test_bitmaps_are_traced(shape, scale):
    levels = np.asarray(ImageOps.invert(painted(HOUSE, 10).convert("L")).resize((28, 28)))
    data = saved(lambda file: np.save(file, np.stack([levels, 0 * levels]).reshape(shape) * scale))
    house, blank = read_bytes(data, "house.npy")
    assert distance([stroke * 200 / 28 for stroke in house.strokes], HOUSE) < 15
    assert (house.label, blank.strokes) == ("house", [])


@pytest.mark.parametrize("kind", ["heif", "avif"])
def test_a_phones_photo_is_traced(tmp_path, kind):
    painted(HOUSE, 3).convert("RGB").save(tmp_path / f"a.{kind}")
    (drawing,) = read_drawings([tmp_path])
    assert distance(drawing.strokes, HOUSE) < 4


def test_a_compressed_note_is_read():
    block = COMPRESSED_SCENE  # Obsidian folds it.
    (drawing,) = read_bytes(note(f"{block[:64]}\n\n{block[64:]}", "compressed-json").encode())
    assert [stroke.tolist() for stroke in drawing.strokes] == [[[1111111, 0], [5, 9]]]
    with pytest.raises(InkError, match="damaged"):
        list(read_bytes(note(block[:80], "compressed-json").encode()))


def test_a_label_is_the_same_however_it_was_typed():
    assert next(read_bytes('{"word": " cafe\u0301 ", "drawing": []}'.encode())).label == "café"


@pytest.mark.parametrize("text", ["word,drawing\n", "[]", '{"type": "closed", "canvas": "a"}', "<xournal/>"])
def test_a_file_without_drawings_is_named(text):
    with pytest.raises(InkError, match="empty of drawings"):
        list(read_bytes(text.encode()))


def test_a_number_is_a_label():
    lines = b'{"word": 7, "drawing": []}\n{"word": 7.0, "drawing": []}\n{"word": 0.5, "drawing": []}'
    assert [drawing.label for drawing in read_bytes(lines)] == ["7", "7", "0.5"]


def test_a_pages_objects_keep_their_strokes_when_empty_ones_go():
    empty, objects = [[], []], [("a", [0, 3]), ("gone", [2]), (5, [1])]
    page = {
        "drawing": [empty, COLUMNS[0], empty, COLUMNS[1]],
        "objects": [{"word": word, "strokes": places} for word, places in objects],
    }
    (drawing,) = read_bytes(json.dumps(page).encode())
    assert drawing.objects == (LabelledObject("a", (1,)), LabelledObject("5", (0,)))
    with pytest.raises(InkError, match=r"objects\[0\]: there is no stroke 3"):
        list(read_bytes(json.dumps(page | {"drawing": COLUMNS}).encode()))


def test_watched_ink_gives_each_canvas_as_it_was_left():
    def ink(canvas, *lines):
        strokes = [{"stroke": i, "points": line, "done": True} for i, line in enumerate(lines)]
        return {"type": "ink", "canvas": canvas, "epoch": "e", "seq": 1, "strokes": strokes}

    walls, door = POINTS
    guess = {"type": "recognition", "canvas": "a", "labels": [], "objects": [{"id": 0, "strokes": [0]}]}
    updates = [guess, ink("a", walls[:2]), ink("b", door), ink("a", walls, door), ink("a"), ink("a", door)]
    updates += [ink("b", walls), {"type": "closed", "canvas": "b"}]
    found = read_bytes("\n".join(map(json.dumps, updates)).encode())
    assert [(d.key, [stroke.tolist() for stroke in d.strokes]) for d in found] == [
        ("a", [walls, door]),
        ("b", [door]),
        ("b", [walls]),
        ("a", [door]),
    ]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (saved(lambda file: np.savez(file, train=np.array([Trap()]))), r"\.npz"),
        (saved(lambda file: np.save(file, np.array([Trap()]))), "pickled"),
        (saved(lambda file: np.save(file, np.zeros((5, 3)))), r"28 x 28 bitmaps, but \(5, 3\)"),
        (pickle.dumps([Trap()]), "pickle"),
        (saved(lambda file: painted(HOUSE, 3).convert("1").save(file, "pdf")), "a PDF"),
        (zipped("[Content_Types].xml", "xl/workbook.xml"), "a workbook"),
        (zipped("cats.ndjson"), "an archive"),
        (bytes(range(256)), "not a drawing in any format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_refused_by_its_name(data, what):
    with pytest.raises(InkError, match=what):
        list(read_bytes(data))
