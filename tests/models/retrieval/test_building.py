import json
import resource
import shutil
from pathlib import Path

import filelock
import pytest
from PIL import Image, ImageDraw

from inkbus.models import InkError
from inkbus.models.ink.folders import find_labelled
from inkbus.models.retrieval import Index, IndexFolderError, sources, summary
from inkbus.models.retrieval import build as building
from inkbus.models.retrieval.build import Changes, build
from inkbus.models.workers import Workers
from tests.support.drawings import HOUSE, SUN, line, write_set
from tests.support.photos import SHAPES, photo, placed, write_photos

ICON = '<svg xmlns="http://www.w3.org/2000/svg"><circle r="9" fill="none" stroke="black"/></svg>'


def contents(index):
    """The searched batch's files."""
    (batch,) = index.glob("batch-*")
    return {file.name: file.read_bytes() for file in batch.iterdir()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixed")
    write_photos(root / "in")
    (root / "in/ring.svg").write_text(ICON)
    write_set(root / "in/set.ndjson", {"house": HOUSE, "sun": SUN}, 150)
    assert build([root / "in"], root / "index") == Changes(5, 0, 0, 0, 0, 304)
    return root


@pytest.fixture
def index(original, tmp_path):
    return shutil.copytree(original / "index", tmp_path / "index")


def test_a_second_run_handles_only_what_changed_and_equals_a_fresh_one(tmp_path):
    source, index = write_photos(tmp_path / "in"), tmp_path / "index"
    build([source], index)
    before = Index.open(index)
    star = before.search([SHAPES["star"]])[0]
    (source / "triangle.jpg").unlink()
    photo("bottle", left=200).save(source / "bottle.jpg")
    (source / "ring.svg").write_text(ICON)
    totals = set()
    changes = build([source], index, progress=lambda _, done, total: totals.add(total))
    assert (changes, totals) == (Changes(1, 1, 1, 1, 0, 3), {2, None})
    assert summary(index) == (3, ("icon", "photo"))
    assert Index.open(index).item(star.item).name == "star.jpg"
    assert before.search([SHAPES["triangle"]])[0].name == "triangle.jpg"
    assert build([source], index, progress=pytest.fail) == Changes(0, 0, 0, 3, 0, 3)
    build([source], tmp_path / "fresh")
    assert contents(index) == contents(tmp_path / "fresh")


def test_an_interrupted_run_goes_on_where_it_was(original, tmp_path, monkeypatch):
    monkeypatch.setattr("inkbus.models.retrieval.build.CHECKPOINT_SECONDS", 0)

    def interrupt(_, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build([original / "in"], tmp_path, progress=interrupt)
    with pytest.raises(IndexFolderError, match="unfinished"):
        Index.open(tmp_path)
    (tmp_path / "batch-0123456789ab").mkdir()
    (tmp_path / "batch-0123456789ab/photos-id.bin").touch()
    totals = set()
    build([original / "in"], tmp_path, progress=lambda _, done, total: totals.add(total))
    assert totals == {3, None}
    assert contents(tmp_path) == contents(original / "index")


def test_what_a_killed_run_left_does_not_keep_removed_files_in(original, index, tmp_path, monkeypatch):
    ring, earlier = original / "in/ring.svg", shutil.copytree(index, tmp_path / "earlier")
    build([file for file in (original / "in").iterdir() if file != ring], earlier, prune=True)
    shutil.copytree(next(earlier.glob("batch-*")), index / "batch-ffffffffffff")
    glob = Path.glob
    monkeypatch.setattr(Path, "glob", lambda path, pattern: sorted(glob(path, pattern)))
    assert build([ring], index, prune=True) == Changes(0, 0, 4, 1, 0, 1)
    assert summary(index) == (1, ("icon",))


def test_files_that_vanish_meanwhile_are_left_out(tmp_path, monkeypatch):
    for name in "abc":
        (tmp_path / f"{name}.svg").write_text(ICON)
    begun, skipped = building._begun, []

    def listing(*arguments):
        found = find_labelled(*arguments)
        (tmp_path / "a.svg").unlink()
        return found

    def starting(*arguments):
        (tmp_path / "b.svg").unlink()
        return begun(*arguments)

    monkeypatch.setattr(sources, "find_labelled", listing)
    monkeypatch.setattr(building, "_begun", starting)
    assert build([tmp_path], tmp_path / "index", on_skip=skipped.append) == Changes(1, 0, 0, 0, 1, 1)
    assert [each.split(":")[0] for each in skipped] == [str(tmp_path / "b.svg")]


def test_a_full_disk_leaves_the_index_as_it_was(original, index):
    before, limits = contents(index), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            build([original / "in/set.ndjson"], index, prune=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(index) == before
    assert summary(index).items == 304


def test_a_copy_without_the_lock_file_is_updated_and_a_strangers_manifest_is_not(original, index, tmp_path):
    (index / "lock").unlink(missing_ok=True)
    assert build([original / "in"], index).unchanged == 5
    site = tmp_path / "site"
    site.mkdir()
    (site / "index.json").write_text('{"pages": []}')
    with pytest.raises(IndexFolderError, match=r"index\.json.*`format`"):
        build([original / "in"], site)
    assert [file.name for file in site.iterdir()] == ["index.json"]


def test_damage_that_an_update_cannot_mend_is_not_passed_as_sound(original, index):
    (index / "encoder.onnx").write_bytes(b"")
    with pytest.raises(IndexFolderError, match=r"encoder\.onnx is damaged.*in a new folder"):
        build([original / "in"], index)


def test_a_cluster_makes_the_same_index(original, tmp_path, cluster):
    build([original / "in"], tmp_path, workers=Workers(cluster))
    assert contents(tmp_path) == contents(original / "index")


def test_other_processes_make_the_same_index(original, tmp_path, monkeypatch):
    monkeypatch.setattr("inkbus.models.retrieval.build._WORTH_PROCESSES", 0)
    build([original / "in"], tmp_path)
    assert contents(tmp_path) == contents(original / "index")


def test_broken_files_are_named_and_skipped(original, tmp_path):
    source, skipped = tmp_path / "in", []
    source.mkdir()
    (source / "cut.jpg").write_bytes((original / "in/star.jpg").read_bytes()[:3000])
    (source / "empty.png").touch()
    (source / "late.ndjson").write_text(300 * line("sun", SUN) + "{")
    (source / "open.svg").write_text("<svg>")
    (source / "blank.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    with pytest.raises(InkError, match="none of the files"):
        build([source], tmp_path / "index")
    (source / "sound.ndjson").write_text(line("house", HOUSE))
    assert build([source], tmp_path / "index", on_skip=skipped.append) == Changes(1, 0, 0, 0, 5, 1)
    assert [each.split(":")[0] for each in skipped] == sorted(map(str, source.iterdir()))[:5]
    assert [hit.label for hit in Index.open(tmp_path / "index").search(SUN)] == ["house"]


@pytest.mark.parametrize(("among_photos", "kind"), [(False, "sketch"), (True, "photo")])
def test_line_art_is_a_drawing_unless_it_lies_among_photos(tmp_path, among_photos, kind):
    source = write_photos(tmp_path / "in") if among_photos else tmp_path
    art = Image.new("L", (400, 300), 255)
    ImageDraw.Draw(art).line(placed("star").ravel().tolist(), 0, 3)
    art.save(source / "art.png")
    build([source / "art.png"], tmp_path / "index")
    assert summary(tmp_path / "index").kinds == (kind,)


def test_a_damaged_batch_is_refused_and_then_mended(original, index):
    (file,) = index.glob("batch-*/photos-fine.bin")
    file.write_bytes(file.read_bytes()[:-1])
    for opening in Index.open, summary:
        with pytest.raises(IndexFolderError, match=r"photos-fine\.bin has"):
            opening(index)
    build([original / "in"], index)
    assert contents(index) == contents(original / "index")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 3}, "format 3"),
        ({"batch": "../x"}, "batch"),
        ({"sha256": {"encoder.onnx": "0"}}, "damaged"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(index, change, cause):
    manifest = index / "index.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    for opening in Index.open, summary:
        with pytest.raises(IndexFolderError, match=cause):
            opening(index)


def test_nothing_but_an_idle_index_of_the_same_method_is_written_to(original, index):
    before = contents(index)
    with pytest.raises(IndexFolderError, match="is not an index"):
        build([original / "in"], original / "in")
    with pytest.raises(IndexFolderError, match="default method"):
        build([original / "in"], index, "paper")
    with pytest.raises(InkError, match="no such file"):
        build([original / "unplugged"], index)
    with filelock.FileLock(index / "lock"), pytest.raises(IndexFolderError, match="at work"):
        build([original / "in"], index)
    assert contents(index) == before


def test_the_users_own_folders_and_files_in_an_index_are_left_alone(original, index):
    (old,) = index.glob("batch-*")
    notes = [index / "batch-notes/batch.json", index / "batch-202601011200/a.txt", old / "notes.txt"]
    for file in notes:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    build([original / "in/ring.svg"], index, prune=True)
    assert [file.read_text() for file in notes] == 3 * ["mine"]
    assert list(old.iterdir()) == [old / "notes.txt"]


def icons_in(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(ICON)
    return folder


def held(index):
    return sorted(hit.name for hit in Index.open(index).search(SUN))


@pytest.mark.parametrize("leaves", ["an empty folder", "nothing", "a dangling link"])
def test_an_unmounted_drive_keeps_its_items_until_they_are_pruned(tmp_path, leaves):
    source, index = (
        icons_in(tmp_path / "in", "a.svg", "b.svg", "usb/c.svg", "usb/x/d.svg"),
        tmp_path / "index",
    )
    build([source], index)
    (source / "usb").rename(tmp_path / "away")
    (source / "b.svg").unlink()
    if leaves == "an empty folder":
        (source / "usb").mkdir()
    elif leaves == "a dangling link":
        (source / "usb").symlink_to(tmp_path / "nowhere")
    assert build([source], index) == Changes(0, 0, 1, 1, 0, 3, kept=2)
    assert held(index) == ["a", "c", "d"]
    assert build([source], index, prune=True) == Changes(0, 0, 2, 1, 0, 1)


def test_another_path_adds_to_the_index_and_a_moved_folder_is_not_held_twice(tmp_path):
    index = tmp_path / "index"
    build([icons_in(tmp_path / "set", "a.svg")], index)
    assert build([icons_in(tmp_path / "set2", "b.svg")], index) == Changes(1, 0, 0, 0, 0, 2, kept=1)
    assert build([(tmp_path / "set").rename(tmp_path / "moved")], index) == Changes(1, 0, 1, 0, 0, 2, kept=1)
    (tmp_path / "moved/a.svg").write_text("<svg, half saved")
    assert build([tmp_path / "moved"], index) == Changes(0, 0, 0, 0, 1, 2, kept=1)
    assert held(index) == ["a", "b"]


def test_damage_to_any_file_of_a_batch_is_found(index):
    for file in index.glob("batch-*/*.bin"):
        sound = file.read_bytes()
        file.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
        with pytest.raises(IndexFolderError, match="again to mend it"):
            summary(index, thorough=file.name.endswith(("record.bin", "content.bin")))
        file.write_bytes(sound)


@pytest.mark.parametrize("name", ["photos-terms.bin", "photos-record.bin", "sources.msgpack", "batch.json"])
def test_a_zeroed_file_is_mended(original, index, name):
    (file,) = index.glob(f"batch-*/{name}")
    file.write_bytes(bytes(file.stat().st_size))
    if name != "sources.msgpack":
        with pytest.raises(IndexFolderError, match="again to mend it"):
            Index.open(index).search(SUN)
    assert build([original / "in"], index).unchanged == (2 if name.startswith("photos") else 0)
    assert contents(index) == contents(original / "index")


def test_only_the_damaged_rows_are_read_again_and_none_is_dropped_unasked(tmp_path):
    source, index = icons_in(tmp_path / "in", *(f"{k:02}.svg" for k in range(40))), tmp_path / "index"
    other = icons_in(tmp_path / "other", "z.svg")
    build([source], index)
    (graphs,) = index.glob("batch-*/drawings-graph.bin")
    graphs.write_bytes(b"\xff" + graphs.read_bytes()[1:])
    source.rename(tmp_path / "away")
    with pytest.raises(IndexFolderError, match=r"00\.svg is damaged, and that file is not there"):
        build([other], index)
    (tmp_path / "away").rename(source)
    changes = build([other], index)
    assert (changes.items, 0 < changes.mended < 20) == (41, True)
    assert summary(index, thorough=True).items == 41
