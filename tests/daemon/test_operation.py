"""Under a service manager: notifications, a user without privileges, the journal, and `inkbus status`."""

import grp
import json
import logging
import os
import pwd
import select
import shutil
import signal
import socket
import sqlite3
import stat
import subprocess
import sys
import sysconfig
from contextlib import closing, suppress
from pathlib import Path

import pytest

from inkbus.daemon.ops import logs
from inkbus.models.jit import cache_folder
from tests.support.daemon import Daemon, QuickDaemon, eventually, inkbus, make_key
from tests.support.drawings import HOUSE, ROOT
from tests.support.wire import Wire


@pytest.fixture
def manager(short_folder):
    """The socket on which systemd hears its services."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"{short_folder}/notify")
        Path(short_folder, "notify").chmod(0o666)
        listener.settimeout(30)
        yield listener


def next_state(manager):
    while (state := manager.recv(4096)) == b"WATCHDOG=1":
        pass
    return state


def unprivileged():
    """How to start a process as a user who owns nothing."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    probe = f"import os, inkbus.cli.main; assert not os.access({str(ROOT)!r}, os.W_OK)"
    # The tests' own interpreter may lie in root's home. The system's then runs in the same environment.
    for python in sys.executable, f"/usr/bin/python{sysconfig.get_python_version()}":
        with suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([sys.executable, "-c", probe], executable=python, check=True, cwd="/", **user)
            return user | {"executable": python}
    pytest.skip("this installation is not read-only for other users")


