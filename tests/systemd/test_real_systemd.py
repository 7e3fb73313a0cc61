"""Runs the commands of docs/deployment.md, word for word, in a bare Debian 12 under its own systemd.

It needs root, debootstrap and systemd-container, 4 GB of disk and some minutes, so it runs only with
INKBUS_TEST_SYSTEMD=1. The container has no network: what the page installs is downloaded beforehand.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.daemon import eventually
from tests.support.drawing_files import png
from tests.support.drawings import HOUSE, ROOT

pytestmark = pytest.mark.skipif(not os.environ.get("INKBUS_TEST_SYSTEMD"), reason="set INKBUS_TEST_SYSTEMD=1")

PAGE = (ROOT / "docs" / "deployment.md").read_text()
REBOOTED = 133
"""systemd-nspawn's exit status."""
WITHOUT_A_SCREEN = """[Service]
Environment=WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1
TTYPath=
StandardInput=null
"""


def blocks(heading):
    section = re.search(rf"(?ms)^#+ {heading}\n(.*?)(?=^#+ |\Z)", PAGE)[1]
    return re.findall(r"(?s)```\w*\n(.*?)```", section)


def run(*command, **options):
    subprocess.run(command, check=True, **options)


class Machine:
    def __init__(self, root):
        self.root = root
        self.process = None

    def install_debian(self):
        root = self.root
        run("debootstrap", "--variant=minbase", "--include=systemd,systemd-sysv", "bookworm", root)
        self.write("/etc/apt/apt.conf.d/unattended", 'APT::Get::Assume-Yes "true";')
        packages = " ".join(re.findall(r"(?m)^apt-get install (.*)", PAGE)).split()
        run("chroot", root, "apt-get", "install", "--download-only", *packages)
        project = tomllib.loads((ROOT / "pyproject.toml").read_text())
        wanted = *project["project"]["dependencies"], *project["build-system"]["requires"]
        flags = "--python-version=3.11", "--only-binary=:all:", f"--dest={root}/wheels"
        run(sys.executable, "-m", "pip", "download", "--quiet", *flags, *wanted)
        self.write("/etc/pip.conf", "[global]\nno-index = yes\nfind-links = /wheels\n")
        (root / "checkout").mkdir()
        files = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
        run("cp", "--parents", *files, root / "checkout", cwd=ROOT)

    def boot(self):
        flags = "--boot", "--private-network", "--register=no", "--keep-unit", "--console=passive"
        self.process = subprocess.Popen(["systemd-nspawn", *flags, "--directory", self.root])
        eventually(lambda: self.ask("systemctl is-system-running") in ("running", "degraded"), 900)

    def power_off(self):
        if self.process is not None:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(120)

    def write(self, path, text):
        (file := self.root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def edit(self, unit, text):
        """What `systemctl edit` does, and a restart."""
        self.write(f"/etc/systemd/system/{unit}.service.d/override.conf", text)
        self.shell(f"systemctl daemon-reload; systemctl restart {unit}")

    def shell(self, script):
        done = self._enter(script)
        assert done.returncode == 0, done.stdout + done.stderr + self.ask("journalctl -n 60")
        return done.stdout.strip()

    def ask(self, script):
        return self._enter(script).stdout.strip()

    def fetch(self, url, body=b""):
        """Empty if it fails."""
        (self.root / "body").write_bytes(body)
        opened = f"r.urlopen('{url}', open('/body', 'rb').read() or None)"
        return self.ask(f'python3 -c "import urllib.request as r; print({opened}.read().decode())"')

    def _enter(self, script):
        assert self.process.poll() is None, "the container has stopped"
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        inits = [pid for pid in children if _name(pid) == "systemd"]
        if not inits:  # Nothing may run before the container's own namespaces are there.
            return subprocess.CompletedProcess(script, 1, "", "it has not booted")
        env = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}
        command = "nsenter", "--all", "--target", inits[0], "sh", "-ec", f"cd /checkout\n{script}"
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=3600)


def _name(pid):
    try:
        return Path(f"/proc/{pid}/comm").read_text().strip()
    except OSError:
        return None


@pytest.fixture
def machine(tmp_path):
    made = Machine(tmp_path / "debian")
    made.install_debian()
    try:
        made.boot()
        yield made
    finally:
        made.power_off()


def test_the_deployment_page_works_word_for_word(machine):
    def recognised(body):
        answer = machine.fetch("http://127.0.0.1:8345/v1/recognize", body)
        return answer and json.loads(answer)["labels"][0]["label"]

    house = json.dumps({"strokes": HOUSE}).encode()
    kiosk, screen = blocks("A kiosk")
    machine.shell(kiosk)
    assert recognised(house) == "house"
    assert recognised(png(HOUSE))
    machine.shell("systemctl kill --signal KILL inkbus inkbus-web")
    eventually(lambda: recognised(house), 600)

    machine.write("/etc/systemd/system/inkbus-screen.service.d/headless.conf", WITHOUT_A_SCREEN)
    machine.ask(screen)  # Its last line ends the shell too.
    assert machine.process.wait(120) == REBOOTED
    machine.boot()
    eventually(lambda: "inkbus_web_pages 1" in machine.fetch("http://127.0.0.1:9346/metrics"), 600)
    assert machine.ask("systemctl show --value -p NRestarts inkbus-screen") == "0"
    machine.shell("systemctl stop inkbus-screen")

    machine.shell(blocks("Monitoring")[0])
    up = "http://127.0.0.1:9090/api/v1/query?query=sum(up)==2"
    eventually(lambda: '"value"' in machine.fetch(up), 300)

    keys, settings, override = blocks("Keys")
    machine.shell(keys)
    machine.write("/etc/inkbus/inkbus.toml", f'{settings}state = "/var/lib/inkbus"\n')
    machine.shell("systemctl restart inkbus")
    machine.edit("inkbus-web", override)
    eventually(lambda: recognised(house), 60)
    machine.shell("systemctl stop inkbus; systemctl restart inkbus-web")
    assert machine.ask("systemctl is-active inkbus") == "inactive"

    machine.shell(blocks("A fleet")[1])
    eventually(lambda: "is DOWN" in machine.ask("journalctl -u haproxy"), 60)
    assert machine.ask("journalctl -u 'inkbus*' | grep Traceback") == ""
