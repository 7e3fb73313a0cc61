"""Retrieval on the bus, with small indexes of the tests' own."""

import hashlib
import io
import json
import os
import shutil
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from inkbus.clients import Client, ProtocolError, Subscriber
from inkbus.daemon.search.sources import find_sources
from inkbus.models.retrieval import Index
from inkbus.models.retrieval.build import build
from inkbus.models.workers import Workers
from tests.support.daemon import QuickDaemon, eventually
from tests.support.drawings import HOUSE, SMILEY, SUN, write_set
from tests.support.wire import Wire

SQUARE = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><path d="M1 1H8V8H1Z" stroke="#000"/></svg>'
)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("indexes")
    write_set(root / "sketches.ndjson", {"house": HOUSE, "sun": SUN, "smiley": SMILEY}, 5)
    (root / "square.svg").write_text(SQUARE)
    photo = Image.new("RGB", (320, 240), "skyblue")
    ImageDraw.Draw(photo).polygon([(100, 200), (100, 110), (160, 50), (220, 110), (220, 200)], "darkred")
    photo.save(root / "barn.jpg")
    build([root / "sketches.ndjson"], root / "sketches", workers=Workers(processes=False))
    files = [root / "barn.jpg", root / "square.svg"]
    build(files, root / "pictures", pictures="photos", workers=Workers(processes=False))
    return root / "sketches", root / "pictures"


@pytest.fixture(scope="module")
def searching(folders):
    with QuickDaemon(*(f"--index={folder}" for folder in folders)) as daemon:
        with Wire(daemon.listen, rcvtimeo=240_000) as first:  # It may have to compile.
            first.send("recognize", strokes=HOUSE, retrieve=True)
            first.until(type="retrieval")
        yield daemon


@pytest.fixture
def pen(searching):
    with Wire(searching.listen) as wire:
        yield wire


def children(daemon):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == daemon.process.pid:
                found.append(int(stat.parent.name))
    return found


def is_running(pid):
    with suppress(OSError):
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    return False


@contextmanager
def searches_held(daemon):
    (worker,) = children(daemon)
    os.kill(worker, signal.SIGSTOP)
    try:
        yield worker
    finally:
        with suppress(ProcessLookupError):
            os.kill(worker, signal.SIGCONT)


def found(reply):
    return [(result["index"], result["item"], result["score"]) for result in reply["results"]]


def expected(folders, strokes, top=12):
    return [
        (each.name, hit.item, pytest.approx(hit.score, abs=1e-5))
        for each in folders
        for hit in Index.open(each).search(strokes, top)
    ]


def draw(wire, name, strokes, **options):
    """Waits for the recognitions only."""
    wire.send("open", canvas=name, epoch="e", **options)
    for i, points in enumerate(strokes):
        wire.send("stroke", canvas=name, seq=i + 1, stroke=i, points=points)
        wire.until(type="recognition", canvas=name, seq=i + 1)


def test_a_pen_that_asks_gets_what_the_library_finds_as_the_drawing_grows(pen, folders, name):
    pen.ask("open", canvas=name, epoch="e", retrieve=True)
    for i, points in enumerate(HOUSE):
        assert pen.ask("stroke", canvas=name, seq=i + 1, stroke=i, points=points)["type"] == "recognition"
        reply = pen.receive()
        assert (reply["type"], reply["canvas"], reply["epoch"], reply["seq"]) == (
            "retrieval",
            name,
            "e",
            i + 1,
        )
        assert found(reply) == expected(folders, HOUSE[: i + 1])
    assert reply["results"][0]["label"] == "house"
    (photo,) = (result for result in reply["results"] if result["kind"] == "photo")
    assert (photo["size"], photo["box"][:2]) == ([320, 240], np.min(photo["outline"], 0).tolist())
    assert str(folders[0].parent) not in str(reply)
    pen.ask("undo", canvas=name, seq=3)  # A repeat.
    assert pen.receive() == reply
    pen.ask("configure", canvas=name, seq=4, indexes=["sketches"], results=2)
    assert found(pen.receive()) == expected(folders[:1], HOUSE, 2)
    pen.ask("clear", canvas=name, seq=5)
    assert pen.receive()["results"] == []


def test_subscribers_get_it_early_or_late_and_a_pen_that_did_not_ask_never(searching, pen, folders, name):
    def latest(updates, seq):
        while (update := updates.receive(30)).seq < seq:
            pass
        return [(result.index, result.item, result.score) for result in update.results]

    def subscriber():
        return Subscriber(searching.publish, canvas=name, kinds=["retrieval"])

    draw(pen, name, HOUSE[:2])
    with subscriber() as first:
        assert latest(first, 2) == expected(folders, HOUSE[:2])
        pen.ask("stroke", canvas=name, seq=3, stroke=2, points=HOUSE[2])
        assert latest(first, 3) == expected(folders, HOUSE)
        with searches_held(searching), subscriber() as late:
            assert latest(late, 3) == expected(folders, HOUSE)
    assert pen.ask("close", canvas=name)["type"] == "closed"
    with subscriber() as too_late:
        assert too_late.receive(0.3) is None


