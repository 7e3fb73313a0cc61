import errno
import os
import subprocess
import sys

import pytest

from inkbus.models import InkError
from inkbus.models.ink import read_drawings
from inkbus.models.ink.files import find
from tests.support.drawings import ROOT

SVG = '<svg><path d="M0 0H9" stroke="red"/></svg>'
INKML = "<ink><trace>0 0, 9 0</trace></ink>"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_folders_label_what_has_no_label_of_its_own(tmp_path):
    own = '{"word": "own", "drawing": []}\n{"drawing": []}'
    write(tmp_path, {"a.svg": SVG, "cat/a.SVG": SVG, "cat/b.xml": INKML, "dog/a.ndjson": own})

    def labels(*paths, **options):
        return [drawing.label for drawing in read_drawings(paths, **options)]

    assert labels(tmp_path / "dog", tmp_path / "cat") == ["own", "dog", "cat", "cat"]
    assert labels(tmp_path / "cat", tmp_path / "cat" / "a.SVG") == [None, None, None]
    assert labels(tmp_path, wanted=lambda label: label == "dog") == ["dog"]
    assert labels(*sorted(tmp_path.iterdir())) == [None, "cat", "cat", "own", "dog"]
    (tmp_path / "dog/a.ndjson").unlink()
    assert labels(tmp_path) == [None, "cat", "cat"]


def test_sub_folders_inside_a_labels_folder_are_not_labels(tmp_path):
    write(tmp_path, {"cat/monday/a.svg": SVG, "cat/tuesday/late/a.svg": SVG, "dog/monday/a.svg": SVG})
    for paths in [tmp_path], [tmp_path / "cat", tmp_path / "dog"]:
        assert [drawing.label for drawing in read_drawings(paths)] == ["cat", "cat", "dog"]


def test_what_a_folder_holds_besides_drawings_is_counted(tmp_path, caplog):
    others = {
        "a.pdf": "",
        "b.PDF": "",
        "boxes.json": "{}",
        "labels.csv": "a,b",
        "README.md": "",
        ".git/a": "",
    }
    write(tmp_path, others | {"a.json": '{"drawing": []}', "b.csv": "word,drawing\na,[]"})
    assert len(list(read_drawings([tmp_path]))) == 2
    assert f"left out 6 of the files in {tmp_path}, which are not drawings or pictures: 2 .pdf" in caplog.text


def test_a_command_names_a_bad_file_reads_the_rest_and_fails(tmp_path):
    write(tmp_path, {"a.svg": SVG, "b.svg": "<svg", "c.inkml": INKML})
    command = [sys.executable, "-m", "inkbus.cli", "recognize", tmp_path, "-"]
    done = subprocess.run(command, input=SVG, capture_output=True, text=True)
    read = [line.split(":")[0] for line in done.stdout.splitlines()]
    assert (done.returncode, read) == (1, [str(tmp_path / "a.svg"), str(tmp_path / "c.inkml"), "-"])
    assert f"skipped {tmp_path / 'b.svg'}:1: not well-formed" in done.stderr
    assert "1 file was skipped" in done.stderr
    with pytest.raises(InkError, match=r"b\.svg"):
        list(read_drawings([tmp_path]))


def test_a_folder_with_ndjson_stands_for_that_alone(tmp_path, caplog):
    write(tmp_path, {"cover.png": "", "plots/a.svg": SVG, "cat/a.jsonl": '{"word": "cat", "drawing": []}'})
    assert [drawing.label for drawing in read_drawings([tmp_path])] == ["cat"]
    assert f"left out 2 of the files in {tmp_path}" in caplog.text


def test_a_locked_folder_is_named_and_a_failing_one_ends_the_run(tmp_path, monkeypatch, caplog):
    write(tmp_path, {"a.svg": SVG, "lost+found/b.svg": SVG})
    scandir, code = os.scandir, errno.EACCES

    def locked(path):  # Permissions do not bind root.
        if path.endswith("lost+found"):
            raise OSError(code, os.strerror(code), path)
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", locked)
        assert find([tmp_path], [".svg"]) == [tmp_path / "a.svg"]
        assert "lost+found: cannot be read" in caplog.text
        code = errno.EIO
        with pytest.raises(InkError, match="found: cannot be read"):
            find([tmp_path], [".svg"])


def test_litter_and_loops_are_passed_over(tmp_path):
    top = tmp_path / "top"
    litter = {".git/a.svg": SVG, "b/._a.svg": "", "b/boxes.xml": "<annotation/>", "b/notes.txt": ""}
    write(top, {"b/a.svg": SVG, "../outside/a.svg": SVG} | litter)
    for link, target in ("a", "b"), ("b/loop", "."), ("c", "../outside"), ("gone.svg", "nowhere"):
        (top / link).symlink_to(top / target)
    assert find([top], [".svg", ".xml"]) == [top / "b/a.svg", top / "c/a.svg"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.png", "", "the file is empty"),
        ("a.png", "hello", "not a PNG"),
        ("a.svg", "hello", "not well-formed XML"),
        ("a.xml", "<html/>", "not SVG, InkML or Xournal"),
        ("a.excalidraw", "[]", "not an Excalidraw file"),
    ],
)
def test_a_file_of_another_kind_is_named(tmp_path, name, text, cause):
    write(tmp_path, {name: text})
    with pytest.raises(InkError, match=f"{name}.*{cause}"):
        list(read_drawings([tmp_path / name]))


@pytest.mark.parametrize(
    ("text", "loaded"),
    [('{"drawing": []}', []), (INKML, []), (SVG, ["tinycss2"])],
    ids=["ndjson", "inkml", "svg"],
)
def test_a_pipe_is_read_with_only_its_formats_library(text, loaded):
    program = (
        "import sys; from inkbus.models.ink import read_drawings; (_,) = read_drawings(['/dev/stdin']);"
        "print(*{'numba', 'PIL', 'scipy', 'resvg_py', 'tinycss2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], input=text, text=True).split() == loaded


def test_damaged_and_oversized_files_are_read_or_refused_under_a_cap_on_memory(tmp_path):
    command = [sys.executable, "-m", "tests.models.ink.fuzz", tmp_path, "200"]
    report = subprocess.check_output(command, cwd=ROOT, text=True, timeout=120)
    refused = [int(line.split()[1]) for line in report.splitlines()]
    assert len(refused) == 21
    assert min(refused) > 0
