import shutil
import signal
import stat
import sys
from pathlib import Path

import pytest

from inkbus.clients import Client, Subscriber
from inkbus.models.recognition.model import DEFAULT_FOLDER
from tests.support.daemon import Daemon, QuickDaemon
from tests.support.drawings import HOUSE


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_default_sockets_are_private_and_a_signal_stops_cleanly(short_folder, monkeypatch, number):
    monkeypatch.setenv("XDG_RUNTIME_DIR", short_folder)
    folder = Path(short_folder, "inkbus")
    with Daemon(own_sockets=False, umask=0) as daemon, Client() as client:
        assert [path.name for path in sorted(folder.glob("*.sock"))] == ["pens.sock", "updates.sock"]
        assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [folder, *folder.iterdir()])
        client.open("a").add_stroke(HOUSE[0])
        with Subscriber(kinds=["closed", "recognition"]) as updates:
            assert updates.receive(30).seq == 1
            assert daemon.stop(number) == 0
            assert updates.receive(30).reason == "stopped"
        assert "Traceback" not in daemon.log
        assert not list(folder.glob("*.sock"))


def test_a_folder_that_others_can_open_is_not_used(short_folder, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", short_folder)
    Path(short_folder, "inkbus").mkdir()
    Path(short_folder, "inkbus").chmod(0o777)
    with pytest.raises(PermissionError, match="only you can open"):
        Client()


def test_nothing_is_compiled_after_ready():
    talkative = (
        "from inkbus.models.jit import _CheckedCache as Cache; load = Cache.load_overload\n"
        "Cache.load_overload = lambda *given: print('[cache]', flush=True) or load(*given)\n"
        "import inkbus.cli.__main__"
    )
    with Daemon(command=[sys.executable, "-c", talkative]) as daemon, Client(daemon.listen) as client:
        canvas = client.open("a", target="cat")
        for stroke in HOUSE:
            canvas.add_stroke(stroke[:1], done=False)
            canvas.add_stroke(stroke[1:])
        canvas.undo()
        canvas.configure(labels=["cat"])
        client.recognize(HOUSE, exclude=["cat"])
        warming, serving = daemon.log.split("ready:")
    assert "[cache]" in warming
    assert "[cache]" not in serving


def test_loopback_tcp_is_served():
    addresses = "--listen", "tcp://127.0.0.1:*", "--publish", "tcp://localhost:*"
    with QuickDaemon(*addresses, own_sockets=False) as daemon, Client(daemon.listen) as client:
        assert client.recognize(HOUSE).labels[0].label == "house"


def test_a_second_daemon_cannot_take_the_sockets(daemon):
    for flag, address in ("--listen", daemon.listen), ("--publish", daemon.publish):
        assert f"{address} is already in use" in QuickDaemon(flag, address).refusal()
    with Client(daemon.listen) as newcomer:
        assert newcomer.describe().labels


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--listen", "tcp://*:0"], "not encrypted"),
        (["--listen", "ipc://notes.toml"], "is not a socket"),
        (["--config", "notes.toml"], "unknown field `idle`"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--model", "."], "not a model folder"),
        (["--metrics", "nine"], "HOST:PORT"),
        (["--listen", "tcp://127.0.0.1:70000"], "a port up to 65535"),
        (["--listen", "ipc://one", "--publish", "ipc://one"], "an address of its own"),
        (["--keys", "notes.toml"], "notes.toml: Object contains unknown field `idle`"),
        (["--group", "no such group"], "no group named 'no such group'"),
        (["--state", "notes.toml"], "notes.toml"),
    ],
)
def test_a_bad_setting_is_named(short_folder, monkeypatch, flags, cause):
    monkeypatch.chdir(short_folder)
    notes = Path("notes.toml")
    notes.write_text("idle = 5")
    assert cause in QuickDaemon(*flags).refusal()
    assert notes.read_text() == "idle = 5"


def test_a_damaged_model_is_named(tmp_path):
    damaged = shutil.copytree(DEFAULT_FOLDER, tmp_path / "model")
    (damaged / "encoder.onnx").write_bytes((damaged / "encoder.onnx").read_bytes()[:-1])
    assert "encoder.onnx is damaged" in QuickDaemon("--model", damaged).refusal()
