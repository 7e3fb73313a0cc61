"""Real `inkbus` processes."""

import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from inkbus.daemon.transport import keyring

INKBUS = [sys.executable, "-m", "inkbus.cli"]
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def inkbus(*arguments, **options):
    return subprocess.run(
        [*INKBUS, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )


def make_key(ring, name, *rights):
    """Allow a new key in a ring, and return its file."""
    output = Path(ring).with_name(f"{name}.key")
    keyring.make(Path(ring), name, rights or ["draw"], output)
    return output


def fetch(url):
    with _direct.open(url, timeout=10) as response:
        return response.read().decode()


def eventually(probe, seconds=30):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


class Daemon:
    def __init__(self, *flags, settings="", command=INKBUS, own_sockets=True, **options):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.config = self.folder / "inkbus.toml"
        self.config.write_text(settings)
        self.options = options
        self._command = command
        self._arguments = ["serve", "--metrics", "127.0.0.1:0", "--config", self.config]
        if own_sockets:
            self._arguments += [
                "--listen",
                f"ipc://{self.folder}/pens",
                "--publish",
                f"ipc://{self.folder}/news",
            ]
        self._arguments += flags

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        assert self._launch(), self.log
        ready = dict(word.split("=") for word in self.log.split("ready:")[1].splitlines()[0].split())
        self.listen, self.publish, self.metrics = ready["listen"], ready["publish"], ready["metrics"]

    def refusal(self):
        """The last words of a daemon that must not start."""
        try:
            assert not self._launch()
            assert self.process.poll() == 1
            assert "Traceback" not in self.log
            return self.log.splitlines()[-1]
        finally:
            self.__exit__()

    def reload(self, settings):
        """Returns "ok" or "failed"."""
        before = self.log.count("reloaded")
        self.config.write_text(settings)
        self.process.send_signal(signal.SIGHUP)
        eventually(lambda: self.log.count("reloaded") > before, 240)
        return "ok" if self.log.rpartition("reloaded")[2].startswith("\n") else "failed"

    def _launch(self):
        with (self.folder / "log").open("w") as log:
            self.process = self._spawn(log)
        eventually(lambda: "ready:" in self.log or self.process.poll() is not None, 240)
        return self.process.poll() is None

    def _spawn(self, log):
        return subprocess.Popen([*self._command, *self._arguments], stdout=log, stderr=log, **self.options)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(fetch(f"http://{self.metrics}/metrics"))
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)
        self._folder.cleanup()


class QuickDaemon(Daemon):
    """The same, a second sooner. Of `Popen`'s options it takes only `env`."""

    def _spawn(self, log):
        from tests.support.forked import Forked  # Importing it loads the kernels.

        return Forked(self._arguments, log.name, **self.options)
