"""No systemd runs here: its own tools judge the units, and their commands are run as it would run them."""

import grp
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from inkbus.clients import Client
from inkbus.daemon.settings import Settings
from tests.support.daemon import INKBUS, fetch
from tests.support.drawings import HOUSE, ROOT

FOLDER = ROOT / "systemd"
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")


@pytest.fixture
def units(tmp_path):
    """As installed, but with a program that exists here in place of each one's own."""
    subprocess.run([FOLDER / "install", tmp_path], check=True)
    for unit in (tmp_path / "etc/systemd/system").glob("*.service"):
        unit.write_text(re.sub(r"(?m)^(Exec\w+=)\S+", r"\1true", unit.read_text()))
    return tmp_path / "etc/systemd/system"


@needs_systemd
def test_systemd_accepts_the_units(units):
    command = ["systemd-analyze", "verify", *units.glob("*.service")]
    done = subprocess.run(command, capture_output=True, text=True)
    # An unknown setting is only a warning.
    assert (done.returncode, [line for line in done.stderr.splitlines() if "inkbus" in line]) == (0, [])


@needs_systemd
@pytest.mark.parametrize("name", ["inkbus", "inkbus-web", "inkbus-proxy"])
def test_the_sandbox_is_tight(units, name):
    command = ["systemd-analyze", "security", "--offline=true", units / f"{name}.service"]
    assert (
        float(re.search(r"exposure level for .*: ([\d.]+)", subprocess.check_output(command, text=True))[1])
        <= 2.5
    )


def test_the_gateway_starts_no_daemon_since_it_may_point_at_a_fleet():
    assert not re.search("(?m)^(Wants|Requires|BindsTo)=", (FOLDER / "inkbus-web.service").read_text())


def test_installing_again_keeps_the_configuration(units, tmp_path):
    (config := tmp_path / "etc/inkbus/inkbus.toml").write_text("indexes = []")
    subprocess.run([FOLDER / "install", tmp_path], check=True)
    assert config.read_text() == "indexes = []"


def test_the_sample_has_every_setting_and_the_true_defaults(tmp_path):
    (tmp_path / "all.toml").write_text(re.sub(r"(?m)^#(?=\w)", "", (FOLDER / "inkbus.toml").read_text()))
    sample = Settings.read(tmp_path / "all.toml")
    assert [name for name in Settings.__struct_fields__ if getattr(sample, name) is None] == []
    for name in "idle_seconds", "max_canvases", "max_total_points":
        assert getattr(sample, name) == getattr(Settings(), name)


def command_of(unit):
    variables = dict(re.findall(r'(?m)^Environment="(\w+)=(.*)"', unit))
    line = re.sub(r"\$(\w+)", lambda name: variables[name[1]], re.search(r"(?m)^ExecStart=(.*)", unit)[1])
    return [*INKBUS, *shlex.split(line)[1:]]


def test_the_units_commands_become_ready_and_meet_at_the_same_sockets(short_folder):
    def moved(name):
        text = re.sub(
            r"/(run|etc|var/lib)/inkbus",
            rf"{short_folder}\g<0>",
            (FOLDER / name).read_text().replace("%N", "inkbus"),
        )
        return re.sub(":934[56]", ":0", text).replace(
            '"inkbus"', json.dumps(grp.getgrgid(os.getegid()).gr_name)
        )

    config = Path(short_folder, "etc/inkbus/inkbus.toml")
    config.parent.mkdir(parents=True)
    config.write_text(moved("inkbus.toml"))
    with ExitStack() as stack:
        manager = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        manager.bind(f"{short_folder}/notify")
        manager.settimeout(240)
        env = os.environ | {"NOTIFY_SOCKET": manager.getsockname()}
        web = command_of(moved("inkbus-web.service"))
        for command in command_of(moved("inkbus.service")), [*web, "--port", "0"]:
            process = stack.enter_context(
                subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)
            )
            stack.callback(process.terminate)
            assert manager.recv(4096) == b"READY=1"
        pad = next(line for line in process.stderr if "pad=" in line).split("pad=")[1].split()[0]
        assert fetch(pad).startswith("<!doctype html>")
        listen, publish = (web[web.index(flag) + 1] for flag in ("--connect", "--publish"))
        assert (listen, publish) == Settings.read(config).addresses()
        with Client(listen) as client:
            assert client.recognize(HOUSE).labels[0].label == "house"
