"""Scripts for the Node.js client."""

import json
import shutil
import subprocess

import pytest

from tests.support.drawings import ROOT

FOLDER = ROOT / "clients" / "node"
needs_node = pytest.mark.skipif(
    not (shutil.which("node") and (FOLDER / "node_modules").is_dir()),
    reason="needs node, and `npm install` in clients/node",
)


def printed(script, *arguments, input=None, flags=()):
    """The JSON lines that a script prints. It finds its arguments, as JSON, in `process.argv[1]`."""
    command = ["node", *flags, "--input-type=module", "-e", script, json.dumps(arguments)]
    output = subprocess.check_output(command, cwd=FOLDER, input=input, text=True, timeout=120)
    return [json.loads(line) for line in output.splitlines()]
