"""Teaching on a running daemon, and where it is kept."""

import os
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from tests.support.daemon import QuickDaemon
from tests.support.drawings import HOUSE, random_drawing
from tests.support.wire import Wire

MARK = [[[0, 0], [30, 90], [60, 0], [60, 90]], [[60, 90], [0, 40]]]


def labels(wire):
    return [each["label"] for each in wire.ask("list")["taught"]]


def test_an_open_canvas_knows_a_lesson_from_its_next_change_on():
    with QuickDaemon() as daemon, Wire(daemon.listen) as wire:
        wire.ask("open", canvas="a", epoch="e")
        wire.ask("stroke", canvas="a", seq=1, stroke=0, points=MARK[0])
        assert wire.ask("teach", id=4, label="mark", strokes=MARK)["id"] == 4
        assert wire.ask("stroke", canvas="a", seq=2, stroke=1, points=MARK[1])["labels"][0]["label"] == "mark"
        described = wire.ask("describe")
        assert (described["taught"], "mark" in described["labels"]) == (
            [{"label": "mark", "examples": 1}],
            False,
        )
        assert daemon.metric("inkbus_taught_examples") == 1
        assert wire.ask("forget", label="mark")["removed"] == 1
        assert "mark" not in [guess["label"] for guess in wire.ask("redo", canvas="a", seq=3)["labels"]]


def test_lessons_sent_together_are_answered_as_if_one_by_one():
    requests = [("teach", "a", MARK), ("teach", "a", HOUSE), ("teach", "b", []), ("teach", "a", MARK)]
    requests += [("forget", "a", []), ("teach", "a", MARK)]
    with QuickDaemon() as daemon, Wire(daemon.listen) as wire:
        for id, (kind, label, strokes) in enumerate(requests * 3):
            wire.send(kind, id=id, label=f"{label}{id // 6}", strokes=strokes)
        replies = wire.until(id=17)
    assert [reply["id"] for reply in replies] == list(range(18))
    outcomes = [
        [reply[key] for key in ("new", "examples", "code", "removed") if key in reply] for reply in replies
    ]
    assert outcomes == 3 * [[True, 1], [True, 2], ["bad_field"], [False, 2], [2], [True, 1]]


def test_a_slow_disk_holds_up_no_pen(tmp_path):
    with (
        QuickDaemon("--state", tmp_path) as daemon,
        Wire(daemon.listen) as wire,
        closing(sqlite3.connect(tmp_path / "taught.sqlite")) as backup,
    ):
        backup.execute("BEGIN EXCLUSIVE")
        wire.send("teach", label="mark", strokes=MARK)
        assert wire.ask("recognize", strokes=HOUSE)["type"] == "recognition"
        backup.rollback()
        assert wire.receive()["type"] == "taught"


def test_a_full_disk_is_named_and_damages_nothing(tmp_path):
    rng, taught = np.random.default_rng(0), []
    with QuickDaemon("--state", tmp_path) as daemon, Wire(daemon.listen) as wire:

        def teach():
            return wire.ask(
                "teach", label=f"{len(taught):03}", strokes=[s.tolist() for s in random_drawing(rng)]
            )

        most = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (100_000, most[1]))
        while (reply := teach())["type"] == "taught":
            taught.append(reply["label"])
        assert (reply["code"], "disk" in reply["message"]) == ("storage", True)
        assert wire.ask("describe")["status"]["problems"] == ["the store of taught examples fails"]
        assert labels(wire) == taught != []
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, most)
        taught.append(teach()["label"])
        assert wire.ask("describe")["status"]["problems"] == []
    with QuickDaemon("--state", tmp_path) as daemon, Wire(daemon.listen) as wire:
        assert labels(wire) == taught
        assert f"the state folder {tmp_path} is already in use" in QuickDaemon("--state", tmp_path).refusal()
        assert labels(wire) == taught


def test_daemons_without_a_state_folder_each_find_their_own_again(short_folder, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", short_folder)
    monkeypatch.setenv("XDG_RUNTIME_DIR", short_folder)
    with QuickDaemon(own_sockets=False) as first, QuickDaemon() as second:
        for daemon, label in (first, "first"), (second, "second"):
            with Wire(daemon.listen) as wire:
                wire.ask("teach", label=label, strokes=MARK)
            daemon.stop()
        for daemon, label in (second, "second"), (first, "first"):
            daemon.start()
            with Wire(daemon.listen) as wire:
                assert labels(wire) == [label]


def test_with_nowhere_to_keep_a_lesson_it_is_refused(short_folder):
    Path(short_folder, "file").touch()
    env = os.environ | {"XDG_STATE_HOME": f"{short_folder}/file/state"}
    with QuickDaemon(env=env) as daemon, Wire(daemon.listen) as wire:
        assert "--state" in wire.ask("teach", label="mark", strokes=MARK)["message"]
        assert wire.ask("recognize", strokes=HOUSE)["labels"][0]["label"] == "house"
