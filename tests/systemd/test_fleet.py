"""Two daemons with keys behind the sample haproxy.cfg and `inkbus proxy`, all on loopback."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from inkbus.clients import Client, Ink, ProtocolError, Subscriber
from inkbus.daemon.transport import keyring
from tests.support.daemon import INKBUS, QuickDaemon, eventually, inkbus, make_key
from tests.support.drawings import HOUSE, ROOT, SUN
from tests.support.gateway import Gateway
from tests.support.programs import free_address, running
from tests.support.websocket import Socket

ANY_PORTS = "--listen", "tcp://127.0.0.1:*", "--publish", "tcp://127.0.0.1:*"


@pytest.fixture
def ring(tmp_path):
    for name, right in ("pen", "draw"), ("proxy", "watch"), ("wall", "watch"):
        make_key(tmp_path / "ring.toml", name, right)
    return tmp_path / "ring.toml"


def key(ring, name):
    return ring.with_name(f"{name}.key")


@contextmanager
def proxy(ring, *daemons):
    flags = "--publish", "tcp://127.0.0.1:*", "--keys", ring, "--key", key(ring, "proxy")
    command = *INKBUS, "proxy", *flags, *(daemon.publish for daemon in daemons)
    with running(*command, stderr=subprocess.PIPE, text=True) as process:
        yield process.stderr.readline().split("publish=")[1].strip()
        process.terminate()
        assert process.wait(30) == 0


@contextmanager
def haproxy(folder, address, daemons):
    places = (daemon.listen.removeprefix("tcp://") for daemon in daemons)
    config = (ROOT / "systemd" / "haproxy.cfg").read_text()
    config = re.sub(r"(?m)^( *server \w+) \S+", lambda line: f"{line[1]} {next(places)}", config)
    config, binds = re.subn(r"bind \S+", f"bind {address}", config)
    assert binds == 1
    if os.geteuid() != 0:  # Only root can give up being root.
        config = re.sub(r"(?m)^ *(user|group|chroot) .*", "", config)
    (folder / "haproxy.cfg").write_text(config)
    with (
        (folder / "haproxy.log").open("w") as log,
        running("haproxy", "-db", "-f", folder / "haproxy.cfg", stdout=log) as process,
    ):
        yield process


def await_ink(wall, **strokes):
    """Until the wall's latest update of each canvas has these strokes."""
    wanted, seen = {name: [[tuple(p) for p in s] for s in ink] for name, ink in strokes.items()}, {}
    while not wanted.items() <= seen.items():
        update = wall.receive(30)
        assert isinstance(update, Ink), seen
        seen[update.canvas] = [[tuple(point) for point in stroke.points] for stroke in update.strokes]


@pytest.mark.skipif(not shutil.which("haproxy"), reason="HAProxy is not installed")
def test_killing_one_of_two_daemons_in_mid_stroke_loses_no_ink(ring, tmp_path, model):
    address, drawings = free_address(), {"house": HOUSE, "sun": SUN}
    with ExitStack() as stack:
        daemons = [stack.enter_context(QuickDaemon(*ANY_PORTS, "--keys", ring)) for _ in range(2)]
        stack.enter_context(haproxy(tmp_path, address, daemons))
        merged = stack.enter_context(proxy(ring, *daemons))
        wall = stack.enter_context(Subscriber(merged, kinds=["ink"], key=key(ring, "wall")))
        canvases = {}
        for name, strokes in drawings.items():
            canvases[name] = stack.enter_context(Client(f"tcp://{address}", key=key(ring, "pen"))).open(name)
            canvases[name].add_stroke(strokes[0][:2], done=False)
        assert [daemon.metric("inkbus_canvases") for daemon in daemons] == [1, 1]
        await_ink(wall, house=[HOUSE[0][:2]], sun=[SUN[0][:2]])

        daemons[0].stop(signal.SIGKILL)
        for name, (first, *rest) in drawings.items():
            for points in first[2:], *rest:
                canvases[name].add_stroke(points, wait=False)
            guesses = [(guess.label, guess.probability) for guess in canvases[name].result().labels]
            assert guesses == [
                (g.label, pytest.approx(g.probability, abs=1e-4))
                for g in model.recognize(drawings[name]).labels
            ]
        await_ink(wall, **drawings)
        assert daemons[1].metric("inkbus_canvases") == 2


