import ast
import subprocess
import sys

import pytest

from tests.support.drawings import ROOT

FORBIDDEN = {
    "disk": ("inkbus.",),
    "protocol": ("inkbus.models", "inkbus.daemon", "inkbus.clients", "inkbus.cli.", "zmq", "numpy"),
    "models": ("inkbus.protocol", "inkbus.daemon", "inkbus.clients", "inkbus.cli.", "zmq"),
    "daemon": ("inkbus.clients", "inkbus.cli."),
    "clients": ("inkbus.models", "inkbus.daemon", "inkbus.cli.", "numpy"),
}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_point_one_way(folder):
    nodes = [node for file in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [
        f"{node.module}.{a.name}" for node in nodes if isinstance(node, ast.ImportFrom) for a in node.names
    ]
    assert names
    assert [name for name in names if name.startswith(FORBIDDEN[folder])] == []


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("inkbus.clients", {"numpy", "numba"}),
        ("inkbus.cli.main", {"numpy", "numba"}),
        ("inkbus.models.ink", {"numba"}),
        ("inkbus.daemon.server", {"torch", "sklearn"}),
    ],
)
def test_light_parts_import_nothing_heavy(module, heavy):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True
    )
    assert not heavy & set(loaded.split())
