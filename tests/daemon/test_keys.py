import contextlib
import os
import re
import stat
import tomllib
from pathlib import Path

import msgpack
import pytest
import zmq

from inkbus.daemon.transport import keyring
from inkbus.protocol.keys import Key
from tests.support.daemon import QuickDaemon, eventually, inkbus, make_key
from tests.support.drawings import HOUSE, guesses
from tests.support.wire import Wire

LOOPBACK = "--listen", "tcp://127.0.0.1:*", "--publish", "tcp://127.0.0.1:*"
REQUESTS = {
    "open": ({"canvas": "rights", "epoch": "e"}, {"draw"}),
    "recognize": ({"strokes": HOUSE}, {"draw"}),
    "tidy": ({"strokes": []}, {"draw"}),
    "fetch": ({"index": "none", "item": "0"}, {"draw", "watch"}),
    "teach": ({"label": "mark", "strokes": [[[0, 0], [5, 9], [9, 0]]]}, {"teach"}),
    "export": ({}, {"teach"}),
    "forget": ({"label": "mark"}, {"teach"}),
    "list": ({}, {"draw", "watch", "teach"}),
    "describe": ({}, {"draw", "watch", "teach"}),
}


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "ring.toml"
    for right in "draw", "watch", "teach":
        make_key(path, right, right)
    make_key(path, "other", "draw")
    return path


@pytest.fixture(scope="module")
def guarded(ring):
    with QuickDaemon(*LOOPBACK, "--keys", ring, settings="indexes = []", own_sockets=False) as daemon:
        yield daemon


def watcher(daemon, key):
    wire = Wire(daemon.publish, zmq.SUB, key)
    wire.socket.subscribe("recognition/")
    return wire


def heard(wire, canvas):
    while (update := msgpack.unpackb(wire.socket.recv_multipart()[1]))["canvas"] != canvas:
        pass
    return update


@pytest.mark.parametrize("right", ["draw", "watch", "teach"])
def test_a_key_may_do_only_what_its_rights_allow(guarded, ring, right):
    with Wire(guarded.listen, key=ring.with_name(f"{right}.key")) as wire:
        refused = {
            kind
            for kind, (fields, _) in REQUESTS.items()
            if wire.ask(kind, **fields).get("code") == "forbidden"
        }
    assert refused == {kind for kind, (_, rights) in REQUESTS.items() if right not in rights}


def test_without_an_allowed_key_nothing_is_answered_or_heard(guarded, ring, tmp_path):
    stranger = make_key(tmp_path / "ring.toml", "stranger", "draw", "watch")
    ours = Key.read(ring.with_name("draw.key")).daemon
    stranger.write_text(stranger.read_text().replace(Key.read(stranger).daemon, ours))
    before = guarded.metric("inkbus_refused_connections_total")
    pens = [Wire(guarded.listen, key=key) for key in (None, stranger)]
    watchers = [watcher(guarded, key) for key in (None, stranger, ring.with_name("draw.key"))]
    for pen in pens:
        pen.socket.sndtimeo = 0
        with contextlib.suppress(zmq.Again):
            pen.send("describe")
    eventually(lambda: guarded.metric("inkbus_refused_connections_total") >= before + 3)
    with (
        Wire(guarded.listen, key=ring.with_name("draw.key")) as pen,
        watcher(guarded, ring.with_name("watch.key")) as allowed,
    ):
        pen.ask("sync", canvas="secret", epoch="e", seq=1, strokes=[{"stroke": 0, "points": HOUSE[0]}])
        assert heard(allowed, "secret")["seq"] == 1
    for wire in pens + watchers:
        with wire:
            assert not wire.socket.poll(50)


def test_a_canvas_belongs_to_the_key_that_opened_it(guarded, ring, model, name):
    with (
        Wire(guarded.listen, key=ring.with_name("draw.key")) as owner,
        Wire(guarded.listen, key=ring.with_name("other.key")) as other,
    ):
        owner.ask("open", canvas=name, epoch="e")
        owner.ask("stroke", canvas=name, seq=1, stroke=0, points=HOUSE[0])
        for kind in "open", "sync", "stroke", "undo", "clear", "configure", "close":
            for epoch, seq in ("e", 1), ("e", 2), ("mine", 9):
                reply = other.ask(
                    kind, canvas=name, epoch=epoch, seq=seq, stroke=1, points=[[1, 2]], strokes=[]
                )
                assert reply.keys() == {"type", "code", "message", "field", "canvas"}
                assert reply["code"] == "forbidden"
    with Wire(guarded.listen, key=ring.with_name("draw.key")) as again:
        reply = again.ask("stroke", canvas=name, seq=2, stroke=1, points=HOUSE[1])
    assert guesses(reply) == guesses(model.recognize(HOUSE[:2]))