@pytest.mark.skipif(not shutil.which("haproxy"), reason="HAProxy is not installed")
def test_a_frozen_daemon_loses_its_pens_and_a_killed_one_leaves_the_wall(ring, tmp_path):
    address = free_address()
    with ExitStack() as stack:
        daemons = [
            stack.enter_context(QuickDaemon(*ANY_PORTS, "--keys", ring, settings="indexes = []"))
            for _ in range(2)
        ]
        balancer = stack.enter_context(haproxy(tmp_path, address, daemons))
        fleet = SimpleNamespace(listen=f"tcp://{address}", publish=stack.enter_context(proxy(ring, *daemons)))
        gateway = stack.enter_context(Gateway(fleet, "--key", make_key(ring, "web", "draw", "watch")))
        canvas = stack.enter_context(Client(fleet.listen, key=key(ring, "pen"), timeout=60)).open("moved")
        canvas.add_stroke(HOUSE[0])
        other, frozen = sorted(daemons, key=lambda daemon: daemon.metric("inkbus_canvases"))
        stack.enter_context(Client(frozen.listen, key=key(ring, "pen"))).open("left").add_stroke(SUN[0])
        wall = stack.enter_context(Socket(gateway, "wall", token=gateway.token("wall")))
        wall.next("ink", canvas="left")

        frozen.process.send_signal(signal.SIGSTOP)
        assert canvas.add_stroke(HOUSE[1]).labels
        assert other.metric("inkbus_canvases") == 1
        assert "is DOWN" in (tmp_path / "haproxy.log").read_text()
        assert "Uid:\t0\t" not in Path(f"/proc/{balancer.pid}/status").read_text()
        frozen.stop(signal.SIGKILL)
        wall.next("closed", canvas="left")


def test_the_proxy_admits_only_keys_that_may_watch_and_cuts_off_a_revoked_one(ring):
    with ExitStack() as stack:
        daemon = stack.enter_context(QuickDaemon("--keys", ring))
        canvas = stack.enter_context(Client(daemon.listen, key=key(ring, "pen"))).open("a")
        canvas.add_stroke(HOUSE[0])
        merged = stack.enter_context(proxy(ring, daemon))

        def subscriber(file):
            return stack.enter_context(Subscriber(merged, kinds=["ink"], key=file))

        keyless, drawer, wall = subscriber(None), subscriber(key(ring, "pen")), subscriber(key(ring, "wall"))
        await_ink(wall, a=HOUSE[:1])
        # It comes second, and is new to the ring: it still gets the latest.
        guest = subscriber(make_key(ring, "guest", "watch"))
        await_ink(guest, a=HOUSE[:1])

        keyring.revoke(ring, "guest")
        for refused in drawer, guest:
            with pytest.raises(ProtocolError, match="does not let the key"):
                eventually(lambda refused=refused: refused.receive(1) and False)
        canvas.add_stroke(HOUSE[1])
        await_ink(wall, a=HOUSE[:2])
        assert keyless.receive(0.05) is None

        done = inkbus("proxy", daemon.publish, *ANY_PORTS[2:], "--keys", ring, "--key", key(ring, "pen"))
        assert (done.returncode, "refused the proxy" in done.stderr) == (1, True)


def test_the_proxy_is_no_way_round_the_keys(ring, short_folder):
    daemon, local = f"ipc://{short_folder}/daemon", f"ipc://{short_folder}/merged"
    assert (
        "--key needs --keys"
        in inkbus("proxy", daemon, "--publish", local, "--key", key(ring, "proxy")).stderr
    )
    # A name is refused like any address beyond loopback, and this one could reach nothing.
    assert "without keys" in inkbus("proxy", daemon, "--publish", "tcp://host.invalid:7346").stderr
