"""`inkbus` processes that start in a fraction of a second, forked from one that has the kernels loaded."""

import multiprocessing
import os
import sys

from inkbus.cli.main import main
from inkbus.daemon import server  # noqa: F401 (loaded once, for all forks)
from inkbus.models import Model

Model.load().teachable().warm_up()
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__])


def _run(arguments, log, env):
    os.environ.clear()
    os.environ.update(env)
    with open(log, "a") as file:  # noqa: PTH123
        os.dup2(file.fileno(), 2)
    sys.argv[1:] = arguments
    main()


class Forked:
    """With as much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, log, env=None):
        given = [str(each) for each in arguments], str(log), dict(env or os.environ)
        self._process = _context.Process(target=_run, args=given, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self, timeout):
        self._process.join(timeout)
        return self.poll()
