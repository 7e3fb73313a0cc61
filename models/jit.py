"""How kernels are compiled: serial, without the GIL, and cached on disk."""

import ast
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

_config: Any = numba.config
_LIBRARY = Path(__file__).parent


@cache
def _imported(source: Path) -> set[Path]:
    """The library's modules that `source` takes names from."""
    found = set()
    for node in ast.parse(source.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("inkbus.models"):
            path = _LIBRARY.joinpath(*str(node.module).split(".")[2:])
            found |= {path.with_suffix(".py"), *(path / f"{alias.name}.py" for alias in node.names)}
    return set(filter(Path.is_file, found))


@cache
def cache_folder(source: Path) -> str:
    """A folder for the exact sources that a module's kernels can reach.

    numba itself misses edits to a callee or a constant in another file.
    """
    reached, new = set[Path](), {source}
    while new:
        reached |= new
        new = set[Path]().union(*map(_imported, new)) - reached
    digest = hashlib.sha256(b"".join(sorted(path.read_bytes() for path in reached)))
    return str(Path(_config.CACHE_DIR or platformdirs.user_cache_dir("inkbus"), digest.hexdigest()[:16]))


def kernel(function: F) -> F:
    return _compiled(function, nogil=True)


def brief_kernel(function: F) -> F:
    """One that keeps the GIL, because handing it to another thread and back would take longer."""
    return _compiled(function, nogil=False)


def _compiled(function: F, nogil: bool) -> F:
    compiled: Any = numba.njit(nogil=nogil, error_model="numpy")(function)
    theirs, _config.CACHE_DIR = _config.CACHE_DIR, cache_folder(Path(function.__code__.co_filename))
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # No folder is writable, so every start compiles.
    finally:
        _config.CACHE_DIR = theirs
    return cast(F, compiled)