def test_a_service_without_a_home_says_when_it_is_ready_alive_reloading_and_stopping(manager, short_folder):
    user, folder = unprivileged(), Path(short_folder)
    for cache in {Path(cache_folder(source)) for source in (ROOT / "models").rglob("*.py")}:
        if cache.exists():  # As after its first start.
            shutil.copytree(cache, folder / "cache" / "inkbus" / cache.name)
    env = {"HOME": "/nonexistent", "XDG_CACHE_HOME": f"{folder}/cache", "WATCHDOG_USEC": "600000"}
    group = grp.getgrgid(user.get("group", os.getegid())).gr_name
    env["NOTIFY_SOCKET"] = manager.getsockname()
    addresses = "--listen", f"ipc://{folder}/run/pens", "--publish", f"ipc://{folder}/run/news"
    daemon = Daemon(*addresses, "--state", folder / "state", "--group", group, env=env, cwd="/", **user)
    for path in [folder, *folder.rglob("*"), daemon.folder, daemon.config] if user else ():
        os.chown(path, user["user"], user["group"])
    with daemon, Wire(daemon.listen) as wire:
        assert [manager.recv(4096) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        assert wire.ask("teach", label="home", strokes=HOUSE)["type"] == "taught"
        shared = [path.stat() for path in (folder / "run", folder / "run/pens", folder / "run/news")]
        assert [stat.S_IMODE(each.st_mode) for each in shared] == [0o750, 0o660, 0o660]
        assert stat.S_IMODE((folder / "state").stat().st_mode) == 0o700
        daemon.process.send_signal(signal.SIGHUP)
        assert next_state(manager).startswith(b"RELOADING=1\nMONOTONIC_USEC=")
        assert next_state(manager) == b"READY=1"
        assert daemon.stop() == 0
        assert next_state(manager) == b"STOPPING=1"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can take any group")
def test_the_sockets_get_the_group():
    group = next(group for group in grp.getgrall() if group.gr_gid != os.getegid())
    with QuickDaemon("--group", group.gr_name) as daemon:
        assert {(daemon.folder / name).stat().st_gid for name in ("pens", "news")} == {group.gr_gid}


def test_the_watchdog_starves_while_the_loop_hangs(manager):
    env = os.environ | {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "100000"}
    with QuickDaemon(env=env) as daemon:
        daemon.config.unlink()
        os.mkfifo(daemon.config)  # Reading it blocks the loop, and no other thread.
        daemon.process.send_signal(signal.SIGHUP)
        while not next_state(manager).startswith(b"RELOADING"):
            pass
        assert daemon.metric("inkbus_canvases") == 0
        assert not select.select([manager], [], [], 0.8)[0]
        daemon.config.write_text("")
        assert b"WATCHDOG=1" in {manager.recv(4096), manager.recv(4096)}


def test_the_watchdog_starves_while_the_disk_hangs(manager, tmp_path):
    env = os.environ | {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "100000"}
    impatient = "from inkbus.daemon.ops import health; health.STUCK_SECONDS = 0.1; import inkbus.cli.__main__"
    with (
        Daemon("--state", tmp_path, env=env, command=[sys.executable, "-c", impatient]) as daemon,
        Wire(daemon.listen) as wire,
        closing(sqlite3.connect(tmp_path / "taught.sqlite")) as other,
    ):
        other.execute("BEGIN EXCLUSIVE")
        wire.send("teach", label="home", strokes=HOUSE)
        assert eventually(lambda: wire.ask("describe")["status"]["problems"]) == ["the disk is stuck"]
        while select.select([manager], [], [], 0.1)[0]:
            manager.recv(4096)
        assert not select.select([manager], [], [], 0.5)[0]
        other.rollback()
        assert (wire.receive()["type"], manager.recv(4096)) == ("taught", b"WATCHDOG=1")


def test_a_start_that_fails_is_never_ready(manager, short_folder):
    daemon = QuickDaemon("--model", short_folder, env=os.environ | {"NOTIFY_SOCKET": manager.getsockname()})
    assert "not a model folder" in daemon.refusal()
    assert not select.select([manager], [], [], 0)[0]


def test_the_journal_gets_priorities_and_no_ink():
    daemon = QuickDaemon()
    (daemon.folder / "log").touch()
    stream = (daemon.folder / "log").stat()
    daemon.options["env"] = os.environ | {"JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"}
    ink = [[271828, 314159], [161803, 141421]]
    with daemon, Wire(daemon.listen) as wire:
        wire.ask("teach", label="mark", strokes=[ink])
        wire.ask("sync", canvas="a", epoch="e", seq=1, strokes=[{"stroke": 0, "points": ink}])
        wire.ask("stroke", canvas="a", seq=2, stroke=1, points=[*ink, ["271828", 1]])
        daemon.reload("[")
        daemon.stop()
        assert {line[:3] for line in daemon.log.splitlines()} == {"<3>", "<6>"}
        assert "271828" not in daemon.log


def test_a_fault_is_logged_without_the_words_that_may_quote_ink(caplog):
    ink = str(271828)
    with pytest.raises(KeyError) as fault:
        {}[ink]
    with caplog.at_level(logging.ERROR):
        logs.fault("a request", fault.value)
    assert "KeyError" in caplog.text
    assert __file__ in caplog.text
    assert ink not in caplog.text


def test_status_tells_well_from_unwell_and_gone(tmp_path):
    key = make_key(tmp_path / "ring.toml", "monitor", "watch")
    with QuickDaemon("--keys", tmp_path / "ring.toml") as daemon:
        command = "status", "--connect", daemon.listen, "--key", key, "--timeout"
        well = inkbus(*command, 30)
        assert (well.returncode, well.stdout.splitlines()[0].split()) == (0, ["health", "well"])
        assert "default, 369 labels" in well.stdout
        daemon.reload("model = 'nowhere'")
        unwell = inkbus(*command, 30, "--json")
        report = json.loads(unwell.stdout)
        assert (unwell.returncode, report["well"]) == (1, False)
        assert report["problems"] == ["the model could not be reloaded"]
        assert min(report["events_per_second"], report["busy"], report["p99"]) > 0
        assert daemon.metric("inkbus_problems") == 1
    gone = inkbus(*command, 0.1)
    assert (gone.returncode, "no answer" in gone.stderr) == (1, True)