@pytest.mark.parametrize("addresses", [LOOPBACK, ()], ids=["tcp", "ipc"])
def test_revoking_cuts_off_open_connections_and_no_others(tmp_path, addresses):
    ring = tmp_path / "ring.toml"
    lost, kept = (make_key(ring, name, "draw", "watch") for name in ("lost", "kept"))
    with (
        QuickDaemon(*addresses, "--keys", ring) as daemon,
        Wire(daemon.listen, key=lost) as thief,
        Wire(daemon.listen, key=kept) as pen,
        watcher(daemon, lost) as spy,
        watcher(daemon, kept) as wall,
    ):
        pen.ask("open", canvas="kept", epoch="e")
        thief.ask("sync", canvas="lost", epoch="e", seq=1, strokes=[])
        assert heard(spy, "lost") == heard(wall, "lost")
        keyring.revoke(ring, "lost")
        eventually(lambda: thief.ask("describe").get("code") == "forbidden")
        assert pen.ask("describe")["canvases"] == 1
        assert pen.ask("stroke", canvas="kept", seq=1, stroke=0, points=HOUSE[0])["labels"]
        assert heard(wall, "kept")["seq"] == 1
        while spy.socket.poll(300):
            assert spy.socket.recv_multipart()[0] == b"recognition/lost/"


def test_a_key_cannot_crowd_out_another_by_connecting_often(tmp_path):
    ring = tmp_path / "ring.toml"
    modest, greedy = make_key(ring, "modest"), make_key(ring, "greedy")
    with (
        QuickDaemon("--keys", ring, settings="max_canvases = 4") as daemon,
        Wire(daemon.listen, key=modest) as pen,
    ):
        for name in "ab":
            pen.ask("open", canvas=name, epoch="e")
        codes = []
        for name in "cde":
            with Wire(daemon.listen, key=greedy) as wire:
                codes.append(wire.ask("open", canvas=name, epoch="e").get("code"))
        assert codes == [None, None, "full"]


def test_a_new_key_works_at_once_and_a_broken_ring_changes_nothing(guarded, ring):
    with Wire(guarded.listen, key=make_key(ring, "late")) as wire:  # ZeroMQ would not knock twice.
        assert wire.ask("describe")["status"]["problems"] == []
        whole = ring.read_text()
        ring.write_text(whole + "[keys.half")
        assert eventually(lambda: wire.ask("describe")["status"]["problems"]) == [
            "the keys could not be reloaded"
        ]
        ring.write_text(whole)
        eventually(lambda: not wire.ask("describe")["status"]["problems"])
    assert keyring.read(ring).secret not in guarded.log


def test_the_command_makes_lists_and_revokes(tmp_path):
    def keys(*arguments):
        return inkbus("keys", *arguments, "--keys", "ring.toml", cwd=tmp_path, umask=0)

    assert keys("make", "hall 1").returncode == 0
    assert keys("make", "wall", "--right", "teach", "--right", "watch", "--output", "w").returncode == 0
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
    assert tomllib.loads((tmp_path / "w").read_text())["secret"] not in (tmp_path / "ring.toml").read_text()
    assert keys("revoke", "hall 1").returncode == 0
    assert "the whole key" in keys("revoke", "wall", "--right", "teach").stderr
    assert keys("list").stdout == "wall: watch, teach\n"
    assert "no right 'fly'" in keys("make", "bird", "--right", "fly").stderr


@pytest.mark.parametrize("layout", ["tables", "inline", "dotted"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_making_and_revoking_keep_the_comments(tmp_path, layout, newline):
    a, b = (f"public = '{zmq.curve_keypair()[0].decode()}'" for _ in range(2))
    secret = zmq.curve_keypair()[1].decode()
    keys = {
        "tables": f"[keys.a]\n{a}\nrights = []\n\n# The foyer\n[keys.b]\n{b}\nrights = []",
        "inline": f"# The foyer\nkeys = {{a = {{{a}, rights = []}}, b = {{{b}, rights = []}}}}",
        "dotted": f"[keys]\na.{a}\na.rights = []\n# The foyer\nb.{b}\nb.rights = []",
    }
    ring = tmp_path / "ring.toml"
    text = f"# Hall 1\nformat = 1\nsecret = '{secret}'  # Also in the safe\n{keys[layout]}"
    ring.write_text(text, "utf-8-sig", newline=newline)
    make_key(ring, 'the "new" one', "watch")
    keyring.revoke(ring, "a")
    assert {name: key.rights for name, key in keyring.read(ring).keys.items()} == {
        "b": (),
        'the "new" one': ("watch",),
    }
    assert re.findall(r"# [A-Z][a-z]+ [\w ]+$", ring.read_text(), re.M) == [
        "# Hall 1",
        "# Also in the safe",
        "# The foyer",
    ]


def test_a_mistake_loses_no_key(tmp_path):
    ring = tmp_path / "ring.toml"
    key = make_key(ring, "a")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match="already has a key named 'a'"):
        keyring.make(ring, "a", ["draw"], tmp_path / "new.key")
    with pytest.raises(FileExistsError):
        keyring.make(ring, "b", ["draw"], key)
    with pytest.raises(ValueError, match="no key named 'b'"):
        keyring.revoke(ring, "b")
    with pytest.raises(ValueError, match="toml: not a key file"):
        Key.read(ring)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_ring_that_root_changes_stays_readable_for_the_daemon(tmp_path):
    os.chown(tmp_path, 1234, 1234)
    ring = Path(tmp_path, "ring.toml")
    make_key(ring, "a")
    assert ring.stat().st_uid == 1234
    os.chown(ring, 0, 4321)
    ring.chmod(0o640)
    keyring.revoke(ring, "a")
    assert (ring.stat().st_uid, ring.stat().st_gid, stat.S_IMODE(ring.stat().st_mode)) == (0, 4321, 0o640)
