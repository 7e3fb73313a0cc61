import ast
import subprocess
import sys
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter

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


@cache
def modules():
    """Each source file's syntax tree, by its module's name."""
    files = [
        file.relative_to(ROOT) for folder in [*FORBIDDEN, "cli"] for file in (ROOT / folder).rglob("*.py")
    ]
    return {
        ".".join(("inkbus", *file.with_suffix("").parts)).removesuffix(".__init__"): ast.parse(
            (ROOT / file).read_bytes()
        )
        for file in files
        if "node_modules" not in file.parts
    }


def test_imports_make_no_circle_not_even_lazily_or_for_typing():
    trees, needs = modules(), defaultdict(set)
    for module, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                needs[module].update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                names = [f"{node.module}.{alias.name}" for alias in node.names]
                needs[module].update(name if name in trees else node.module for name in names)
    assert "inkbus.models.recognition.model" in needs["inkbus.models"]
    TopologicalSorter(needs).prepare()


@pytest.mark.parametrize("folder", [*FORBIDDEN, "cli"])
def test_no_two_classes_share_a_name(folder):
    homes = defaultdict(list)
    for module, tree in modules().items():
        for node in ast.walk(tree) if module.split(".")[1] == folder else ():
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}
