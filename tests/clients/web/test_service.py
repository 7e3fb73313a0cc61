import os
import shutil
import signal
import socket
import ssl
import subprocess
from pathlib import Path

import pytest

from inkbus.cli.samples import SAMPLES
from inkbus.clients import Client, Subscriber
from inkbus.daemon.transport import keyring
from tests.support.daemon import QuickDaemon, eventually, inkbus, make_key
from tests.support.gateway import Gateway, has_ended
from tests.support.websocket import Socket, call, get

SYMBOL = [[(0, 0), (250, 0), (250, 90), (60, 90), (60, 170), (250, 250)], [(0, 250), (130, 20)]]


def test_systemd_hears_of_readiness_life_and_reloads_which_keep_good_lists(daemon, short_folder, tmp_path):
    def hear(state):
        eventually(lambda: manager.recv(100).startswith(state))

    def first_label(pad):
        pad.send("recognize", strokes=SAMPLES["sun"], labels=["sun", "cat"])
        return pad.next("recognition")["labels"][0]["label"]

    names, unfit = tmp_path / "names", tmp_path / "unfit"
    names.write_text("sun,soleil\ncat,chat")
    unfit.write_text("# none")
    environment = os.environ | {"NOTIFY_SOCKET": f"{short_folder}/notify", "WATCHDOG_USEC": "600000"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"{short_folder}/notify")
        manager.settimeout(30)
        with Gateway(daemon, "--names", names, "--unfit", unfit, env=environment) as gateway:
            for state in b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1":
                hear(state)
            with Socket(gateway, "pad") as pad:
                assert first_label(pad) == "soleil"
                eventually(lambda: "names 2 of the" in gateway.log)
                for file, text in (names, "sun,Sonne"), (names, "sun,a\nsun,b"):
                    file.write_text(text)
                    gateway.process.send_signal(signal.SIGHUP)
                    hear(b"RELOADING=1")
                    hear(b"READY=1")
                    assert first_label(pad) == "Sonne"
            assert "keeping the old lists" in gateway.log
        hear(b"STOPPING=1")


@pytest.fixture
def own_defaults(short_folder, tmp_path, monkeypatch):
    """The default addresses and state folder are this test's, and its browser only notes the address."""
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    opener.chmod(0o700)
    own = {"XDG_RUNTIME_DIR": short_folder, "XDG_STATE_HOME": tmp_path, "DISPLAY": ":none", "BROWSER": opener}
    for variable, value in own.items():
        monkeypatch.setenv(variable, str(value))


@pytest.mark.usefixtures("own_defaults")
def test_standalone_opens_the_pad_keeps_what_is_taught_and_goes_with_its_terminal(tmp_path):
    with Gateway(None, "--standalone") as gateway:
        opened = eventually(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text())
        # Other users can read a command line, so the token is in a file that they cannot.
        assert gateway.token("operator") not in opened + gateway.log
        redirect = Path(opened.strip().removeprefix("file://"))
        assert f"url={gateway.url}/#token={gateway.token('operator')}" in redirect.read_text()
        assert redirect.stat().st_mode & 0o077 == 0
        with Client() as client, Subscriber() as updates, Socket(gateway, "pad") as pad:
            client.teach("mine", SYMBOL)
            pad.sync(SYMBOL)
            assert updates.receive(30).labels[0].label == "mine"
        assert gateway.stop(signal.SIGHUP) == 0
    # A daemon that was left behind would still hold the addresses.
    with QuickDaemon(own_sockets=False, env=dict(os.environ)), Client() as client:
        with Gateway(None, "--standalone") as gateway, Socket(gateway, "pad") as pad:
            assert "using the daemon that runs" in gateway.log
            assert pad.sync(SYMBOL)["labels"][0]["label"] == "mine"
        assert client.taught() == {"mine": 1}


@pytest.mark.usefixtures("own_defaults")
def test_standalone_replaces_a_dead_daemon_and_takes_it_along_when_killed(monkeypatch):
    monkeypatch.delenv("DISPLAY")
    with (
        QuickDaemon(own_sockets=False, env=dict(os.environ)) as first,
        Gateway(None, "--standalone") as gateway,
    ):
        first.stop(signal.SIGKILL)
        (second,) = eventually(lambda: gateway.children)
        os.kill(second, signal.SIGKILL)
        eventually(lambda: call(gateway, "/healthz")[0] == 200, 240)
        (third,) = gateway.children
        gateway.stop(signal.SIGKILL)
        eventually(lambda: has_ended(third))


def test_it_reaches_a_daemon_with_its_key_and_says_when_that_is_refused(tmp_path):
    ring = tmp_path / "ring.toml"
    key = make_key(ring, "web", "draw", "watch")
    allowed = ring.read_bytes()
    with (
        QuickDaemon("--keys", ring) as daemon,
        Gateway(daemon, "--key", key) as gateway,
        Socket(gateway, "pad") as pad,
        Socket(gateway, "wall", token=gateway.token("wall")) as wall,
    ):
        canvas = pad.sync(SAMPLES["sun"])["canvas"]
        assert wall.next("recognition", canvas=canvas)["labels"][0]["label"] == "sun"
        keyring.revoke(ring, "web")
        wall.next("daemon", up=False)
        eventually(lambda: "check --key" in gateway.log)
        ring.write_bytes(allowed)
        wall.next("daemon", up=True)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_it_serves_https(daemon, tmp_path):
    pem = tmp_path / "both.pem"
    make = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=pad -addext subjectAltName=IP:127.0.0.1 -keyout -"
    )
    pem.write_bytes(subprocess.run(make.split(), capture_output=True, check=True).stdout)
    with Gateway(daemon, "--certificate", pem) as gateway:
        assert gateway.url.startswith("https://")
        assert get(gateway.url, ssl=ssl.create_default_context(cafile=pem))[0] == 200


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--port {port}", "is in use; choose another with --port"),
        ("--connect nowhere", "cannot connect to 'nowhere'"),
        ("--kiosk --state {folder}", "tokens.json: "),
        ("--collect drawings.ndjson", "it needs --game"),
        ("--game --collect {folder}/tokens.json", "is not ndjson of drawings"),
        ("--network http://127.0.0.1", "--network"),
    ],
)
def test_a_start_that_cannot_work_says_why(daemon, gateway, tmp_path, flags, cause):
    (tmp_path / "tokens.json").write_text('{"format": 1, "tokens": {"operator": ""}}')
    given = flags.format(port=gateway.port, folder=tmp_path).split()
    done = inkbus("web", "--connect", daemon.listen, "--publish", daemon.publish, "--port", 0, *given)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