def test_recognize_chooses_its_indexes_and_fetch_gives_each_kind(pen, folders):
    assert pen.ask("recognize", id=5, strokes=HOUSE, indexes=["pictures", "sketches"], results=2)["id"] == 5
    reply = pen.receive()
    assert (reply["id"], found(reply)) == (5, expected(folders[::-1], HOUSE, 2))
    items = {
        each["kind"]: pen.ask("fetch", index=each["index"], item=each["item"]) for each in reply["results"]
    }
    assert Image.open(io.BytesIO(items["photo"]["thumbnail"])).format == "JPEG"
    assert (items["photo"]["size"], items["icon"]["svg"]) == ([320, 240], SQUARE)
    assert (items["sketch"]["label"], len(items["sketch"]["strokes"])) == ("house", len(HOUSE))


def test_nothing_but_an_item_of_an_index_can_be_fetched(pen, folders):
    for path in "index.json", "../barn.jpg", str(folders[0].parent / "barn.jpg"), "0", "-1", "\0":
        assert pen.ask("fetch", index="pictures", item=path)["code"] == "unknown_item"
    for request in {"type": "fetch", "index": str(folders[1])}, {"type": "open", "indexes": ["icons"]}:
        error = pen.ask(**request, item="0", canvas="a", epoch="e")
        assert (error["code"], "it has sketches, pictures" in error["message"]) == ("unknown_index", True)


def test_a_slow_search_delays_no_recognition_and_skips_stale_states(searching, pen, folders, name):
    with searches_held(searching):
        draw(pen, name, SUN, retrieve=True)
        for _ in range(3):  # As a client does that waits.
            strokes = [{"stroke": i, "points": points} for i, points in enumerate(SUN)]
            pen.ask("sync", canvas=name, epoch="e", seq=len(SUN), strokes=strokes, retrieve=True)
            pen.ask("recognize", id=9, strokes=HOUSE, retrieve=True)
    replies = pen.until(id=9)
    assert [reply.get("seq") for reply in replies] == [1, len(SUN), None]
    assert found(replies[1]) == expected(folders, SUN)
    assert pen.ask("fetch", index="sketches", item="0")["type"] == "error"  # No more were on their way.


def test_clients_take_turns(searching, pen, name):
    with Wire(searching.listen) as busy, Subscriber(searching.publish, kinds=["retrieval"]) as updates:
        draw(pen, name, HOUSE[:1])
        while updates.receive(30).canvas != name:
            pass
        with searches_held(searching):
            for i in range(20):
                draw(busy, f"{name}-{i}", HOUSE[:1])
            pen.ask("undo", canvas=name, seq=2)
        order = []
        while len(order) < 21:
            order += [canvas for canvas in [updates.receive(30).canvas] if canvas.startswith(name)]
    assert order.index(name) <= 2


def test_the_search_process_starts_on_demand_is_replaced_and_dies_with_the_daemon(folders, name):
    with QuickDaemon("--index", folders[0]) as daemon, Wire(daemon.listen) as wire:
        draw(wire, "plain", HOUSE)
        state = {"name": "sketches", "state": "idle", "items": 15, "kinds": ["sketch"]}
        assert (wire.ask("describe")["indexes"], children(daemon)) == ([state], [])
        draw(wire, name, HOUSE[:2], retrieve=True)  # While it starts.
        assert found(wire.until(type="retrieval", seq=2)[-1]) == expected(folders[:1], HOUSE[:2])
        with searches_held(daemon) as first:
            assert os.getpriority(os.PRIO_PROCESS, first) == min(19, os.getpriority(os.PRIO_PROCESS, 0) + 10)
            wire.ask("stroke", canvas=name, seq=3, stroke=2, points=HOUSE[2])
            os.kill(first, signal.SIGKILL)
        assert found(wire.receive()) == expected(folders[:1], HOUSE)
        assert wire.ask("describe")["indexes"] == [state | {"state": "ready"}]
        assert daemon.metric("inkbus_search_restarts_total") == 1
        assert daemon.metric("inkbus_search_seconds_count", index="sketches") >= 2
        (second,) = children(daemon)
        daemon.stop(signal.SIGKILL)
        eventually(lambda: not is_running(second))


