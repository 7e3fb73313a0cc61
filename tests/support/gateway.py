"""A real `inkbus web` process."""

import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.daemon import INKBUS, eventually


def has_ended(pid):
    """Where nothing reaps orphans, they stay as zombies."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


class Gateway:
    """Keeps its port and its state when it is started again."""

    def __init__(self, daemon, *flags, **options):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        addresses = ["--connect", daemon.listen, "--publish", daemon.publish] if daemon else []
        self._command = [*INKBUS, "web", *addresses, "--state", self.folder / "state", *flags]
        self._options = options
        self.port = 0

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def link(self, page):
        return dict(line.split() for line in self.links.splitlines())[page]

    @property
    def links(self):
        return (self.folder / "state" / "links.txt").read_text()

    def token(self, page):
        return self.link(page).partition("#token=")[2]

    @property
    def children(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for each in lists for pid in each.read_text().split()]

    def start(self):
        with (self.folder / "log").open("w") as log:
            command = [*self._command, "--port", str(self.port)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self._options)
        eventually(lambda: "  operator" in self.log or self.process.poll() is not None, 240)
        assert self.process.poll() is None, self.log
        self.url = self.log.split("ready: pad=")[1].split()[0].rstrip("/")
        self.port = int(self.url.rpartition(":")[2])

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        log = self.log
        self._folder.cleanup()
        assert "Traceback" not in log, log
