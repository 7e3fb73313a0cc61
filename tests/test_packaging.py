import os
import shutil
import subprocess
import sys
import sysconfig

from inkbus.clients import Client
from tests.support.daemon import Daemon
from tests.support.drawings import HOUSE, ROOT


def test_a_wheel_holds_every_file_and_serves_outside_the_checkout(tmp_path):
    # The Node.js client is no part of the Python package.
    litter = shutil.ignore_patterns(".*", "node", "build", "dist", "*.egg-info", "__pycache__")
    source, site = shutil.copytree(ROOT, tmp_path / "source", ignore=litter), tmp_path / "site"
    files = [
        file
        for folder in ("protocol", "models", "daemon", "clients", "cli", "disk")
        for file in (source / folder).rglob("*")
    ]
    install = (
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        site,
        source,
    )
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    assert [file for file in files if not (site / "inkbus" / file.relative_to(source)).exists()] == []
    shutil.rmtree(source)

    # Without `site`, the editable install of the checkout is out of sight.
    environment = os.environ | {"PYTHONPATH": f"{site}:{sysconfig.get_path('purelib')}"}
    command = [sys.executable, "-S", site / "bin" / "inkbus"]
    with Daemon(command=command, env=environment, cwd=tmp_path) as daemon, Client(daemon.listen) as client:
        assert client.recognize(HOUSE).labels[0].label == "house"