def test_a_reload_takes_new_indexes_and_keeps_the_old_for_broken_ones(folders, tmp_path, name):
    current, damaged = tmp_path / "current", shutil.copytree(folders[1], tmp_path / "damaged")
    (damaged / "encoder.onnx").write_bytes(b"half")
    manifest = json.loads((damaged / "index.json").read_text())  # So that only opening it shows the damage.
    manifest["sha256"]["encoder.onnx"] = hashlib.sha256(b"half").hexdigest()
    (damaged / "index.json").write_text(json.dumps(manifest))
    settings = f"indexes = ['{current}']"

    def point_at(folder):
        current.unlink(missing_ok=True)
        current.symlink_to(folder)

    point_at(folders[0])
    with (
        QuickDaemon(settings=settings) as daemon,
        Wire(daemon.listen) as wire,
        Subscriber(daemon.publish, kinds=["retrieval"]) as wall,
    ):
        draw(wire, name, HOUSE[:1], retrieve=True)
        assert wall.receive(30).results[0].kind == wire.receive()["results"][0]["kind"] == "sketch"
        for seq, broken in enumerate([damaged, tmp_path], 2):
            point_at(broken)
            assert daemon.reload(settings) == "failed"
            wire.send("redo", canvas=name, seq=seq)
            assert wire.until(type="retrieval", seq=seq)[-1]["results"][0]["kind"] == "sketch"
        point_at(folders[1])
        assert daemon.reload(settings) == "ok"
        while wall.receive(30).results[0].kind == "sketch":  # Without a change to the canvas.
            pass
        wire.send("close", canvas=name)  # So that no later retrieval is taken for a reply.
        wire.until(type="closed")
        assert wire.ask("describe")["status"]["problems"] == []
        assert daemon.reload(f"indexes = ['{current}', '{damaged}']") == "failed"
        assert "the index damaged cannot be opened" in wire.ask("describe")["status"]["problems"]
        assert wire.ask("fetch", index="damaged", item="0")["code"] == "storage"
        assert wire.ask("recognize", id=7, strokes=HOUSE, indexes=["damaged"])["type"] == "recognition"
        assert wire.until(id=7)[-1]["code"] == "search_failed"
        with Client(daemon.listen) as client:
            canvas = client.open("failing", indexes=["damaged"])
            for stroke in HOUSE:
                assert canvas.add_stroke(stroke).labels
                with pytest.raises(ProtocolError, match="the index damaged cannot be opened"):
                    canvas.retrieval()
            assert any(update.error for update in iter(lambda: wall.receive(30), None))
            canvas.configure(retrieve=True)
            assert {each.index for each in canvas.retrieval().results} == {"current"}
        assert daemon.stop() == 0
        assert "Traceback" not in daemon.log


def test_a_pen_may_have_early_results_while_an_index_loads(folders, tmp_path, name):
    slow = shutil.copytree(folders[1], tmp_path / "slow")
    hold = (
        "import time; from inkbus.models.retrieval import Index; real = Index.warm_up\n"
        "def warm_up(index):\n"
        "    while (index.folder.parent / 'hold').exists(): time.sleep(0.01)\n"
        "    real(index)\n"
        "Index.warm_up = warm_up"
    )
    (tmp_path / "sitecustomize.py").write_text(hold)
    (tmp_path / "hold").touch()
    flags, env = (
        ("--index", folders[0], "--index", slow, "--preload"),
        os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    with QuickDaemon(*flags, env=env) as daemon, Wire(daemon.listen, rcvtimeo=300_000) as wire:
        eventually(lambda: wire.ask("describe")["indexes"][0]["state"] == "ready", 300)
        draw(wire, name, HOUSE[:1], retrieve=True, early=True)
        early = wire.receive()
        (tmp_path / "hold").unlink()
        whole = wire.receive()
    assert [(each["seq"], {hit["index"] for hit in each["results"]}) for each in (early, whole)] == [
        (1, {"sketches"}),
        (1, {"sketches", "slow"}),
    ]


def test_out_of_the_box_a_drawing_finds_icons_and_photos(daemon):
    with Wire(daemon.listen, rcvtimeo=600_000) as wire:  # They may have to be built.
        wire.ask("recognize", strokes=HOUSE, retrieve=True)
        results = wire.receive()["results"]
    assert [result["index"] for result in results] == 12 * ["icons"] + 9 * ["photos"]
    assert any("house" in result["name"] for result in results[:12])


def test_indexes_are_named_after_their_folders(folders, tmp_path):
    twin = shutil.copytree(folders[0], tmp_path / "photos")
    places = [str(twin), f"{folders[0]}/", "builtin:photos"]
    assert list(find_sources(places)) == ["photos", "photos-2", "sketches"]
    for place, cause in ("builtin:maps", "are icons, photos"), (tmp_path, "not an index"):
        assert cause in QuickDaemon("--index", place).refusal()
